"""Several cohorts as one."""

import operator
from collections.abc import Sequence
from functools import reduce

from pellucid.core.cases import Cohort
from pellucid.core.concepts import ConceptKind, ConceptScale
from pellucid.core.errors import InputError
from pellucid.reading.concept_columns import ordered_levels


def merge_cohorts(parts: Sequence[Cohort]) -> Cohort:
    """Their cases in order, with scales that span every part's values."""
    concepts = tuple(dict.fromkeys(name for part in parts for name in part.concepts))
    scales = {name: _common_scale(name, parts) for name in concepts if any(name in part.scales for part in parts)}
    return Cohort(
        tuple(case for part in parts for case in part.cases),
        classes=tuple(dict.fromkeys(name for part in parts for name in part.classes)),
        concepts=concepts,
        notes=tuple(note for part in parts for note in part.notes),
        sheets=tuple(sheet for part in parts for sheet in part.sheets),
        scales=scales,
        codes=reduce(operator.or_, (part.codes for part in parts)),
        image_names=tuple(dict.fromkeys(name for part in parts for name in part.image_names)),
    )


def _common_scale(name: str, parts: Sequence[Cohort]) -> ConceptScale:
    rating = [part for part in parts if name in part.scales or any(name in case.concepts for case in part.cases)]
    scales = [part.scale(name) for part in rating]
    kinds = list(dict.fromkeys(scale.kind for scale in scales))
    if len(kinds) > 1:
        sheets = " and ".join(str(sheet) for part in rating for sheet in part.sheets[:1]) or "The cohorts"
        raise InputError(f"{sheets}: '{name}' is rated as {' and as '.join(kinds)}. Put the cases in one sheet.")
    if kinds == [ConceptKind.GRADE]:
        return ConceptScale(kinds[0], min(scale.low for scale in scales), max(scale.high for scale in scales))
    return ConceptScale(kinds[0], levels=ordered_levels({level for scale in scales for level in scale.levels}))
