"""The cases that something was trained on, kept so that they can be known again and nobody can be named."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pellucid.core.cases import Case, Failure
from pellucid.core.images import Photo
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor, extract_each
from pellucid.runtime.runner import Features, Runner
from pellucid.validation.inspection import Inspected, Inspection
from pellucid.validation.likeness import alike_pairs

# A stranger's id matches one time in this many: rarely enough to name the patients in a cohort, and too often to
# recover them by trying every record number.
_BUCKETS_PER_PATIENT = 4096
_BEYOND_CHANCE = 0.001


@dataclass(frozen=True)
class Roster:
    salt: str
    images: tuple[str, ...] = ()  # salted hashes of the content
    textures: tuple[str, ...] = ()
    patient_buckets: tuple[int, ...] = ()
    bucket_count: int = 1
    upright_images: tuple[str, ...] = ()  # format 1's hashes, which a flip changes
    calibrated: bool = False  # only the probabilities and the threshold were fitted to these

    @classmethod
    def of(cls, inspections: Sequence[Inspection], patient_keys: Iterable[str]) -> Roster:
        inspections = [item for first in inspections for item in first.every]
        contents = sorted({item.content for item in inspections})
        keys = set(patient_keys)
        # From the whole training set: unlike any other's, and yet the same for a repeated run.
        salt = hashlib.sha256(str(contents).encode()).hexdigest()[:32]
        count = max(1, _BUCKETS_PER_PATIENT * len(keys))
        return cls(
            salt,
            tuple(sorted(_salted(salt, content) for content in contents)),
            tuple(sorted({item.texture for item in inspections} - {""})),
            tuple(sorted({int(_salted(salt, key), 16) % count for key in keys})),
            count,
        )

    def known_rows(self, cases: Sequence[Case], inspected: Inspected, runner: Runner) -> set[int]:
        """The rows whose image is on the roster."""
        seen = [(row, item) for row, first in inspected.items() for item in first.every]
        images = set(self.images)
        known = {row for row, item in seen if _salted(self.salt, item.content) in images}
        known |= {seen[at][0] for at, _ in alike_pairs([item.texture for _, item in seen], self.textures)}
        if upright := set(self.upright_images):
            hashes = extract_each(Extractor("upright hash", _upright_hash), cases, runner, "Checking cases")
            for row, hashed in enumerate(hashes):
                if not isinstance(hashed, Failure) and _salted(self.salt, hashed.facts["hash"]) in upright:
                    known.add(row)
        return known

    def patient_rows(self, patient_keys: Sequence[Sequence[str]]) -> tuple[list[int], bool]:
        """A row for each patient whose id matches one on the roster, and whether chance fails to explain so many."""
        people = {keys[0]: row for row, keys in enumerate(patient_keys) if keys}.values()
        buckets = set(self.patient_buckets)
        rows = [row for row in people if any(self._bucket(key) in buckets for key in patient_keys[row])]
        if not rows:
            return [], False
        from scipy.stats import binom

        keys_each = sum(len(patient_keys[row]) for row in people) / len(people)
        chance = 1 - (1 - len(buckets) / self.bucket_count) ** keys_each
        return rows, bool(binom.sf(len(rows) - 1, len(people), chance) < _BEYOND_CHANCE)

    def _bucket(self, key: str) -> int:
        return int(_salted(self.salt, key), 16) % self.bucket_count


def _salted(salt: str, content: str) -> str:
    return hashlib.sha256(f"{salt} {content}".encode()).hexdigest()[:16]


def _upright_hash(subject: Subject) -> Features:
    image = subject.image
    values = image.pixels[None] if isinstance(image, Photo) else image.voxels
    digest = hashlib.sha256(str(values.shape).encode())
    for part in values:
        digest.update(part.tobytes())
    return Features({}, facts={"hash": digest.hexdigest()})
