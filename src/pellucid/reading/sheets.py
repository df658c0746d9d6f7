"""Label sheets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from pellucid.core.cases import ONLY_IMAGE, Case, Cohort, ImageFile
from pellucid.core.classes import find_concept
from pellucid.core.concepts import ConceptKind
from pellucid.core.errors import InputError, UsageError
from pellucid.core.numbers import is_missing
from pellucid.core.tables import Frame
from pellucid.reading.cells import Cells, has_header, read_cells, sheet_path
from pellucid.reading.columns import (
    CONCEPT,
    OF_AN_IMAGE,
    OUTLINE,
    ROLES,
    SURVIVAL,
    choices,
    chosen_positions,
    column_name,
    image_of,
    names_paths,
    role_positions,
)
from pellucid.reading.concept_columns import concept_column
from pellucid.reading.fields import check_cell, read_field, whole_number
from pellucid.reading.lookalikes import Column, find_lookalike
from pellucid.reading.naming import lesion_ids
from pellucid.reading.paths import IMAGE_ENDINGS, PathFinder

_MOST_PROBLEMS_SHOWN = 50


def lists_cases(path: Path, columns: Mapping[str, str]) -> bool:
    return has_header(path, partial(names_paths, chosen=choices(columns)))


def read_sheet(sheet: Path | Frame, columns: Mapping[str, str], labelled: bool) -> Cohort:
    """`columns` maps Pellucid's names to the sheet's own. Splits and patients matter only to `labelled` work."""
    chosen = choices(columns)
    path = sheet_path(sheet)
    cells = read_cells(
        sheet,
        partial(names_paths, chosen=chosen),
        f"It needs a column '{chosen.get('path') or 'path'}'; if yours has another name, give --column path=NAME.",
    )
    positions = role_positions(cells.header, chosen, path)
    if not cells.rows:
        raise InputError(f"{path}: it has a header and no cases. Add a row for each image.")
    rois = cells.column(positions["roi"]) if "roi" in positions else []
    if "roi" not in chosen and any(text.lower().endswith(IMAGE_ENDINGS) for text in rois):
        del positions["roi"]  # files are no labels, and may be the masks
    unsettled = [
        role
        for role in (("mask", "split", "patient") if labelled else ("mask",))
        if role not in chosen
        and not any(name.partition(":")[0] == role and any(cells.column(at)) for name, at in positions.items())
    ]
    spare = _spare_columns(cells, positions)
    taken = {role: column for role in unsettled if (column := find_lookalike(role, spare, path))}
    if not any(role.startswith("mask") for role in positions | taken) and "roi" not in chosen:
        positions.pop("roi", None)  # with no mask to choose from, it describes the case
    cases = _bare_cases(cells, positions, chosen)
    notes = tuple(f"Read the column '{column.name}' as the {role}." for role, column in taken.items())
    positions |= {role: column.position for role, column in taken.items()}
    images = tuple(image_of(role) for role in positions if role.startswith("path:"))
    cohort = Cohort(cases, notes=notes, sheets=(path,), image_names=images or (ONLY_IMAGE,))
    return _filled(cohort, cells, positions, path, PathFinder(path.parent))


def _spare_columns(cells: Cells, positions: Mapping[str, int]) -> list[Column]:
    return [Column(at, name, cells.column(at)) for at, name in enumerate(cells.header) if at not in positions.values()]


def _bare_cases(cells: Cells, positions: Mapping[str, int], chosen: Mapping[str, str]) -> tuple[Case, ...]:
    """Each row's default id and spare columns."""
    spare = {column_name(column.name): column.texts for column in _spare_columns(cells, positions) if column.name}
    # A column whose role the user has given to another keeps its values under another name.
    spare = {f"sheet's {name}" if name in chosen else name: texts for name, texts in spare.items()}
    spare |= {role: cells.column(positions[role]) for role in SURVIVAL if role in positions}
    files = zip(*(cells.column(at) for role, at in positions.items() if role.partition(":")[0] == "path"), strict=True)
    paths = [next((text for text in row if not is_missing(text)), row[0]) for row in files]
    rois = cells.column(positions["roi"]) if "roi" in positions else [""] * len(paths)
    lesions = [None if is_missing(roi) else whole_number(roi) for roi in rois]
    if "point" in positions:
        numbers = {path: count(1) for path in paths}
        lesions = [roi or str(next(numbers[path])) for path, roi in zip(paths, lesions, strict=True)]
    names = lesion_ids(paths, lesions)
    return tuple(
        Case.of_file(name, Path(), columns={column: texts[row] for column, texts in spare.items()})
        for row, name in enumerate(names)
    )


