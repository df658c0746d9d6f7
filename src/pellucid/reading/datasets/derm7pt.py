"""Derm7pt (Kawahara, Daneshvar, Argenziano and Hamarneh): its dermoscopic images."""

from pathlib import Path

from pellucid.core.cases import Case, Cohort, Split
from pellucid.reading.cells import read_cells
from pellucid.reading.datasets import dermoscopy
from pellucid.reading.options import ReadOptions
from pellucid.reading.paths import PathFinder, bare_name
from pellucid.reading.refusals import decoding

_INDEX_FILES = {Split.TRAIN: "train", Split.VALIDATION: "valid", Split.TEST: "test"}
_KEPT_COLUMNS = ("diagnosis", "level_of_diagnostic_difficulty", "elevation", "location", "sex")


def read_derm7pt(folder: Path, options: ReadOptions) -> Cohort | None:
    root = next((root for root in (folder, folder / "release_v0") if (root / "meta/meta.csv").is_file()), None)
    if root is None:
        return None
    sheet = root / "meta/meta.csv"
    records = list(read_cells(sheet, lambda row: "derm" in row, "Use Derm7pt's own meta.csv.").records())
    finder = PathFinder(root / "images")
    with decoding(sheet, "Derm7pt's sheet"):
        splits = {
            int(line): split
            for split, name in _INDEX_FILES.items()
            for line in (root / f"meta/{name}_indexes.csv").read_text().split()[1:]
        }
        cases = [
            Case(
                id=bare_name(Path(record["derm"])),
                path=finder.find(record["derm"]),
                label=_label(record["diagnosis"]),
                split=splits[index],
                concepts=_concepts(record),
                columns={name: record[name] for name in _KEPT_COLUMNS if name in record},
            )
            for index, record in enumerate(records)
        ]
    kept = [case for case in cases if options.classes or case.label in ("nevus", "melanoma")]
    note = f"Derm7pt: left out {len(cases) - len(kept)} lesions that are neither nevus nor melanoma."
    concepts = dermoscopy.PAPER_CONCEPTS if options.paper_concepts else dermoscopy.ALL_CONCEPTS
    return Cohort(tuple(kept), concepts=concepts, notes=(note,) * (len(kept) < len(cases)))


def _label(diagnosis: str) -> str:
    return next((name for name in ("nevus", "melanoma") if name in diagnosis), diagnosis)


def _concepts(record: dict[str, str]) -> dict[str, bool]:
    return {
        dermoscopy.ATYPICAL_NETWORK: record["pigment_network"] == "atypical",
        dermoscopy.TYPICAL_NETWORK: record["pigment_network"] == "typical",
        dermoscopy.VEIL: record["blue_whitish_veil"] == "present",
        dermoscopy.IRREGULAR_STREAKS: record["streaks"] == "irregular",
        dermoscopy.REGULAR_STREAKS: record["streaks"] == "regular",
        dermoscopy.REGULAR_DOTS: record["dots_and_globules"] == "regular",
        dermoscopy.IRREGULAR_DOTS: record["dots_and_globules"] == "irregular",
        dermoscopy.REGRESSION: record["regression_structures"] != "absent",
        dermoscopy.IRREGULAR_PIGMENTATION: "irregular" in record["pigmentation"],
        dermoscopy.ATYPICAL_VESSELS: record["vascular_structures"] in ("dotted", "linear irregular"),
    }
