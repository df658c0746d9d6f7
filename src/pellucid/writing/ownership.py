"""The one rule on files: Pellucid replaces or deletes only what it wrote itself, for the same purpose.

Anything else needs --overwrite, and an input is never replaced. Outputs are known by a ledger in their folder,
model files by their own checksum, and the cache's files by names that only Pellucid gives.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from pellucid.core.cases import Failure
from pellucid.core.errors import UsageError
from pellucid.writing.staging import Stage, recover_killed_runs

LEDGER = ".pellucid-written"
_WORKING_FILE = re.compile(
    r"[0-9a-f]{64}\.measured|pellucid-[0-9a-f]{32}-[a-z0-9 ]+\.checkpoint|\.pellucid-[0-9a-f]{16}\.partial"
)

Content = bytes | str | Iterable[str]


def working_files(folder: Path) -> list[Path]:
    """The cache's entries, checkpoints and half-written files, and nothing else that the folder may hold."""
    return [path for path in folder.glob("*") if _WORKING_FILE.fullmatch(path.name)]


class Outputs:
    """The files that one command writes into one folder. Whatever cannot be written is refused now, by `claim`.

    Files are written inside a `with` block, and all appear when it ends. If it raises, the folder stays as it was.
    """

    def __init__(
        self,
        folder: Path,
        purpose: str,
        inputs: Iterable[Path] = (),
        overwrite: bool = False,
        recognise: Callable[[Path], bool] | None = None,
    ) -> None:
        """With `recognise`, the files show their own origin, and no ledger is kept."""
        nearest = next(place for place in (folder.absolute(), *folder.absolute().parents) if place.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise UsageError(f"{folder}: cannot be written to, as {nearest} is not a writable folder. Choose another.")
        recover_killed_runs(folder)
        self.folder = folder
        self._purpose = purpose
        self._overwrite = overwrite
        self._recognise = recognise
        self._inputs = list(inputs)
        self._input_identities: set[tuple[int, int] | None] = set()
        self._ledger = set() if recognise else self._read_ledger()
        self._stage = Stage(folder)
        self._written: dict[str, str] = {}  # each file's checksum
        self._removed: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if error_type is None and self._written:
                self._commit()
        finally:
            self._stage.discard()
            self._written.clear()

    def claim(self, *names: str) -> None:
        for path in (self.folder / name for name in names):
            if path.is_dir():
                raise UsageError(f"{path}: expected a file to write to, and it is a folder. Choose another --out.")
            if not path.exists():
                continue
            ours = self._is_ours(path)
            if self._is_input(path) or (not ours and any(map(self._is_input, path.absolute().parents))):
                raise UsageError(f"{path}: it is one of the inputs, and would be overwritten. Choose another --out.")
            if not (ours or self._overwrite or path.stat().st_size == 0):
                raise UsageError(
                    f"{path}: it exists, and is not Pellucid's own {self._purpose} or has been changed since, so it "
                    "is left alone. Choose another --out, or replace it with --overwrite."
                )

    def write(self, name: str, content: Content) -> Path:
        """Return the path that the file will have."""
        self.claim(name)
        digest = hashlib.sha256()
        with _writing(self.folder / name), self._stage.path(name).open("wb") as file:
            for piece in [content] if isinstance(content, bytes | str) else content:
                data = piece if isinstance(piece, bytes) else piece.encode("utf-8", "replace")
                file.write(data)
                digest.update(data)
            file.flush()
            os.fsync(file.fileno())
        self._written[name] = digest.hexdigest()
        return self.folder / name

    def earlier_files(self) -> list[str]:
        """What earlier runs wrote here for this purpose, where nobody has changed it and this run has not."""
        names = {name for purpose, name, _ in self._ledger if purpose == self._purpose}
        return sorted(name for name in names - self._written.keys() if self._is_removable(self.folder / name))

    def remove(self, names: Iterable[str]) -> None:
        """Of `earlier_files`, those that would contradict the new ones."""
        self._removed += names

    def _commit(self) -> None:
        self.claim(*self._written)
        with _writing(self.folder):
            # Before the move, so that each file is known as ours whenever the process dies.
            self._record()
            self._stage.commit(self._removed)

    def _is_removable(self, path: Path) -> bool:
        # A ledger is a file like any other, so it is not trusted to stay within its folder.
        inside = path.resolve().is_relative_to(self.folder.resolve())
        return inside and path.is_file() and self._is_ours(path) and not self._is_input(path)

    def _is_ours(self, path: Path) -> bool:
        if self._recognise:
            return self._recognise(path)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return (self._purpose, path.relative_to(self.folder).as_posix(), digest) in self._ledger

    def _is_input(self, path: Path) -> bool:
        self._input_identities = self._input_identities or set(map(_identity, self._inputs))
        return _identity(path) in self._input_identities

    def _read_ledger(self) -> set[tuple[str, str, str]]:
        entries = set()
        with suppress(FileNotFoundError):
            for line in (self.folder / LEDGER).read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # a line that a kill cut short
                    purpose, name, digest = map(str, json.loads(line))
                    entries.add((purpose, name, digest))
        return entries

    def _record(self) -> None:
        """By appending, so that runs which share a folder need no lock."""
        entries = {(self._purpose, name, digest) for name, digest in self._written.items()} - self._ledger
        if entries and not self._recognise:
            self._ledger |= entries
            with (self.folder / LEDGER).open("a", encoding="ascii") as file:
                file.writelines(json.dumps(entry) + "\n" for entry in sorted(entries))


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from error


def claim_file(
    path: Path,
    purpose: str,
    endings: tuple[str, ...] = (),
    inputs: Iterable[Path] = (),
    overwrite: bool = False,
    recognise: Callable[[Path], bool] | None = None,
) -> Callable[[Content], Path]:
    """Refuse a lone output now, rather than after the work, and return the function that writes it."""
    if endings and path.suffix.lower() not in endings:
        raise UsageError(f"{path}: this output is written as {' or '.join(endings)}. Give it that ending.")
    outputs = Outputs(path.parent, purpose, inputs, overwrite, recognise)
    outputs.claim(path.name)

    def write(content: Content) -> Path:
        with outputs:
            return outputs.write(path.name, content)

    return write


def replaces_results(path: Path, results: Iterable[object]) -> bool:
    """Whether to write a run's table or index. One in which every case failed never replaces an earlier one."""
    return not path.exists() or not all(isinstance(result, Failure) for result in results)


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every link to a file and every spelling of its path."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
