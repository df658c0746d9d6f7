"""What a model does with one of a case's images."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pellucid.core.cases import ONLY_IMAGE, Case, of_image
from pellucid.core.drawings import Drawing
from pellucid.core.photos import working_zoom
from pellucid.core.places import Picture, Place
from pellucid.core.variables import Variable
from pellucid.evidence.domain import Domain
from pellucid.evidence.outline_check import OutlineCheck
from pellucid.evidence.source import Reading, Source
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor
from pellucid.runtime.runner import Features

FeaturesByKey = dict[str, Features]
"""By the extractor's key."""


@dataclass(frozen=True, eq=False)
class ImageModel:
    """The first image's also holds any source that opens no file."""

    name: str
    domain: Domain
    sources: tuple[Source, ...]
    outline_check: OutlineCheck | None = None

    def named(self, source: Source, variable: Variable) -> Variable:
        """As the head knows it. A concept keeps its name, since only the first image has concepts."""
        if self.name == ONLY_IMAGE or source.extractor is None:
            return variable
        name = variable.name if variable.rated else of_image(self.name, variable.name)
        return replace(variable, name=name, meaning=f"{variable.title} ({self.name})", images=(self.name,))

    @cached_property
    def variables(self) -> list[Variable]:
        return [self.named(source, variable) for source in self.sources for variable in source.variables]

    def extractors(self, with_border: bool) -> list[Extractor]:
        own = [item for source in self.sources if (item := source.extractor)]
        moved = [item for outwards in (False, True) if with_border for item in self._stand_ins(outwards).values()]
        checks = [check.extractor for check in (self.domain, self.outline_check) if check and check.extractor]
        return list({item.key: item for item in (*own, *moved, *checks)}.values())

    def _stand_ins(self, outwards: bool) -> dict[str, Extractor]:
        """By the key of the extractor that each stands in for."""
        followers = (source.extractor for source in self.sources if source.follows_outline)
        return {item.key: item.with_border_moved(outwards) for item in followers if item}

    def with_border_moved(self, features: FeaturesByKey, outwards: bool) -> FeaturesByKey:
        return features | {key: features[item.key] for key, item in self._stand_ins(outwards).items()}

    def read(self, case: Case, features: FeaturesByKey | None) -> list[Reading]:
        """One for each source. `features` is None where the case lacks this image."""
        readings = []
        for source in self.sources:
            if source.extractor is None:
                readings.append(source.read(case, Features({})))
            elif features is None:
                readings.append(self._blank(source))
            else:
                readings.append(self._own(source.read(case.only(self.name), features[source.extractor.key])))
        return readings

    def _blank(self, source: Source) -> Reading:
        lack = f"It has no image '{self.name}', so that image's evidence counts as the training average."
        values = np.full(sum(variable.width for variable in source.variables), np.nan)
        return Reading(
            values, notes=(lack,), doubts_if_used={self.named(source, item).name: lack for item in source.variables}
        )

    def _own(self, reading: Reading) -> Reading:
        if self.name == ONLY_IMAGE:
            return reading
        doubts = {of_image(self.name, name): of_image(self.name, text) for name, text in reading.doubts_if_used.items()}
        return replace(
            reading, notes=self._said(reading.notes), doubts=self._said(reading.doubts), doubts_if_used=doubts
        )

    def _said(self, sentences: Iterable[str]) -> tuple[str, ...]:
        return tuple(of_image(self.name, sentence) for sentence in sentences)

    def domain_doubts(self, features: FeaturesByKey) -> tuple[str, ...]:
        extractor = self.domain.extractor
        return self._said(self.domain.doubts(features[extractor.key]) if extractor else ())

    def outline_doubts(self, case: Case, features: FeaturesByKey) -> tuple[str, ...]:
        check = self.outline_check
        return self._said(check.doubts(case.only(self.name), features[check.extractor.key]) if check else ())

    def locate(
        self, subject: Subject, features: FeaturesByKey, names: Sequence[str]
    ) -> tuple[dict[str, Place], Picture | None]:
        """The places of those of `names` that are its own, and the picture that shows them."""
        seeing = {source: extractor for source in self.sources if (extractor := source.extractor)}
        drawing = [source for source in seeing if source.reads_photographs] or list(seeing)
        places: dict[str, Place] = {}
        for source, extractor in seeing.items():
            own = {self.named(source, variable).name: variable.name for variable in source.variables}
            wanted = {own[name]: name for name in names if name in own}
            found = source.locate(subject, features[extractor.key], list(wanted)) if wanted else {}
            for name, place in found.items():
                # A scan's marks are in the file's own pixels, and a large photograph is shown smaller.
                if source not in drawing and isinstance(place, Drawing):
                    place = place.zoomed(working_zoom(subject.photo.pixels))
                places[wanted[name]] = place
        in_order = [places[name] for name in names if name in places]
        picture = next(filter(None, (source.picture(subject, in_order) for source in drawing)), None)
        if picture and picture.geometry is None:
            pixels = subject.photo.pixels
            zoom = working_zoom(pixels)
            if zoom < 1 and np.allclose(np.multiply(pixels.shape[:2], zoom), picture.frames[0].shape[:2], atol=1):
                picture = replace(picture, detail=pixels)
        return places, picture
