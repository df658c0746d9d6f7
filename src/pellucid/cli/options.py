"""Groups of options that several commands take, and hand on to a workflow as keywords."""

import inspect
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from pellucid.core.errors import UsageError

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A label sheet, a folder of classes, or a public data set.")]
Inputs = Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Images, volumes, DICOM folders or DATA.")]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that 'pellucid train' wrote.")]
OutFolder = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder to write.")]
OutTable = Annotated[Path, typer.Option("--out", metavar="F.csv", help="The table to write.")]

Group = dict[str, Any]
_PAIRS = {"columns": "--column", "class_map": "--map-class", "losses": "--loss", "marks": "--correct", "only": "--only"}


def option(kind: Any, flag: str, metavar: str | None, text: str, panel: str | None = None) -> Any:
    return Annotated[
        kind | None, typer.Option(flag, metavar=metavar, help=text, rich_help_panel=panel, show_default=False)
    ]


def _group(panel: str | None, **rows: tuple[Any, str, str | None, str]) -> Group:
    return {name: option(*row, panel) for name, row in rows.items()}


def only(group: Group, *names: str) -> Group:
    return {name: group[name] for name in names}


READING = _group(
    "Reading the data",
    columns=(list[str], "--column", "OURS=THEIRS", "Use the sheet's own column name, as in path=file. Repeatable."),
    class_map=(list[str], "--map-class", "THEIRS=OURS", "Rename one of the data's classes. Repeatable."),
    classes=(str, "--classes", "A,B", "Keep only these classes. 'all' gives every class of a public data set."),
    series=(str, "--series", "NAME", "Choose a DICOM series by number, UID or description."),
    spacing=(str, "--spacing", "DxHxW", "Millimetres between slices, rows and columns."),
    override_spacing=(bool, "--override-spacing", None, "The headers' spacing is wrong: use the given one."),
    intensity=(str, "--intensity", "KIND", "What the values are: hounsfield, grey or arbitrary."),
    paper_split=(bool, "--paper-split", None, "Give PH2 the concept paper's split."),
)
LONE_MASK = _group("Reading the data", mask=(Path, "--mask", "FILE", "The mask of a lone INPUT."))
RECIPE = _group(
    "The model",
    method=(str, "--method", "NAME", "contours or concepts. By default, concepts where the data labels some."),
    preset=(str, "--preset", "NAME", "default, or paper for the method as published."),
    seed=(int, "--seed", "N", "Seeds every random choice. 0 by default."),
    positive=(str, "--positive", "CLASS", "The one of two classes that is to be detected."),
    sensitivity=(float, "--sensitivity", "X", "Set the threshold to find this share of positive cases."),
)
CONTOURS = _group(
    "Contours",
    size=(str, "--size", "DxHxW", "Resize each scan, with the paper preset."),
    region=(str, "--region", "NAME", "What to read: auto, mask, lungs or whole."),
    head=(str, "--head", "NAME", "linear or tree."),
)
CONCEPTS = _group(
    "Concepts",
    backbone=(str, "--backbone", "NAME", "Any timm model, or several with commas."),
    masking=(str, "--masking", "NAME", "Black out the skin by: none, segmenter or given (masks)."),
    epochs=(str, "--epochs", "A,B,C", "Epochs for the encoder, the whole network and the classifier."),
    losses=(list[str], "--loss", "NAME=WEIGHT", "Weigh a loss; coherence=0 switches that one off. Repeatable."),
    word_vectors=(Path, "--word-vectors", "FILE", "A GloVe text file, in place of the sentence encoder."),
    segmenter=(Path, "--segmenter", "FILE", "Your own segmenter, in place of the shipped one."),
)
TRAINING = RECIPE | CONTOURS | CONCEPTS
SCORING = _group(
    None,
    by=(list[str], "--by", "COLUMN", "Break the results down by this sheet column. Repeatable."),
    reports=(int, "--reports", "N", "Write case reports for the N worst cases. 400 by default."),
)
FOLDS = _group(None, folds=(int, "--folds", "N", "How many folds. 5 by default."))
SEEN = _group(None, allow_seen=(bool, "--allow-seen", None, "Accept cases that the model was trained on."))
RUNNING = _group(
    "Running",
    jobs=(int, "--jobs", "N", "How many cores to use. All by default."),
    cluster=(str, "--cluster", "ADDRESS", "Run on this dask.distributed scheduler."),
    device=(str, "--device", "NAME", "auto, cpu, cuda, or any device that torch names."),
    cache=(bool, "--cache/--no-cache", None, "Keep features on disk for the next run. On by default."),
)


def taking(*groups: Group) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Put these options in the place of a command's `**options`, which then holds those that were given."""
    added = {name: annotation for group in groups for name, annotation in group.items()}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**given: Any) -> None:
            given = {name: value for name, value in given.items() if name not in added or value not in (None, [])}
            _limit_threads(given.get("jobs"))
            command(
                **{name: _pairs(_PAIRS[name], value) if name in _PAIRS else value for name, value in given.items()},
                progress=True,
            )

        own = list(inspect.signature(command).parameters.values())[:-1]
        extra = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in added.items()
        ]
        run.__signature__ = inspect.Signature([*own, *extra])  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *extra)}
        return run

    return decorate


def _limit_threads(jobs: int | None) -> None:
    """The numerical libraries read these as they load, which is after this."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are small, and results then never vary
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")  # cases and slices have the cores already
    if jobs is not None and jobs > 0:
        os.environ["OMP_NUM_THREADS"] = str(jobs)


def _pairs(flag: str, entries: list[str]) -> dict[str, str]:
    for entry in (entry for entry in entries if not all(entry.rpartition("="))):
        raise UsageError(f"{flag} is '{entry}'. Write it as NAME=VALUE.")
    return {name.strip(): value.strip() for name, _, value in (entry.rpartition("=") for entry in entries)}
