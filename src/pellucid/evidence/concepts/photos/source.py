"""A fitted reader of concepts in photographs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import msgspec
import numpy as np
import torch

from pellucid.core.cases import Case
from pellucid.core.coding import column_slices, decoded
from pellucid.core.decision import DecisionRule
from pellucid.core.places import Heatmap, Picture, Place
from pellucid.core.variables import Kind, Variable
from pellucid.evidence.concepts.audits import concept_audit
from pellucid.evidence.concepts.photos.audits import map_findings
from pellucid.evidence.concepts.photos.extractor import Extractor, depths_of, pooled_features
from pellucid.evidence.concepts.photos.framing import NO_LESION, Framed
from pellucid.evidence.concepts.photos.network import ConceptNetwork, Response
from pellucid.evidence.concepts.photos.settings import Design, Masking
from pellucid.evidence.observing import Observer
from pellucid.evidence.skin.turning import ROTATION
from pellucid.evidence.source import Audit, Layer, Reading, Source
from pellucid.evidence.subject import Subject
from pellucid.networks.backbone import load_weights, weights_of
from pellucid.networks.checkpoints import Record
from pellucid.networks.segmentation.segmenter import Segmenter
from pellucid.runtime.runner import Measurement
from pellucid.validation.familiarity import Familiarity
from pellucid.writing.container import Stored, prefixed, under


@dataclass(frozen=True, eq=False)
class PhotoConcepts(Source):
    extractor: Extractor
    network: ConceptNetwork
    concepts: tuple[Variable, ...]
    usual_peaks: tuple[float, ...]  # of each map, where its concept is present
    familiarity: Familiarity
    records: list[Record]

    @property
    def design(self) -> Design:
        return self.extractor.design

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.concepts

    @property
    def observer(self) -> Observer:
        return self.extractor.observer(self.design.views)

    @property
    def head_sizes(self) -> tuple[int, ...] | None:
        return (10,)

    @property
    def account(self) -> str:
        return (
            f"The concepts ({', '.join(concept.name for concept in self.concepts)}) were read from maps over the "
            f"features of {' and '.join(self.design.backbones)}, averaged over {self.design.views} view(s)."
        )

    @property
    def history(self) -> list[Record]:
        return self.records

    @torch.no_grad()
    def respond(self, observed: Measurement) -> Response:
        return self.network.read_views([torch.tensor(depth) for depth in depths_of(observed)])

    def read(self, case: Case, observed: Measurement) -> Reading:
        response = self.respond(observed)
        values, probabilities = response.values[0].double().numpy(), {}
        if self.design.bounded:
            values = decoded(self.concepts, values)
        else:
            found = response.concept_logits[0].sigmoid().tolist()
            probabilities = {concept.name: value for concept, value in zip(self.concepts, found, strict=True)}
        doubts = [self.familiarity.doubt(pooled_features(observed, self.design.views))]
        doubts += [note for note in observed.notes if note == NO_LESION]
        notes = tuple(note for note in observed.notes if note != NO_LESION)
        if case.mask and self.design.masking is not Masking.GIVEN:
            notes += ("The mask was not used: this model was trained without --masking given.",)
        return Reading(values, probabilities, notes, tuple(filter(None, doubts)))

    def locate(self, subject: Subject, observed: Measurement, names: Sequence[str]) -> Mapping[str, Place]:
        """A concept with levels shows the map of its likeliest one."""
        response, box, places = self.respond(observed), self.extractor.frame(subject).box, {}
        for concept, columns in zip(self.concepts, column_slices(self.concepts), strict=True):
            at = columns.start + (int(response.values[0, columns].argmax()) if concept.kind is Kind.CATEGORY else 0)
            places[concept.name] = Heatmap(response.maps[0, at].numpy() / self.usual_peaks[at], box)
        return places

    def picture(self, subject: Subject, places: Sequence[Place]) -> Picture:
        return _picture(self.extractor.frame(subject), self.design)

    def audits(self) -> Sequence[Audit]:
        appearance = partial(pooled_features, views=self.design.views)
        return concept_audit(self.observer, appearance), Audit("maps", partial(map_findings, self)), ROTATION

    def to_onnx(self, layer: Layer, rule: DecisionRule) -> bytes:
        from pellucid.evidence.concepts.photos.export import as_onnx

        return as_onnx(self, layer, rule)

    def onnx_input(self, subject: Subject) -> np.ndarray:
        return (self.extractor.frame(subject).square.transpose(2, 0, 1)[None] / 255).astype(np.float32)

    def stored(self) -> Stored:
        segmenter = self.extractor.segmenter
        settings = {
            "version": 1,
            "reader": "photographs",
            "design": self.design,
            "segmenter": segmenter and segmenter.settings,
            "concepts": self.concepts,
            "usual_peaks": self.usual_peaks,
            "history": self.records,
        }
        arrays = weights_of(self.extractor, "extractor.") | weights_of(self.network, "network.")
        return Stored(
            "concepts", msgspec.to_builtins(settings), arrays | prefixed("familiarity.", vars(self.familiarity))
        )

    @classmethod
    def restore(cls, stored: Stored) -> "PhotoConcepts":
        settings, design = stored.settings, msgspec.convert(stored.settings["design"], Design)
        extractor = Extractor(design, settings["segmenter"] and Segmenter(**settings["segmenter"]), pretrained=False)
        load_weights(extractor, stored.arrays, "extractor.")
        extractor.rename()
        peaks = tuple(settings["usual_peaks"])
        network = ConceptNetwork(extractor.channels, len(peaks), design.bounded).requires_grad_(False)
        load_weights(network, stored.arrays, "network.")
        concepts = msgspec.convert(settings["concepts"], tuple[Variable, ...])
        familiarity = Familiarity(**under("familiarity.", stored.arrays))
        return cls(extractor, network, concepts, peaks, familiarity, settings["history"])


def _picture(framed: Framed, design: Design) -> Picture:
    lesion = np.zeros((1, 1), np.uint8) if framed.lesion is None else framed.lesion.view(np.uint8)
    outlines = [points[:, 0] for points in cv2.findContours(lesion, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]]
    name = "the given mask" if design.masking is Masking.GIVEN else "the lesion, found automatically"
    left, top, right, bottom = framed.box
    whole = (bottom - top, right - left) == framed.pixels.shape[:2]
    read = np.array([(left, top), (right, top), (right, bottom), (left, bottom)]) - 0.5
    caption = "" if whole else "The model reads the blue square."
    region = {0: outlines if whole else [*outlines, read]}
    return Picture({0: framed.pixels}, region=region, region_name=name if outlines else "", caption=caption)
