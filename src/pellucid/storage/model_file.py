"""The model file: safetensors, with JSON and a checksum in its metadata. Opening one runs no code."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from pellucid.core.classifier import ModelState
from pellucid.core.errors import ModelFileError, UsageError
from pellucid.storage.atomic import check_writable, write_bytes

FORMAT_VERSION = 1
_KEY = "pellucid"


def write_model(path: Path, state: ModelState, provenance: Mapping[str, Any]) -> None:
    arrays = {name: np.asarray(array, order="C") for name, array in state.arrays.items()}
    content = {"method": state.method, "settings": state.settings, "provenance": provenance}
    header = {"format_version": FORMAT_VERSION, "checksum": _checksum(content, arrays), **content}
    write_bytes(path, save(arrays, metadata={_KEY: json.dumps(header, allow_nan=False)}))


def check_model_target(path: Path) -> None:
    """Refuse, before training, a place that cannot be written or that holds something other than a model."""
    check_writable(path, ending="")
    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            if file.read(9)[8:] != b"{":  # safetensors: a length, then JSON
                raise UsageError(f"{path}: it exists and is not a model, so it is left alone. Choose another --out.")


def read_model(path: Path) -> tuple[ModelState, dict[str, Any]]:
    """The model's state and its provenance."""
    if not path.is_file():
        raise ModelFileError(f"{path}: no such model file. Give the file that 'pellucid train' wrote.")
    with rebuilding(path), safe_open(path, framework="numpy") as file:
        metadata = file.metadata() or {}
        if _KEY not in metadata:
            raise ModelFileError(f"{path}: it is not a Pellucid model. Give the file that 'pellucid train' wrote.")
        header = json.loads(metadata[_KEY])
        if header["format_version"] > FORMAT_VERSION:
            raise ModelFileError(
                f"{path}: a newer Pellucid wrote it, in format {header['format_version']}, and this one reads "
                f"up to format {FORMAT_VERSION}. Upgrade Pellucid."
            )
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 - not a mapping
        content = {key: header[key] for key in ("method", "settings", "provenance")}
        if header["checksum"] != _checksum(content, arrays):
            raise ModelFileError(f"{path}: it is damaged: its checksum does not match. Copy it again.")
        return ModelState(header["method"], header["settings"], arrays), header["provenance"]


@contextmanager
def rebuilding(path: Path) -> Iterator[None]:
    """Turn whatever a malformed file raises into one refusal."""
    try:
        yield
    except (SafetensorError, OSError, LookupError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        raise ModelFileError(
            f"{path}: it is damaged or not a Pellucid model ({str(error)[:200]}). Copy it again, or give the "
            "file that 'pellucid train' wrote."
        ) from error


def _checksum(content: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
