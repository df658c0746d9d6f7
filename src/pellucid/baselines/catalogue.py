"""Every baseline, by name."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from pellucid.baselines import estimators
from pellucid.baselines.handcrafted import OurFeatures, SheetColumn, SliceStatistics
from pellucid.baselines.vectors import Describer, Estimator, VectorLearner
from pellucid.contours.learner import ContourLearner
from pellucid.contours.paper.features import Size
from pellucid.core.classifier import Classifier, Learner
from pellucid.core.errors import UsageError
from pellucid.core.extras import has_extra, require_extra

if TYPE_CHECKING:
    from pellucid.concepts.learner import ConceptLearner

DEFAULT_EPOCHS = 30
HANDCRAFTED = ("hc2-logistic", "hc2-tree", "hc3-logistic", "hc3-tree")
SCAN_NETWORKS = ("r2d-lstm", "r2d-svm", "i2d-lstm", "i2d-svm", "r3d", "r3d-svm", "i3d", "i3d-svm")
SCAN_BASELINES = (*HANDCRAFTED, *SCAN_NETWORKS, "forest", "boosting")
SKIN_BASELINES = ("cnn", "probe", "cav", "no-coherence")
_SCAN_BACKBONES = {"r": "resnet50.a1_in1k", "i": "inception_v3.tv_in1k"}


def default_names(method: str) -> list[str]:
    """Those that finish in minutes on a CPU."""
    if method == "concepts":
        return ["probe", "no-coherence"]
    return ["hc2-logistic", "hc3-logistic", "forest", "boosting", *["r2d-svm"] * has_extra("concepts")]


@dataclass(frozen=True)
class Baselines:
    """Builds baselines that share our learner's seed, sensitivity and preprocessing."""

    ours: "ContourLearner | ConceptLearner"
    size: Size = (16, 96, 96)
    epochs: int = DEFAULT_EPOCHS

    def named(self, name: str) -> Learner[Classifier]:
        kind, _, detail = name.partition(":")
        if kind == "column":
            return self._vector(SheetColumn(detail), estimators.logistic, black_box=False)
        known = SCAN_BASELINES if isinstance(self.ours, ContourLearner) else SKIN_BASELINES
        if kind not in known:
            raise UsageError(f"'{name}' is not a baseline for this data. Choose from: {', '.join(known)}, column:NAME.")
        if not isinstance(self.ours, ContourLearner):
            return self._for_skin(self.ours, kind, detail)
        family, _, head = kind.partition("-")
        if kind in HANDCRAFTED:
            return self._vector(SliceStatistics(family, self.size), getattr(estimators, head), black_box=False)
        if kind in SCAN_NETWORKS:
            return self._scan_network(family, head, detail)
        return self._vector(OurFeatures(self.ours.extraction), getattr(estimators, kind), black_box=True)

    def _vector(self, describer: Describer, estimator: Estimator, black_box: bool) -> VectorLearner:
        return VectorLearner(describer, estimator, black_box, self.ours.seed, self.ours.sensitivity)

    def _scan_network(self, family: str, head: str, backbone: str) -> Learner[Classifier]:
        require_extra("concepts", f"The baseline {family}")
        from pellucid.baselines.inputs import ScanInput
        from pellucid.baselines.lstm import lstm
        from pellucid.baselines.networks import FrozenNetwork
        from pellucid.baselines.tuning import EndToEndLearner

        backbone, source = backbone or _SCAN_BACKBONES[family[0]], ScanInput(self.size)
        if family.endswith("2d"):
            return self._vector(
                FrozenNetwork(backbone, source), lstm if head == "lstm" else estimators.svm, black_box=True
            )
        estimator = estimators.svm if head else None
        return EndToEndLearner(backbone, source, True, self.epochs, estimator, self.ours.seed, self.ours.sensitivity)

    def _for_skin(self, ours: "ConceptLearner", kind: str, backbone: str) -> Learner[Classifier]:
        from pellucid.baselines.inputs import PhotoInput
        from pellucid.baselines.networks import FrozenNetwork
        from pellucid.baselines.tuning import EndToEndLearner
        from pellucid.concepts.backbone import full_name

        settings = ours.settings
        design = replace(settings.design, backbones=(full_name(backbone),)) if backbone else settings.design
        if kind == "no-coherence":
            return replace(
                ours, settings=replace(settings, design=design, losses=replace(settings.losses, coherence=0.0))
            )
        source = PhotoInput(design, ours.segmenter)
        if kind == "probe":
            return self._vector(FrozenNetwork(design.backbones[0], source), estimators.logistic, black_box=True)
        estimator = estimators.concept_vectors if kind == "cav" else None
        return EndToEndLearner(design.backbones[0], source, False, self.epochs, estimator, ours.seed, ours.sensitivity)
