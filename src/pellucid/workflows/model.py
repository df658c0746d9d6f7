"""A trained model, as a user holds it."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from pellucid.core.cases import Cohort, Failure
from pellucid.core.decision import DecisionRule
from pellucid.core.errors import PellucidError, UsageError
from pellucid.core.explanation import Explanation
from pellucid.core.tables import Results, Table
from pellucid.evidence.source import NO_ONNX, Layer, Source
from pellucid.model.classifier import Classifier
from pellucid.model.file import model_bytes, read_model
from pellucid.model.heads import LinearHead
from pellucid.model.provenance import Provenance
from pellucid.model.ratios import ratio_table
from pellucid.model.tables import whole_model
from pellucid.reading.covariates import with_settled_columns
from pellucid.reading.subject import Subject
from pellucid.report.case_list import case_list, listings
from pellucid.report.data import prediction_table, to_csv
from pellucid.report.pages import failure_lines, summary_page
from pellucid.runtime.runner import Runner
from pellucid.runtime.running import running
from pellucid.settings.commands import Explaining, Scoring
from pellucid.settings.fields import parsed
from pellucid.settings.reading import LoneCovariates, ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.validation.subgroups import group_names
from pellucid.workflows.arguments import Given, as_path, cohort_from, cohort_from_inputs, public
from pellucid.workflows.case_files import FIRST_FILE, CaseJob, stem_of, write_case_files
from pellucid.workflows.case_report import CaseReport
from pellucid.workflows.covariates import require_columns, subgroup_columns, with_given_values, with_images
from pellucid.workflows.gallery import examples_in
from pellucid.workflows.keywords import (
    Data,
    ExplainAllKeywords,
    ExplainKeywords,
    Input,
    Location,
    MaskKeywords,
    PredictKeywords,
    SaveKeywords,
)
from pellucid.workflows.similar import Archive
from pellucid.writing.container import claim_container
from pellucid.writing.names import file_names
from pellucid.writing.ownership import Outputs, claim_file, replaces_results

_MOST_FOR_EXAMPLES = 60  # cases, so that one report is quick


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    classifier: Classifier
    provenance: Provenance
    trained_from: tuple[Path, ...] = ()  # never saved: files that saving must not replace

    def __repr__(self) -> str:
        aim = ", ".join(self.classes) or self.outcome
        return f"<Model of {', '.join(self.evidence)}: {aim}; {self.provenance.case_count} cases>"

    @property
    def evidence(self) -> tuple[str, ...]:
        """The kinds that it reads."""
        return self.classifier.kinds

    @property
    def anatomy(self) -> str:
        """What it takes its images to show."""
        return self.classifier.domain.anatomy.name

    @property
    def outcome(self) -> str:
        """class, grade, number or survival."""
        return self.classifier.rule.outcome

    @property
    def classes(self) -> tuple[str, ...]:
        """Of two, the second is the positive one. Or the grades, or the risk groups, from the lowest."""
        return self.classifier.rule.classes

    @property
    def notes(self) -> tuple[str, ...]:
        """What training showed, such as that size alone does as well."""
        return self.classifier.notes

    @property
    def history(self) -> list[dict[str, Any]]:
        """A concept network's losses, by stage and epoch."""
        return [dict(record) for source in self.classifier.sources for record in source.history]

    def describe(self) -> Table:
        """The whole model in one table."""
        return whole_model(self.classifier)

    def ratios(self) -> Table:
        """Each variable's odds ratio, hazard ratio or difference per natural unit, with its interval."""
        return ratio_table(self.classifier.explainer, self.classifier.outcome, self.classifier.intervals)

    @public(Writing)
    def save(self, path: Location, **options: Unpack[SaveKeywords]) -> None:
        """Write the model to `path`, as one file."""
        claim_container(as_path(path), "model", self.trained_from, parsed(Writing, options).overwrite)(
            model_bytes(self.classifier, self.provenance)
        )

    @public(ReadOptions, LoneCovariates, Writing, Running)
    def predict(
        self, *inputs: Input | Iterable[Input], out: Location | None = None, **options: Unpack[PredictKeywords]
    ) -> Results[CaseReport | Failure]:
        """One result for each case of `inputs`, without pictures. `out` is a CSV file to write."""
        cohort = self.with_covariates(cohort_from_inputs(inputs, options), options)
        files = cohort.files
        write = out and claim_file(
            as_path(out), "table of predictions", (".csv",), files, parsed(Writing, options).overwrite
        )
        with running(parsed(Running, options)) as runner:
            results = [
                result if isinstance(result, Failure) else CaseReport.of(result, files)
                for result in self.classifier.predict(cohort.cases, runner)
            ]
        table = prediction_table(results, self.classifier.rule)
        if write and out and replaces_results(as_path(out), results):
            write(to_csv(table))
        return Results(results, table)

    @public(Explaining, ReadOptions, LoneCovariates, Running)
    def explain(
        self, image: Input, case: str | None = None, similar: Data | None = None, **options: Unpack[ExplainKeywords]
    ) -> CaseReport:
        """One case with its picture: a lone `image`, or one case of a data set."""
        cohort = self._settled(cohort_from_inputs([image], options))
        (chosen,) = self.with_covariates(_one_case(cohort, None if case is None else str(case)), options).cases
        with running(parsed(Running, options)) as runner:
            subject = Subject(self.classifier.with_own_rois(chosen), runner.jobs, runner.device)
            explanation = self.classifier.explain(subject, runner)
            archive = self._archive(similar, options, runner)
            others = replace(cohort, cases=tuple(archive.cases)) if archive else cohort
            examples = examples_in(self.classifier, others, runner, _MOST_FOR_EXAMPLES) if len(others) > 1 else None
            nearest = archive.nearest(chosen, explanation, runner) if archive else None
        return CaseReport.of(explanation, cohort.files, nearest, examples)

    @public(Explaining, Scoring, ReadOptions, LoneCovariates, Writing, Running)
    def explain_all(
        self, data: Input, out: Location, kind: str = "html", **options: Unpack[ExplainAllKeywords]
    ) -> Results[Explanation | Failure]:
        """Write a file for each case of `data` into the folder `out`, with an index."""
        cohort = self.with_covariates(cohort_from_inputs([data], options), options)
        asked = parsed(Explaining, {**options, "kind": kind})
        kind = asked.kind
        if asked.case is not None:
            cohort = _one_case(cohort, asked.case)
        groups = {name: group_names(name, cohort) for name in subgroup_columns(cohort, parsed(Scoring, options).by)}
        stems = file_names([item.id for item in cohort.cases])
        cohort = self.labelled(cohort)
        labels = [item.label_in_words for item in cohort.cases]
        pages = {row: FIRST_FILE[kind].format(stem) for row, stem in enumerate(stems)}
        outputs = Outputs(as_path(out), "set of explanations", cohort.files, parsed(Writing, options).overwrite)
        outputs.claim("index.html", *pages.values())
        with running(parsed(Running, options)) as runner, outputs:
            archive = self._archive(options.get("similar"), options, runner)
            placed = listings(pages, labels, "index.html")
            examples = examples_in(self.classifier, cohort, runner) if kind == "html" else None
            case_jobs = [
                CaseJob(self.classifier, item, stems[row], placed[row], kind, examples)
                for row, item in enumerate(cohort.cases)
            ]
            results = write_case_files(case_jobs, outputs, runner, archive)
            earlier = outputs.earlier_files()
            redone = {stem for stem, result in zip(stems, results, strict=True) if isinstance(result, Explanation)}
            outputs.remove(name for name in earlier if stem_of(name, kind) in redone)
            if replaces_results(outputs.folder / "index.html", results):
                outputs.write("index.html", self._index(cohort, results, pages, groups, earlier))
        return Results(results, prediction_table(results, self.classifier.rule))

    @public(Writing)
    def export(self, path: Location, **options: Unpack[SaveKeywords]) -> None:
        """Write a concept model of photographs to `path`, as ONNX."""
        head = self.classifier.head
        source = self._lone_source
        rule = self.classifier.rule
        if not (isinstance(head, LinearHead) and isinstance(rule, DecisionRule)):
            raise UsageError(NO_ONNX)
        write = claim_file(as_path(path), "export", (".onnx",), self.trained_from, parsed(Writing, options).overwrite)
        weights = np.zeros((len(self.classifier.usual), len(self.classes)))
        centres = np.zeros(len(self.classifier.usual))
        weights[head.columns] = head.weights / head.deviation[:, None]
        centres[head.columns] = head.mean
        write(source.to_onnx(Layer(weights, head.baseline, centres), rule))

    @public(ReadOptions)
    def onnx_input(self, image: Input, **options: Unpack[MaskKeywords]) -> np.ndarray:
        """The photograph `image` as the exported network takes it: framed, masked, and (1, 3, 224, 224) in 0..1."""
        (case,) = _one_case(cohort_from_inputs([image], options), None).cases
        return self._lone_source.onnx_input(Subject(case))

    def _index(
        self,
        cohort: Cohort,
        results: Sequence[Explanation | Failure],
        pages: Mapping[int, str],
        groups: Mapping[str, Sequence[str]],
        earlier: Sequence[str],
    ) -> str:
        decided = {row: item for row, item in enumerate(results) if isinstance(item, Explanation)}
        endings = tuple(name.removeprefix("{}") for name in FIRST_FILE.values())
        kept = {
            name: name
            for name in earlier
            if name.endswith(endings) and name != "index.html" and not name.endswith("/explanation.json")
        }
        links = {"From earlier runs, perhaps by another model": kept} if kept else {}
        listing = decided and case_list(
            "Cases",
            list(decided.values()),
            cohort.take(decided).cases,
            range(len(decided)),
            dict(enumerate(pages[row] for row in decided)),
            {column: [names[row] for row in decided] for column, names in groups.items()},
        )
        return summary_page(
            "Case reports", failure_lines(results), links=links, model=self.classifier.card, listing=listing
        )

    def labelled(self, cohort: Cohort) -> Cohort:
        """Labels are only shown here, so those that cannot be read as the outcome stay as they were typed."""
        with suppress(PellucidError):
            return self.classifier.outcome.labelled(cohort)
        return cohort

    def _archive(self, data: Data | None, given: Given, runner: Runner) -> Archive | None:
        """Its sheet is read with the same options as the input, but for those of a lone case."""
        if data is None:
            return None
        reading = {} if isinstance(data, Cohort) else {**given, "mask": None, "point": None, "roi": None}
        return Archive.of(
            self.classifier, self.labelled(self.with_covariates(cohort_from(data, reading, False), {})), runner
        )

    def with_covariates(self, cohort: Cohort, given: Given) -> Cohort:
        """The cohort with the cells and images that this model reads made ready."""
        names = self.classifier.sheet_columns
        values = parsed(LoneCovariates, given).set
        require_columns(cohort, names, values)
        return self._settled(with_given_values(with_images(cohort, self.classifier.image_names), names, values))

    def _settled(self, cohort: Cohort) -> Cohort:
        """What the user said of doubtful values in training still holds."""
        cohort = replace(
            cohort, codes=reduce(operator.or_, [*(item.codes for item in self.classifier.sources), cohort.codes])
        )
        return with_settled_columns(cohort, self.classifier.sheet_columns)

    @property
    def _lone_source(self) -> Source:
        if len(self.classifier.sources) > 1:
            raise UsageError(NO_ONNX)
        return self.classifier.sources[0]


def _one_case(cohort: Cohort, name: str | None) -> Cohort:
    rows = [row for row, case in enumerate(cohort.cases) if name in (None, case.id)]
    if len(rows) == 1:
        return cohort.take(rows)
    if name is not None:
        raise UsageError(f"{len(rows)} cases have the id '{name}'. Ids look like '{cohort.cases[0].id}'.")
    raise UsageError(f"The input holds {len(cohort)} cases. Choose one with --case, or give a folder as --out.")


def load(path: Location) -> Model:
    """Open the model file at `path`. It needs no network."""
    return Model(*read_model(as_path(path)))
