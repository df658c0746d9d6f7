"""PH2 (Mendonça, Ferreira, Marques, Marçal and Rozeira)."""

from pathlib import Path

from pellucid.core.cases import Case, Cohort, Split
from pellucid.reading.cells import Cells, read_cells
from pellucid.reading.datasets import dermoscopy
from pellucid.reading.paths import PathFinder
from pellucid.reading.refusals import decoding
from pellucid.reading.sheets import with_chosen_columns
from pellucid.settings.reading import ReadOptions

_IMAGES = "PH2 Dataset images"
# The split of Patrício et al. (2023), by image number. PH2's makers give none.
_VALIDATION = "008 009 027 061 076 101 105 133 161 173 175 197 198 204 285 360 368 372 375 378 388 398 410 413 424 "
_TEST = "004 014 018 025 031 080 088 120 132 137 149 157 171 207 226 331 339 356 383 392 395 409 421 431 435 "
_CODES = {code: code for code in ("A", "AT", "P", "T")}  # any other is a fault in the table
_CRITERIA = ("Pigment Network", "Dots/Globules", "Streaks", "Regression Areas", "Blue-Whitish Veil")


def read_ph2(folder: Path, options: ReadOptions) -> Cohort | None:
    root = next((root for root in (folder, folder / "PH2Dataset") if (root / _IMAGES).is_dir()), None)
    if root is None:
        return None
    text = root / "PH2_dataset.txt"
    workbook = root / "PH2_dataset.xlsx"
    sheet = workbook if workbook.is_file() and not text.is_file() else text
    cells = _lesion_rows(sheet)
    finder = PathFinder(root / _IMAGES)
    with decoding(sheet, "PH2's table"):
        cases = tuple(_case(record, finder, options.paper_split) for record in cells.records())
    # No case is known to have either kind of streak, so those two can be learnt only beside Derm7pt.
    concepts = tuple(name for name in dermoscopy.PAPER_CONCEPTS if "streaks" not in name)
    cohort = Cohort(cases, concepts=concepts, sheets=tuple(filter(Path.is_file, (text, workbook))))
    return with_chosen_columns(cohort, cells, options.columns, sheet, finder)


def _lesion_rows(sheet: Path) -> Cells:
    """The table without its legends, which stand below the rows or inside the header's cells."""
    cells = read_cells(sheet, lambda row: "Histological Diagnosis" in row, "Use PH2's own table.")
    header = [cell.split("\n")[0].strip() for cell in cells.header]
    return Cells(header, [row for row in cells.rows if _name(dict(zip(header, row[1], strict=True))).startswith("IMD")])


def _name(record: dict[str, str]) -> str:
    return record.get("Name") or record.get("Image Name", "")


def _case(record: dict[str, str], finder: PathFinder, paper_split: bool) -> Case:
    name = _name(record)
    return Case.of_file(
        id=name,
        path=finder.find(f"{name}/{name}_Dermoscopic_Image/{name}.bmp"),
        label="melanoma" if record.get("Clinical Diagnosis") == "2" or record.get("Melanoma") else "nevus",
        split=_paper_split(name) if paper_split else None,
        mask=finder.find(f"{name}/{name}_lesion/{name}_lesion.bmp"),
        concepts=_concepts(*(_CODES[record[criterion].upper()] for criterion in _CRITERIA)),
    )


def _paper_split(name: str) -> Split:
    if name[3:] in _TEST.split():
        return Split.TEST
    return Split.VALIDATION if name[3:] in _VALIDATION.split() else Split.TRAIN


def _concepts(network: str, dots: str, streaks: str, regression: str, veil: str) -> dict[str, bool]:
    concepts = {
        dermoscopy.ATYPICAL_NETWORK: network == "AT",
        dermoscopy.TYPICAL_NETWORK: network == "T",
        dermoscopy.VEIL: veil == "P",
        dermoscopy.REGULAR_DOTS: dots == "T",
        dermoscopy.IRREGULAR_DOTS: dots == "AT",
        dermoscopy.REGRESSION: regression == "P",
    }
    # PH2 does not say whether streaks are regular, so where it has them both concepts are unknown.
    if streaks == "A":
        concepts |= {dermoscopy.IRREGULAR_STREAKS: False, dermoscopy.REGULAR_STREAKS: False}
    return concepts
