"""Sources, a head and a rule: a fitted model that can show its evidence."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pellucid.core.cases import Case, Failure
from pellucid.core.decision import DecisionRule
from pellucid.core.drawings import Drawing
from pellucid.core.errors import InputError
from pellucid.core.explanation import Explanation, ModelCard
from pellucid.core.photos import working_zoom
from pellucid.core.places import Place
from pellucid.evidence.domain import Domain
from pellucid.evidence.outline_check import OutlineCheck
from pellucid.evidence.source import Reading, Source
from pellucid.model.explainer import Explainer
from pellucid.model.heads import Head
from pellucid.model.stability import Stability
from pellucid.outcomes.outcome import Outcome
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor, extract
from pellucid.runtime.runner import Features, Runner
from pellucid.validation.novelty import UNFAMILIAR

FeaturesByKey = dict[str, Features]
"""By the extractor's key."""


@dataclass(frozen=True, eq=False)
class Classifier:
    domain: Domain
    outcome: Outcome
    sources: tuple[Source, ...]
    head: Head
    rule: DecisionRule
    usual: np.ndarray  # (column, class, 2): the 10th and 90th percentiles in training
    rois: tuple[tuple[str, str], ...] = ()  # for a case that names none
    notes: tuple[str, ...] = ()  # what training showed
    stability: Stability | None = None
    reviews_border: bool = True
    card: ModelCard = field(default_factory=ModelCard)
    outline_check: OutlineCheck | None = None
    explainer: Explainer = field(init=False)

    def __post_init__(self) -> None:
        variables = [variable for source in self.sources for variable in source.variables]
        object.__setattr__(self, "explainer", Explainer(variables, self.head, self.usual, self.rule.classes))
        weights = b"".join(np.asarray(array, float).tobytes() for _, array in sorted(vars(self.head).items()))
        object.__setattr__(self, "card", replace(self.card, fingerprint=hashlib.sha256(weights).hexdigest()[:8]))

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(owner.source for owner in self.explainer.owners))

    @property
    def sheet_columns(self) -> list[str]:
        return [column for source in self.sources for column in source.sheet_columns]

    @property
    def extractors(self) -> list[Extractor]:
        own = [item for source in self.sources if (item := source.extractor)]
        moved = [item for outwards in (False, True) for item in self._with_border_moved(outwards).values()]
        checks = [check.extractor for check in (self.domain, self.outline_check) if check and check.extractor]
        return list({item.key: item for item in (*own, *moved, *checks)}.values())

    def _with_border_moved(self, outwards: bool) -> dict[str, Extractor]:
        """By the key of the extractor that each stands in for."""
        followers = (source.extractor for source in self.sources if self.reviews_border and source.follows_outline)
        return {item.key: item.with_border_moved(outwards) for item in followers if item}

    def with_own_rois(self, case: Case) -> Case:
        return case.changed(rois=self.rois) if self.rois and not (case.image.rois or case.image.roi) else case

    def predict(self, cases: Sequence[Case], runner: Runner) -> Iterator[Explanation | Failure]:
        cases = [self.with_own_rois(case) for case in cases]
        extractors = self.extractors
        keys = [extractor.key for extractor in extractors]
        for case, found in zip(cases, extract(extractors, cases, runner), strict=True):
            try:
                yield found if isinstance(found, Failure) else self._decided(case, dict(zip(keys, found, strict=True)))
            except InputError as error:
                yield Failure.of(case, error)

    def decide(self, subject: Subject) -> Explanation:
        """Without the cache or a test of the border, so that the subject may be a changed one."""
        extractors = {item.key: item for source in self.sources if (item := source.extractor)}
        return self._read(subject.case, {key: item.extract(subject) for key, item in extractors.items()})

    def explain(self, subject: Subject, runner: Runner) -> Explanation:
        """The same decision as `predict` makes, with the picture and each piece of evidence's place."""
        features = {extractor.key: extractor.fetch(subject, runner) for extractor in self.extractors}
        explanation = self._decided(subject.case, features)
        weightiest = sorted(explanation.contributions, key=lambda part: -abs(part.contribution))
        names = list(dict.fromkeys(part.name for part in weightiest))
        places: dict[str, Place] = {}
        for source in self.sources:
            own = {variable.name for variable in source.variables}
            if wanted := [name for name in names if name in own]:
                places.update(source.locate(subject, _own(source, features), wanted))
        drawing = [source for source in self.sources if source.reads_photographs] or self.sources
        for source in (source for source in self.sources if source not in drawing):
            # Its marks are in the file's own pixels, and a large photograph is shown smaller.
            for name in {variable.name for variable in source.variables}:
                if isinstance(place := places.get(name), Drawing):
                    places[name] = place.zoomed(working_zoom(subject.photo.pixels))
        in_order = [places[name] for name in names if name in places]
        picture = next(filter(None, (source.picture(subject, in_order) for source in drawing)), None)
        evidence = tuple(replace(item, place=places.get(item.name)) for item in explanation.evidence)
        return replace(explanation, evidence=evidence, picture=picture)

    def _decided(self, case: Case, features: FeaturesByKey) -> Explanation:
        explanation = self._read(case, features)
        doubts = []
        if extractor := self.domain.extractor:
            doubts += self.domain.doubts(features[extractor.key])
        rest = explanation.unfamiliar.replace(UNFAMILIAR, "") if doubts else explanation.unfamiliar
        if check := self.outline_check:
            doubts += check.doubts(case, features[check.extractor.key])
        explanation = replace(explanation, unfamiliar=" ".join([*doubts, rest.strip()]).strip())
        for outwards in (False, True):
            if stand_ins := self._with_border_moved(outwards):
                moved = features | {key: features[item.key] for key, item in stand_ins.items()}
                if doubt := self._border_doubt(explanation, case, moved, outwards):
                    return replace(explanation, unsteady=doubt)
        return explanation

    def _border_doubt(self, drawn: Explanation, case: Case, moved: FeaturesByKey, outwards: bool) -> str:
        try:
            values = _joined([source.read(case, _own(source, moved)) for source in self.sources])
        except InputError:
            return ""  # the moved mask is no longer of the model's kind, so there is nothing to compare
        other = self.rule.classes[int(self.rule.choose(self.head.class_scores(values[None])[0]))]
        if other == drawn.prediction:
            return ""
        return f"With the outline one pixel further {'out' if outwards else 'in'}, the decision would be {other}."

    def _read(self, case: Case, features: FeaturesByKey) -> Explanation:
        readings = [source.read(case, _own(source, features)) for source in self.sources]
        probabilities = {name: value for reading in readings for name, value in reading.probabilities.items()}
        doubts = [doubt for reading in readings for doubt in reading.doubts]
        used = self.explainer.used
        doubts += [doubt for reading in readings for name, doubt in reading.doubts_if_used.items() if name in used]
        return Explanation(
            case.id,
            self.rule,
            tuple(self.head.baseline.tolist()),
            self.explainer.evidence(_joined(readings), probabilities),
            notes=tuple(dict.fromkeys(note for reading in readings for note in reading.notes)),
            unfamiliar=" ".join(dict.fromkeys(doubts)),
            model=self.card,
        )


def _own(source: Source, features: FeaturesByKey) -> Features:
    return features[extractor.key] if (extractor := source.extractor) else Features({})


def _joined(readings: Sequence[Reading]) -> np.ndarray:
    return np.concatenate([reading.values for reading in readings])
