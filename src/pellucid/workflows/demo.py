"""The demo: nodules, chests and skin lesions, from training to explanations, on synthetic images. It needs no extra."""

import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Unpack

from pellucid.core.tables import Cell, Table
from pellucid.report.pages import summary_page
from pellucid.settings.fields import parsed
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training
from pellucid.synthetic.chests import write_chests
from pellucid.synthetic.lesions import write_lesions
from pellucid.synthetic.nodules import write_nodules
from pellucid.workflows.arguments import as_path, log, public
from pellucid.workflows.checking import read_data
from pellucid.workflows.evaluating import evaluate
from pellucid.workflows.keywords import DemoKeywords, Location
from pellucid.workflows.training import train
from pellucid.writing.names import file_names
from pellucid.writing.ownership import LEDGER, Outputs

_SYNTHETIC = "Every image here is synthetic. The figures show that the software works, and say nothing of patients."


@dataclass(frozen=True)
class _Demo:
    title: str
    write: Callable[[Path, int, int], Path]
    count: int
    options: dict[str, Any] = field(default_factory=dict)


_DEMOS = {
    "nodules": _Demo(
        "Synthetic lung nodules, from diagnoses alone", write_nodules, 64, {"concepts_from": "lung-nodules"}
    ),
    "chests": _Demo("Pneumonia in synthetic chest phantoms", write_chests, 40),
    "lesions": _Demo("Synthetic skin lesions, with concept labels", write_lesions, 100, {"backbone": "dermoscopy"}),
}


@public(Training, Writing, Running)
def demo(out: Location, **options: Unpack[DemoKeywords]) -> Path:
    """Write data, models and reports into the folder `out`, and return the page to open."""
    seed = parsed(Training, options).seed
    outputs = Outputs(as_path(out), "demo", overwrite=parsed(Writing, options).overwrite)
    outputs.claim("index.html")
    with tempfile.TemporaryDirectory() as scratch, outputs:
        folder = Path(scratch)
        outputs.write("index.html", _run_demos(folder, seed, asdict(parsed(Running, options))))
        for path in folder.rglob("*"):
            if path.is_file() and path.name != LEDGER:
                outputs.write(path.relative_to(folder).as_posix(), path.read_bytes())
        outputs.remove(outputs.earlier_files())
    return outputs.folder / "index.html"


def _run_demos(folder: Path, seed: int, running: dict[str, Any]) -> str:
    """Return the page that leads to them."""
    links = {}
    rows: list[tuple[Cell, ...]] = []
    for name, part in _DEMOS.items():
        log.info(f"{part.title}.")
        sheet = part.write(folder / f"{name}-data", part.count, seed)
        cohort = replace(read_data(sheet), notes=(_SYNTHETIC,))
        model = train(cohort, folder / f"{name}.pellucid", seed=seed, **part.options, **running)
        evaluation = evaluate(model, cohort, folder / name, **running)
        rows.append(
            (part.title, len(evaluation.cases), *(evaluation.metrics[key].value for key in ("auc", "accuracy")))
        )
        pages = zip(evaluation.cases, file_names([case.id for case in evaluation.cases]), strict=True)
        examples = {f"A case of {case.label}": f"{name}/cases/{page}.html" for case, page in pages}
        links[part.title] = {**examples, "The evaluation, the whole model and every test case": f"{name}/report.html"}
    results = Table("Results on synthetic test cases", ("Demo", "Cases", "AUC", "Accuracy"), tuple(rows))
    return summary_page("Pellucid demo", [_SYNTHETIC], [results], links=links)
