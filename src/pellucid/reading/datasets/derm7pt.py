"""Derm7pt (Kawahara, Daneshvar, Argenziano and Hamarneh): its dermoscopic images."""

from dataclasses import replace
from pathlib import Path

from pellucid.core.cases import Case, Cohort, Split
from pellucid.core.classes import folded
from pellucid.core.errors import InputError
from pellucid.reading.cells import read_cells
from pellucid.reading.columns import chooses_label
from pellucid.reading.datasets import dermoscopy
from pellucid.reading.fields import whole_number
from pellucid.reading.paths import PathFinder, bare_name
from pellucid.reading.refusals import decoding
from pellucid.reading.sheets import with_chosen_columns
from pellucid.settings.reading import ReadOptions

_INDEX_FILES = {Split.TRAIN: "train", Split.VALIDATION: "valid", Split.TEST: "test"}
_KEPT_COLUMNS = ("diagnosis", "level_of_diagnostic_difficulty", "elevation", "location", "sex")
# Each column's values, with the concept that a value shows. It shows the column's other concepts to be absent.
_CRITERIA: dict[str, dict[str, str | None]] = {
    "pigment_network": {"absent": None, "typical": dermoscopy.TYPICAL_NETWORK, "atypical": dermoscopy.ATYPICAL_NETWORK},
    "blue_whitish_veil": {"absent": None, "present": dermoscopy.VEIL},
    "streaks": {"absent": None, "regular": dermoscopy.REGULAR_STREAKS, "irregular": dermoscopy.IRREGULAR_STREAKS},
    "dots_and_globules": {"absent": None, "regular": dermoscopy.REGULAR_DOTS, "irregular": dermoscopy.IRREGULAR_DOTS},
    "regression_structures": {
        "absent": None,
        **dict.fromkeys(["blue areas", "white areas", "combinations"], dermoscopy.REGRESSION),
    },
    "pigmentation": {
        **dict.fromkeys(["absent", "diffuse regular", "localized regular"]),
        **dict.fromkeys(["diffuse irregular", "localized irregular"], dermoscopy.IRREGULAR_PIGMENTATION),
    },
    "vascular_structures": {
        **dict.fromkeys(["absent", "arborizing", "comma", "hairpin", "within regression", "wreath"]),
        **dict.fromkeys(["dotted", "linear irregular"], dermoscopy.ATYPICAL_VESSELS),
    },
}


def read_derm7pt(folder: Path, options: ReadOptions) -> Cohort | None:
    root = next((root for root in (folder, folder / "release_v0") if (root / "meta/meta.csv").is_file()), None)
    if root is None:
        return None
    sheet = root / "meta/meta.csv"
    cells = read_cells(sheet, lambda row: "derm" in map(folded, row), "Use Derm7pt's own meta.csv.")
    cells = cells.respelt(("case_num", "derm", *_KEPT_COLUMNS, *_CRITERIA))
    finder = PathFinder(root / "images")
    indexes = {split: root / f"meta/{name}_indexes.csv" for split, name in _INDEX_FILES.items()}
    with decoding(sheet, "Derm7pt's sheet"):
        splits = {int(line): split for split, file in indexes.items() for line in file.read_text().split()[1:]}
        cases = [
            Case.of_file(
                id=bare_name(Path(record["derm"])),
                path=finder.find(record["derm"]),
                label=_label(folded(record["diagnosis"])),
                split=splits[int(whole_number(record["case_num"])) - 1],  # not the row's place, which sorting changes
                concepts=_concepts(record, sheet),
                columns={name: record[name] for name in _KEPT_COLUMNS if name in record},
            )
            for record in cells.records()
        ]
    whole = Cohort(
        tuple(cases),
        concepts=dermoscopy.ALL_CONCEPTS,
        sheets=(sheet, *indexes.values()),
        paper_concepts=dermoscopy.PAPER_CONCEPTS,
    )
    whole = with_chosen_columns(whole, cells, options.columns, sheet, finder)
    kept = tuple(case for case in whole.cases if case.label in ("nevus", "melanoma"))
    if options.classes or chooses_label(options.columns) or len(kept) == len(whole):
        return whole
    note = f"Derm7pt: left out {len(whole) - len(kept)} lesions that are neither nevus nor melanoma."
    return replace(whole, cases=kept, notes=(note,))


def _label(diagnosis: str) -> str:
    return next((name for name in ("nevus", "melanoma") if name in diagnosis), diagnosis)


def _concepts(record: dict[str, str], sheet: Path) -> dict[str, bool]:
    concepts: dict[str, bool] = {}
    for column, meanings in _CRITERIA.items():
        if value := folded(record[column]):
            if value not in meanings:
                raise InputError(f"{sheet}: '{record[column]}' is no value of {column}. Use Derm7pt's own meta.csv.")
            concepts |= {name: name == meanings[value] for name in meanings.values() if name}
    return concepts
