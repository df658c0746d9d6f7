"""Whether hiding the place of a concept lowers it more than hiding another."""

from collections.abc import Sequence

import numpy as np

from pellucid.core.results import FEWEST_TO_TELL, Finding, too_few
from pellucid.core.tables import Table

_LEAST_LEAD = 0.02  # in probability; a smaller one would not show in the sentence
_STANDARD_ERRORS = 2.3


def hiding_finding(name: str, place: str, pairs: Sequence[tuple[float, float]]) -> Finding:
    """Each pair is one case's fall in probability under the `place`, and under as much of the lesion elsewhere."""
    title = f"Does hiding {place} lower it?"
    drops = np.array(pairs)
    if not len(drops):
        return Finding(name, title, "No case had a concept to hide.", None)
    there, elsewhere = drops.mean(axis=0).tolist()
    figures = {"fall at the peak": there, "fall at a random place": elsewhere}
    table = Table(
        title, ("Hidden", "Mean fall in probability"), ((place.capitalize(), there), ("Elsewhere", elsewhere))
    )
    if len(drops) < FEWEST_TO_TELL:
        return too_few(name, title, len(drops), figures, table)
    lead = drops[:, 0] - drops[:, 1]
    matters = bool(lead.mean() > max(_STANDARD_ERRORS * lead.std(ddof=1) / np.sqrt(len(lead)), _LEAST_LEAD))
    verdict = "so that is what the model uses" if matters else "so that is not clearly where the evidence lies"
    meaning = (
        f"In {len(drops)} cases, hiding {place} lowers its probability by {there:.2f}, against {elsewhere:.2f} for "
        f"as much of the lesion elsewhere, {verdict}."
    )
    return Finding(name, title, meaning, not matters, figures, table)
