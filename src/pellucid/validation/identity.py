"""The one notion of "the same patient" and "the same image", for splits, training and evaluation."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.classes import folded
from pellucid.validation.inspection import Inspected
from pellucid.validation.likeness import alike_pairs, thumbnails_agree

PATIENTS_UNKNOWN = (
    "Patients are unknown: the data has no 'patient' column, and its files name none. If one person has several "
    "cases, a model may have been tested on a patient it learnt from, and these figures are then too good."
)


def patient_key(typed: str) -> str:
    """007 is 7, and P-01 is P01; 1-11 is not 11-1."""
    parts = re.findall(r"[0-9]+|[^\W0-9_]+", folded(typed))
    return " ".join(part.lstrip("0") or "0" for part in parts) or typed


@dataclass(frozen=True, eq=False)
class Identities:
    """By row. Equal numbers mean the same patient, or the same image."""

    patient_keys: list[tuple[str, ...]]  # all that is known of who a case is
    patients: list[int]
    images: list[int]

    @classmethod
    def of(cls, cohort: Cohort, inspected: Inspected) -> Identities:
        rows = range(len(cohort))
        headers = [inspected[row].patient_key if row in inspected else "" for row in rows]
        if len(set(headers)) == 1 and len(cohort) > 2:
            headers = [""] * len(cohort)  # an anonymiser gave everyone one id
        typed = [patient_key(case.patient) if case.patient else "" for case in cohort.cases]
        # The sheet is believed over the headers, which only say who its blank rows are.
        untyped = {header for header, name in zip(headers, typed, strict=True) if not name}
        patients = _components(
            len(cohort), _sharing(typed), _sharing([key if key in untyped else "" for key in headers])
        )
        seen = [(row, item) for row, first in inspected.items() for item in first.every]
        textures = [item.texture for _, item in seen]
        copies = [
            (one, other)
            for one, other in alike_pairs(textures, textures)
            if one != other and thumbnails_agree(seen[one][1].thumbnail, seen[other][1].thumbnail)
        ]
        copies += _sharing([item.content for _, item in seen])
        unread = _sharing(["" if row in inspected else cohort.cases[row].path for row in rows])
        images = _components(len(cohort), unread, ((seen[one][0], seen[other][0]) for one, other in copies))
        return cls([tuple(filter(None, keys)) for keys in zip(typed, headers, strict=True)], patients, images)

    def joined(self, cohort: Cohort) -> Cohort:
        """With one patient for all cases that share a person or an image, so that folds keep them together."""
        groups = _components(len(cohort), _sharing(self.patients, blank=None), _sharing(self.images, blank=None))
        cases = (replace(case, patient=f"patient {group}") for case, group in zip(cohort.cases, groups, strict=True))
        return replace(cohort, cases=tuple(cases))


def _sharing(keys: Sequence[Hashable], blank: Hashable = "") -> list[tuple[int, int]]:
    first: dict[Hashable, int] = {}
    return [(row, first.setdefault(key, row)) for row, key in enumerate(keys) if key != blank]


def _components(count: int, *links: Iterable[tuple[int, int]]) -> list[int]:
    """For each row, a number that it shares with all that the links join it to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = np.array([pair for pairs in links for pair in pairs], np.int32).reshape(-1, 2).T
    return list(connected_components(coo_array((np.ones(ends.shape[1]), ends), (count, count)))[1].tolist())
