"""A concept model as ONNX."""

import json
import logging
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from pellucid.concepts.backbone import SIDE
from pellucid.concepts.classifier import ConceptClassifier
from pellucid.concepts.views import all_views
from pellucid.storage.atomic import write_bytes

OUTPUTS = ("score", "baseline", "contributions", "class_scores", "concept_probabilities", "maps")


class _Exported(nn.Module):
    """From the framed square, (1, 3, 224, 224) RGB in 0..1, to the explanation."""

    def __init__(self, classifier: ConceptClassifier) -> None:
        super().__init__()
        self.backbones, self.network = classifier.eyes.backbones, classifier.network
        self.views, self.binary = classifier.design.views, classifier.rule.positive is not None
        self.peaks = torch.tensor([facts.usual_peak for facts in classifier.facts])[:, None, None]

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        images = all_views(image[0], self.views)
        depths = [depth.half().float() for backbone in self.backbones for depth in backbone(images)]
        reading, layer = self.network.read_views(depths), self.network.classifier
        pair = torch.tensor([1, 0]) if self.binary else reading.class_scores[0].topk(2).indices
        weights, biases = layer.weight[pair], layer.bias[pair]
        contributions, baseline = reading.values * (weights[0] - weights[1]), biases[:1] - biases[1:]
        probabilities, maps = reading.concept_logits.sigmoid(), reading.maps / self.peaks
        return (baseline + contributions.sum(1), baseline, contributions, reading.class_scores, probabilities, maps)


def export_onnx(classifier: ConceptClassifier, path: Path) -> None:
    classifier.eyes.move("cpu")
    for chatty in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Exported(classifier).eval(),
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
        "classes": classifier.rule.classes,
        "concepts": [facts.name for facts in classifier.facts],
        "threshold": classifier.rule.threshold,
    }
    model.metadata_props.add(key="pellucid", value=json.dumps(about))
    write_bytes(path, model.SerializeToString())
