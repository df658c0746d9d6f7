"""PH2 and Derm7pt together: a folder that holds the two."""

from dataclasses import replace
from pathlib import Path

from pellucid.core.cases import Cohort
from pellucid.reading.datasets.derm7pt import read_derm7pt
from pellucid.reading.datasets.ph2 import read_ph2
from pellucid.reading.paths import subfolders_of
from pellucid.settings.reading import ReadOptions


def find_skin_sets(folder: Path, options: ReadOptions) -> dict[str, Cohort]:
    """Whichever of the two the folder is or holds, PH2 with the concept paper's split."""
    options = replace(options, paper_split=True)
    places = [*subfolders_of(folder), folder]
    found = {
        name: next((cohort for place in places if (cohort := read(place, options)) is not None), None)
        for name, read in (("ph2", read_ph2), ("derm7pt", read_derm7pt))
    }
    return {name: cohort for name, cohort in found.items() if cohort is not None}


def read_union(folder: Path, options: ReadOptions) -> Cohort | None:
    found = find_skin_sets(folder, options)
    if len(found) < 2:
        return None
    cases = tuple(
        replace(case, columns={**case.columns, "data set": name})
        for name, cohort in found.items()
        for case in cohort.cases
    )
    notes = (*found["derm7pt"].notes, "Read PH2 and Derm7pt together, PH2 with the concept paper's split.")
    sheets = tuple(sheet for cohort in found.values() for sheet in cohort.sheets)
    return replace(found["derm7pt"], cases=cases, notes=notes, sheets=sheets)
