"""Whether a turn of the camera changes a decision."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from pellucid.core.cases import Case
from pellucid.core.explanation import Explanation
from pellucid.core.results import Finding
from pellucid.evidence.skin.view import at_working_size
from pellucid.evidence.source import Audit, Trial
from pellucid.evidence.subject import Subject
from pellucid.runtime.runner import all_usable
from pellucid.validation.steadiness import ANGLES, rotated, steadiness


def _rotation(trial: Trial) -> Iterator[Finding]:
    work = partial(_turns, trial.decide, trial.runner.device)
    results = list(all_usable(trial.runner.in_turn().map_cases(work, trial.sample, "Turning images")))
    after = {f"{angle} degrees": [result[at] for result in results] for at, angle in enumerate(ANGLES)}
    yield steadiness("rotation", "Does rotation move the score?", "rotation", trial.sample_explanations, after)


ROTATION = Audit("rotation of photographs", _rotation)


def _turns(decide: Callable[[Subject], Explanation], device: str, case: Case) -> list[Explanation]:
    subject = Subject(case, device=device)
    pixels, mask = at_working_size(subject.photo.pixels), subject.photo_mask
    lesion = None if mask is None else at_working_size(mask.astype(np.float32))
    return [
        decide(subject.as_photo(rotated(pixels, angle), None if lesion is None else rotated(lesion, angle) > 0.5))
        for angle in ANGLES
    ]
