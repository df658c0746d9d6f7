"""Named parts of an image."""

from collections.abc import ItemsView, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from pellucid.core.geometry import Geometry

LESION = "lesion"
"""The name of a region that the user has not named."""


@dataclass(frozen=True, eq=False)
class Regions:
    """Boolean masks, which may overlap: (slice, row, column) on a volume, and (row, column) on a photograph."""

    masks: Mapping[str, np.ndarray]
    geometry: Geometry

    def __post_init__(self) -> None:
        shapes = {name: mask.shape for name, mask in self.masks.items()}
        if len(set(shapes.values())) != 1:
            raise ValueError(f"Expected one or more masks of one shape, got {shapes}.")
        for name, mask in self.masks.items():
            if mask.dtype != np.bool_:
                raise ValueError(f"Expected a boolean mask for '{name}', got {mask.dtype}.")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.masks)

    @cached_property
    def union(self) -> np.ndarray:
        return reduce(np.logical_or, self.masks.values())

    def items(self) -> ItemsView[str, np.ndarray]:
        return self.masks.items()

    def __getitem__(self, name: str) -> np.ndarray:
        return self.masks[name]

    def __contains__(self, name: object) -> bool:
        return name in self.masks
