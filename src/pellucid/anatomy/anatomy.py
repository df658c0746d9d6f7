"""What images show, and all that follows from that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from pellucid.anatomy.clipping import Clipping
from pellucid.anatomy.feature_maps import Backbones, FeatureMaps
from pellucid.anatomy.forms import Form, Region
from pellucid.anatomy.general import named_regions
from pellucid.anatomy.grey import CALCIUM
from pellucid.anatomy.photo_view import PhotoView
from pellucid.anatomy.quantity import Measurement
from pellucid.anatomy.scan_view import ScanView, whole_view
from pellucid.anatomy.view import View
from pellucid.core.cases import Point
from pellucid.core.drawings import Drawing
from pellucid.core.regions import Regions
from pellucid.core.variables import Variable
from pellucid.networks.shipped import Network
from pellucid.reading.subject import Subject


class Match(IntEnum):
    """Whether an image shows an anatomy."""

    NO = 0
    POSSIBLE = 1
    CLEAR = 2


@dataclass(frozen=True)
class Anatomy:
    """Anything at all: a given mask has a size, a shape and an intensity. A subclass adds what holds for its own.

    Its views are asked for through `subject.once`, so that every source shares them.
    """

    name: ClassVar[str] = "other"  # for --anatomy, and in model files
    shows: ClassVar[str] = "something that Pellucid has no findings of its own for"
    region_name: ClassVar[str] = ""  # of what `find_regions` finds, which --region may then name
    photographic: ClassVar[bool] = False  # it is measured in a photograph's colours, and not as a scan
    spans_scales: ClassVar[bool] = False  # a measurement means the same under any intensity and spacing that give it
    checks_appearance: ClassVar[bool] = True  # `match` alone cannot tell that an image is of a model's own kind
    readers: ClassVar[Mapping[str, Path]] = {}  # the shipped ones, by their names for --concepts-from
    default_reader: ClassVar[str] = ""  # which of those reads a cohort that has no concept labels
    backbone: ClassVar[str] = ""  # the name of its network for --backbone, where that reads concepts
    structures: ClassVar[tuple[str, ...]] = ()  # that this network draws
    segmenter: ClassVar[Path | None] = None  # for the concept paper's network

    network: Network | None = None
    # Of the rules by which it finds and measures. A model keeps those that it learnt from: 1 is release 0.2.0's.
    edition: int = 2

    def match(self, subject: Subject) -> Match:
        return Match.POSSIBLE

    def find_regions(self, subject: Subject) -> Regions | None:
        """In a scan that has no mask."""
        return None

    def scan_view(self, subject: Subject) -> ScanView:
        if subject.regions is not None:
            from_point = isinstance(subject.case.mask, Point)
            return ScanView(subject.volume, subject.regions, Region.MASK, masked=True, from_point=from_point)
        regions = self.find_regions(subject)
        return ScanView(subject.volume, regions, Region.FOUND) if regions else subject.once(whole_view)

    def photo_view(self, subject: Subject) -> PhotoView:
        return PhotoView.of(subject)

    def segment(self, subject: Subject) -> np.ndarray | None:
        """What it finds, whatever mask was given: a scan's labels as bytes, or a photograph's mask."""
        regions = self.find_regions(subject)
        return regions.union.view(np.uint8) if regions else None

    def variables(self, form: Form) -> tuple[Variable, ...]:
        """Its measurements, in the order of `measure`."""
        return named_regions.variables(form, self.measurements(form))

    def measurements(self, form: Form) -> Sequence[Measurement]:
        """Of each region of a scan, beyond those that hold for anything."""
        return ()

    def measure(self, view: Any, jobs: int) -> np.ndarray:
        """`view` is its own photo view if it is photographic, and otherwise its own scan view."""
        return named_regions.measure(view, self.measurements(view.form))

    def notes(self, view: View) -> tuple[str, ...]:
        """What a reader must know of how this image was measured."""
        return ()

    def draw(self, view: Any, names: Sequence[str]) -> Mapping[str, Drawing]:
        return named_regions.draw(view, self.measurements(view.form), names)

    def is_hidden(self, name: str, clipping: Clipping) -> bool:
        """Whether this measurement, or cue, cannot be known in a scan that is clipped so."""
        if name.startswith("calcium."):
            return clipping.hides(CALCIUM)
        return name.endswith((".intensity_mean", ".intensity_spread"))

    def cue_names(self, form: Form) -> tuple[str, ...]:
        """Of what a reader of concepts sees in a scan, in the order of `cues`."""
        from pellucid.anatomy.general.cues import cue_names

        return cue_names(form.scale.intensity, form.one_slice)

    def cues(self, view: ScanView) -> np.ndarray:
        from pellucid.anatomy.general.cues import cues
        from pellucid.anatomy.general.survey import survey

        values = cues(view, *view.of_region(survey))
        return np.array([values[name] for name in self.cue_names(view.form)])

    def draw_cues(self, view: ScanView, shares: Mapping[str, float], concept: str) -> Drawing:
        """What carries a concept, given each cue's share in it."""
        from pellucid.anatomy.general.cue_marks import MARKS, draw
        from pellucid.anatomy.general.survey import survey

        return draw(*view.of_region(survey), MARKS, shares, concept)

    def feature_maps(self, subject: Subject, extra: Backbones | None) -> list[FeatureMaps]:
        """Of one or more cuts from a photograph, where it has a `backbone`."""
        raise NotImplementedError

    def patch_features(self, pixels: np.ndarray, shape: tuple[int, ...]) -> list[np.ndarray]:
        """What its own network sees in each of a grid of patches, as (patch, feature), beside the general backbone."""
        return []

    def structure_of(self, concept: str) -> int | None:
        """Which of its `structures` a concept's name speaks of."""
        return None
