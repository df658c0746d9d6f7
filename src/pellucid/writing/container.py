"""The file that holds a model, a segmenter or a checkpoint.

It is safetensors, with JSON and a checksum in its metadata, so opening one runs no code.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from pellucid.core.errors import ModelFileError
from pellucid.writing.ownership import Content, claim_file

FORMAT_VERSION = 3
_KEY = "pellucid"


@dataclass(frozen=True, eq=False)
class Stored:
    """All that is needed to rebuild something: plain JSON and named arrays."""

    method: str
    settings: Mapping[str, Any]
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION


def prefixed(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {prefix + name: array for name, array in arrays.items()}


def under(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The reverse of `prefixed`."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def optional_part[Part](kind: Callable[..., Part], prefix: str, arrays: Mapping[str, np.ndarray]) -> Part | None:
    """A dataclass of arrays, where it was stored."""
    own = under(prefix, arrays)
    return kind(**own) if own else None


def packed(stored: Stored) -> bytes:
    arrays = {name: np.asarray(array, order="C") for name, array in stored.arrays.items()}
    content = {"method": stored.method, "settings": stored.settings, "provenance": stored.provenance}
    header = {"format_version": stored.format_version, "checksum": _checksum(content, arrays), **content}
    return save(arrays, metadata={_KEY: json.dumps(header, allow_nan=False)})


def claim_container(path: Path, purpose: str, inputs: Iterable[Path], overwrite: bool) -> Callable[[Content], Path]:
    """`purpose` is "model" or "segmenter"; neither replaces the other."""

    def recognise(found: Path) -> bool:
        try:
            stored = read_stored(found)
        except ModelFileError:
            return False
        # Release 0.1.0's models cannot be trained again as they were.
        return stored.format_version > 1 and (stored.method == "segmenter") == (purpose == "segmenter")

    return claim_file(path, purpose, (), inputs, overwrite, recognise)


def read_stored(path: Path) -> Stored:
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
        return Stored(**content, arrays=arrays, format_version=header["format_version"])


@contextmanager
def rebuilding(path: Path) -> Iterator[None]:
    """Turn whatever a malformed file raises into one refusal."""
    try:
        yield
    except (
        SafetensorError,
        ValidationError,
        OSError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        RuntimeError,
    ) as error:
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
