"""Measurements kept on disk, by file content and settings.

Each entry is one file, moved into place whole, so any number of runs can share the folder without locks.
"""

import hashlib
import os
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from pellucid.core.cases import Case
from pellucid.core.errors import InputError, UsageError
from pellucid.core.runner import Measurement
from pellucid.core.version import __version__
from pellucid.storage.atomic import PARTIAL_ENDING, replacing

DEFAULT_LIMIT_GB = 10.0
CHECKPOINT_ENDING = ".checkpoint"
_ENDING = ".measured"
_NOTES = "notes"
# The folder is trimmed, on average, each time this share of the limit has been written.
_SLACK = 0.02
_ABANDONED_AFTER_SECONDS = 3600
# A file changed twice within one tick of its clock would keep its times.
_SETTLED_AFTER_SECONDS = 2


def cache_folder() -> Path:
    return Path(os.environ.get("PELLUCID_CACHE") or user_cache_path("pellucid")).absolute()


def cache_limit() -> int:
    """In bytes; 0 turns the cache off."""
    text = os.environ.get("PELLUCID_CACHE_GB") or str(DEFAULT_LIMIT_GB)
    try:
        return max(0, int(float(text) * 1e9))
    except (ValueError, OverflowError):
        raise UsageError(f"PELLUCID_CACHE_GB is '{text}'. Set it to a number of gigabytes.") from None


@dataclass(frozen=True)
class Cache:
    folder: Path
    limit: int
    source_files: Callable[[Path], list[Path]]

    @property
    def work_folder(self) -> Path:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"{self.folder}: cannot be made ({error.strerror}). Set PELLUCID_CACHE.") from error
        return self.folder

    def fetch(self, case: Case, settings: str, measure: Callable[[Case], Measurement]) -> Measurement:
        key = self.key(case, settings)
        path = self.folder / f"{key}{_ENDING}"
        # A damaged, evicted or unwritable entry costs only time.
        with (
            suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
            path.open("rb") as file,
            np.load(file, allow_pickle=False) as entry,
        ):
            arrays = dict(entry)
            notes = tuple(arrays.pop(_NOTES).tolist())
            with suppress(OSError):
                os.utime(path)
            return Measurement(arrays, notes)
        measured = measure(case)
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(path, durable=False) as partial, partial.open("wb") as output:
                np.savez(output, allow_pickle=False, notes=np.array(measured.notes, str), **measured.arrays)
            # The key serves as a coin, so that processes need share no counter.
            if int(key[:8], 16) / 16**8 < path.stat().st_size / (_SLACK * self.limit):
                self.trim()
        return measured

    def key(self, case: Case, settings: str) -> str:
        reading = f"{case.spacing} {case.override_spacing} {case.series} {case.intensity}"
        digest = hashlib.sha256(f"{__version__} {settings} {reading}".encode())
        for source in filter(None, (case.path, case.mask)):
            for file in self.source_files(source):
                # Names matter only where they order slices or choose a reader.
                name = str(file.relative_to(source)) if file.is_relative_to(source) else ""
                digest.update(os.fsencode(f"{name} {file.suffix.lower()}") + _content_digest(file))
            digest.update(b"next")
        return digest.hexdigest()

    def size(self) -> tuple[int, int]:
        """The entries' count and bytes."""
        sizes = [status.st_size for _, status in self._entries(_ENDING, CHECKPOINT_ENDING)]
        return len(sizes), sum(sizes)

    def trim(self) -> None:
        """Drop the least recently used entries, and what killed runs left half-written."""
        entries = sorted(
            self._entries(_ENDING, CHECKPOINT_ENDING), key=lambda entry: entry[1].st_mtime_ns, reverse=True
        )
        held = np.cumsum([status.st_size for _, status in entries])
        stale = [path for (path, _), total in zip(entries, held, strict=True) if total > self.limit]
        abandoned = time.time() - _ABANDONED_AFTER_SECONDS
        stale += [path for path, status in self._entries(PARTIAL_ENDING) if status.st_mtime < abandoned]
        for path in stale:
            with suppress(OSError):
                path.unlink()

    def clear(self) -> None:
        """Remove the cache's own files, and nothing else that the folder may hold."""
        for path, _ in self._entries(_ENDING, CHECKPOINT_ENDING, PARTIAL_ENDING):
            path.unlink(missing_ok=True)

    def _entries(self, *endings: str) -> list[tuple[Path, os.stat_result]]:
        found = []
        for path in (path for ending in endings for path in self.folder.glob(f"*{ending}")):
            with suppress(OSError):
                found.append((path, path.stat()))
        return found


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
