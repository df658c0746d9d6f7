"""Sources, a head and a rule: a fitted model that can show its evidence."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pellucid.core.cases import ONLY_IMAGE, Case, Failure
from pellucid.core.decision import Rule
from pellucid.core.errors import InputError
from pellucid.core.explanation import Explanation, ModelCard
from pellucid.core.places import Picture, Place
from pellucid.evidence.domain import Domain
from pellucid.evidence.source import Reading, Source
from pellucid.model.changes import Change, with_changes
from pellucid.model.explainer import Explainer
from pellucid.model.heads import Head
from pellucid.model.images import FeaturesByKey, ImageModel
from pellucid.model.record import Record
from pellucid.model.stability import Stability
from pellucid.outcomes.outcome import Outcome
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor, extract
from pellucid.runtime.runner import Runner
from pellucid.validation.novelty import UNFAMILIAR

Seen = Mapping[str, FeaturesByKey]
"""By the name of each image that the case has."""


@dataclass(frozen=True, eq=False)
class Classifier:
    images: tuple[ImageModel, ...]
    outcome: Outcome
    head: Head
    rule: Rule
    usual: np.ndarray  # (column, stratum, 2): the 10th and 90th percentiles in training
    changes: tuple[Change, ...] = ()
    rois: tuple[tuple[str, str], ...] = ()  # for a case that names none
    notes: tuple[str, ...] = ()  # what training showed
    stability: Stability | None = None
    reviews_border: bool = True
    card: ModelCard = field(default_factory=ModelCard)
    record: Record | None = None
    intervals: np.ndarray | None = None  # see `weight_intervals`
    explainer: Explainer = field(init=False)

    def __post_init__(self) -> None:
        variables = [variable for image in self.images for variable in image.variables]
        variables += [change.variable for change in self.changes]
        object.__setattr__(self, "explainer", Explainer(variables, self.head, self.usual, self.rule))
        weights = b"".join(np.asarray(array, float).tobytes() for _, array in sorted(vars(self.head).items()))
        object.__setattr__(self, "card", replace(self.card, fingerprint=hashlib.sha256(weights).hexdigest()[:8]))

    @property
    def domain(self) -> Domain:
        """That of the first image."""
        return self.images[0].domain

    @property
    def sources(self) -> tuple[Source, ...]:
        return tuple(source for image in self.images for source in image.sources)

    @property
    def image_names(self) -> tuple[str, ...]:
        return tuple(image.name for image in self.images)

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(owner.source for owner in self.explainer.owners))

    @property
    def sheet_columns(self) -> list[str]:
        return [column for source in self.sources for column in source.sheet_columns]

    @property
    def extractors(self) -> list[Extractor]:
        return [item for image in self.images for item in image.extractors(self.reviews_border)]

    def with_source(self, old: Source, new: Source) -> Classifier:
        images = (
            replace(image, sources=tuple(new if source is old else source for source in image.sources))
            for image in self.images
        )
        return replace(self, images=tuple(images))

    def with_own_rois(self, case: Case) -> Case:
        return case.changed(rois=self.rois) if self.rois and not (case.image.rois or case.image.roi) else case

    def predict(self, cases: Sequence[Case], runner: Runner) -> Iterator[Explanation | Failure]:
        cases = [self.with_own_rois(case) for case in cases]
        streams = {image.name: self._extracted(image, cases, runner) for image in self.images}
        for case in cases:
            found = {name: next(stream) for name, stream in streams.items() if name in case.images}
            seen = {name: features for name, features in found.items() if not isinstance(features, Failure)}
            try:
                yield next((item for item in found.values() if isinstance(item, Failure)), None) or self._decided(
                    case, seen
                )
            except InputError as error:
                yield Failure.of(case, error)

    def _extracted(self, image: ImageModel, cases: Sequence[Case], runner: Runner) -> Iterator[FeaturesByKey | Failure]:
        """For each case that has this image."""
        extractors = image.extractors(self.reviews_border)
        results = extract(extractors, [case.only(image.name) for case in cases if image.name in case.images], runner)
        # A runner does one job at a time, so several images' results cannot come as they are wanted.
        for found in results if len(self.images) == 1 else list(results):
            yield (
                found
                if isinstance(found, Failure)
                else dict(zip((item.key for item in extractors), found, strict=True))
            )

    def decide(self, subject: Subject) -> Explanation:
        """A case of one image, without the cache or a test of the border, so that the subject may be a changed one."""
        extractors = {item.key: item for source in self.sources if (item := source.extractor)}
        return self._read(subject.case, {ONLY_IMAGE: {key: item.extract(subject) for key, item in extractors.items()}})

    def explain(self, subject: Subject, runner: Runner) -> Explanation:
        """The same decision as `predict` makes, with the pictures and each piece of evidence's place."""
        subjects = {image: subject.only(image.name) for image in self.images if image.name in subject.case.images}
        seen = {
            image.name: {item.key: item.fetch(own, runner) for item in image.extractors(self.reviews_border)}
            for image, own in subjects.items()
        }
        explanation = self._decided(subject.case, seen)
        weightiest = sorted(explanation.contributions, key=lambda part: -abs(part.contribution))
        # A change is shown by the measurement in each of its images.
        ends = {change.variable.name: (change.before, change.after) for change in self.changes}
        names = list(dict.fromkeys(name for part in weightiest for name in ends.get(part.name, [part.name])))
        places: dict[str, Place] = {}
        pictures: dict[str, Picture] = {}
        for image, own in subjects.items():
            found, picture = image.locate(own, seen[image.name], names)
            places |= found
            pictures |= {image.name: picture} if picture else {}
        evidence = []
        for item in explanation.evidence:
            before, after = ends.get(item.name, ("", item.name))
            evidence.append(replace(item, place=places.get(after), earlier_place=places.get(before)))
        return replace(explanation, evidence=tuple(evidence), pictures=pictures)

    def _decided(self, case: Case, seen: Seen) -> Explanation:
        explanation = self._read(case, seen)
        present = [(image, seen[image.name]) for image in self.images if image.name in seen]
        doubts = [doubt for image, features in present for doubt in image.domain_doubts(features)]
        is_said = bool(doubts) and len(self.images) == 1
        rest = explanation.unfamiliar.replace(UNFAMILIAR, "") if is_said else explanation.unfamiliar
        doubts += [doubt for image, features in present for doubt in image.outline_doubts(case, features)]
        explanation = replace(explanation, unfamiliar=" ".join([*doubts, rest.strip()]).strip())
        if not (self.reviews_border and any(source.follows_outline for source in self.sources)):
            return explanation
        for outwards in (False, True):
            moved = {image.name: image.with_border_moved(features, outwards) for image, features in present}
            if doubt := self._border_doubt(explanation, case, moved, outwards):
                return replace(explanation, unsteady=doubt)
        return explanation

    def _border_doubt(self, drawn: Explanation, case: Case, moved: Seen, outwards: bool) -> str:
        try:
            (scores,) = self.head.class_scores(self._values(self._readings(case, moved))[None])
        except InputError:
            return ""  # the moved mask is no longer of the model's kind, so there is nothing to compare
        if not self.rule.differ(drawn.class_scores, scores):
            return ""
        other = self.rule.headline(scores)
        change = (
            f"decision would be {other}"
            if other != drawn.headline
            else f"model would give a {self.rule.details(scores)}"
        )
        return f"With the outline one pixel further {'out' if outwards else 'in'}, the {change}."

    def _readings(self, case: Case, seen: Seen) -> list[Reading]:
        return [reading for image in self.images for reading in image.read(case, seen.get(image.name))]

    def _values(self, readings: Sequence[Reading]) -> np.ndarray:
        values = np.concatenate([reading.values for reading in readings])
        return with_changes(values, [item for image in self.images for item in image.variables], self.changes)

    def _read(self, case: Case, seen: Seen) -> Explanation:
        readings = self._readings(case, seen)
        probabilities = {name: value for reading in readings for name, value in reading.probabilities.items()}
        doubts = [doubt for reading in readings for doubt in reading.doubts]
        used = set(self.explainer.used)
        used |= {name for item in self.changes if item.variable.name in used for name in (item.before, item.after)}
        doubts += [doubt for reading in readings for name, doubt in reading.doubts_if_used.items() if name in used]
        return Explanation(
            case.id,
            self.rule,
            tuple(self.head.baseline.tolist()),
            self.explainer.evidence(self._values(readings), probabilities),
            notes=tuple(dict.fromkeys(note for reading in readings for note in reading.notes if note not in doubts)),
            unfamiliar=" ".join(dict.fromkeys(doubts)),
            model=self.card,
        )
