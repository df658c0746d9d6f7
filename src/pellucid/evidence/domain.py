"""Whether an image is of the kind that a model learnt from: the same anatomy, modality and look."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from pellucid.anatomy.anatomy import Anatomy, Match
from pellucid.anatomy.appearance import appearance_of
from pellucid.core.cases import Case
from pellucid.networks.shipped import APPEARANCE_1, Network
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor, extract_all
from pellucid.runtime.runner import Features, Runner
from pellucid.validation.folds import Fold
from pellucid.validation.novelty import Novelty, fit_novelty

_MOST_LEARNT_FROM = 400
# How far an image may lie, where the training cases' limit is 1. Another clinic's camera takes it a little past that.
# One that fails the anatomy's test passes only if it is as near as a typical training case.
_LIMITS = {None: 1.2, Match.CLEAR: 1.2, Match.POSSIBLE: 1.0, Match.NO: 0.6}
_OUTSIDE = "so the model's decision and probability should not be relied on."


@dataclass(frozen=True, eq=False)
class Domain:
    anatomy: Anatomy
    matched: bool = False  # the training images passed the anatomy's own test
    modalities: tuple[str, ...] = ()  # as their headers name them
    network: Network | None = None  # that describes an image's appearance
    novelty: Novelty | None = None

    @classmethod
    def of(cls, anatomy: Anatomy, matched: bool, modalities: Iterable[str]) -> Domain:
        network = APPEARANCE_1 if anatomy.checks_appearance or not matched else None
        return cls(anatomy, matched, tuple(sorted(set(modalities) - {""})), network)

    @cached_property
    def extractor(self) -> Extractor | None:
        """None in a model from before images were checked."""
        if not (self.matched or self.network):
            return None
        key = f"domain {self.anatomy} {self.matched} {self.network}"
        return Extractor(key, partial(_extract, self.anatomy if self.matched else None, self.network))

    def fitted(self, cases: Sequence[Case], folds: list[Fold], runner: Runner) -> Domain:
        if self.network is None or self.extractor is None:
            return self
        rows = np.sort(np.random.default_rng(0).permutation(len(cases))[:_MOST_LEARNT_FROM])
        found = extract_all(self.extractor, [cases[row] for row in rows], runner)
        embeddings = np.stack([item.arrays["embedding"] for item in found]).astype(np.float32)
        within = [(np.flatnonzero(np.isin(rows, train)), np.flatnonzero(np.isin(rows, test))) for train, test in folds]
        return replace(self, novelty=fit_novelty(embeddings, within))

    def doubts(self, features: Features) -> list[str]:
        modality = features.facts["modality"]
        if self.modalities and modality and modality not in self.modalities:
            return [
                f"Its modality is {modality}, and the training images' was {' or '.join(self.modalities)}, {_OUTSIDE}"
            ]
        match = features.facts["match"]
        is_far = self.novelty and self.novelty.excess(features.arrays["embedding"]) > _LIMITS[match]
        if match == Match.NO and (is_far or not self.novelty):
            return [f"The image is unlike the training data, which showed {self.anatomy.shows}, {_OUTSIDE}"]
        return [f"It looks like another kind of image, unlike the training data, {_OUTSIDE}"] if is_far else []


def _extract(anatomy: Anatomy | None, network: Network | None, subject: Subject) -> Features:
    facts = {
        "match": int(subject.once(anatomy.match)) if anatomy else None,
        "modality": subject.image.acquisition.get("modality", ""),
    }
    arrays = {"embedding": subject.once(appearance_of, network).embedding.astype(np.float16)} if network else {}
    return Features(arrays, facts=facts)
