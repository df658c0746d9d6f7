"""Whether the maps lie in the lesion, and whether their peaks matter."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from pellucid.core.cases import Case
from pellucid.core.results import FEWEST_TO_TELL, Finding, too_few
from pellucid.evidence.concepts.hiding import hiding_finding
from pellucid.evidence.concepts.network.framing import Framed
from pellucid.evidence.concepts.network.network import ConceptNetwork
from pellucid.evidence.concepts.network.trunk import Trunk, respond
from pellucid.evidence.source import AuditInput
from pellucid.networks.backbone import SIDE
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import extract_all
from pellucid.runtime.runner import Features, Runner, all_usable

_COVER_RADIUS = 30
_ENOUGH_INSIDE = 0.9


def map_findings(trunk: Trunk, network: ConceptNetwork, audited: AuditInput) -> Iterator[Finding]:
    shares = []
    areas = []
    for seen in extract_all(trunk.extractor(trunk.design.views), audited.cohort.cases, audited.runner):
        shares.append(share_inside(network, seen))
        areas.append(float(seen.arrays["lesion"].mean(dtype=float)))
    yield inside_lesion(shares, areas, own_masks=all(case.mask for case in audited.cohort.cases))
    yield hiding(trunk, network, audited.sample, audited.seed, audited.runner)


def share_inside(network: ConceptNetwork, seen: Features) -> float:
    """The share of all maps' mass that lies in the lesion. The maps are as the network made them."""
    maps = respond(network, seen).maps[0].numpy()
    lesion = cv2.resize(seen.arrays["lesion"].astype(np.float32), maps.shape[1:], interpolation=cv2.INTER_AREA)
    return float((maps * lesion).sum() / maps.sum()) if maps.any() else np.nan


def inside_lesion(shares: Sequence[float], areas: Sequence[float], own_masks: bool) -> Finding:
    title = "Do the maps lie in the lesion?"
    if np.isnan(shares).all():
        return Finding("inside_lesion", title, "Every map is dark, so there is nothing to place.", True)
    share = float(np.nanmean(shares))
    area = float(np.mean(areas))
    source = "the data's own masks" if own_masks else "the segmenter's masks where the data has none"
    verdict = (
        "so the evidence comes from the lesion"
        if share >= _ENOUGH_INSIDE
        else "so some evidence comes from around it, or from artefacts"
    )
    count = int((~np.isnan(shares)).sum())
    figures = {"share inside": share, "lesion's share of the view": area}
    if count < FEWEST_TO_TELL:
        return too_few("inside_lesion", title, count, figures)
    meaning = (
        f"In {count} cases, by {source}, {share:.0%} of the maps' mass lies in the lesion, which fills {area:.0%} of "
        f"the view, {verdict}."
    )
    return Finding("inside_lesion", title, meaning, share < _ENOUGH_INSIDE, figures)


def hiding(trunk: Trunk, network: ConceptNetwork, cases: Sequence[Case], seed: int, runner: Runner) -> Finding:
    results = runner.in_turn().map_cases(partial(_drops, trunk, network, seed, runner.alone()), cases, "Hiding peaks")
    return hiding_finding("hiding", "the peak of the surest concept", [pair for pair in all_usable(results) if pair])


def _drops(trunk: Trunk, network: ConceptNetwork, seed: int, runner: Runner, case: Case) -> tuple[float, float] | None:
    subject = Subject(case, device=runner.device)
    framed = trunk.frame(subject)
    reading = respond(network, trunk.extractor(trunk.design.views).fetch(subject, runner))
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
        respond(network, trunk.see(_covered(framed, place, colour), trunk.design.views)).concept_logits[0, concept]
        for place in (np.array(np.unravel_index(heat.argmax(), heat.shape)), elsewhere)
    ]
    return before - after[0].sigmoid().item(), before - after[1].sigmoid().item()


def _covered(framed: Framed, place: np.ndarray, colour: np.ndarray) -> Framed:
    """A soft disc of the lesion's own colour, since a hard or black one would be a structure itself."""
    distance = np.hypot(*(np.indices((SIDE, SIDE)) - place[:, None, None]))
    opacity = np.clip((_COVER_RADIUS - distance) / 8 + 0.5, 0, 1)[..., None]
    return replace(framed, square=np.rint(framed.square * (1 - opacity) + colour * opacity).astype(np.uint8))
