"""A concept model as ONNX."""

import json
import logging
import warnings
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from pellucid.core.coding import column_slices
from pellucid.core.decision import DecisionRule
from pellucid.core.extras import require_extra
from pellucid.core.variables import Kind, Variable
from pellucid.evidence.concepts.network.network import ConceptNetwork
from pellucid.evidence.concepts.network.trunk import Trunk
from pellucid.evidence.source import Layer
from pellucid.networks.backbone import SIDE
from pellucid.networks.views import all_views

OUTPUTS = ("score", "baseline", "contributions", "class_scores", "concept_probabilities", "maps")


class _Exported(nn.Module):
    """From the framed square, (1, 3, 224, 224) RGB in 0..1, to the explanation."""

    def __init__(
        self,
        trunk: Trunk,
        network: ConceptNetwork,
        peaks: Sequence[float],
        concepts: Sequence[Variable],
        layer: Layer,
        rule: DecisionRule,
    ) -> None:
        super().__init__()
        self.backbones = trunk.backbones
        self.network = network
        self.concepts = concepts
        self.views = trunk.design.views
        self.binary = rule.positive is not None
        self.peaks = torch.tensor(peaks)[:, None, None]
        self.weights, self.centres, self.bias = (
            torch.tensor(np.array(part), dtype=torch.float32) for part in (layer.weights, layer.centres, layer.bias)
        )
        self.log_priors = torch.tensor(rule.log_priors or [0.0] * len(rule.classes))

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        images = all_views(image[0], self.views)
        depths = [depth.half().float() for backbone in self.backbones for depth in backbone(images)]
        response = self.network.read_views(depths)
        effects = []
        for concept, columns in zip(self.concepts, column_slices(self.concepts), strict=True):
            values = response.values[:, columns]
            if concept.kind is Kind.GRADE:
                values = concept.ends[0] + values * (concept.ends[1] - concept.ends[0])
            elif concept.kind is Kind.CATEGORY:
                values = values / values.sum(1, keepdim=True)
            effects.append((values - self.centres[columns]) @ self.weights[columns])
        by_concept = torch.stack(effects, 1)
        class_scores = self.bias + by_concept.sum(1)
        pair = torch.tensor([1, 0]) if self.binary else (class_scores[0] - self.log_priors).topk(2).indices
        parts = by_concept[:, :, pair]
        biases = self.bias[pair]
        contributions = parts[:, :, 0] - parts[:, :, 1]
        baseline = biases[:1] - biases[1:]
        probabilities = response.concept_logits.sigmoid()
        maps = response.maps / self.peaks
        return (baseline + contributions.sum(1), baseline, contributions, class_scores, probabilities, maps)


def as_onnx(
    trunk: Trunk,
    network: ConceptNetwork,
    peaks: Sequence[float],
    concepts: Sequence[Variable],
    layer: Layer,
    rule: DecisionRule,
) -> bytes:
    require_extra("onnx", "Export")
    trunk.move("cpu")
    for chatty in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # of torch's own internals
        program = torch.onnx.export(
            _Exported(trunk, network, peaks, concepts, layer, rule).eval(),
            (torch.zeros(1, 3, SIDE, SIDE),),
            input_names=["image"],
            output_names=OUTPUTS,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # The exporter notes each node's stack trace, which holds the user's own paths.
    for node in (*model.graph.node, *(node for function in model.functions for node in function.node)):
        node.ClearField("metadata_props")
    about = {
        "classes": rule.classes,
        "concepts": [concept.name for concept in concepts],
        "threshold": rule.threshold,
        "log_priors": rule.log_priors,
    }
    model.metadata_props.add(key="pellucid", value=json.dumps(about))
    return bytes(model.SerializeToString())
