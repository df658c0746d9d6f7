"""Writes that leave either the old file or the whole new one, whenever the process dies."""

import os
import secrets
from collections.abc import Iterable, Iterator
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


def _write(path: Path, pieces: Iterable[bytes]) -> None:
    try:
        with replacing(path) as partial, partial.open("wb") as file:
            file.writelines(pieces)
    except OSError as error:
        raise UsageError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from error


def write_bytes(path: Path, content: bytes) -> None:
    _write(path, [content])


def write_lines(path: Path, lines: Iterable[str]) -> None:
    _write(path, (line.encode("utf-8", "replace") for line in lines))


def write_text(path: Path, text: str) -> None:
    write_lines(path, [text])


def check_writable(path: Path, ending: str | None = None) -> None:
    """Refuse an output now, rather than after the work. With no `ending` it is a folder; "" allows any file."""
    if path.exists() and path.is_dir() != (ending is None):
        raise UsageError(f"{path}: expected a {'folder' if ending is None else 'file'} to write to. Choose another.")
    if ending and path.suffix.lower() != ending:
        raise UsageError(f"{path}: this output is written as {ending}. Give it that ending.")
    nearest = next(place for place in (path.absolute(), *path.absolute().parents) if place.exists())
    nearest = nearest.parent if nearest == path.absolute() and ending is not None else nearest
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UsageError(f"{path}: cannot be written, as {nearest} is not a writable folder. Choose another.")


def check_not_input(out: Path, inputs: Iterable[Path]) -> None:
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise UsageError(f"{out}: it is one of the inputs, and would be overwritten. Choose another --out.")