def with_chosen_columns(
    cohort: Cohort, cells: Cells, columns: Mapping[str, str], sheet: Path, finder: PathFinder
) -> Cohort:
    """A public data set, one case for each row of its table, with the columns that the user names."""
    chosen = choices(columns)
    if not chosen:
        return cohort
    cleared: dict[str, Any] = {role: None for role, theirs in chosen.items() if not theirs and role in ROLES}
    cleared.pop("id", None)
    cleared.pop("point", None)
    dropped = [role.removeprefix(CONCEPT) for role in chosen if role.startswith(CONCEPT)]
    cohort = replace(
        cohort,
        cases=tuple(case.changed(**cleared) for case in cohort.cases),
        concepts=tuple(name for name in cohort.concepts if not find_concept(name, dropped)),
        paper_concepts=() if dropped else cohort.paper_concepts,
    )
    return _filled(cohort, cells, chosen_positions(cells.header, chosen, sheet), sheet, finder)


def _filled(cohort: Cohort, cells: Cells, positions: Mapping[str, int], sheet: Path, finder: PathFinder) -> Cohort:
    """Give each case what its row says in these columns."""
    roles = {role: at for role, at in positions.items() if role in ROLES and role not in OF_AN_IMAGE}
    if "split" in roles and all(map(is_missing, cells.column(roles["split"]))):
        del roles["split"]
    concepts = [
        (concept_column(role.removeprefix(CONCEPT), cells.column(at)), at)
        for role, at in positions.items()
        if role.startswith(CONCEPT)
    ]
    outlined = {role.removeprefix(OUTLINE): at for role, at in positions.items() if role.startswith(OUTLINE)}
    cases = []
    problems = []
    for case, (line, row) in zip(cohort.cases, cells.rows, strict=True):
        try:
            fields: dict[str, Any] = {role: read_field(role, row[at], finder) for role, at in roles.items()}
            fields["id"] = fields.get("id") or case.id
            rated = {**case.concepts, **{column.name: column.read(row[at]) for column, at in concepts}}
            known = {name: value for name, value in rated.items() if value is not None}
            files: dict[str, Any] = {name: read_field("mask", row[at], finder) for name, at in outlined.items()}
            images = _images(case.image, cohort.image_names, {role: row[at] for role, at in positions.items()}, finder)
            if (first := cohort.image_names[0]) in images:
                outlines = {**case.image.outlines, **{name: file for name, file in files.items() if file}}
                images[first] = replace(images[first], outlines=outlines)
            cases.append(replace(case, images=images, concepts=known, **fields))
        except (InputError, UsageError) as error:
            problems.append(f"{sheet}, row {line}: {error}")
    if len(problems) > _MOST_PROBLEMS_SHOWN:
        problems[_MOST_PROBLEMS_SHOWN:] = [f"And {len(problems) - _MOST_PROBLEMS_SHOWN} more."]
    if problems:
        raise InputError("\n".join(problems))
    names = (*cohort.concepts, *(column.name for column, _ in concepts))
    scales = {column.name: column.scale for column, _ in concepts if column.scale.kind is not ConceptKind.YES_NO}
    return replace(cohort, cases=tuple(cases), concepts=names, scales=scales)


def _images(known: ImageFile, names: Sequence[str], row: Mapping[str, str], finder: PathFinder) -> dict[str, ImageFile]:
    """`row` is by role. A role that names no image, such as a plain mask, is for every image."""
    images = {}
    for name in names:
        texts = {role: text for role in OF_AN_IMAGE if (text := row.get(f"{role}:{name}", row.get(role))) is not None}
        if len(names) > 1 and is_missing(texts["path"]):
            check_cell("path", texts["path"])
            continue
        fields: dict[str, Any] = {role: read_field(role, text, finder) for role, text in texts.items()}
        if fields.get("roi") and not fields.get("mask", known.mask):
            raise InputError(f"the roi is '{fields['roi']}', and there is no mask to find it in. Give the mask.")
        if point := fields.pop("point", None):
            fields["mask"] = fields.get("mask") or point  # so a corrected mask can stand beside its point
        images[name] = replace(known, **fields)
    if not images:
        raise InputError("every path is blank. Fill one in, or delete the row.")
    return images
