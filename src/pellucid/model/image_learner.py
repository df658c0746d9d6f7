"""Fitting the sources of one of a case's images."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.core.cases import ONLY_IMAGE, Cohort
from pellucid.core.errors import InputError
from pellucid.evidence.domain import Domain
from pellucid.evidence.outline_check import OutlineCheck, outline_extractor
from pellucid.evidence.source import Fitted, SourceLearner
from pellucid.model.images import ImageModel
from pellucid.runtime.extraction import Extractor, extract_all, remember
from pellucid.runtime.runner import Runner
from pellucid.validation.folds import Fold


@dataclass(frozen=True, eq=False)
class Part:
    """One fitted source, with its values for the whole cohort."""

    image: ImageLearner
    kind: str
    fitted: Fitted
    in_reserve: bool
    rows: np.ndarray  # that it held out, or that lack its image
    values: np.ndarray  # for those

    @property
    def title(self) -> str:
        return self.kind if self.image.name == ONLY_IMAGE else f"{self.kind} of '{self.image.name}'"


@dataclass(frozen=True, eq=False)
class ImageLearner:
    sources: Mapping[str, SourceLearner]  # by kind
    domain: Domain
    photographs: bool = False
    name: str = ONLY_IMAGE
    as_published: bool = False

    def prepare(self, cohort: Cohort, runner: Runner) -> None:
        """Each case will be decided too, so its border is moved while its files are open."""
        own = cohort.only(self.name)
        followers = (source for source in self.sources.values() if source.follows_outline and not source.in_reserve)
        moved = [item.extractor.with_border_moved(way) for item in followers if item.extractor for way in (False, True)]
        self._remember(own, runner, [self.domain.extractor, *(moved if all(case.mask for case in own.cases) else [])])

    def _remember(self, cohort: Cohort, runner: Runner, more: Sequence[Extractor | None]) -> None:
        """A large network's features are too many to hold; they reach the cache in the first fit."""
        extractors = [*(source.extractor for source in self.sources.values()), *more]
        if any(case.mask for case in cohort.cases) and not self.as_published:
            extractors.append(outline_extractor(self.photographs))
        remember([item for item in extractors if item and not item.takes_every_core], cohort.cases, runner)

    def fit(self, cohort: Cohort, folds: list[Fold], runner: Runner) -> list[Part]:
        own, own_folds = self._own(cohort, folds)
        self._remember(own, runner, [self.domain.extractor] if self.domain.network else [])
        fitted = {
            kind: found
            for kind, source in self.sources.items()
            if (
                found := source.fit(own, own_folds, runner)
                if source.reads_images
                else source.fit(cohort, folds, runner)
            )
        }
        # The reserve is all there is where no other source has read the image.
        has_first = any(self.sources[kind].reads_images and not self.sources[kind].in_reserve for kind in fitted)
        parts = []
        for kind, found in fitted.items():
            source = self.sources[kind]
            read = cohort.rows_with(self.name) if source.reads_images else np.arange(len(cohort))
            held = read if found.rows is None else read[found.rows]
            rows = np.setdiff1d(np.arange(len(cohort)), np.setdiff1d(read, held))
            values = found.values
            if len(rows) > len(held):
                values = np.full((len(rows), values.shape[1]), np.nan)
                values[np.searchsorted(rows, held)] = found.values
            parts.append(Part(self, kind, found, source.in_reserve and has_first, rows, values))
        return parts

    def finished(self, parts: Sequence[Part], cohort: Cohort, folds: list[Fold], runner: Runner) -> ImageModel:
        """With those of the `parts` that are its own."""
        own, own_folds = self._own(cohort, folds)
        fitted = [part.fitted for part in parts if part.image is self]
        check = None
        if any(found.source.reads_regions for found in fitted):
            masked = [case for case in own.cases if case.mask]
            outlines = list(extract_all(outline_extractor(self.photographs), masked, runner))
            check = OutlineCheck.fit(self.photographs, outlines)
        sources = tuple(found.finished() if found.finished else found.source for found in fitted)
        return ImageModel(self.name, self.domain.fitted(own.cases, own_folds, runner), sources, check)

    def _own(self, cohort: Cohort, folds: list[Fold]) -> tuple[Cohort, list[Fold]]:
        """The cases that have this image, in the same folds."""
        rows = cohort.rows_with(self.name)
        within = [(np.flatnonzero(np.isin(rows, train)), np.flatnonzero(np.isin(rows, test))) for train, test in folds]
        own = cohort.only(self.name)
        if len(rows) < len(cohort) and any(len(set(own.targets[train])) < len(own.classes) for train, _ in within):
            raise InputError(
                f"Only {len(rows)} of the {len(cohort)} cases have the image '{self.name}', which is too few of each "
                f"label to learn from. Add some, or set it aside with --column path:{self.name}="
            )
        return own, [(train, test) for train, test in within if len(test)]
