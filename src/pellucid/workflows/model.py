"""A trained model, as a user holds it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from pellucid.core.cases import Case, Cohort, Failure
from pellucid.core.classifier import InterpretableClassifier, ModelState
from pellucid.core.errors import ModelFileError, UsageError
from pellucid.core.explanation import Explanation
from pellucid.core.extras import require_extra
from pellucid.core.tables import Table
from pellucid.report.data import prediction_table, to_csv
from pellucid.report.pages import summary_page
from pellucid.storage.atomic import check_not_input, check_writable, write_text
from pellucid.storage.model_file import read_model, rebuilding, write_model
from pellucid.storage.names import file_names
from pellucid.workflows.case_report import CaseReport, write_case_pages
from pellucid.workflows.options import Data, Location, one_of, refuse_unknown, take_inputs
from pellucid.workflows.provenance import Provenance
from pellucid.workflows.running import running

if TYPE_CHECKING:
    from pellucid.concepts.classifier import ConceptClassifier


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    classifier: InterpretableClassifier
    provenance: Provenance

    def __repr__(self) -> str:
        return f"<Model {self.method}: {', '.join(self.classes)}; {self.provenance.case_count} training cases>"

    @property
    def method(self) -> str:
        return str(self.provenance.options["method"])

    @property
    def classes(self) -> tuple[str, ...]:
        """Of two, the second is the positive one."""
        return self.classifier.rule.classes

    @property
    def history(self) -> list[dict[str, Any]]:
        """A concept model's losses, by stage and epoch."""
        return list(getattr(self.classifier, "history", []))

    def describe(self) -> Table:
        """The whole model in one table."""
        return self.classifier.describe()

    def save(self, path: Location) -> None:
        write_model(Path(path), self.classifier.state(), asdict(self.provenance))

    def predict(self, *inputs: Data | Case, out: Location | None = None, **options: Any) -> list[CaseReport | Failure]:
        """One outcome a case, without pictures. `out` is a CSV file to write."""
        cohort = take_inputs(inputs, options)
        if out is not None:
            check_writable(Path(out), ending=".csv")
            check_not_input(Path(out), cohort.files)
        with running(options) as runner:
            outcomes = [
                outcome if isinstance(outcome, Failure) else CaseReport.of(outcome)
                for outcome in self.classifier.predict(cohort.cases, runner)
            ]
        if out is not None:
            write_text(Path(out), to_csv(prediction_table(outcomes, self.classes)))
        return outcomes

    def explain(self, image: Data | Case, case: str | None = None, **options: Any) -> CaseReport:
        """One case with its picture: a lone image, or the case of a data set that has this id."""
        chosen = _one_case(take_inputs([image], options), case)
        with running(options) as runner:
            return CaseReport.of(self.classifier.explain(chosen, runner))

    def explain_all(self, data: Data, out: Location, kind: str = "html", **options: Any) -> list[Explanation | Failure]:
        """Write a file for each case into the folder `out`, with an index. `kind` is html or json."""
        cohort, folder = take_inputs([data], options), Path(out)
        check_writable(folder)
        ending = one_of("--kind", kind, ("html", "json"))
        names = [f"{name}.{ending}" for name in file_names([case.id for case in cohort.cases])]
        with running(options) as runner:
            pages = [(case, folder / name) for case, name in zip(cohort.cases, names, strict=True)]
            outcomes = write_case_pages(self.classifier, pages, runner)
        links = {
            f"{number}. {outcome.id}: {outcome.prediction}{', needs review' * outcome.review}": name
            for number, (outcome, name) in enumerate(zip(outcomes, names, strict=True), start=1)
            if isinstance(outcome, Explanation)
        }
        failed = [f"{outcome.id} failed: {outcome.reason}" for outcome in outcomes if isinstance(outcome, Failure)]
        write_text(folder / "index.html", summary_page("Case reports", failed, links={"Cases": links}))
        return outcomes

    def export(self, path: Location) -> None:
        """Write a concept model as ONNX."""
        classifier = self._concept_classifier
        require_extra("onnx", "Export")
        from pellucid.concepts.export import export_onnx

        check_writable(Path(path), ending=".onnx")
        export_onnx(classifier, Path(path))

    def onnx_input(self, image: Location | Case, **options: Any) -> np.ndarray:
        """A photograph as the exported network takes it: framed, masked, and (1, 3, 224, 224) in 0..1."""
        case = _one_case(take_inputs([image], options), None)
        refuse_unknown(options)
        square = self._concept_classifier.eyes.frame(case).square
        return (square.transpose(2, 0, 1)[None] / 255).astype(np.float32)

    @property
    def _concept_classifier(self) -> "ConceptClassifier":
        if self.method != "concepts":
            raise UsageError("Only a concept model has an ONNX form. 'pellucid describe' shows a contour model whole.")
        return cast("ConceptClassifier", self.classifier)


def _one_case(cohort: Cohort, name: str | None) -> Case:
    matches = [case for case in cohort.cases if name in (None, case.id)]
    if len(matches) == 1:
        return matches[0]
    if name is not None:
        raise UsageError(f"{len(matches)} cases have the id '{name}'. Ids look like '{cohort.cases[0].id}'.")
    raise UsageError(f"The input holds {len(cohort)} cases. Choose one with --case, or give a folder as --out.")


def load(path: Location) -> Model:
    """Open a model file. It needs no network."""
    state, provenance = read_model(Path(path))
    with rebuilding(Path(path)):
        return Model(_rebuilt(state, Path(path)), Provenance(**provenance))


def _rebuilt(state: ModelState, path: Path) -> InterpretableClassifier:
    if state.method == "contours":
        from pellucid.contours.classifier import ContourClassifier

        return ContourClassifier.from_state(state)
    if state.method == "concepts":
        require_extra("concepts", f"{path}, a concept model,")
        from pellucid.concepts.classifier import ConceptClassifier

        return ConceptClassifier.from_state(state)
    raise ModelFileError(f"{path}: it holds a {state.method}, not a classifier. Give a file from 'pellucid train'.")
