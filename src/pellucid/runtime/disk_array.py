"""Arrays kept on disk, so that memory does not grow with the cohort."""

import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pellucid.core.errors import UsageError


class DiskArray:
    """Equal arrays in a nameless file, which goes with the process. The system caches what memory allows."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder or Path(tempfile.gettempdir())
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 - lives as long as this object
        self._turn = threading.Lock()
        self.blank: np.ndarray = np.empty(0)

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()

    def extend(self, arrays: np.ndarray) -> int:
        """Returns where they start."""
        self.blank = np.empty((0, *arrays.shape[1:]), arrays.dtype)
        try:
            with self._turn:
                offset = self._file.seek(0, 2)
                self._file.write(arrays.tobytes())
        except OSError as error:
            raise UsageError(
                f"{self._folder}: features cannot be kept there ({error.strerror}). Free some space, or set "
                "PELLUCID_CACHE to a larger disk."
            ) from error
        return offset

    def read_into(self, array: np.ndarray, offset: int) -> np.ndarray:
        with self._turn:
            self._file.seek(offset)
            self._file.readinto(array.data)
        return array

    def take(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        arrays = np.empty((len(rows), *self.blank.shape[1:]), self.blank.dtype)
        for array, row in zip(arrays, rows, strict=True):
            self.read_into(array, int(row) * array.nbytes)
        return arrays
