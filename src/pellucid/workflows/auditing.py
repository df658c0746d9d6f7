"""Testing, on a user's own data, whether a model's explanations deserve trust."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

import numpy as np

from pellucid.core.cases import ONLY_IMAGE, Failure
from pellucid.core.results import Finding
from pellucid.core.tables import Table
from pellucid.evidence.source import AuditInput
from pellucid.model.stability import stability_finding
from pellucid.report.data import to_json
from pellucid.report.pages import failure_lines, summary_page
from pellucid.runtime.running import running
from pellucid.settings.commands import Auditing, Scoring
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training
from pellucid.validation.summary import separate
from pellucid.workflows.arguments import as_path, cohort_from, public
from pellucid.workflows.held_out import cases_to_score
from pellucid.workflows.keywords import AuditKeywords, Data, Location
from pellucid.workflows.map_scores import map_findings
from pellucid.workflows.model import Model
from pellucid.writing.ownership import Outputs

if TYPE_CHECKING:
    from pandas import DataFrame

_NAMED_IMAGES = Finding(
    "images",
    "Do the explanations hold when the images are changed?",
    "This is tested only in a model of one image. Train one on each, as in --column path=path:NAME, and audit those.",
    None,
)


@dataclass(frozen=True, eq=False)
class AuditResult:
    findings: tuple[Finding, ...]
    failures: tuple[Failure, ...]

    def __getitem__(self, name: str) -> Finding:
        return {finding.name: finding for finding in self.findings}[name]

    def to_frame(self) -> DataFrame:
        rows = tuple((item.name, item.title, item.concern, item.meaning) for item in self.findings)
        return Table("", ("name", "title", "concern", "meaning"), rows).to_frame()


@public(Auditing, Scoring, Training, ReadOptions, Writing, Running)
def audit(model: Model, data: Data, out: Location | None = None, **options: Unpack[AuditKeywords]) -> AuditResult:
    """Audit `model` on the test rows of `data`, or on all where there is no split. `out` is a folder to write."""
    sample = parsed(Auditing, options).sample
    seed = parsed(Training, options).seed
    cohort = cohort_from(data, options)
    outputs = None if out is None else Outputs(as_path(out), "audit", cohort.files, parsed(Writing, options).overwrite)
    if outputs is not None:
        outputs.claim("audit.json", "report.html")
    classifier = model.classifier
    is_lone = classifier.image_names == (ONLY_IMAGE,)
    audits = list(dict.fromkeys(item for source in classifier.sources if is_lone for item in source.audits()))
    can_flatter = any(item.measures_accuracy for item in audits)
    with running(parsed(Running, options)) as runner:
        tested = cases_to_score(model, cohort, runner, parsed(Scoring, options).allow_seen or not can_flatter)
        tested, explanations, failures = separate(tested, list(classifier.predict(tested.cases, runner)))
        sampled = tested.take(np.sort(np.random.default_rng(seed).permutation(len(tested))[:sample])).cases
        audited = AuditInput(tested, explanations, sampled, classifier.decide, seed, runner)
        findings = (stability_finding(classifier.stability), *(found for item in audits for found in item.run(audited)))
        findings += map_findings(tested.cases, [classifier] * len(tested), runner) if is_lone else (_NAMED_IMAGES,)
    if outputs is not None:
        notes = [
            f"{len(tested)} cases were decided. Tests that change an image use up to {len(sampled)} of them.",
            *(tested.notes if can_flatter else ()),
        ]
        notes += failure_lines(failures)
        plain = {
            finding.name: {key: getattr(finding, key) for key in ("title", "concern", "meaning", "figures")}
            for finding in findings
        }
        with outputs:
            outputs.write("audit.json", to_json({"evidence": model.evidence, "notes": notes, "findings": plain}))
            outputs.write("report.html", summary_page("Audit", notes, findings=findings, model=classifier.card))
    return AuditResult(findings, failures)
