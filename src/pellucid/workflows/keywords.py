"""The keywords of each public function, and the types that they take. `settings` has their defaults and their help."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TypedDict

from pellucid.core.cases import Case, Cohort
from pellucid.core.tables import Frame

Location = str | PathLike[str]
Sheet = Location | Frame
Data = Sheet | Cohort
Input = Data | Case
Names = str | Sequence[str]
Triple = str | Sequence[int]


class _Reading(TypedDict, total=False):
    columns: Mapping[str, str] | None
    class_map: Mapping[str, str] | None
    classes: Names
    missing: Mapping[str, object] | None
    real: Mapping[str, object] | None
    series: str | int | None
    spacing: str | float | Sequence[float] | None
    override_spacing: bool
    intensity: str | None
    rois: Names | Mapping[str | int, str]
    paper_split: bool


class _Running(TypedDict, total=False):
    jobs: int | None
    cluster: str | None
    device: str
    cache: bool
    progress: bool


class SaveKeywords(TypedDict, total=False):
    overwrite: bool


class _Point(TypedDict, total=False):
    point: str | Sequence[float] | None


class MaskKeywords(_Point, total=False):
    mask: Location | None
    roi: str | int | None


class _Command(_Reading, SaveKeywords, _Running): ...


class _Seed(TypedDict, total=False):
    seed: int


class _Preset(TypedDict, total=False):
    preset: str


class _Anatomy(TypedDict, total=False):
    anatomy: str | None


class _Groups(TypedDict, total=False):
    by: Names


class _Seen(TypedDict, total=False):
    allow_seen: bool


class _Folds(TypedDict, total=False):
    folds: int


class _Segmenter(TypedDict, total=False):
    segmenter: Location | None


class _Features(_Anatomy, _Preset, total=False):
    evidence: Names
    region: str
    size: Triple | None


class _Papers(TypedDict, total=False):
    positive: str | None
    epochs: Triple | None
    word_vectors: Location | None


class _Outcome(TypedDict, total=False):
    outcome: str
    grades: Names
    horizons: str | float | Sequence[float]


class _Training(_Outcome, _Features, _Seed, _Papers, _Segmenter, total=False):
    covariates: Names
    head: str
    sensitivity: float | None
    concepts_from: Location | None
    resolution: int | None
    backbone: Names
    masking: str | None
    losses: Mapping[str, float] | None


class _Baselines(TypedDict, total=False):
    baseline_epochs: int


class ReadKeywords(_Preset, _Reading): ...


class CheckKeywords(_Outcome, _Anatomy, _Reading, _Running): ...


class TrainKeywords(_Training, _Command, total=False):
    corrections: Sheet | Sequence[Sheet]


class ExplainKeywords(MaskKeywords, _Reading, _Running, total=False):
    set: Mapping[str, object] | None


class PredictKeywords(ExplainKeywords, SaveKeywords): ...


class ExplainAllKeywords(PredictKeywords, _Groups, total=False):
    case: str | None
    similar: Data | None


class EvaluateKeywords(_Groups, _Seen, _Command, total=False):
    reports: int
    pool: Mapping[str, Names] | None


class CrossvalKeywords(_Folds, _Training, EvaluateKeywords): ...


class AuditKeywords(_Seed, _Seen, _Command, total=False):
    sample: int


class AtlasKeywords(_Groups, _Command): ...


class ReviseKeywords(_Command, total=False):
    corrections: Sheet | Sequence[Sheet]


class CalibrateKeywords(_Seed, _Command, total=False):
    sensitivity: float | None
    prevalence: float | None


class CompareKeywords(_Baselines, _Folds, _Groups, _Seen, _Training, _Command, total=False):
    baselines: Names
    baseline_size: Triple | None
    on_test: bool
    external: Data | None


class ReproduceKeywords(_Baselines, _Papers, _Command, total=False):
    only: Mapping[str, Names] | None
    seeds: int | None
    backbones: Names
    sizes: Names
    masks: Location | None


class FeatureKeywords(_Features, MaskKeywords, _Command): ...


class SegmentKeywords(_Anatomy, _Segmenter, _Point, _Command): ...


class FindingsKeywords(_Anatomy, MaskKeywords, _Command): ...


class SegmenterKeywords(_Seed, _Command, total=False):
    epochs: int


class DemoKeywords(_Seed, SaveKeywords, _Running): ...
