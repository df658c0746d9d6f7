"""What reading a case shows, short of its features."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.core.cases import Case, Failure
from pellucid.core.images import Photo
from pellucid.core.runner import Measurement, Runner
from pellucid.reading.images import read_image
from pellucid.reading.masks import read_mask

PHOTOGRAPH = "colour photograph"


@dataclass(frozen=True)
class Inspection:
    content: str  # a hash of the decoded values, so that it survives renaming and lossless saving
    region: str  # a hash of the mask, or nothing
    kind: str
    shape: list[int]
    spacing: list[float] | None
    acquisition: dict[str, str]
    notes: tuple[str, ...]


def inspect_cases(cases: Sequence[Case], runner: Runner) -> list[Inspection | Failure]:
    return [
        outcome
        if isinstance(outcome, Failure)
        else Inspection(**json.loads(outcome.arrays["facts"].item()), notes=outcome.notes)
        for outcome in runner.measure(_inspect, cases, "inspection", "Checking cases")
    ]


def _inspect(case: Case) -> Measurement:
    image = read_image(case)
    values = image.pixels[None] if isinstance(image, Photo) else image.voxels
    facts = {
        "content": _hashed(values),
        "region": _hashed(read_mask(case.mask, image).inside) if case.mask else "",
        "kind": PHOTOGRAPH if isinstance(image, Photo) else f"{image.intensity} scan",
        "shape": values.shape[:3],
        "spacing": None if isinstance(image, Photo) else image.spacing,
        "acquisition": dict(image.acquisition),
    }
    return Measurement({"facts": np.array(json.dumps(facts))}, image.notes)


def _hashed(values: np.ndarray) -> str:
    digest = hashlib.sha256(str(values.shape).encode())
    for part in values:
        digest.update(part.tobytes())
    return digest.hexdigest()
