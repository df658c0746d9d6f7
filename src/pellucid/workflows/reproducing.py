"""Running the cells of a paper's table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

from pellucid.core.cases import Cohort
from pellucid.core.errors import InputError, PellucidError, UsageError
from pellucid.core.extras import require_extra
from pellucid.core.tables import Frame, Table
from pellucid.papers.tables.layouts import LAYOUTS, GridCell, GridScope
from pellucid.papers.tables.results import RunStore, best_gammas, runs_of, table_row
from pellucid.papers.tables.runs import Result, Run
from pellucid.reading.data import finished
from pellucid.reading.datasets.union import find_skin_sets, read_union
from pellucid.report.data import to_csv
from pellucid.report.pages import summary_page
from pellucid.runtime.runner import Runner
from pellucid.runtime.running import running
from pellucid.settings.commands import Reproducing
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training
from pellucid.workflows.arguments import as_path, cohort_from, log, public
from pellucid.workflows.keywords import Data, Location, ReproduceKeywords
from pellucid.writing.ownership import Outputs


@public(Reproducing, Training, ReadOptions, Writing, Running)
def reproduce(table: str, data: Data, out: Location, **options: Unpack[ReproduceKeywords]) -> Table:
    """Run on `data` the cells of `table` that are not yet in the folder `out`, then write the whole table there."""
    layout = LAYOUTS[_one_of("The table", table, list(LAYOUTS))]
    skin = table.startswith("concepts")
    asked = parsed(Reproducing, options)
    settings = parsed(Training, options)
    scope = GridScope(
        asked.seeds or (3 if skin else 1),
        asked.backbones,
        asked.sizes,
        settings.epochs or (100, 30, 10),
        asked.baseline_epochs,
        settings.word_vectors and settings.word_vectors.absolute(),
    )
    cells = list(layout.cells(scope))
    wanted = _chosen(cells, asked.only)
    cohorts = (
        _skin_sets(data, parsed(ReadOptions, options), asked.masks) if skin else {"scans": cohort_from(data, options)}
    )
    outputs = Outputs(
        as_path(out),
        "table of a paper",
        (file for part in cohorts.values() for file in part.files),
        parsed(Writing, options).overwrite,
    )
    outputs.claim(f"{table}.csv", f"{table}.html")
    with running(parsed(Running, options)) as runner:
        store = RunStore(outputs)
        for name, cohort in cohorts.items():
            store.admit(name, cohort, settings.positive, runner)
        pending = [run for run in runs_of(wanted) if run.data in cohorts and store.result(run) is None]
        # Runs on the same images go together, while their features are in the cache.
        pending.sort(key=lambda run: (getattr(run, "backbone", ""), getattr(run, "input", "")))
        work = partial(_attempt, store.cohorts, runner.alone() if runner.remote else runner)
        errors = {}
        for run, result in zip(pending, runner.in_turn().map(work, pending, "Runs"), strict=True):
            if isinstance(result, PellucidError):
                errors[run] = result
            else:
                store.keep(run, result)
    for message in dict.fromkeys(map(str, errors.values())):
        log.warning(f"Some cells were not run. {message}")
    reasons = {run: _for_page(error) for run, error in errors.items()}
    rows = tuple(table_row(cell, store, reasons) for cell in cells)
    headings = (*cells[0].place, "ours", "deviation", "paper", "seeds", "schedule", "status")
    result_table = Table(layout.title, headings, rows, " ".join([layout.note, *best_gammas(table, rows)]))
    with outputs:
        outputs.write(f"{table}.csv", to_csv(result_table))
        outputs.write(f"{table}.html", summary_page("A paper's table, reproduced", tables=[result_table]))
    return result_table


def _one_of(what: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise UsageError(f"{what} is '{value}'. Choose from: {', '.join(choices)}.")
    return value


def _chosen(cells: list[GridCell], only: Mapping[str, Sequence[str]]) -> list[GridCell]:
    wanted = cells
    for key, values in only.items():
        known = list(dict.fromkeys(cell.place[_one_of("--only's key", key, list(cell.place))] for cell in cells))
        allowed = [_one_of(f"--only {key}", value, known) for value in values]
        wanted = [cell for cell in wanted if cell.place[key] in allowed]
    return wanted


def _skin_sets(data: Data, reading: ReadOptions, masks: Path | None) -> dict[str, Cohort]:
    require_extra("concepts", "The concept paper")
    if isinstance(data, Cohort | Frame):
        raise UsageError("The concept paper's tables use its own splits. Give the folder of PH2 or Derm7pt, as a path.")
    folder = as_path(data)
    found = find_skin_sets(folder, reading) if folder.is_dir() else {}
    if not found:
        raise InputError(f"{folder}: it is neither PH2 nor Derm7pt. Give one, or a folder that holds both.")
    if (both := read_union(folder, reading)) is not None:
        found["both"] = both
    for name, cohort in found.items() if masks else ():
        drawn = (
            case.changed(mask=case.mask or Path(masks or "").absolute() / f"{case.id}.png") for case in cohort.cases
        )
        found[name] = replace(cohort, cases=tuple(drawn))
    return {name: finished(cohort, reading).for_preset("paper") for name, cohort in found.items()}


def _attempt(cohorts: Mapping[str, Cohort], runner: Runner, run: Run) -> Result | PellucidError:
    try:
        return run.execute(cohorts[run.data], runner)
    except PellucidError as error:
        return error


def _for_page(error: PellucidError) -> str:
    """The message of an error in the data names files."""
    return f"A case failed: {error.kind}." if isinstance(error, InputError) else str(error)
