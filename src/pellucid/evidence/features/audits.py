"""Whether decisions on scans survive changes that should not matter."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from pellucid.anatomy.grey import grey_window
from pellucid.core.cases import Case
from pellucid.core.errors import InputError
from pellucid.core.explanation import Explanation
from pellucid.core.geometry import Geometry
from pellucid.core.images import Intensity, Volume
from pellucid.core.results import Finding
from pellucid.evidence.source import Audit, AuditInput
from pellucid.reading.subject import Subject
from pellucid.runtime.runner import all_usable
from pellucid.validation.steadiness import ANGLES, rotated, steadiness

_NOISE_HU = 20.0
_NOISE_SHARE_OF_RANGE = 0.015
_TURNS = [f"{angle} degrees" for angle in ANGLES]
_TESTS = (
    ("rotation", "Does rotation move the score?", "rotation", _TURNS),
    ("noise", "Does noise move the score?", "added noise (20 HU, or 1.5% of the grey range)", ["noise"]),
    ("thickness", "Do thicker slices move the score?", "slices twice as thick", ["thicker slices"]),
)

Masks = dict[str, np.ndarray] | None


def _steadiness(audited: AuditInput) -> Iterator[Finding]:
    work = partial(_under_changes, audited.decide, audited.seed)
    results = list(all_usable(audited.runner.map_cases(work, audited.sample, "Changing scans")))
    for name, title, cause, changes in _TESTS:
        if tested := [result for result in results if all(change in result for change in changes)]:
            after = {change: [result[change] for result in tested] for change in changes}
            yield steadiness(name, title, cause, [result["none"] for result in tested], after)
        else:
            yield Finding(name, title, f"No case could be tested under {cause}.", None)


STEADINESS = Audit("steadiness of scans", _steadiness)


def _under_changes(decide: Callable[[Subject], Explanation], seed: int, case: Case) -> dict[str, Explanation]:
    subject = Subject(case)
    # Only a given mask is carried along: a found region is found afresh, as it would be.
    volume = subject.volume
    masks = dict(subject.regions.items()) if subject.regions else None
    changes: dict[str, Callable[[], tuple[Volume, Masks]]] = {
        **{name: partial(turned, volume, masks, angle) for name, angle in zip(_TURNS, ANGLES, strict=True)},
        "noise": lambda: (noisy(volume, seed), masks),
    }
    if len(volume.voxels) > 1:
        changes["thicker slices"] = partial(thickened, volume, masks)
    results = {"none": decide(subject)}
    for name, change in changes.items():
        changed, changed_masks = change()
        if all(mask.any() for mask in (changed_masks or {}).values()):
            with suppress(InputError):  # a mask of a few voxels may not survive
                results[name] = decide(subject.as_scan(changed, changed_masks))
    return results


def _like(volume: Volume, values: np.ndarray) -> np.ndarray:
    return (
        np.rint(values).clip(0, 255).astype(np.uint8) if volume.voxels.dtype == np.uint8 else values.astype(np.float32)
    )


def turned(volume: Volume, masks: Masks, degrees: float) -> tuple[Volume, Masks]:
    def turn(stack: np.ndarray) -> Iterator[np.ndarray]:
        return (rotated(part.astype(np.float32), degrees) for part in stack)

    voxels = volume.voxels
    if masks:
        # Room, so that no corner of a region turns off the canvas.
        shadow = np.any([mask.any(axis=0) for mask in masks.values()], axis=0)
        reach = np.hypot(*np.abs(np.argwhere(shadow) - np.subtract(shadow.shape, 1) / 2).T).max()
        margins = [(0, 0), *((max(0, int(reach - side / 2) + 3),) * 2 for side in shadow.shape)]
        voxels = np.pad(voxels, margins, mode="edge")
        masks = {name: np.stack([part > 0.5 for part in turn(np.pad(mask, margins))]) for name, mask in masks.items()}
    voxels = np.stack([_like(volume, part) for part in turn(voxels)])
    return replace(volume, voxels=voxels, geometry=Geometry.from_spacing(volume.spacing)), masks


def noisy(volume: Volume, seed: int) -> Volume:
    low, high = grey_window(volume.intensity, volume.voxels)
    deviation = _NOISE_HU if volume.intensity is Intensity.HOUNSFIELD else _NOISE_SHARE_OF_RANGE * (high - low)
    noise = np.random.default_rng(seed).standard_normal(volume.voxels.shape, dtype=np.float32) * deviation
    return replace(volume, voxels=_like(volume, volume.voxels + noise))


def thickened(volume: Volume, masks: Masks) -> tuple[Volume, Masks]:
    def paired(values: np.ndarray) -> np.ndarray:
        values = np.concatenate([values, values[-1:]]) if len(values) % 2 else values
        return np.add(values[::2], values[1::2], dtype=np.float32) / 2

    geometry = Geometry.from_spacing(volume.spacing and (2 * volume.spacing[0], *volume.spacing[1:]))
    thick = replace(volume, voxels=_like(volume, paired(volume.voxels)), geometry=geometry)
    return thick, masks and {name: paired(mask) >= 0.5 for name, mask in masks.items()}
