"""Getting a cohort ready for a model that reads some of its columns and images."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pellucid.core.cases import ONLY_IMAGE, Cohort
from pellucid.core.classes import find_concept
from pellucid.core.errors import InputError, UsageError


def require_columns(cohort: Cohort, names: Sequence[str], given: Mapping[str, str]) -> None:
    """A blank cell is a blank, but a sheet that lacks the column has most likely named it otherwise."""
    columns = [*cohort.further_columns, *given]
    if lacking := [name for name in names if cohort.sheets and find_concept(name, columns) is None]:
        raise InputError(
            f"{cohort.sheets[0]}: the model reads '{lacking[0]}', and the sheet has no such column. Add it, with "
            "blanks where it is unknown."
        )


def with_given_values(cohort: Cohort, names: Sequence[str], given: Mapping[str, str]) -> Cohort:
    """What --set says of a lone case."""
    if not given:
        return cohort
    if len(cohort) != 1:
        raise UsageError("--set goes with one case. For several, use a sheet with a column for each covariate.")
    (case,) = cohort.cases
    values = {}
    for typed, value in given.items():
        if (name := find_concept(typed, names)) is None:
            raise UsageError(f"--set: the model has no covariate '{typed}'. It has: {', '.join(names) or 'none'}.")
        values[name] = value
    kept = {column: text for column, text in case.columns.items() if not find_concept(column, list(values))}
    return replace(cohort, cases=(replace(case, columns=kept | values),))


def subgroup_columns(cohort: Cohort, names: Sequence[str]) -> list[str]:
    """The sheet's own spelling of what --by names."""
    known = cohort.further_columns
    if unknown := [name for name in names if find_concept(name, known) is None]:
        raise UsageError(f"--by: the data has no further column '{unknown[0]}'. It has: {', '.join(known) or 'none'}.")
    return [find_concept(name, known) or name for name in names]


def with_images(cohort: Cohort, names: tuple[str, ...]) -> Cohort:
    """With just the images that a model reads, in its order. A lone image needs no name."""
    if cohort.image_names == names:
        return cohort
    if len(names) == len(cohort.image_names) == 1 and ONLY_IMAGE in (*names, *cohort.image_names):
        cases = tuple(replace(case, images={names[0]: case.image}) for case in cohort.cases)
        return replace(cohort, cases=cases, image_names=names)
    if names == (ONLY_IMAGE,):
        raise InputError(
            f"The model reads one image a case, and the sheet has {', '.join(cohort.image_names)}. Choose one, as in "
            f"--column path=path:{cohort.image_names[0]}."
        )
    if not set(names) <= set(cohort.image_names):
        raise InputError(
            f"The model reads the images {', '.join(names)}. Give a sheet with the columns "
            f"{', '.join(f'path:{name}' for name in names)}, and leave a cell blank where an image is missing."
        )
    cases = tuple(
        replace(case, images={name: case.images[name] for name in names if name in case.images})
        for case in cohort.cases
    )
    if empty := [case.id for case in cases if not case.images]:
        raise InputError(f"The case '{empty[0]}' has none of the images {', '.join(names)}. Delete its row.")
    return replace(cohort, cases=cases, image_names=names)
