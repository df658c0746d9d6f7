"""Parting the cases that were decided from those that failed."""

from collections.abc import Sequence

from pellucid.core.cases import Cohort, Failure
from pellucid.core.errors import InputError
from pellucid.core.explanation import Explanation


def separate(
    cohort: Cohort, results: Sequence[Explanation | Failure]
) -> tuple[Cohort, list[Explanation], tuple[Failure, ...]]:
    """The cases that were decided, their explanations, and the failures."""
    failures = tuple(result for result in results if isinstance(result, Failure))
    decided = {row: result for row, result in enumerate(results) if isinstance(result, Explanation)}
    if not decided:
        raise InputError("\n".join(["No case could be scored:", *(failure.reason for failure in failures[:20])]))
    return cohort.take(decided), list(decided.values()), failures
