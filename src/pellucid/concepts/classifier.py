"""A fitted concept classifier."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import cv2
import numpy as np
import torch

from pellucid.concepts.backbone import load_weights, weights_of
from pellucid.concepts.checkpoints import Record
from pellucid.concepts.facts import ConceptFacts
from pellucid.concepts.framing import NO_LESION, Framed
from pellucid.concepts.network import ConceptNetwork, Reading
from pellucid.concepts.seeing import Eyes, depths_of, pooled_features
from pellucid.concepts.segmentation.segmenter import Segmenter
from pellucid.concepts.settings import Design, Masking
from pellucid.core.cases import Case, Failure
from pellucid.core.classifier import ModelState
from pellucid.core.decision import DecisionRule
from pellucid.core.explanation import ConceptReading, Evidence, Explanation
from pellucid.core.places import Heatmap, Picture
from pellucid.core.runner import Measurement, Runner
from pellucid.core.tables import Cell, Table
from pellucid.core.wording import span
from pellucid.evaluation.familiarity import Familiarity


@dataclass(frozen=True, eq=False)
class ConceptClassifier:
    eyes: Eyes
    network: ConceptNetwork
    rule: DecisionRule
    facts: tuple[ConceptFacts, ...]
    familiarity: Familiarity
    history: list[Record]

    @property
    def design(self) -> Design:
        return self.eyes.design

    def predict(self, cases: Sequence[Case], runner: Runner) -> Iterator[Explanation | Failure]:
        for case, seen in zip(cases, self.eyes.measure(cases, self.design.views, runner), strict=True):
            yield seen if isinstance(seen, Failure) else self.decide(case.id, seen)

    def explain(self, case: Case, runner: Runner) -> Explanation:
        framed = self.eyes.move(runner.device).frame(case)
        seen = self.eyes.measure_framed(case, framed, runner)
        explanation, maps = self.decide(case.id, seen), self.read(seen).maps[0].numpy()
        evidence = tuple(
            replace(item, place=Heatmap(values / facts.usual_peak, framed.box))
            for item, facts, values in zip(explanation.evidence, self.facts, maps, strict=True)
        )
        return replace(explanation, evidence=evidence, picture=_picture(framed, self.design))

    @torch.no_grad()
    def read(self, seen: Measurement) -> Reading:
        return self.network.read_views([torch.tensor(depth) for depth in depths_of(seen)])

    def decide(self, name: str, seen: Measurement) -> Explanation:
        reading = self.read(seen)
        evidence = []
        for at, facts in enumerate(self.facts):
            value, probability = reading.values[0, at].item(), reading.concept_logits[0, at].sigmoid().item()
            weights = tuple(self.network.classifier.weight[:, at].tolist())
            concept = ConceptReading(
                probability,
                probability >= 0.5,
                weights,
                facts.value_if_absent,
                facts.value_if_present,
                facts.reliability,
            )
            usual = {label: (low, high) for label, (low, high) in zip(self.rule.classes, facts.usual, strict=True)}
            evidence.append(
                Evidence(facts.name, value, tuple(value * weight for weight in weights), usual=usual, concept=concept)
            )
        doubts = [self.familiarity.doubt(pooled_features(seen, self.design.views))]
        doubts += [note for note in seen.notes if note == NO_LESION]
        notes = tuple(note for note in seen.notes if note != NO_LESION)
        baselines = tuple(self.network.classifier.bias.tolist())
        return Explanation(name, self.rule, baselines, tuple(evidence), notes, " ".join(doubts).strip())

    def describe(self) -> Table:
        rule, layer = self.rule, self.network.classifier
        rows: list[tuple[Cell, ...]] = [
            (
                facts.name,
                *rule.spoken_weights(weights),
                facts.reliability,
                *(span(low, high) for low, high in facts.usual),
            )
            for facts, weights in zip(self.facts, layer.weight.T.numpy(), strict=True)
        ]
        rows.append(("Baseline", *rule.spoken_weights(layer.bias.numpy()), None, *[""] * len(rule.classes)))
        columns = ("Concept", *rule.weight_headings, "Held-out AUC", *(f"Usual in {name}" for name in rule.classes))
        value = "probability" if self.design.bounded else "map's mean"
        return Table(
            "The whole model",
            columns,
            tuple(rows),
            f"The score is the baseline plus each weight times its concept's {value}.",
        )

    def state(self) -> ModelState:
        settings = {
            "design": asdict(self.design),
            "segmenter": self.eyes.segmenter and self.eyes.segmenter.settings,
            "rule": asdict(self.rule),
            "concepts": [asdict(facts) for facts in self.facts],
            "history": self.history,
        }
        arrays = weights_of(self.eyes, "eyes.") | weights_of(self.network, "network.") | self.familiarity.arrays()
        return ModelState("concepts", settings, arrays)

    @classmethod
    def from_state(cls, state: ModelState) -> "ConceptClassifier":
        settings, saved = state.settings, state.settings["design"]
        lists = {"backbones": tuple(saved["backbones"]), "strides": tuple(saved["strides"])}
        design = Design(**{**saved, **lists, "masking": Masking(saved["masking"])})
        eyes = Eyes(design, settings["segmenter"] and Segmenter(**settings["segmenter"]), pretrained=False)
        load_weights(eyes, state.arrays, "eyes.")
        eyes.rename()
        rule = DecisionRule.from_settings(settings["rule"])
        facts = tuple(ConceptFacts(**concept) for concept in settings["concepts"])
        network = ConceptNetwork(eyes.channels, len(facts), len(rule.classes), design.bounded).requires_grad_(False)
        load_weights(network, state.arrays, "network.")
        return cls(eyes, network, rule, facts, Familiarity.from_arrays(state.arrays), settings["history"])


def _picture(framed: Framed, design: Design) -> Picture:
    lesion = np.zeros((1, 1), np.uint8) if framed.lesion is None else framed.lesion.view(np.uint8)
    outlines = [points[:, 0] for points in cv2.findContours(lesion, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]]
    name = "the given mask" if design.masking is Masking.GIVEN else "the lesion, found automatically"
    left, top, right, bottom = framed.box
    whole = (bottom - top, right - left) == framed.pixels.shape[:2]
    caption = "" if whole else "The model reads the square that is not dimmed."
    shown = framed.pixels // 2
    shown[top:bottom, left:right] = framed.pixels[top:bottom, left:right]
    return Picture({0: shown}, region={0: outlines}, region_name=name if outlines else "", caption=caption)
