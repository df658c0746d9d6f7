"""Large features that a run needs many times, kept on disk so that memory does not grow with the cohort."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from pellucid.runtime.disk_array import DiskArray
from pellucid.runtime.runner import Features


@dataclass(frozen=True, eq=False)
class _Arrays(Mapping[str, np.ndarray]):
    disk: DiskArray
    places: Mapping[str, tuple[int, tuple[int, ...], np.dtype]]  # each one's offset, shape and type

    def __getitem__(self, name: str) -> np.ndarray:
        offset, shape, kind = self.places[name]
        return self.disk.read_into(np.empty(shape, kind), offset)

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)


def spilled(features: Features, disk: DiskArray) -> Features:
    places = {name: (disk.extend(array), array.shape, array.dtype) for name, array in features.arrays.items()}
    return replace(features, arrays=_Arrays(disk, places))
