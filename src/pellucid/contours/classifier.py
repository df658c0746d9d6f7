"""A fitted contour classifier."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np

from pellucid.contours.extraction import Extracted, Extraction, Region
from pellucid.contours.features import Feature, Scale
from pellucid.contours.heads import Head, LinearHead, Scaling, Step, TreeHead
from pellucid.contours.tables import linear_table, tree_table
from pellucid.core.cases import Case, Failure
from pellucid.core.classifier import ModelState
from pellucid.core.decision import DecisionRule
from pellucid.core.errors import InputError
from pellucid.core.explanation import Evidence, Explanation
from pellucid.core.images import Intensity
from pellucid.core.runner import Runner
from pellucid.core.tables import Table
from pellucid.core.wording import amount
from pellucid.evaluation.familiarity import Familiarity

# The paper preset has 276 features; drawing them all would make a page of hundreds of megabytes.
_MOST_DRAWN = 20
_REGION_NAMES = {Region.MASK: "the mask", Region.LUNGS: "the lungs, found automatically"}


@dataclass(frozen=True, eq=False)
class ContourClassifier:
    extraction: Extraction
    scale: Scale
    one_slice: bool
    coloured: bool
    scaling: Scaling
    head: Head
    rule: DecisionRule
    usual: np.ndarray
    familiarity: Familiarity

    @property
    def catalogue(self) -> tuple[Feature, ...]:
        return self.extraction.features.catalogue(self.scale)

    def predict(self, cases: Sequence[Case], runner: Runner) -> Iterator[Explanation | Failure]:
        for case, outcome in zip(cases, self.extraction.extract(cases, runner), strict=True):
            if isinstance(outcome, Failure):
                yield outcome
            elif objection := self._objection(outcome):
                yield Failure(case.id, f"{case.path}: {objection}")
            else:
                yield self.decide(case.id, outcome.values, outcome.notes)

    def decide(self, name: str, features: np.ndarray, notes: tuple[str, ...] = ()) -> Explanation:
        evidence = tuple(self._evidence(step, features) for step in self.head.steps(features, self.scaling))
        doubt = self.familiarity.doubt(self.scaling.apply(features))
        return Explanation(name, self.rule, tuple(self.head.baseline.tolist()), evidence, notes, doubt)

    def explain(self, case: Case, runner: Runner) -> Explanation:
        explanation = next(self.predict([case], replace(runner.alone(), jobs=runner.jobs)))
        if isinstance(explanation, Failure):
            raise InputError(explanation.reason)
        column_of = {feature.name: column for column, feature in enumerate(self.catalogue)}
        weightiest = sorted(explanation.contributions, key=lambda part: -abs(part.contribution))
        volume, inside, region = self.extraction.load(case)
        columns = [column_of[part.name] for part in weightiest]
        picture, places = self.extraction.features.locate(volume, inside, columns, _MOST_DRAWN, runner.jobs)
        picture = replace(picture, region_name=_REGION_NAMES.get(region, ""))
        evidence = tuple(replace(item, place=places[column_of[item.name]]) for item in explanation.evidence)
        return replace(explanation, evidence=evidence, picture=picture)

    def _objection(self, found: Extracted) -> str:
        if found.scale.intensity is not self.scale.intensity:
            return (
                f"it holds {found.scale}, and the model was trained on {self.scale}. Convert it to those "
                "units or, if it is in them already, say so with --intensity."
            )
        if found.scale.millimetres and not self.scale.millimetres:
            return "it has a spacing, and the model measures in pixels. Train on scans that have a spacing."
        if found.scale != self.scale:
            return "its spacing is unknown, and the model measures in millimetres. Give --spacing."
        if found.coloured and not self.coloured:
            return "it is a colour picture, and the model was trained on grey scans. Use a concept model."
        if self.one_slice and found.depth > 1:
            return f"it has {found.depth} slices, and the model was trained on single ones. Name each file."
        return ""

    def _evidence(self, step: Step, features: np.ndarray) -> Evidence:
        feature, value = self.catalogue[step.column], float(features[step.column])
        side = "" if step.cut is None else "above" if value > step.cut else "at most"
        ranges = self.usual[step.column].tolist()
        return Evidence(
            name=feature.name,
            value=value,
            effects=tuple(step.effects.tolist()),
            meaning=feature.in_words(self.one_slice),
            unit=feature.unit,
            usual={name: (low, high) for name, (low, high) in zip(self.rule.classes, ranges, strict=True)},
            condition="" if step.cut is None else f"{side} {amount(step.cut, feature.unit)}",
        )

    def describe(self) -> Table:
        if isinstance(self.head, TreeHead):
            return tree_table(self.head, self.catalogue, self.rule, self.one_slice)
        return linear_table(self.head, self.scaling, self.catalogue, self.rule, self.usual, self.one_slice)

    def state(self) -> ModelState:
        settings = {
            "extraction": asdict(self.extraction),
            "scale": asdict(self.scale),
            "one_slice": self.one_slice,
            "coloured": self.coloured,
            "head": "tree" if isinstance(self.head, TreeHead) else "linear",
            "rule": asdict(self.rule),
            "features": [feature.name for feature in self.catalogue],
        }
        arrays = {
            **{f"scaling.{name}": array for name, array in vars(self.scaling).items()},
            **{f"head.{name}": array for name, array in vars(self.head).items()},
            **self.familiarity.arrays(),
            "usual": self.usual,
        }
        return ModelState("contours", settings, arrays)

    @classmethod
    def from_state(cls, state: ModelState) -> "ContourClassifier":
        settings, saved = state.settings, state.settings["extraction"]
        classifier = cls(
            extraction=Extraction(saved["preset"], saved["size"] and tuple(saved["size"]), Region(saved["region"])),
            scale=Scale(Intensity(settings["scale"]["intensity"]), settings["scale"]["millimetres"]),
            one_slice=settings["one_slice"],
            coloured=settings["coloured"],
            scaling=_rebuilt(Scaling, "scaling", state.arrays),
            head=_rebuilt(TreeHead if settings["head"] == "tree" else LinearHead, "head", state.arrays),
            rule=DecisionRule.from_settings(settings["rule"]),
            usual=state.arrays["usual"],
            familiarity=Familiarity.from_arrays(state.arrays),
        )
        if settings["features"] != [feature.name for feature in classifier.catalogue]:
            raise ValueError("its features are not this release's")
        return classifier


def _rebuilt(kind: Any, prefix: str, arrays: Mapping[str, np.ndarray]) -> Any:
    return kind(**{field.name: arrays[f"{prefix}.{field.name}"] for field in fields(kind)})
