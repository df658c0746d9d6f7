"""Medical image classifiers that are interpretable by design. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pellucid.core.version import __version__

# Loaded on first use, so that `pellucid --help` does not wait for NumPy.
_HOMES = {
    "atlas": "workflows.revising",
    "revise": "workflows.revising",
    "audit": "workflows.auditing",
    "calibrate": "workflows.calibrating",
    "check": "workflows.checking",
    "compare": "workflows.comparing",
    "crossval": "workflows.cross_validating",
    "evaluate": "workflows.evaluating",
    "demo": "workflows.demo",
    "features": "workflows.features",
    "findings": "workflows.findings",
    "reproduce": "workflows.reproducing",
    "segment": "workflows.segmenting",
    "train_segmenter": "workflows.segmenter_training",
    "train": "workflows.training",
    "load": "workflows.model",
    "Model": "workflows.model",
    "CaseReport": "workflows.case_report",
    "read_data": "workflows.checking",
    "clear_cache": "runtime.running",
    "ContourFeatures": "workflows.transformer",
    "Explanation": "core.explanation",
    "Failure": "core.cases",
    "PellucidError": "core.errors",
}

if TYPE_CHECKING:
    from pellucid.core.cases import Failure
    from pellucid.core.errors import PellucidError
    from pellucid.core.explanation import Explanation
    from pellucid.runtime.running import clear_cache
    from pellucid.workflows.auditing import audit
    from pellucid.workflows.calibrating import calibrate
    from pellucid.workflows.case_report import CaseReport
    from pellucid.workflows.checking import check, read_data
    from pellucid.workflows.comparing import compare
    from pellucid.workflows.cross_validating import crossval
    from pellucid.workflows.demo import demo
    from pellucid.workflows.evaluating import evaluate
    from pellucid.workflows.features import features
    from pellucid.workflows.findings import findings
    from pellucid.workflows.model import Model, load
    from pellucid.workflows.reproducing import reproduce
    from pellucid.workflows.revising import atlas, revise
    from pellucid.workflows.segmenter_training import train_segmenter
    from pellucid.workflows.segmenting import segment
    from pellucid.workflows.training import train
    from pellucid.workflows.transformer import ContourFeatures

__all__ = [
    "CaseReport",
    "ContourFeatures",
    "Explanation",
    "Failure",
    "Model",
    "PellucidError",
    "__version__",
    "atlas",
    "audit",
    "calibrate",
    "check",
    "clear_cache",
    "compare",
    "crossval",
    "demo",
    "evaluate",
    "features",
    "findings",
    "load",
    "read_data",
    "reproduce",
    "revise",
    "segment",
    "train",
    "train_segmenter",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pellucid' has no attribute '{name}'")
    return getattr(import_module(f"pellucid.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
