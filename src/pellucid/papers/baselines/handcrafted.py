"""Descriptions that need no network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.core.cases import Case, Failure
from pellucid.core.errors import InputError
from pellucid.core.numbers import column_numbers, holds_numbers
from pellucid.evidence.contours.feature_set import Contours
from pellucid.evidence.contours.paper.features import grey_slices
from pellucid.papers.baselines.vectors import values_of
from pellucid.reading.images import read_volume
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor, extract_each
from pellucid.runtime.runner import Features, Runner
from pellucid.settings.parsers import Size

_GREY_BINS = 32


def grey_stack(case: Case, size: Size) -> np.ndarray:
    depth, grey = grey_slices(read_volume(case.image), size)
    return np.stack([grey(index) for index in range(depth)])


def radial_spectrum(grey: np.ndarray) -> np.ndarray:
    """HC2: the log Fourier spectrum, averaged in rings."""
    side = min(grey.shape)
    radius = np.hypot(np.fft.fftfreq(grey.shape[0])[:, None], np.fft.fftfreq(grey.shape[1]))
    rings = np.rint(radius * side).astype(int).ravel()
    return (np.bincount(rings, np.log1p(np.abs(np.fft.fft2(grey))).ravel()) / np.maximum(np.bincount(rings), 1))[
        : side // 2 + 1
    ]


def intensity_and_texture(grey: np.ndarray) -> np.ndarray:
    """HC3: intensity statistics, with co-occurrence texture at 1 and 3 pixels."""
    standard = (grey - grey.mean()) / max(grey.std(), 1e-6)
    values = [grey.mean(), grey.std(), (standard**3).mean(), (standard**4).mean()]
    values += np.percentile(grey, [0, 10, 25, 50, 75, 90, 100]).tolist()
    levels = grey.astype(int) * _GREY_BINS // 256
    one, other = np.indices((_GREY_BINS, _GREY_BINS)).reshape(2, -1)
    for gap in (1, 3):
        pairs = [(image[gap:] * _GREY_BINS + image[:-gap]).ravel() for image in (levels, levels.T)]
        joint = np.bincount(np.concatenate(pairs), minlength=_GREY_BINS**2) / max(sum(map(len, pairs)), 1)
        covariance = joint @ (one * other) - (joint @ one) * (joint @ other)
        contrast = joint @ (one - other) ** 2
        homogeneity = joint @ (1 / (1 + (one - other) ** 2))
        values += [
            contrast,
            homogeneity,
            joint @ joint,
            -joint @ np.log(joint + 1e-12),
            covariance / max(levels.var(), 1e-6),
        ]
    return np.array(values)


_SLICE_FEATURES = {"hc2": radial_spectrum, "hc3": intensity_and_texture}


@dataclass(frozen=True)
class SliceStatistics:
    name: str
    size: Size

    def describe(self, cases: Sequence[Case], runner: Runner) -> Iterator[np.ndarray | Failure]:
        return values_of(extract_each(Extractor(repr(self), self._measure), cases, runner, f"Measuring {self.name}"))

    def _measure(self, subject: Subject) -> Features:
        by_slice = [_SLICE_FEATURES[self.name](grey) for grey in grey_stack(subject.case, self.size)]
        return Features({"values": np.mean(by_slice, axis=0)})


@dataclass(frozen=True)
class ContourValues:
    feature_set: Contours

    def describe(self, cases: Sequence[Case], runner: Runner) -> Iterator[np.ndarray | Failure]:
        return values_of(extract_each(self.feature_set.extractor, cases, runner))


@dataclass(frozen=True)
class SheetColumn:
    name: str

    def describe(self, cases: Sequence[Case], runner: Runner) -> Iterator[np.ndarray | Failure]:
        texts = [case.columns.get(self.name, "") for case in cases]
        if not holds_numbers(texts):
            raise InputError(f"Column '{self.name}' holds words. A column must hold plain numbers to be a baseline.")
        for case, number in zip(cases, column_numbers(self.name, texts), strict=True):
            blank = Failure(case.id, f"its '{self.name}' is blank. A baseline needs a number in every row.")
            yield blank if np.isnan(number) else np.array([number])
