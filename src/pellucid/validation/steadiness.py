"""How far decisions move when images are changed in ways that should not matter."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from pellucid.core.explanation import Explanation
from pellucid.core.results import FEWEST_TO_TELL, Finding, too_few
from pellucid.core.tables import Table

ANGLES = (15, 30, 45)
_STEADY_SHARE = 0.9


def rotated(image: np.ndarray, degrees: float) -> np.ndarray:
    """About the centre, on the same canvas. The corners are mirrored in, as black ones would be a cue."""
    height, width = image.shape[:2]
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    return cv2.warpAffine(image, turn, (width, height), flags=cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)


def steadiness(
    name: str, title: str, cause: str, before: Sequence[Explanation], after: Mapping[str, Sequence[Explanation]]
) -> Finding:
    """`after` holds, for each change, the same cases as `before`."""
    rows = []
    figures: dict[str, float] = {}
    for change, changed in after.items():
        pairs = list(zip(before, changed, strict=True))
        shifts = [
            abs(new.class_scores[old.contrast[0]] - new.class_scores[old.contrast[1]] - old.score) for old, new in pairs
        ]
        kept = float(np.mean([not old.rule.differ(old.class_scores, new.class_scores) for old, new in pairs]))
        rows.append((change, kept, float(np.median(shifts)), float(np.quantile(shifts, 0.95))))
        figures |= {f"{change}: decisions unchanged": kept, f"{change}: median shift": rows[-1][2]}
    worst = min(row[1] for row in rows)
    table = Table(title, ("Change", "Decisions unchanged", "Median shift in score", "95th percentile"), tuple(rows))
    if len(before) < FEWEST_TO_TELL:
        return too_few(name, title, len(before), figures, table)
    verdict = (
        "so decisions hardly depend on it"
        if worst >= _STEADY_SHARE
        else "so the same patient could be decided differently"
    )
    count = f"{'at worst ' * (len(rows) > 1)}{round(worst * len(before))} of {len(before)}"
    meaning = f"Under {cause}, {count} decisions stay the same, {verdict}."
    return Finding(name, title, meaning, worst < _STEADY_SHARE, figures, table)
