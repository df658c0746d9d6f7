"""Where an image's voxels lie: in the patient, in its file and among its source images."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pellucid.core.regridding import moved, regridded

Spacing = tuple[float, float, float]
"""Millimetres between slices, rows and columns."""


@dataclass(frozen=True)
class SourceImage:
    """The DICOM image, or the frame of one, that a slice came from. What the header lacks is blank."""

    uid: str
    instance_number: int | None = None
    frame: int | None = None  # from 1, in a multi-frame image
    series_uid: str = ""
    study_uid: str = ""
    position: tuple[float, ...] | None = None  # of its first pixel, in LPS millimetres


@dataclass(frozen=True, eq=False)
class FileGrid:
    """The grid as it is stored, slowest axis first, before it was turned and straightened."""

    shape: tuple[int, ...]
    from_volume: np.ndarray  # the volume's indices to the file's
    # The file's indices to LPS millimetres, as the header has it. A NIfTI's qform follows an sform that differs.
    affines: tuple[np.ndarray, ...] = ()


@dataclass(frozen=True, eq=False)
class Geometry:
    """`affine` maps (slice, row, column, 1) to LPS millimetres.

    Without lengths its steps are one voxel long. Without an orientation its directions are a convention only.
    """

    affine: np.ndarray
    has_lengths: bool = True
    has_orientation: bool = True
    frame_of_reference: str = ""
    sources: tuple[SourceImage, ...] = ()  # one for each of the file's slices
    file: FileGrid | None = None  # None for an image that came from no file
    acquired: tuple[SourceImage, ...] = ()  # each image once; `sources` may repeat or skip those of an uneven series

    def __post_init__(self) -> None:
        affine = np.array(self.affine, dtype=float)
        if affine.shape != (4, 4) or not np.isfinite(affine).all() or affine[3].tolist() != [0, 0, 0, 1]:
            raise ValueError(f"Expected a finite 4x4 affine, got {affine.tolist()}.")
        if np.linalg.det(affine) == 0:
            raise ValueError(f"Expected an affine with three independent axes, got {affine.tolist()}.")
        if self.has_orientation and not self.has_lengths:
            raise ValueError("Expected lengths with an orientation.")
        if self.sources and (self.file is None or len(self.sources) != self.file.shape[0]):
            raise ValueError(f"Expected one source image for each slice of the file, got {len(self.sources)}.")
        affine.flags.writeable = False
        object.__setattr__(self, "affine", affine)

    @classmethod
    def from_spacing(cls, spacing: Spacing | None) -> Geometry:
        """A grid with no orientation, and no lengths either where the spacing is None."""
        affine = np.diag([*_checked(spacing or (1.0, 1.0, 1.0)), 1])[[2, 1, 0, 3]]
        return cls(affine, has_lengths=spacing is not None, has_orientation=False)

    @cached_property
    def spacing(self) -> Spacing | None:
        if not self.has_lengths:
            return None
        between, down, across = self._steps
        if not self.has_orientation:
            return between, down, across
        # Headers keep different numbers of digits; rounding lets one scan in two formats give one result.
        return round(between, 4) or between, round(down, 5) or down, round(across, 5) or across

    @cached_property
    def _steps(self) -> Spacing:
        step = self.affine[:3, 0]
        plane = self.affine[:3, 1:3]
        lean = plane.T @ step
        # At right angles to the slices.
        between = step - plane @ np.linalg.solve(plane.T @ plane, lean) if lean.any() else step
        down, across = np.linalg.norm(plane, axis=0).tolist()
        return float(np.linalg.norm(between)), down, across

    @cached_property
    def across_slices(self) -> int:
        """The patient's axis, of x, y and z, that is nearest to crossing the slices at right angles."""
        return int(np.abs(np.linalg.inv(self.affine)[0, :3]).argmax())

    @property
    def plane(self) -> str | None:
        """The nearest of sagittal, coronal and axial to the slices, where there is an orientation."""
        return ("sagittal", "coronal", "axial")[self.across_slices] if self.has_orientation else None

    def with_spacing(self, spacing: Spacing) -> Geometry:
        """The same voxels at other distances, with the file's first voxel where it was."""
        affine = self.affine.copy()
        affine[:3, :3] = affine[:3, :3] / self._steps * _checked(spacing)
        first = np.linalg.inv(self.file.from_volume)[:3, 3] if self.file else np.zeros(3)
        affine[:3, 3] += moved(self.affine, first) - moved(affine, first)
        return replace(self, affine=affine, has_lengths=True)

    def to_patient(self, indices: np.ndarray | Sequence[float]) -> np.ndarray:
        """(slice, row, column), along the last axis, as LPS millimetres."""
        return moved(self.affine, indices)

    def source_of(self, slice_index: int) -> SourceImage | None:
        """None where the scan is not DICOM, or its slices cut across the source images."""
        if self.file is None or np.abs(self.file.from_volume[0, 1:3]).max() > 1e-6:
            return None
        return self.source_at((slice_index, 0, 0))

    def source_at(self, indices: np.ndarray | Sequence[float]) -> SourceImage | None:
        """The source image nearest to one (slice, row, column)."""
        if self.file is None:
            return None
        at = round(moved(self.file.from_volume, indices)[0])
        return self.sources[at] if 0 <= at < len(self.sources) else None

    def to_file_grid(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Labels on the file's own grid, slowest axis first, with the header's affine from that grid to LPS."""
        if self.file is None:
            return labels, self.affine
        to_volume = np.linalg.inv(self.file.from_volume)
        affine = self.file.affines[0] if self.file.affines else self.affine @ to_volume
        return regridded(labels, to_volume, self.file.shape), affine

    @property
    def stated_affines(self) -> tuple[np.ndarray, ...]:
        """Where the header puts the volume's voxels, whatever spacing was given. Masks are drawn by these."""
        if self.file is None:
            return (self.affine,) if self.has_orientation else ()
        return tuple(affine @ self.file.from_volume for affine in self.file.affines)


def _checked(spacing: Spacing) -> Spacing:
    if len(spacing) != 3 or not all(0 < step < np.inf for step in spacing):
        raise ValueError(f"Expected a positive spacing, got {spacing}.")
    return spacing
