"""Telling what a cohort's images show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.anatomy.anatomy import Anatomy, Match
from pellucid.anatomy.catalogue import ANATOMIES, OTHER, anatomy_named
from pellucid.core.cases import Case, Failure
from pellucid.core.errors import UsageError
from pellucid.networks.shipped import APPEARANCE_1
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor, extract_each
from pellucid.runtime.runner import Features, Runner
from pellucid.settings.training import Training

# Most cohorts are plain from the first few.
_FIRST_SAMPLE = 8
_WHOLE_SAMPLE = 32
_LEAST_CLEAR = 0.5
_MOST_FOREIGN = 0.25


def matches(subject: Subject) -> dict[str, int]:
    return {name: int(subject.once(anatomy.match)) for name, anatomy in ANATOMIES.items()}


def _extract(subject: Subject) -> Features:
    return Features({}, facts=matches(subject))


@dataclass(frozen=True)
class Recognition:
    """How well each of some images matched each anatomy."""

    images: Sequence[Mapping[str, int]]

    @classmethod
    def of(cls, cases: Sequence[Case], runner: Runner) -> Recognition:
        """From a sample. Cases that cannot be read are left for their readers to refuse."""
        extractor = Extractor(f"matches {list(ANATOMIES.values())} {APPEARANCE_1}", _extract)
        sample = [cases[row] for row in np.random.default_rng(0).permutation(len(cases))[:_WHOLE_SAMPLE]]
        images: list[Mapping[str, int]] = []
        for part in (sample[:_FIRST_SAMPLE], sample[_FIRST_SAMPLE:]):
            found = extract_each(extractor, part, runner, "Recognising the images")
            images += [item.facts for item in found if not isinstance(item, Failure)]
            if len({cls([image]).anatomy for image in images}) == 1:
                break
        return cls(images)

    @property
    def anatomy(self) -> Anatomy:
        clear = (item for item in ANATOMIES.values() if self._share(item, Match.CLEAR) >= _LEAST_CLEAR)
        return next((item for item in clear if self.allows(item)), OTHER)

    def allows(self, anatomy: Anatomy) -> bool:
        return self._share(anatomy, Match.NO) <= _MOST_FOREIGN

    def _share(self, anatomy: Anatomy, match: Match) -> float:
        return sum(image[anatomy.name] == match for image in self.images) / max(len(self.images), 1)


def shared_anatomy(cases: Sequence[Case], runner: Runner) -> Anatomy | None:
    """A stray image among a cohort is read as the rest are. None for a mixture, where each is recognised on its own."""
    anatomy = Recognition.of(cases, runner).anatomy
    return None if anatomy == OTHER else anatomy


def likeliest_anatomy(subject: Subject) -> Anatomy:
    """For work that has no other anatomy to fall back on, so that a possible match will do."""
    return max(ANATOMIES.values(), key=lambda anatomy: subject.once(anatomy.match))


def implied_anatomy(settings: Training) -> tuple[Anatomy, str] | None:
    """The one that an option has no meaning without, and that option."""
    for anatomy in ANATOMIES.values():
        if anatomy.backbone in settings.backbone:
            return anatomy, f"--backbone {anatomy.backbone}"
        if settings.region == anatomy.region_name:
            return anatomy, f"--region {anatomy.region_name}"
    return None


def choose_anatomy(asked: str | None, implied: tuple[Anatomy, str] | None, recognition: Recognition) -> Anatomy:
    """What the user says stands. What their options only imply must also suit the images."""
    named = anatomy_named(asked) if asked else None
    if implied is None:
        return named or recognition.anatomy
    anatomy, option = implied
    if named and named.name != anatomy.name:
        raise UsageError(f"{option} goes with --anatomy {anatomy.name}, and not {named.name}. Leave one out.")
    if not named and not recognition.allows(anatomy):
        raise UsageError(
            f"{option} is for {anatomy.shows}, and these images do not look like that. Leave it out or, if they are, "
            f"say so with --anatomy {anatomy.name}."
        )
    return anatomy


def anatomy_in_words(anatomy: Anatomy) -> str:
    return f"Anatomy: {anatomy.name}. The images are read as {anatomy.shows}."
