"""MosMedData (Morozov et al.): chest CT graded CT-0 to CT-4."""

from dataclasses import replace
from pathlib import Path

from pellucid.core.cases import Case, Cohort
from pellucid.reading.cells import read_cells
from pellucid.reading.columns import chooses_label, require_no_columns
from pellucid.reading.paths import PathFinder, bare_name
from pellucid.reading.scan_folders import images_in
from pellucid.reading.sheets import with_chosen_columns
from pellucid.settings.reading import ReadOptions

_TWO_CLASSES = {"CT-0": "CT-0", "CT-2": "CT-2+3", "CT-3": "CT-2+3"}


def read_mosmed(folder: Path, options: ReadOptions) -> Cohort | None:
    """Its masks are not used: they outline disease, and only in CT-1."""
    root = next((root for root in (folder, folder / "COVID19_1110") if _is_mosmed(root)), None)
    if root is None:
        return None
    registry = root / "dataset_registry.xlsx"
    finder = PathFinder(root)
    if registry.is_file():
        cells = read_cells(registry, {"study_file", "category"}.issubset, "Use MosMedData's own registry.")
        cases = (_case(finder.find(row["study_file"].lstrip("/")), row["category"]) for row in cells.records())
        whole = with_chosen_columns(Cohort(tuple(cases), sheets=(registry,)), cells, options.columns, registry, finder)
    else:
        require_no_columns(root, options.columns)
        grades = sorted((root.absolute() / "studies").glob("CT-[0-4]"))
        whole = Cohort(tuple(_case(path, grade.name) for grade in grades for path in images_in(grade)))
    if options.classes or options.class_map or chooses_label(options.columns):
        return whole
    kept = tuple(replace(case, label=_TWO_CLASSES[case.label]) for case in whole.cases if case.label in _TWO_CLASSES)
    note = (
        f"MosMedData: CT-0 against CT-2 and CT-3, which leaves out {len(whole) - len(kept)} of "
        f"{len(whole)} scans. For the five grades, give --classes all."
    )
    return replace(whole, cases=kept, notes=(note,))


def _case(path: Path, grade: str) -> Case:
    return Case.of_file(bare_name(path), path, label=grade, columns={"grade": grade})


def _is_mosmed(root: Path) -> bool:
    return (root / "dataset_registry.xlsx").is_file() or (root / "studies/CT-0").is_dir()
