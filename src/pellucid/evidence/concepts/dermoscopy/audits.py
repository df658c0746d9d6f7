"""Whether the concepts come from the lesion, and from the places that their maps and outlines show."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import cv2
import numpy as np

from pellucid.core.cases import Case
from pellucid.core.coding import column_slices
from pellucid.core.explanation import Explanation
from pellucid.core.places import Heatmap
from pellucid.core.results import Finding
from pellucid.core.variables import Kind
from pellucid.evidence.concepts.audits import concept_audit
from pellucid.evidence.concepts.dermoscopy.source import DermoscopyConcepts
from pellucid.evidence.concepts.hiding import hiding_finding
from pellucid.evidence.skin.turning import ROTATION
from pellucid.evidence.skin.view import SkinView, at_working_size, skin_view
from pellucid.evidence.source import Audit, Trial
from pellucid.evidence.subject import Subject
from pellucid.runtime.runner import Measurement, all_usable
from pellucid.validation.steadiness import steadiness

_PEAK_SHARE = 0.2  # of the lesion
_LARGEST_OUTLINE = 0.5  # likewise; a larger one leaves too little elsewhere
_STICKER_COLOUR, _STICKER_SHARE = (40, 90, 200), 0.07

Drops = tuple[float, float] | None


def audits_of(source: DermoscopyConcepts) -> Sequence[Audit]:
    return concept_audit(source.observer, _all_features), Audit("places", partial(_findings, source)), ROTATION


def _all_features(observed: Measurement) -> np.ndarray:
    return observed.arrays["features"]


def _findings(source: DermoscopyConcepts, trial: Trial) -> Iterator[Finding]:
    work = partial(_changes, source, trial.decide, trial.seed, trial.runner.device)
    stickered, peaks, outlines = zip(
        *all_usable(trial.runner.map_cases(work, trial.sample, "Hiding places")), strict=True
    )
    title, cause = "Does something beside the lesion move the score?", "a blue sticker on the skin"
    yield steadiness("inside_lesion", title, cause, trial.sample_explanations, {"a sticker": stickered})
    yield hiding_finding("hiding", "the peak of the surest concept", list(filter(None, peaks)))
    if any(case.outlines for case in trial.sample):
        yield hiding_finding("hiding_outline", "a concept's outline", list(filter(None, outlines)))


def _changes(
    source: DermoscopyConcepts, decide: Callable[[Subject], Explanation], seed: int, device: str, case: Case
) -> tuple[Explanation, Drops, Drops]:
    subject, random = Subject(case, device=device), np.random.default_rng([seed, *case.id.encode()])
    view, observed = subject.once(skin_view), source.observer.observe(subject)
    before = source.shares(observed)
    columns = {
        concept.name: own.start
        for concept, own in zip(source.concepts, column_slices(source.concepts), strict=True)
        if concept.kind is not Kind.CATEGORY
    }

    def drops(name: str, place: np.ndarray) -> Drops:
        after = (
            source.shares(source.observer.observe(subject.as_photo(_covered(view, part), view.lesion)))
            for part in (place, _as_much_elsewhere(view.lesion, place, random))
        )
        there, elsewhere = (float(before[columns[name]] - shares[columns[name]]) for shares in after)
        return there, elsewhere

    peak = outlined = None
    if (surest := max(columns, key=lambda name: before[columns[name]], default="")) and before[columns[surest]] >= 0.5:
        heatmap = source.locate(subject, observed, [surest])[surest]
        assert isinstance(heatmap, Heatmap)
        peak = drops(surest, _peak(heatmap, view.lesion))
    for name in random.permutation(list(columns)).tolist():
        if (outline := subject.outline(name)) is not None:
            place = (at_working_size(outline * np.uint8(255)) > 127) & view.lesion
            if 0 < place.sum() <= _LARGEST_OUTLINE * view.lesion.sum():
                outlined = drops(name, place)
                break
    given = view.lesion if case.mask else None
    return decide(subject.as_photo(_with_sticker(view), given)), peak, outlined


def _peak(heatmap: Heatmap, lesion: np.ndarray) -> np.ndarray:
    left, top, right, bottom = map(int, heatmap.box)
    heat = np.zeros(lesion.shape, np.float32)
    heat[top:bottom, left:right] = cv2.resize(heatmap.values.astype(np.float32), (right - left, bottom - top))
    return lesion & (heat >= np.quantile(heat[lesion], 1 - _PEAK_SHARE))


def _as_much_elsewhere(lesion: np.ndarray, place: np.ndarray, random: np.random.Generator) -> np.ndarray:
    rest, chosen = np.argwhere(lesion & ~place), np.zeros_like(lesion)
    if len(rest):
        nearest = np.argsort(np.linalg.norm(rest - rest[random.integers(len(rest))], axis=1))[: place.sum()]
        chosen[tuple(rest[nearest].T)] = True
    return chosen


def _covered(view: SkinView, place: np.ndarray) -> np.ndarray:
    """Softly, in the lesion's own colour, since a hard or black patch would be a structure itself."""
    cover = np.minimum(1.5 * cv2.GaussianBlur(place.astype(np.float32), (0, 0), 2 * view.closeup.step), 1)
    plain = np.full(view.pixels.shape, np.median(view.pixels[view.lesion], axis=0), np.uint8)
    return cv2.blendLinear(view.pixels, plain, 1 - cover, cover)


def _with_sticker(view: SkinView) -> np.ndarray:
    """As far from the lesion as the photograph allows, and never on it."""
    away = cv2.distanceTransform((~view.lesion).view(np.uint8), cv2.DIST_L2, 5)
    row, column = map(int, np.unravel_index(away.argmax(), away.shape))
    pixels = cv2.circle(
        view.pixels.copy(), (column, row), round(2 * _STICKER_SHARE * min(away.shape)), _STICKER_COLOUR, -1
    )
    return np.where(view.lesion[..., None], view.pixels, pixels)
