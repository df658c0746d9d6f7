"""Features kept on disk, by file content and settings.

Each entry is one file, moved into place whole, so any number of runs can share the folder without locks.
"""

import hashlib
import os
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from msgspec import msgpack

from pellucid.core.cases import ImageFile, Point
from pellucid.core.errors import InputError, UsageError
from pellucid.core.version import __version__
from pellucid.runtime.runner import Features
from pellucid.writing.atomic import replacing
from pellucid.writing.ownership import working_files

DEFAULT_LIMIT_GB = 10.0
# The folder is trimmed, on average, each time this share of the limit has been written.
_SLACK = 0.02
_ABANDONED_AFTER_SECONDS = 3600
# A file changed twice within one tick of its clock would keep its times.
_SETTLED_AFTER_SECONDS = 2


def cache_limit() -> int:
    """In bytes; 0 turns the cache off."""
    text = os.environ.get("PELLUCID_CACHE_GB") or str(DEFAULT_LIMIT_GB)
    try:
        return max(0, int(float(text) * 1e9))
    except ValueError, OverflowError:
        raise UsageError(f"PELLUCID_CACHE_GB is '{text}'. Set it to a number of gigabytes.") from None


@dataclass(frozen=True)
class Cache:
    folder: Path
    limit: int
    source_files: Callable[[Path], list[Path]]

    @property
    def work_folder(self) -> Path | None:
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.folder if os.access(self.folder, os.W_OK) else None

    def fetch(self, fingerprint: str, settings: str, extract: Callable[[], Features]) -> Features:
        key = hashlib.sha256(f"{__version__} {settings} {fingerprint}".encode()).hexdigest()
        path = self.folder / f"{key}.measured"
        # A damaged, evicted or unwritable entry costs only time.
        with suppress(OSError, ValueError):
            kept = _unpacked(path.read_bytes())
            with suppress(OSError):
                os.utime(path)
            return kept
        measured = extract()
        content = _packed(measured)
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(path) as partial:
                partial.write_bytes(content)
            # The key serves as a coin, so that processes need share no counter.
            if int(key[:8], 16) / 16**8 < len(content) / (_SLACK * self.limit):
                self.trim()
        return measured

    def fingerprint(self, image: ImageFile) -> str:
        """Of its files' content, and of how they are read."""
        digest = hashlib.sha256(str(image.reading).encode())
        for source in filter(None, (image.path, image.mask)):
            if isinstance(source, Point):
                digest.update(repr(source).encode())
                continue
            for file in self.source_files(source):
                # Names matter only where they order slices or choose a reader.
                name = str(file.relative_to(source)) if file.is_relative_to(source) else ""
                digest.update(os.fsencode(f"{name} {file.suffix.lower()}") + _content_digest(file))
            digest.update(b"next")
        return digest.hexdigest()

    def size(self) -> tuple[int, int]:
        """The entries' count and bytes."""
        sizes = [status.st_size for path, status in self._files() if path.suffix != ".partial"]
        return len(sizes), sum(sizes)

    def trim(self) -> None:
        """Drop the least recently used entries, and what killed runs left half-written."""
        held = 0
        abandoned = time.time() - _ABANDONED_AFTER_SECONDS
        for path, status in sorted(self._files(), key=lambda entry: -entry[1].st_mtime_ns):
            unfinished = path.suffix == ".partial"
            held += 0 if unfinished else status.st_size
            if status.st_mtime < abandoned if unfinished else held > self.limit:
                with suppress(OSError):
                    path.unlink()

    def clear(self) -> None:
        for path in working_files(self.folder):
            path.unlink(missing_ok=True)

    def _files(self) -> list[tuple[Path, os.stat_result]]:
        found = []
        for path in working_files(self.folder):
            with suppress(OSError):
                found.append((path, path.stat()))
        return found


def _packed(measured: Features) -> bytes:
    arrays = {name: (array.dtype.str, array.shape, array.tobytes()) for name, array in measured.arrays.items()}
    body = msgpack.encode((arrays, measured.notes, measured.facts))
    return zlib.crc32(body).to_bytes(4) + body


def _unpacked(content: bytes) -> Features:
    if zlib.crc32(memoryview(content)[4:]).to_bytes(4) != content[:4] or len(content) == 4:
        raise ValueError("The entry is damaged.")
    stored, notes, facts = msgpack.decode(memoryview(content)[4:])
    arrays = {name: np.frombuffer(data, kind).reshape(shape).copy() for name, (kind, shape, data) in stored.items()}
    return Features(arrays, tuple(notes), facts)


def _content_digest(path: Path) -> bytes:
    try:
        status = path.stat()
        if time.time() - status.st_ctime < _SETTLED_AFTER_SECONDS:
            return _digest.__wrapped__(path, ())
        return _digest(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    except OSError as error:
        raise InputError(f"{path}: cannot be opened ({error.strerror}). Check the file.") from error


@lru_cache(maxsize=65_536)
def _digest(path: Path, stamp: tuple[int, ...]) -> bytes:
    """Remembered by `stamp`, since each fold of a cross-validation asks again."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
