"""Whether the maps lie in the lesion, whether their peaks matter, and whether turning the image does."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from pellucid.concepts.backbone import SIDE
from pellucid.concepts.classifier import ConceptClassifier
from pellucid.concepts.framing import Framed, frame
from pellucid.concepts.settings import Masking
from pellucid.core.cases import Case
from pellucid.core.explanation import Explanation
from pellucid.core.results import Finding
from pellucid.core.runner import Measurement, Runner, all_usable
from pellucid.core.tables import Table
from pellucid.evaluation.steadiness import ANGLES, rotated, steadiness

_COVER_RADIUS = 30
_ENOUGH_INSIDE = 0.9


def share_inside(classifier: ConceptClassifier, seen: Measurement) -> float:
    """The share of all maps' mass that lies in the lesion. The maps are as the network made them."""
    maps = classifier.read(seen).maps[0].numpy()
    lesion = cv2.resize(seen.arrays["lesion"].astype(np.float32), maps.shape[1:], interpolation=cv2.INTER_AREA)
    return float((maps * lesion).sum() / maps.sum()) if maps.any() else np.nan


def inside_lesion(shares: Sequence[float], areas: Sequence[float], own_masks: bool) -> Finding:
    title = "Do the maps lie in the lesion?"
    if np.isnan(shares).all():
        return Finding("inside_lesion", title, "Every map is dark, so there is nothing to place.", True)
    share, area = float(np.nanmean(shares)), float(np.mean(areas))
    source = "the data's own masks" if own_masks else "the segmenter's masks where the data has none"
    verdict = (
        "so the evidence comes from the lesion"
        if share >= _ENOUGH_INSIDE
        else "so some evidence comes from the skin or from artefacts"
    )
    meaning = (
        f"By {source}, {share:.0%} of the maps' mass lies in the lesion, which fills {area:.0%} of the view, {verdict}."
    )
    return Finding(
        "inside_lesion",
        title,
        meaning,
        share < _ENOUGH_INSIDE,
        {"share inside": share, "lesion's share of the view": area},
    )


def hiding(classifier: ConceptClassifier, cases: Sequence[Case], seed: int, runner: Runner) -> Finding:
    title = "Does a map's peak matter?"
    results = runner.in_turn().map_cases(partial(_drops, classifier, seed, runner.alone()), cases, "Hiding peaks")
    drops = np.array([pair for pair in all_usable(results) if pair is not None])
    if not len(drops):
        return Finding("hiding", title, "No concept was scored as present in these cases.", None)
    peak, elsewhere = drops.mean(axis=0).tolist()
    lead = drops[:, 0] - drops[:, 1]
    matters = bool(lead.mean() > 2 * lead.std() / np.sqrt(len(lead)))
    verdict = (
        "so the maps point at what the model uses" if matters else "so a peak is not clearly where the evidence lies"
    )
    meaning = (
        f"In {len(drops)} cases, hiding the peak of the surest concept lowers its probability by {peak:.2f}, "
        f"against {elsewhere:.2f} for a random place in the lesion, {verdict}."
    )
    table = Table(title, ("Hidden", "Mean fall in probability"), (("The peak", peak), ("A random place", elsewhere)))
    return Finding(
        "hiding", title, meaning, not matters, {"fall at the peak": peak, "fall at a random place": elsewhere}, table
    )


def _drops(classifier: ConceptClassifier, seed: int, runner: Runner, case: Case) -> tuple[float, float] | None:
    eyes = classifier.eyes.move(runner.device)
    framed = eyes.frame(case)
    reading = classifier.read(eyes.measure_framed(case, framed, runner))
    concept = int(reading.concept_logits.argmax())
    before = reading.concept_logits[0, concept].sigmoid().item()
    if before < 0.5:
        return None
    heat = cv2.resize(reading.maps[0, concept].numpy(), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    lesion = framed.in_square(framed.lesion) > 127 if framed.lesion is not None else np.zeros(heat.shape, bool)
    places = np.argwhere(lesion if lesion.any() else ~lesion)
    elsewhere = places[np.random.default_rng([seed, *case.id.encode()]).integers(len(places))]
    colour = np.median(framed.square[tuple(places.T)], axis=0)
    after = [
        classifier.read(eyes.see(_covered(framed, place, colour), classifier.design.views)).concept_logits[0, concept]
        for place in (np.array(np.unravel_index(heat.argmax(), heat.shape)), elsewhere)
    ]
    return before - after[0].sigmoid().item(), before - after[1].sigmoid().item()


def _covered(framed: Framed, place: np.ndarray, colour: np.ndarray) -> Framed:
    """A soft disc of the lesion's own colour, since a hard or black one would be a structure itself."""
    distance = np.hypot(*(np.indices((SIDE, SIDE)) - place[:, None, None]))
    opacity = np.clip((_COVER_RADIUS - distance) / 8 + 0.5, 0, 1)[..., None]
    return replace(framed, square=np.rint(framed.square * (1 - opacity) + colour * opacity).astype(np.uint8))


def rotation(classifier: ConceptClassifier, cases: Sequence[Case], runner: Runner) -> Finding:
    results = list(
        all_usable(runner.in_turn().map_cases(partial(_turns, classifier, runner.alone()), cases, "Turning images"))
    )
    after = {f"{angle} degrees": [result[at] for result in results] for at, angle in enumerate(ANGLES, start=1)}
    return steadiness("rotation", "Does rotation move the score?", "rotation", [result[0] for result in results], after)


def _turns(classifier: ConceptClassifier, runner: Runner, case: Case) -> list[Explanation]:
    eyes, design = classifier.eyes.move(runner.device), classifier.design
    framed = eyes.frame(case)
    seen = [eyes.measure_framed(case, framed, runner)]
    for angle in ANGLES:
        given = None
        if design.masking is Masking.GIVEN and framed.lesion is not None:
            given = rotated(framed.lesion.astype(np.float32), angle) > 0.5
        seen.append(eyes.see(frame(rotated(framed.pixels, angle), given, design, eyes.segmenter), design.views))
    return [classifier.decide(case.id, measured) for measured in seen]
