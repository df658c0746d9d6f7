"""The concept paper's network, fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import msgspec
import numpy as np

from pellucid.core.cases import Case
from pellucid.core.coding import decoded
from pellucid.core.decision import DecisionRule
from pellucid.core.photos import outer_borders
from pellucid.core.places import Heatmap, Picture, Place
from pellucid.core.variables import Variable
from pellucid.evidence.concepts.network.audits import map_findings
from pellucid.evidence.concepts.network.export import as_onnx
from pellucid.evidence.concepts.network.framing import NO_LESION, Framed
from pellucid.evidence.concepts.network.network import ConceptNetwork, Response
from pellucid.evidence.concepts.network.settings import Design, Masking
from pellucid.evidence.concepts.network.trunk import Trunk, pooled_features, respond
from pellucid.evidence.concepts.reader import Reader
from pellucid.evidence.rotation_audit import ROTATION
from pellucid.evidence.source import Audit, Layer, Reading
from pellucid.networks.checkpoints import Record
from pellucid.networks.segmentation.segmenter import Segmenter
from pellucid.networks.tensors import load_weights, weights_of
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor
from pellucid.runtime.runner import Features
from pellucid.writing.container import Stored


@dataclass(frozen=True, eq=False)
class NetworkReader(Reader):
    name = "network"

    trunk: Trunk
    network: ConceptNetwork
    usual_peaks: tuple[float, ...]  # of each map, where its concept is present
    records: list[Record]

    @property
    def design(self) -> Design:
        return self.trunk.design

    @property
    def extractor(self) -> Extractor:
        return self.trunk.extractor(self.design.views)

    @property
    def account(self) -> str:
        backbones = " and ".join(self.design.backbones)
        return f"read from maps over the features of {backbones}, averaged over {self.design.views} view(s)"

    @property
    def history(self) -> list[Record]:
        return self.records

    def respond(self, features: Features) -> Response:
        return respond(self.network, features)

    def read(self, case: Case, features: Features, concepts: Sequence[Variable]) -> Reading:
        response = self.respond(features)
        values = response.values[0].double().numpy()
        probabilities = {}
        if self.design.bounded:
            values = decoded(concepts, values)
        else:
            found = response.concept_logits[0].sigmoid().tolist()
            probabilities = {concept.name: value for concept, value in zip(concepts, found, strict=True)}
        notes = tuple(note for note in features.notes if note != NO_LESION)
        if case.mask and self.design.masking is not Masking.GIVEN:
            notes += ("Concepts were read without the mask: this model was trained without --masking given.",)
        return Reading(values, probabilities, notes, (NO_LESION,) if NO_LESION in features.notes else ())

    def all_features(self, features: Features) -> np.ndarray:
        return pooled_features(features, self.design.views)

    def locate(self, subject: Subject, features: Features, outputs: Mapping[str, int]) -> Mapping[str, Place]:
        maps = self.respond(features).maps[0].numpy()
        box = self.trunk.frame(subject).box
        return {concept: Heatmap(maps[at] / self.usual_peaks[at], box) for concept, at in outputs.items()}

    def picture(self, subject: Subject, places: Sequence[Place]) -> Picture:
        return _picture(self.trunk.frame(subject), self.design)

    def audits(self, concepts: Sequence[Variable]) -> Sequence[Audit]:
        return Audit("maps", partial(map_findings, self.trunk, self.network)), ROTATION

    def to_onnx(self, concepts: Sequence[Variable], layer: Layer, rule: DecisionRule) -> bytes:
        return as_onnx(self.trunk, self.network, self.usual_peaks, concepts, layer, rule)

    def onnx_input(self, subject: Subject) -> np.ndarray:
        return (self.trunk.frame(subject).square.transpose(2, 0, 1)[None] / 255).astype(np.float32)

    def stored(self) -> Stored:
        segmenter = self.trunk.segmenter
        settings = {
            "design": self.design,
            "segmenter": segmenter and segmenter.settings,
            "usual_peaks": self.usual_peaks,
            "history": self.records,
        }
        return Stored(self.name, settings, weights_of(self.trunk, "trunk.") | weights_of(self.network, "network."))

    @classmethod
    def restore(cls, stored: Stored) -> NetworkReader:
        settings = stored.settings
        design = msgspec.convert(settings["design"], Design)
        trunk = Trunk(design, settings["segmenter"] and Segmenter(**settings["segmenter"]), pretrained=False)
        load_weights(trunk, stored.arrays, "trunk.")
        trunk.rename()
        peaks = tuple(settings["usual_peaks"])
        network = ConceptNetwork(trunk.channels, len(peaks), design.bounded).requires_grad_(False)
        load_weights(network, stored.arrays, "network.")
        return cls(trunk, network, peaks, settings["history"])


def _picture(framed: Framed, design: Design) -> Picture:
    outlines = [] if framed.lesion is None else outer_borders(framed.lesion)
    name = "the given mask" if design.masking is Masking.GIVEN else "the lesion, found automatically"
    left, top, right, bottom = framed.box
    whole = (bottom - top, right - left) == framed.pixels.shape[:2]
    read = np.array([(left, top), (right, top), (right, bottom), (left, bottom)]) - 0.5
    caption = "" if whole else "The model reads the blue square."
    region = {0: outlines if whole else [*outlines, read]}
    return Picture({0: framed.pixels}, region=region, region_name=name if outlines else "", caption=caption)
