"""From a case's files to its features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

import numpy as np

from pellucid.contours.features import FeatureSet, Scale
from pellucid.contours.lungs import find_lungs
from pellucid.contours.paper.features import PaperFeatures, Size
from pellucid.contours.tissue.features import TissueFeatures
from pellucid.core.cases import Case, Failure
from pellucid.core.errors import InputError, UsageError
from pellucid.core.images import Intensity, Volume
from pellucid.core.runner import Measurement, Runner
from pellucid.reading.images import read_volume
from pellucid.reading.masks import read_mask


class Region(StrEnum):
    """What part of a scan is read."""

    AUTO = "auto"  # its mask; else its lungs, if it is a whole chest; else all of it
    MASK = "mask"
    LUNGS = "lungs"  # its mask where it has one
    WHOLE = "whole"


@dataclass(frozen=True, eq=False)
class Extracted:
    values: np.ndarray
    scale: Scale
    region: Region
    depth: int
    coloured: bool
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Extraction:
    preset: str = "default"
    size: Size | None = None
    region: Region = Region.AUTO

    def __post_init__(self) -> None:
        if self.preset not in ("default", "paper"):
            raise UsageError(f"--preset is '{self.preset}'. Choose default or paper.")
        if self.size is not None and self.preset != "paper":
            raise UsageError("--size goes with --preset paper. The default preset keeps each scan's real size.")
        if self.preset == "paper" and self.region not in (Region.AUTO, Region.WHOLE):
            raise UsageError("The paper preset reads whole images. Leave --region out, or use the default preset.")

    @property
    def features(self) -> FeatureSet:
        return PaperFeatures(self.size) if self.preset == "paper" else TissueFeatures()

    def load(self, case: Case) -> tuple[Volume, np.ndarray | None, Region]:
        volume = read_volume(case)
        mask = read_mask(case.mask, volume).inside if case.mask and not self._reads_whole else None
        return volume, *self.choose_region(volume, mask)

    def choose_region(self, volume: Volume, mask: np.ndarray | None) -> tuple[np.ndarray | None, Region]:
        if self._reads_whole:
            return None, Region.WHOLE
        if mask is not None:
            return mask, Region.MASK
        lungs = find_lungs(volume)
        return lungs, Region.WHOLE if lungs is None else Region.LUNGS

    def objection(self, found: Region, scale: Scale) -> str:
        """Why a case that was read in this region will not do, or nothing."""
        if self.region is Region.MASK and found is not Region.MASK:
            return "a mask is needed, and none was given. Give --mask, or a 'mask' column."
        if self.region is Region.LUNGS and found is Region.WHOLE:
            return (
                f"the lungs are needed, and none were found in this scan, which holds {scale}. Give a whole "
                "chest in Hounsfield units with its spacing, or a mask."
            )
        return ""

    @property
    def _reads_whole(self) -> bool:
        return self.preset == "paper" or self.region is Region.WHOLE

    def extract(self, cases: Sequence[Case], runner: Runner) -> Iterator[Extracted | Failure]:
        # Many cases take a core each; a lone one shares its slices among the cores.
        jobs = runner.jobs if len(cases) == 1 and not runner.remote else 1
        settings = f"contours {self.preset} {self.size} {self._reads_whole}"
        measured = runner.measure(partial(self._measure, jobs=jobs), cases, settings, "Tracing contours")
        for case, outcome in zip(cases, measured, strict=True):
            yield outcome if isinstance(outcome, Failure) else self._unpacked(case, outcome)

    def _measure(self, case: Case, jobs: int) -> Measurement:
        volume, inside, region = self.load(case)
        try:
            values = self.features.measure(volume, inside, jobs)
        except InputError as error:
            raise InputError(f"{case.path}: {error}") from error
        scale = self.features.scale(volume)
        facts = [
            scale.intensity,
            int(scale.millimetres),
            region,
            len(volume.voxels),
            int("colour" in volume.acquisition),
        ]
        unused = ("The mask was not used: this model reads whole images.",) * bool(case.mask and self._reads_whole)
        return Measurement({"values": values, "facts": np.array(facts, dtype=str)}, volume.notes + unused)

    def _unpacked(self, case: Case, measured: Measurement) -> Extracted | Failure:
        intensity, millimetres, region, depth, coloured = measured.arrays["facts"].tolist()
        scale = Scale(Intensity(intensity), millimetres == "1")
        if objection := self.objection(Region(region), scale):
            return Failure(case.id, f"{case.path}: {objection}")
        return Extracted(measured.arrays["values"], scale, Region(region), int(depth), coloured == "1", measured.notes)
