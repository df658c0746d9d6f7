"""Whether a contour model's features and scores can be relied on."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from pellucid.contours.classifier import ContourClassifier
from pellucid.contours.extraction import Region
from pellucid.contours.features import grey_window
from pellucid.contours.heads import TreeHead
from pellucid.contours.learner import ContourLearner, comparable_features
from pellucid.core.cases import Case, Cohort
from pellucid.core.errors import InputError
from pellucid.core.explanation import Explanation
from pellucid.core.images import Intensity, Volume
from pellucid.core.results import Finding
from pellucid.core.runner import Runner, all_usable
from pellucid.core.tables import Table
from pellucid.evaluation.splits import grouped_folds
from pellucid.evaluation.steadiness import ANGLES, rotated, steadiness

_NOISE_HU, _NOISE_SHARE_OF_RANGE = 20.0, 0.015
_TWIN_CORRELATION = 0.9
_FEATURES_FOLLOWED = 20

Scan = tuple[Volume, np.ndarray | None]


def feature_stability(classifier: ContourClassifier, cohort: Cohort, seed: int, runner: Runner) -> Finding:
    name, title = "stability", "Are the same features chosen each time?"
    learner = ContourLearner(classifier.extraction, "tree" if isinstance(classifier.head, TreeHead) else "linear", seed)
    try:
        refits = [learner.fit(cohort.take(fitted), runner) for fitted, _ in grouped_folds(cohort, 5, seed)]
    except InputError as error:
        return Finding(name, title, f"The model could not be fitted again on folds of this data. {error}", None)
    features = np.stack([item.values for item in comparable_features(classifier.extraction, cohort.cases, runner)])
    with np.errstate(invalid="ignore", divide="ignore"):
        twins = np.abs(np.corrcoef(classifier.scaling.apply(features).T)) >= _TWIN_CORRELATION
    chosen = [_weightiest(refit) for refit in refits]
    times = Counter(column for columns in chosen for column in columns)
    rows = tuple(
        (
            classifier.catalogue[column].in_words(classifier.one_slice),
            times[column],
            sum(column in columns or bool(twins[column, columns].any()) for columns in chosen),
        )
        for column in _weightiest(classifier)
    )
    if not rows:
        return Finding(name, title, "The model uses no feature at all.", True)
    exact, near = (np.mean([row[1:] for row in rows], axis=0) / len(refits)).tolist()
    verdict = "so they reflect the data" if near >= 0.6 else "so read them as one of several sets that do about as well"
    meaning = (
        f"Refitted on {len(refits)} folds, the model's features return {exact:.0%} of the time, "
        f"and {near:.0%} counting near twins, {verdict}."
    )
    columns = ("Feature", "Folds that chose it", f"Or a twin (correlation of {_TWIN_CORRELATION} or more)")
    return Finding(
        name,
        title,
        meaning,
        near < 0.6,
        {"chosen again": exact, "chosen again or twin": near},
        Table(title, columns, rows),
    )


def _weightiest(classifier: ContourClassifier) -> list[int]:
    head = classifier.head
    if isinstance(head, TreeHead):
        return list(head.columns.tolist())
    return list(head.columns[np.argsort(-np.ptp(head.weights, axis=1))][:_FEATURES_FOLLOWED].tolist())


def robustness(classifier: ContourClassifier, cases: Sequence[Case], seed: int, runner: Runner) -> list[Finding]:
    results = list(all_usable(runner.map_cases(partial(_under_changes, classifier, seed), cases, "Changing scans")))

    def finding(name: str, title: str, cause: str, changes: list[str]) -> Finding:
        tested = [result for result in results if all(change in result for change in changes)]
        if not tested:
            return Finding(name, title, f"No case could be tested under {cause}.", None)
        after = {change: [result[change] for result in tested] for change in changes}
        return steadiness(name, title, cause, [result["none"] for result in tested], after)

    noise = "20 HU" if classifier.scale.intensity is Intensity.HOUNSFIELD else "1.5% of the grey range"
    return [
        finding("rotation", "Does rotation move the score?", "rotation", [f"{angle} degrees" for angle in ANGLES]),
        finding("noise", "Does noise move the score?", f"added noise of {noise}", ["noise"]),
        finding("thickness", "Do thicker slices move the score?", "slices twice as thick", ["thicker slices"]),
    ]


def _under_changes(classifier: ContourClassifier, seed: int, case: Case) -> dict[str, Explanation]:
    extraction = classifier.extraction
    volume, inside, region = extraction.load(case)
    mask = inside if region is Region.MASK else None  # lungs are found afresh, as they would be
    changes: dict[str, Callable[[], Scan]] = {
        "none": lambda: (volume, mask),
        **{f"{angle} degrees": partial(turned, volume, mask, angle) for angle in ANGLES},
        "noise": lambda: (noisy(volume, seed), mask),
        **({"thicker slices": lambda: thickened(volume, mask)} if len(volume.voxels) > 1 else {}),
    }
    results = {}
    for name, change in changes.items():
        changed, changed_mask = change()
        if changed_mask is None or changed_mask.any():
            with suppress(InputError):  # a mask of a few voxels may not survive
                values = extraction.features.measure(changed, extraction.choose_region(changed, changed_mask)[0], 1)
                results[name] = classifier.decide(case.id, values)
    return results


def _like(volume: Volume, values: np.ndarray) -> np.ndarray:
    return (
        np.rint(values).clip(0, 255).astype(np.uint8) if volume.voxels.dtype == np.uint8 else values.astype(np.float32)
    )


def turned(volume: Volume, mask: np.ndarray | None, degrees: float) -> Scan:
    voxels = volume.voxels
    if mask is not None:
        # Room, so that no corner of the region turns off the canvas.
        reach = np.hypot(*np.abs(np.argwhere(mask.any(axis=0)) - np.subtract(mask.shape[1:], 1) / 2).T).max()
        margins = [(0, 0), *((max(0, int(reach - side / 2) + 3),) * 2 for side in mask.shape[1:])]
        voxels, mask = np.pad(voxels, margins, mode="edge"), np.pad(mask, margins)
        mask = np.stack([rotated(part.astype(np.float32), degrees) > 0.5 for part in mask])
    voxels = np.stack([_like(volume, rotated(part.astype(np.float32), degrees)) for part in voxels])
    return replace(volume, voxels=voxels), mask


def noisy(volume: Volume, seed: int) -> Volume:
    low, high = grey_window(volume.intensity, volume.voxels)
    deviation = _NOISE_HU if volume.intensity is Intensity.HOUNSFIELD else _NOISE_SHARE_OF_RANGE * (high - low)
    noise = np.random.default_rng(seed).standard_normal(volume.voxels.shape, dtype=np.float32) * deviation
    return replace(volume, voxels=_like(volume, volume.voxels + noise))


def thickened(volume: Volume, mask: np.ndarray | None) -> Scan:
    def paired(values: np.ndarray) -> np.ndarray:
        values = np.concatenate([values, values[-1:]]) if len(values) % 2 else values
        return np.add(values[::2], values[1::2], dtype=np.float32) / 2

    spacing = volume.spacing and (2 * volume.spacing[0], *volume.spacing[1:])
    return replace(
        volume, voxels=_like(volume, paired(volume.voxels)), spacing=spacing
    ), None if mask is None else paired(mask) >= 0.5
