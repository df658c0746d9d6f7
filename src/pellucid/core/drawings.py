"""Where a value was measured in a scan.

Points are (x, y), a column and a row, in the scan's own voxel indices, with centres at whole numbers.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Drawing:
    """The marks that show one value, each kind by slice number."""

    slice_shares: np.ndarray  # each slice's part in the value; they sum to 1, and a report opens on the largest
    contours: Mapping[int, Sequence[np.ndarray]] = field(default_factory=dict)  # closed outlines
    lines: Mapping[int, Sequence[np.ndarray]] = field(default_factory=dict)  # open, such as a stretch of border
    calipers: Mapping[int, Sequence[np.ndarray]] = field(default_factory=dict)  # two end points each
    caption: str = field(kw_only=True)  # one sentence: what is drawn, or that there is nothing to draw

    def marks(self) -> Iterator[tuple[int, np.ndarray]]:
        """Every contour, line and caliper, with its slice."""
        for kind in (self.contours, self.lines, self.calipers):
            yield from ((index, points) for index, found in kind.items() for points in found)

    def zoomed(self, zoom: float) -> Drawing:
        contours, lines, calipers = (
            {index: [(points + 0.5) * zoom - 0.5 for points in found] for index, found in kind.items()}
            for kind in (self.contours, self.lines, self.calipers)
        )
        return Drawing(self.slice_shares, contours, lines, calipers, caption=self.caption)

    def undrawn(self) -> list[int]:
        """The slices that have a part in the value and no marks, where others have."""
        drawn = {index for index, _ in self.marks()}
        return [at for at in np.flatnonzero(self.slice_shares).tolist() if drawn and at not in drawn]
