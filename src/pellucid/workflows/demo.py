"""The demo: every installed method, from training to explanations, on synthetic images."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pellucid.core.errors import DownloadError
from pellucid.core.extras import has_extra
from pellucid.core.tables import Cell, Table
from pellucid.report.pages import summary_page
from pellucid.storage.atomic import check_writable, write_text
from pellucid.storage.names import file_names
from pellucid.synthetic.chests import write_chests
from pellucid.synthetic.lesions import write_lesions
from pellucid.workflows.evaluating import evaluate
from pellucid.workflows.options import Location, log, read_data
from pellucid.workflows.training import train

_SYNTHETIC = "Every image here is synthetic. The figures show that the software works, and say nothing of patients."
_DEMOS: dict[str, tuple[str, Callable[[Path, int, int], Path], int, dict[str, Any]]] = {
    "contours": ("Contour features on synthetic chest phantoms", write_chests, 48, {}),
    "concepts": (
        "Concept network on synthetic skin lesions",
        write_lesions,
        80,
        {"backbone": "resnet18.a1_in1k", "losses": {"mapping": 0}},
    ),
}


def demo(out: Location, seed: int = 0, **options: Any) -> Path:
    """Write data, models and reports into the folder `out`, and return the page to open."""
    folder = Path(out)
    check_writable(folder)
    skipped, links = [], {}
    rows: list[tuple[Cell, ...]] = []
    for method, (title, write, count, recipe) in _DEMOS.items():
        if method == "concepts" and not has_extra("concepts"):
            skipped.append("The concept method was left out: it needs the 'concepts' extra, which is not installed.")
            continue
        log.info(f"{title}.")
        cohort = replace(read_data(write(folder / f"{method}-data", count, seed)), notes=(_SYNTHETIC,))
        try:
            model = train(cohort, seed=seed, **recipe, **options)
        except DownloadError as error:
            skipped.append(f"The concept method was left out. {error}")
            continue
        model.save(folder / f"{method}.pellucid")
        evaluation = evaluate(model, cohort, folder / method, **options)
        rows.append((title, len(evaluation.cases), *(evaluation.metrics[name].value for name in ("auc", "accuracy"))))
        names = file_names([case.id for case in evaluation.cases])
        examples = {
            f"A case of {case.label}": f"{method}/cases/{name}.html"
            for case, name in zip(evaluation.cases, names, strict=True)
        }
        links[title] = {**examples, "The evaluation, the whole model and every test case": f"{method}/report.html"}
    for note in skipped:
        log.warning(note)
    results = Table("Results on synthetic test cases", ("Demo", "Cases", "AUC", "Accuracy"), tuple(rows))
    write_text(folder / "index.html", summary_page("Pellucid demo", [_SYNTHETIC, *skipped], [results], links=links))
    return folder / "index.html"
