"""Every baseline, by name."""

from dataclasses import dataclass, replace

from pellucid.core.cases import ONLY_IMAGE
from pellucid.core.errors import UsageError
from pellucid.core.extras import has_extra, require_extra
from pellucid.evidence.concepts.source import ConceptLearner
from pellucid.evidence.contours.feature_set import Contours
from pellucid.evidence.domain import Domain
from pellucid.evidence.patches.features import PatchFeatures
from pellucid.model.image_learner import ImageLearner
from pellucid.model.learner import ModelLearner
from pellucid.outcomes.classes import Classes
from pellucid.outcomes.outcome import Outcome
from pellucid.papers.baselines import estimators
from pellucid.papers.baselines.handcrafted import ContourValues, SheetColumn, SliceStatistics
from pellucid.papers.baselines.vectors import EachImage, Estimator, Featurizer, VectorLearner
from pellucid.settings.commands import BASELINE_EPOCHS
from pellucid.settings.parsers import Size
from pellucid.settings.training import Training
from pellucid.validation.crossing import Learner, Predictor

HANDCRAFTED = ("hc2-logistic", "hc2-tree", "hc3-logistic", "hc3-tree")
SCAN_NETWORKS = ("r2d-lstm", "r2d-svm", "i2d-lstm", "i2d-svm", "r3d", "r3d-svm", "i3d", "i3d-svm")
SCAN_BASELINES = (*HANDCRAFTED, *SCAN_NETWORKS, "forest", "boosting")
PHOTO_BASELINES = ("cnn", "probe", "cav", "no-coherence")
_TUNED = ("r2d-lstm", "i2d-lstm", "r3d", "r3d-svm", "i3d", "i3d-svm", "cnn", "cav", "no-coherence")
_ABOUT = {
    "hc2": "Each slice's spectrum of spatial frequencies",
    "hc3": "Statistics of each slice's intensities and texture",
    "r2d": "A frozen ResNet's features of each slice",
    "i2d": "A frozen Inception's features of each slice",
    "r3d": "A ResNet, inflated to 3D and tuned end to end",
    "i3d": "An Inception, inflated to 3D and tuned end to end",
    "forest": "A random forest on every contour feature",
    "boosting": "Boosted trees on every contour feature",
    "cnn": "A convolutional network, tuned end to end",
    "probe": "A linear model on a frozen network's features of the picture",
    "cav": "Concepts read as directions in a tuned network's features",
    "no-coherence": "The concept network, trained without its coherence loss",
    "column": "A linear model of that column of the sheet alone",
}
_UNDER = {"logistic": "a linear model", "tree": "a small tree", "svm": "a support vector machine", "lstm": "an LSTM"}
_SCAN_BACKBONES = {"r": "resnet50.a1_in1k", "i": "inception_v3.tv_in1k"}


def about_baseline(name: str) -> str:
    """What it is, in a sentence. Nothing for another name."""
    kind = name.partition(":")[0]
    family, _, head = kind.partition("-")
    if kind in _ABOUT:
        return f"{_ABOUT[kind]}."
    return f"{_ABOUT[family]}, under {_UNDER[head]}." if family in _ABOUT else ""


