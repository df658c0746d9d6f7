"""Whether the concepts come from the lesion, and from the places that their maps and outlines show."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import cv2
import numpy as np

from pellucid.anatomy.photo_view import PhotoView
from pellucid.core.cases import Case
from pellucid.core.coding import column_slices
from pellucid.core.explanation import Explanation
from pellucid.core.photos import mask_at_working_size
from pellucid.core.places import Heatmap
from pellucid.core.results import Finding
from pellucid.core.variables import Kind, Variable
from pellucid.evidence.concepts.backbone.pooling import PooledFeatures
from pellucid.evidence.concepts.hiding import hiding_finding
from pellucid.evidence.patches.features import PatchFeatures
from pellucid.evidence.source import AuditInput
from pellucid.reading.subject import Subject
from pellucid.runtime.runner import Features, all_usable
from pellucid.validation.steadiness import steadiness

_PEAK_SHARE = 0.2  # of the lesion
_LARGEST_OUTLINE = 0.5  # likewise; a larger one leaves too little elsewhere
_SOFTNESS = 0.012  # of the lesion's width
_STICKER_COLOUR = (40, 90, 200)
_STICKER_SHARE = 0.07

Drops = tuple[float, float] | None
Shares = Callable[[Features], np.ndarray]
Locate = Callable[[Subject, Features, Mapping[str, int]], Mapping[str, Heatmap]]


def place_findings(
    pooled: PooledFeatures | PatchFeatures,
    shares: Shares,
    locate: Locate,
    concepts: Sequence[Variable],
    audited: AuditInput,
) -> Iterator[Finding]:
    """`shares` and `locate` are those of the reader."""
    columns = {
        concept.name: own.start
        for concept, own in zip(concepts, column_slices(concepts), strict=True)
        if concept.kind is not Kind.CATEGORY
    }
    work = partial(_changes, pooled, shares, locate, columns, audited.decide, audited.seed, audited.runner.device)
    stickered, peaks, outlines = zip(
        *all_usable(audited.runner.map_cases(work, audited.sample, "Hiding places")), strict=True
    )
    if isinstance(pooled, PooledFeatures) or pooled.reads_regions:
        yield _sticker_finding(audited, stickered, is_painted_over=isinstance(pooled, PooledFeatures))
    yield hiding_finding("hiding", "the peak of the surest concept", list(filter(None, peaks)))
    if any(case.image.outlines for case in audited.sample):
        yield hiding_finding("hiding_outline", "a concept's outline", list(filter(None, outlines)))


def _sticker_finding(audited: AuditInput, stickered: Sequence[Explanation], is_painted_over: bool) -> Finding:
    """Where all beside the lesion is painted over, a sticker can act only by misleading the lesion's finder."""
    title = "Does something beside the lesion move the score?"
    rows = [row for row, case in enumerate(audited.sample) if not (is_painted_over and case.mask)]
    if not rows:
        meaning = "All beside a given mask is painted over before it is read, so this test could not fail."
        return Finding("inside_lesion", title, meaning, None)
    cause = "a blue sticker beside it" + ", which could mislead the finder of the lesion" * is_painted_over
    before = audited.sample_explanations
    return steadiness(
        "inside_lesion", title, cause, [before[row] for row in rows], {"a sticker": [stickered[row] for row in rows]}
    )


def _changes(
    pooled: PooledFeatures | PatchFeatures,
    shares: Shares,
    locate: Locate,
    columns: Mapping[str, int],
    decide: Callable[[Subject], Explanation],
    seed: int,
    device: str,
    case: Case,
) -> tuple[Explanation, Drops, Drops]:
    subject = Subject(case, device=device)
    random = np.random.default_rng([seed, *case.id.encode()])
    view = pooled.view(subject)
    features = pooled.extractor.extract(subject)
    before = shares(features)

    def drops(name: str, place: np.ndarray) -> Drops:
        after = (
            shares(pooled.extractor.extract(subject.as_photo(_covered(view, part), view.inside)))
            for part in (place, _as_much_elsewhere(view.inside, place, random))
        )
        there, elsewhere = (float(before[columns[name]] - each[columns[name]]) for each in after)
        return there, elsewhere

    peak = outlined = None
    if (surest := max(columns, key=lambda name: before[columns[name]], default="")) and before[columns[surest]] >= 0.5:
        heatmap = locate(subject, features, {surest: columns[surest]})[surest]
        peak = drops(surest, _peak(heatmap, view.inside))
    for name in random.permutation(list(columns)).tolist():
        if (outline := subject.outline(name)) is not None:
            place = mask_at_working_size(outline) & view.inside
            if 0 < place.sum() <= _LARGEST_OUTLINE * view.inside.sum():
                outlined = drops(name, place)
                break
    given = view.inside if case.mask else None
    return decide(subject.as_photo(_with_sticker(view), given)), peak, outlined


def _peak(heatmap: Heatmap, lesion: np.ndarray) -> np.ndarray:
    left, top, right, bottom = map(int, heatmap.box)
    heat = np.zeros(lesion.shape, np.float32)
    heat[top:bottom, left:right] = cv2.resize(heatmap.values.astype(np.float32), (right - left, bottom - top))
    return lesion & (heat >= np.quantile(heat[lesion], 1 - _PEAK_SHARE))


def _as_much_elsewhere(lesion: np.ndarray, place: np.ndarray, random: np.random.Generator) -> np.ndarray:
    rest = np.argwhere(lesion & ~place)
    chosen = np.zeros_like(lesion)
    if len(rest):
        nearest = np.argsort(np.linalg.norm(rest - rest[random.integers(len(rest))], axis=1))[: place.sum()]
        chosen[tuple(rest[nearest].T)] = True
    return chosen


def _covered(view: PhotoView, place: np.ndarray) -> np.ndarray:
    """Softly, in the lesion's own colour, since a hard or black patch would be a structure itself."""
    cover = np.minimum(
        1.5 * cv2.GaussianBlur(place.astype(np.float32), (0, 0), _SOFTNESS * np.sqrt(view.inside.sum())), 1
    )
    plain = np.full(view.pixels.shape, np.median(view.pixels[view.inside], axis=0), np.uint8)
    return cv2.blendLinear(view.pixels, plain, 1 - cover, cover)


def _with_sticker(view: PhotoView) -> np.ndarray:
    """As far from the lesion as the photograph allows, and never on it."""
    away = cv2.distanceTransform((~view.inside).view(np.uint8), cv2.DIST_L2, 5)
    row, column = map(int, np.unravel_index(away.argmax(), away.shape))
    pixels = cv2.circle(
        view.pixels.copy(), (column, row), round(2 * _STICKER_SHARE * min(away.shape)), _STICKER_COLOUR, -1
    )
    return np.where(view.inside[..., None], view.pixels, pixels)
