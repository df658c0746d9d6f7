"""The options that belong to one command, or to a few."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pellucid.core.tables import Frame
from pellucid.settings import parsers
from pellucid.settings.fields import Typed, option, switch
from pellucid.settings.parsers import Size, names, one_of, whole

BASELINE_EPOCHS = 30
_BASELINE_EPOCHS_HELP = f"The most for an end-to-end baseline. {BASELINE_EPOCHS} by default."


@dataclass(frozen=True)
class Scoring:
    """Scoring"""

    folds: int = option(5, whole(2), "N", "How many folds. 5 by default.")
    by: tuple[str, ...] = option((), names, "COLUMN", "Break the results down by this column.", typed=Typed.REPEATED)
    pool: Mapping[str, tuple[str, ...]] = option(
        {}, parsers.values_by_name, "NAME=A,B", "Score these classes as one too.", typed=Typed.PAIRS
    )
    reports: int = option(400, whole(0), "N", "Write case reports for the N worst cases. 400 by default.")
    allow_seen: bool = switch(False, "Accept cases or patients that the model, or its reader, was trained on.")


@dataclass(frozen=True)
class Explaining:
    """Explaining"""

    case: str | None = option(None, str, "ID", "Explain only this case of DATA.")
    kind: str = option(
        "html",
        one_of("html", "json", "nifti", "dicom"),
        "KIND",
        "For a folder: html (the default), json, nifti or dicom.",
    )
    similar: object = option(None, lambda data: data, "DATA", "List each case's most similar cases in this sheet.")
    correct: Mapping[str, str] = option(
        {}, dict, "CONCEPT=MARK", "Overrule a concept: present, absent, a grade or a level.", typed=Typed.PAIRS
    )


@dataclass(frozen=True)
class Auditing:
    """Auditing"""

    sample: int = option(100, whole(1), "N", "How many cases to turn, blur or cover. 100 by default.")


@dataclass(frozen=True)
class Comparing:
    """Baselines"""

    baselines: tuple[str, ...] = option(("default",), names, "A,B", "In place of 'default'; see docs/comparing.md.")
    baseline_epochs: int = option(BASELINE_EPOCHS, whole(0), "N", _BASELINE_EPOCHS_HELP)
    baseline_size: Size | None = option(None, parsers.grid_size, "DxHxW", "The grid that CT baselines read.")
    on_test: bool = switch(False, "Also fit each model to all training rows, and score it on the test rows.")
    external: object = option(None, lambda data: data, "DATA", "Likewise, and score it on this outside cohort.")


@dataclass(frozen=True)
class Reproducing:
    """The grid"""

    only: Mapping[str, tuple[str, ...]] = option(
        {}, parsers.names_by_name, "KEY=A,B", "Run part of the grid, as in data=ph2.", typed=Typed.PAIRS
    )
    seeds: int | None = option(None, whole(1), "N", "Runs for each cell. 3 for the concept paper, and 1 for the other.")
    backbones: tuple[str, ...] = option((), names, "A,B", "In place of the concept paper's.")
    sizes: tuple[str, ...] = option((), parsers.grid_sizes, "DxHxW,...", "In place of the contour paper's.")
    masks: Path | None = option(None, Path, "DIR", "Manual masks for Derm7pt, as <id>.png.")
    baseline_epochs: int = option(BASELINE_EPOCHS, whole(0), "N", _BASELINE_EPOCHS_HELP)


@dataclass(frozen=True)
class SegmenterTraining:
    """The segmenter"""

    epochs: int = option(24, whole(1), "N", "Passes over the training images. 24 by default.")
    seed: int = option(0, whole(0), "N", "Seeds every random choice. 0 by default.")


@dataclass(frozen=True)
class Correcting:
    """Readers' corrections"""

    corrections: tuple[Path | Frame, ...] = option(
        (), parsers.sheets, "F.csv", "Use these, as reports save them, as concept labels. A file, or a folder of them."
    )


@dataclass(frozen=True)
class Calibrating:
    """The clinic"""

    sensitivity: float | None = option(
        None, parsers.share, "X", "Set the threshold to find this share of positives. By default, as in training."
    )
    prevalence: float | None = option(
        None, parsers.share, "X", "The clinic's share of positives, where these cases were not taken as they came."
    )
