"""Testing, on a user's own data, whether a model's explanations deserve trust."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from pellucid.core.cases import Case, Cohort, Failure, Split
from pellucid.core.errors import UsageError
from pellucid.core.explanation import Explanation
from pellucid.core.results import Finding
from pellucid.core.runner import Runner
from pellucid.evaluation.summary import separate
from pellucid.report.data import to_json
from pellucid.report.pages import summary_page
from pellucid.storage.atomic import check_writable, write_text
from pellucid.workflows.evaluating import cases_to_score, in_classes_of
from pellucid.workflows.model import Model
from pellucid.workflows.options import Data, Location, take_data
from pellucid.workflows.running import running

if TYPE_CHECKING:
    from pellucid.concepts.classifier import ConceptClassifier
    from pellucid.contours.classifier import ContourClassifier


@dataclass(frozen=True, eq=False)
class Audit:
    findings: tuple[Finding, ...]
    failures: tuple[Failure, ...]

    def __getitem__(self, name: str) -> Finding:
        return {finding.name: finding for finding in self.findings}[name]


def audit(
    model: Model,
    data: Data,
    out: Location | None = None,
    sample: int = 100,
    seed: int = 0,
    allow_seen: bool = False,
    **options: Any,
) -> Audit:
    """Audit on the test rows, or on every row where there is no split. `out` is a folder to write."""
    cohort = take_data(data, options)
    if sample < 1 or seed < 0:
        raise UsageError("--sample must be 1 or more, and --seed 0 or more.")
    if out is not None:
        check_writable(Path(out))
    with running(options) as runner:
        # A contour audit measures no accuracy, so training cases cannot flatter it.
        tested = cases_to_score(model, cohort, runner, allow_seen or model.method == "contours")
        if model.method == "concepts":
            result = _audit_concepts(cast("ConceptClassifier", model.classifier), tested, sample, seed, runner)
        else:
            training = in_classes_of(model, cohort.where(Split.TRAIN, Split.VALIDATION))
            result = _audit_contours(
                cast("ContourClassifier", model.classifier), tested, training, sample, seed, runner
            )
    if out is not None:
        notes = [
            f"{len(tested) - len(result.failures)} cases were audited.",
            *tested.notes * (model.method == "concepts"),
        ]
        notes += [f"Left out {failure.id}: {failure.reason}" for failure in result.failures]
        findings = {
            finding.name: {
                "title": finding.title,
                "concern": finding.concern,
                "meaning": finding.meaning,
                "figures": finding.figures,
            }
            for finding in result.findings
        }
        write_text(Path(out) / "audit.json", to_json({"method": model.method, "notes": notes, "findings": findings}))
        write_text(Path(out) / "report.html", summary_page("Audit", notes, findings=result.findings))
    return result


def _sampled(cohort: Cohort, count: int, seed: int) -> Sequence[Case]:
    return cohort.take(np.sort(np.random.default_rng(seed).permutation(len(cohort))[:count])).cases


def _audit_contours(
    classifier: "ContourClassifier", tested: Cohort, training: Cohort, sample: int, seed: int, runner: Runner
) -> Audit:
    from pellucid.contours.audit import feature_stability, robustness

    tested, _, failures = separate(tested, list(classifier.predict(tested.cases, runner)))
    stability = feature_stability(classifier, training if training.cases else tested, seed, runner)
    return Audit((stability, *robustness(classifier, _sampled(tested, sample, seed), seed, runner)), failures)


def _audit_concepts(classifier: "ConceptClassifier", tested: Cohort, sample: int, seed: int, runner: Runner) -> Audit:
    from pellucid.concepts.audit import leakage, maps
    from pellucid.concepts.seeing import pooled_features

    views = classifier.design.views
    outcomes: list[Explanation | Failure] = []
    vectors, shares, areas = [], [], []
    for case, seen in zip(tested.cases, classifier.eyes.measure(tested.cases, views, runner), strict=True):
        outcomes.append(seen if isinstance(seen, Failure) else classifier.decide(case.id, seen))
        if not isinstance(seen, Failure):
            vectors.append(pooled_features(seen, views))
            shares.append(maps.share_inside(classifier, seen))
            areas.append(float(seen.arrays["lesion"].mean(dtype=float)))
    tested, explanations, failures = separate(tested, outcomes)
    cases = _sampled(tested, sample, seed)
    findings = (
        leakage.leak(tested, explanations, np.stack(vectors), seed),
        leakage.corrections(tested, explanations),
        maps.inside_lesion(shares, areas, own_masks=all(case.mask for case in tested.cases)),
        maps.hiding(classifier, cases, seed, runner),
        maps.rotation(classifier, cases, runner),
    )
    return Audit(findings, failures)
