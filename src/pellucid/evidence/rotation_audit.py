"""Whether a turn of the camera changes a decision."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from pellucid.core.cases import Case
from pellucid.core.explanation import Explanation
from pellucid.core.photos import at_working_size
from pellucid.core.results import Finding
from pellucid.evidence.source import Audit, AuditInput
from pellucid.reading.subject import Subject
from pellucid.runtime.runner import all_usable
from pellucid.validation.steadiness import ANGLES, rotated, steadiness


def _rotation(audited: AuditInput) -> Iterator[Finding]:
    work = partial(_turns, audited.decide, audited.runner.device)
    results = list(all_usable(audited.runner.in_turn().map_cases(work, audited.sample, "Turning images")))
    after = {f"{angle} degrees": [result[at] for result in results] for at, angle in enumerate(ANGLES)}
    yield steadiness("rotation", "Does rotation move the score?", "rotation", audited.sample_explanations, after)


ROTATION = Audit("rotation of photographs", _rotation)


def _turns(decide: Callable[[Subject], Explanation], device: str, case: Case) -> list[Explanation]:
    subject = Subject(case, device=device)
    pixels = at_working_size(subject.photo.pixels)
    mask = subject.photo_mask
    lesion = None if mask is None else at_working_size(mask.astype(np.float32))
    return [
        decide(subject.as_photo(rotated(pixels, angle), None if lesion is None else rotated(lesion, angle) > 0.5))
        for angle in ANGLES
    ]
