"""Writes that leave either the old file or the whole new one, whenever the process dies."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pellucid.core.errors import UsageError

PARTIAL_ENDING = ".partial"


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a path to write, then move it into place. `durable` also survives a power cut."""
    partial = path.with_name(f".{secrets.token_hex(8)}{PARTIAL_ENDING}")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield partial
        if durable:
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    try:
        with replacing(path) as partial:
            partial.write_bytes(content)
    except OSError as error:
        raise UsageError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from error


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode("utf-8", "replace"))


def check_writable(path: Path, folder: bool = False) -> None:
    """Refuse an output now, rather than after the work."""
    if path.exists() and path.is_dir() != folder:
        raise UsageError(
            f"{path}: expected a {'folder' if folder else 'file'} name to write to. Choose another."
        )
    nearest = next(place for place in path.absolute().parents if place.exists())
    nearest = path if folder and path.exists() else nearest
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UsageError(f"{path}: cannot be written, as {nearest} is not a writable folder. Choose another.")
