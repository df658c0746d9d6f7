"""The errors that a user can cause. Each message names the file, the cause and the remedy."""


class PellucidError(Exception):
    """A problem that the user can fix; shown without a traceback."""


class InputError(PellucidError):
    """A file or a data set cannot be used rightly."""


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
