"""Square views of a scan's slices, so that a chest is seen upright and at one size however it was saved."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from pellucid.core.images import Volume


@dataclass(frozen=True)
class Frame:
    """A square in every slice. Lengths are in the widths of the scan's columns, and points are (x, y)."""

    shape: tuple[int, int]  # of a slice
    row_step: float
    centre: tuple[float, float]  # in voxel indices
    span: float
    angle: float = 0.0  # in radians, from the way that rows count to the patient's back

    @classmethod
    def whole(cls, volume: Volume) -> Frame:
        _, rows, columns = volume.voxels.shape
        row_step = volume.spacing[1] / volume.spacing[2] if volume.spacing else 1.0
        return cls((rows, columns), row_step, ((columns - 1) / 2, (rows - 1) / 2), max(rows * row_step, columns))

    def matrix(self, side: int) -> np.ndarray:
        """Maps the pixels of a view with that many a side to the scan's."""
        cos = np.cos(self.angle)
        sin = np.sin(self.angle)
        linear = np.array([[cos, sin], [-sin / self.row_step, cos / self.row_step]]) * self.span / side
        return np.column_stack([linear, self.centre - linear.sum(axis=1) * (side - 1) / 2])

    def to_scan(self, points: np.ndarray, side: int) -> np.ndarray:
        matrix = self.matrix(side)
        return points @ matrix[:, :2].T + matrix[:, 2]

    def around(self, points: np.ndarray, angle: float, margin: float) -> Frame:
        """The frame at that angle that holds these points of the scan, enlarged by the margin."""
        turned = replace(self, angle=angle, span=1.0)
        seen = cv2.transform(points[None].astype(float), cv2.invertAffineTransform(turned.matrix(1)))[0]
        low = seen.min(axis=0)
        high = seen.max(axis=0)
        x, y = turned.to_scan((low + high) / 2, 1)
        return replace(turned, centre=(float(x), float(y)), span=float(max((high - low).max(), 8) * margin))

    def view(self, pixels: np.ndarray, side: int, outside: float = 0) -> np.ndarray:
        """Averages before it samples, so that noise and thin vessels do not alias."""
        pixels = pixels.astype(np.float32)
        matrix = self.matrix(side)
        if (factor := int(self.span / side / max(self.row_step, 1))) > 1:
            rows, columns = (max(1, length // factor) for length in pixels.shape)
            pixels = cv2.resize(
                pixels[: rows * factor, : columns * factor], (columns, rows), interpolation=cv2.INTER_AREA
            )
            matrix = (matrix - [0, 0, (factor - 1) / 2]) / factor
        if (spread := 0.35 * self.span / side / max(factor, 1)) > 0.4:
            pixels = cv2.GaussianBlur(pixels, (3, 3), spread)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(pixels, matrix, (side, side), flags=flags, borderValue=(outside,))

    def sample(self, labels: np.ndarray, side: int) -> np.ndarray:
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(np.ascontiguousarray(labels, np.uint8), self.matrix(side), (side, side), flags=flags)

    def positive(self, view: np.ndarray) -> np.ndarray:
        """Where a view is above zero, on the scan's grid."""
        return cv2.warpAffine(view, self.matrix(len(view)), self.shape[::-1], flags=cv2.INTER_LINEAR) > 0