@dataclass(frozen=True)
class Baselines:
    """Builds baselines that share our model's seed, sensitivity and preprocessing."""

    ours: Training
    domain: Domain
    photographs: bool
    outcome: Outcome
    images: tuple[str, ...] = (ONLY_IMAGE,)  # those of a case's that it reads
    size: Size = (16, 96, 96)
    epochs: int = BASELINE_EPOCHS
    patches: PatchFeatures | None = None  # where our model rests on the general backbone

    @property
    def default_names(self) -> list[str]:
        """Those that finish in minutes on a CPU."""
        if self.photographs:
            own = self.domain.anatomy.backbone
            on_timm = self.ours.preset == "paper" or (self.ours.backbone and own not in self.ours.backbone)
            return (
                ["probe", "no-coherence"]
                if on_timm and not self.ours.concepts_from and isinstance(self.outcome, Classes)
                else ["probe"] * has_extra("concepts")
            )
        return ["hc2-logistic", "hc3-logistic", "forest", "boosting", *(["r2d-svm"] if has_extra("concepts") else [])]

    def named(self, name: str) -> Learner[Predictor]:
        kind, _, detail = name.partition(":")
        if kind == "column":
            return self._vector(SheetColumn(detail), estimators.logistic, black_box=False)
        known = PHOTO_BASELINES if self.photographs else SCAN_BASELINES
        if kind not in known:
            raise UsageError(f"'{name}' is not a baseline for this data. Choose from: {', '.join(known)}, column:NAME.")
        if kind in _TUNED and (self.images != (ONLY_IMAGE,) or not isinstance(self.outcome, Classes)):
            raise UsageError(f"The baseline '{kind}' tells classes from one image a case. Choose another.")
        if self.photographs:
            return self._for_photographs(kind, detail)
        family, _, head = kind.partition("-")
        if kind in HANDCRAFTED:
            return self._vector(SliceStatistics(family, self.size), getattr(estimators, head), black_box=False)
        if kind in SCAN_NETWORKS:
            return self._scan_network(family, head, detail)
        return self._vector(
            ContourValues(Contours.of(self.ours, self.domain.anatomy)), getattr(estimators, kind), black_box=True
        )

    def _vector(self, featurizer: Featurizer, estimator: Estimator, black_box: bool) -> VectorLearner:
        if self.images != (ONLY_IMAGE,) and not isinstance(featurizer, SheetColumn):
            featurizer = EachImage(featurizer, self.images)
        if not isinstance(self.outcome, Classes):
            estimator = estimators.as_regression(estimator, self.outcome)
        return VectorLearner(featurizer, estimator, black_box, self.outcome, self.ours.seed)

    def _scan_network(self, family: str, head: str, backbone: str) -> Learner[Predictor]:
        require_extra("concepts", f"The baseline {family}")
        from pellucid.papers.baselines.inputs import ScanInput
        from pellucid.papers.baselines.lstm import lstm
        from pellucid.papers.baselines.networks import FrozenNetwork
        from pellucid.papers.baselines.tuning import EndToEndLearner

        backbone = backbone or _SCAN_BACKBONES[family[0]]
        source = ScanInput(self.size)
        if family.endswith("2d"):
            return self._vector(
                FrozenNetwork(backbone, source), lstm if head == "lstm" else estimators.svm, black_box=True
            )
        estimator = estimators.svm if head else None
        return EndToEndLearner(backbone, source, True, self.epochs, estimator, self.ours.seed, self.ours.sensitivity)

    def _for_photographs(self, kind: str, backbone: str) -> Learner[Predictor]:
        require_extra("concepts", f"The baseline {kind}")
        if kind == "probe" and self.patches and not backbone:
            from pellucid.papers.baselines.probe import WholeBackbone

            return self._vector(WholeBackbone(self.patches), estimators.logistic, black_box=True)
        from pellucid.evidence.concepts.network.learner import NetworkSettings
        from pellucid.evidence.concepts.network.settings import network_settings
        from pellucid.papers.baselines.inputs import PhotoInput
        from pellucid.papers.baselines.networks import FrozenNetwork
        from pellucid.papers.baselines.tuning import EndToEndLearner

        ours = replace(self.ours, backbone=(backbone,)) if backbone else self.ours
        anatomy = self.domain.anatomy
        if kind == "no-coherence":
            ours = replace(ours, losses={**ours.losses, "coherence": 0.0})
            concepts = ConceptLearner(NetworkSettings.of(ours, anatomy))
            return ModelLearner((ImageLearner({"concepts": concepts}, self.domain, True),), ours, self.outcome)
        design = network_settings(ours, anatomy).design
        source = PhotoInput(design, ours.segmenter or anatomy.segmenter)
        if kind == "probe":
            return self._vector(FrozenNetwork(design.backbones[0], source), estimators.logistic, black_box=True)
        estimator = estimators.concept_vectors if kind == "cav" else None
        return EndToEndLearner(design.backbones[0], source, False, self.epochs, estimator, ours.seed, ours.sensitivity)
