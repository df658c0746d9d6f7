"""A folder's files changed together. A run writes into a hidden folder, and moves its files in only when it is done."""

import os
import secrets
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

_ENDING = ".staging"
_READY = "ready"  # marks a stage that is whole, and has begun to move
_ABANDONED_AFTER_SECONDS = 24 * 3600


class Stage:
    """`new` holds the run's files, and `old` those that they replace, until the change is made."""

    def __init__(self, folder: Path, place: Path | None = None) -> None:
        self._folder = folder
        self._place = place or folder / f".pellucid-{secrets.token_hex(8)}{_ENDING}"
        self._new = self._place / "new"
        self._old = self._place / "old"

    def path(self, name: str) -> Path:
        """Where to write the file that is to have this name."""
        path = self._new / name
        path.parent.mkdir(parents=True, exist_ok=True)
        os.utime(self._place)  # so that no other run takes it for abandoned
        return path

    def commit(self, removed: Iterable[str]) -> None:
        """Every old file leaves before a new one comes, so the folder never holds some of each."""
        arriving = _names_in(self._new)
        leaving = [name for name in dict.fromkeys([*arriving[::-1], *removed]) if (self._folder / name).exists()]
        if len(arriving) == 1 and leaving in ([], arriving):
            _move(arriving, self._new, self._folder)  # one rename does it all
            return
        try:
            _move(leaving, self._folder, self._old)
            (self._place / _READY).touch()
            _move(arriving, self._new, self._folder)
        except BaseException:
            _move([name for name in arriving if not (self._new / name).exists()], self._folder, self._new)
            (self._place / _READY).unlink(missing_ok=True)
            _move(_names_in(self._old), self._old, self._folder)
            raise
        shutil.rmtree(self._old, ignore_errors=True)

    def discard(self) -> None:
        """Old files that could not be put back stay, for the next run to try again."""
        if not _names_in(self._old):
            shutil.rmtree(self._place, ignore_errors=True)

    def recover(self) -> None:
        """Finish or undo the change of a run that was killed. A file that has appeared since is left alone."""
        source = self._new if (self._place / _READY).exists() else self._old
        _move([name for name in _names_in(source) if not (self._folder / name).exists()], source, self._folder)
        shutil.rmtree(self._place, ignore_errors=True)


def recover_killed_runs(folder: Path) -> None:
    for place in folder.glob(f".pellucid-*{_ENDING}"):
        was_moving = (place / "old").exists() or (place / _READY).exists()
        if was_moving or time.time() - place.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
            Stage(folder, place).recover()


def _names_in(folder: Path) -> list[str]:
    """Those at the top come last, and pages last of all, since they lead to the rest."""
    files = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    return [path.as_posix() for path in sorted(files, key=lambda path: (-len(path.parts), path.suffix == ".html"))]


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).replace(target / name)
