"""The errors that a user can cause. Each message names the file, the cause and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum


class PellucidError(Exception):
    """A problem that the user can fix; shown without a traceback."""


class FailureKind(StrEnum):
    """All that a page may say of a case that failed. A message names files and tags, which often name the patient."""

    MISSING = "its file was not found"
    IMAGE = "its image could not be read"
    MASK = "its mask could not be used"
    EXPORT = "it cannot be written in this format"
    UNSUITED = "it is not the kind of case that the model reads"


class InputError(PellucidError):
    """A file or a data set cannot be used rightly."""

    kind = FailureKind.UNSUITED


class MissingFileError(InputError):
    kind = FailureKind.MISSING


@contextmanager
def failing_as(kind: FailureKind) -> Iterator[None]:
    """Give this kind to an InputError that has none of its own."""
    try:
        yield
    except InputError as error:
        if error.kind is FailureKind.UNSUITED:
            error.kind = kind
        raise


class UsageError(PellucidError):
    """The options do not fit together, or do not fit the data."""


class ModelFileError(PellucidError):
    """A model file is damaged, foreign or from a newer release."""


class MissingExtraError(PellucidError):
    """An optional dependency is not installed."""


class DownloadError(PellucidError):
    """Pretrained weights could not be had."""


class OutOfMemoryError(PellucidError, MemoryError):
    """The work needs more memory than there is."""

    def __str__(self) -> str:
        return "There is not enough memory. Lower --jobs, crop or downsample the images, or free some."
