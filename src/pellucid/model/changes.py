"""How a measurement differs between two images of a case, as a variable of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from pellucid.core.cases import of_image
from pellucid.core.coding import column_slices
from pellucid.core.variables import Variable
from pellucid.core.wording import lower_first
from pellucid.model.images import ImageModel

_SIZE_UNITS = ("mL", *(length + power for length in ("mm", "px") for power in ("", "\u00b2", "\u00b3")))


@dataclass(frozen=True)
class Change:
    variable: Variable
    before: str  # the names of the two variables
    after: str
    relative: bool  # in percent of the first, as growth and an ejection fraction are given


def find_changes(images: Sequence[ImageModel]) -> Iterator[Change]:
    """Of each measurement that two images of one anatomy and modality share."""
    for first, second in combinations(images, 2):
        if (first.domain.anatomy, first.domain.modalities) != (second.domain.anatomy, second.domain.modalities):
            continue
        shared = {(item.name, item.unit) for item in _measured(first)}
        for item in _measured(second):
            if (item.name, item.unit) in shared:
                relative = item.is_size or item.unit in _SIZE_UNITS
                variable = replace(
                    item,
                    name=f"{first.name} to {second.name}: {item.name}",
                    meaning=f"Change in {lower_first(item.title)}, from {first.name} to {second.name}",
                    unit="%" if relative else "percentage points" if item.unit == "%" else item.unit,
                    zero_means="no change",
                    is_size=False,
                    images=(first.name, second.name),
                )
                yield Change(variable, of_image(first.name, item.name), of_image(second.name, item.name), relative)


def _measured(image: ImageModel) -> list[Variable]:
    return [variable for source in image.sources if source.is_measured for variable in source.variables]


def with_changes(values: np.ndarray, variables: Sequence[Variable], changes: Sequence[Change]) -> np.ndarray:
    """`values` has the `variables` along its last axis. The changes follow them."""
    if not changes:
        return values
    columns = {item.name: own.start for item, own in zip(variables, column_slices(variables), strict=True)}
    before = values[..., [columns[change.before] for change in changes]]
    after = values[..., [columns[change.after] for change in changes]]
    wholes = np.where([change.relative for change in changes], np.where(before > 0, before, np.nan) / 100, 1)
    return np.concatenate([values, (after - before) / wholes], axis=-1)
