"""The demo, from training to explanations, on synthetic images. Only its patterns need an extra."""

import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from pellucid.anatomy.feature_maps import in_cells
from pellucid.core.cases import Case
from pellucid.core.errors import DownloadError, MissingExtraError
from pellucid.core.extras import require_extra
from pellucid.core.tables import Cell, Table
from pellucid.reading.subject import Subject
from pellucid.report.data import to_csv
from pellucid.report.pages import summary_page
from pellucid.settings.fields import parsed
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training
from pellucid.synthetic.cells import MARK, write_cells
from pellucid.synthetic.chests import write_chests
from pellucid.synthetic.lesions import write_lesions
from pellucid.synthetic.nodules import write_nodules
from pellucid.workflows.arguments import as_path, log, public
from pellucid.workflows.checking import read_data
from pellucid.workflows.evaluating import evaluate
from pellucid.workflows.gallery import patterns_of
from pellucid.workflows.keywords import DemoKeywords, Location
from pellucid.workflows.model import Model
from pellucid.workflows.revising import atlas, revise
from pellucid.workflows.training import train
from pellucid.writing.names import file_names
from pellucid.writing.ownership import LEDGER, Outputs

_SYNTHETIC = "Every image here is synthetic. The figures show that the software works, and say nothing of patients."
_CELLS = "Patterns in synthetic cells, with a mark planted on one class"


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
    notes = [_SYNTHETIC]
    try:
        links[_CELLS], scores = _reject_a_shortcut(folder, seed, running)
        rows += scores
    except (MissingExtraError, DownloadError) as error:
        notes.append(f"The demo of patterns was left out. {error}")
    results = Table("Results on synthetic test cases", ("Demo", "Cases", "AUC", "Accuracy"), tuple(rows))
    return summary_page("Pellucid demo", notes, [results], links=links)


def _reject_a_shortcut(
    folder: Path, seed: int, running: dict[str, Any]
) -> tuple[dict[str, str], list[tuple[Cell, ...]]]:
    """Train, draw the atlas, reject what lies on the mark as a reader would, and revise. Returns links and scores."""
    require_extra("concepts", "Finding patterns")
    log.info(f"{_CELLS}.")
    cohort = replace(read_data(write_cells(folder / "cells-data", 80, seed)), notes=(_SYNTHETIC,))
    model = train(cohort, folder / "cells.pellucid", seed=seed, **running)
    atlas(model, cohort, folder / "cells-atlas.html", **running)
    verdicts = tuple((name, "the mark", "no") for name in on_the_mark(model, cohort.cases[1]))
    sheet = folder / "cells-patterns.csv"
    sheet.write_text(to_csv(Table("", ("pattern", "name", "keep"), verdicts)), encoding="utf-8", newline="")
    revised = revise(model, cohort, sheet, folder / "cells-revised.pellucid", **running)
    links = {"The atlas, in which the mark is a pattern": "cells-atlas.html"}
    rows: list[tuple[Cell, ...]] = []
    for name, each, stage in (("cells", model, "as trained"), ("cells-revised", revised, "with the mark rejected")):
        found = evaluate(each, cohort, folder / name, **running)
        links[f"The evaluation {stage}, on cells where the mark has changed sides"] = f"{name}/report.html"
        rows.append((f"Cells, {stage}", len(found.cases), *(found.metrics[key].value for key in ("auc", "accuracy"))))
    return links, rows


def on_the_mark(model: Model, marked: Case) -> list[str]:
    """The patterns that lie mostly on the synthetic mark in this case."""
    (source,) = patterns_of(model.classifier).values()
    subject = Subject(marked)
    maps = source.maps(source.extractor.extract(subject))
    mark = np.zeros(subject.photo.pixels.shape[:2], np.uint8)
    mark[MARK] = 255
    near = in_cells(mark, maps.shape[1:]) > 0
    return [
        pattern.numbered
        for pattern, own in zip(source.read_patterns, maps, strict=True)
        if own[near].sum() > max(own[~near].sum(), 0.5)
    ]
