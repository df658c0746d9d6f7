"""The cases that something was trained on, kept so that they can be known again and nobody can be named."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pellucid.core.cases import Case, Failure
from pellucid.core.images import Photo
from pellucid.reading.images import read_image
from pellucid.runtime.runner import Measurement, Runner
from pellucid.validation.inspection import Inspected, Inspection
from pellucid.validation.likeness import alike_pairs

# One stranger in sixteen falls into a training patient's bucket, so a hit says little of any one person.
_BUCKETS_PER_PATIENT = 16
_BEYOND_CHANCE = 0.001


@dataclass(frozen=True)
class Roster:
    salt: str
    images: tuple[str, ...] = ()  # salted hashes of the content
    textures: tuple[str, ...] = ()
    patient_buckets: tuple[int, ...] = ()
    bucket_count: int = 1
    upright_images: tuple[str, ...] = ()  # format 1's hashes, which a flip changes

    @classmethod
    def of(cls, inspections: Sequence[Inspection], patient_keys: Iterable[str]) -> "Roster":
        contents, keys = sorted({item.content for item in inspections}), set(patient_keys)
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
        rows, images = list(inspected), set(self.images)
        known = {row for row in rows if _salted(self.salt, inspected[row].content) in images}
        known |= {rows[at] for at, _ in alike_pairs([inspected[row].texture for row in rows], self.textures)}
        if upright := set(self.upright_images):
            for row, hashed in enumerate(runner.measure(_upright_hash, cases, "upright hash", "Checking cases")):
                if not isinstance(hashed, Failure) and _salted(self.salt, hashed.facts["hash"]) in upright:
                    known.add(row)
        return known

    def shared_patients(self, patient_keys: Sequence[Sequence[str]]) -> int:
        """About how many of these cases' patients are on the roster; 0 where chance explains the hits."""
        people = {keys[0]: keys for keys in patient_keys if keys}.values()
        buckets = set(self.patient_buckets)
        if not people or not buckets:
            return 0
        hits = sum(
            any(int(_salted(self.salt, key), 16) % self.bucket_count in buckets for key in keys) for keys in people
        )
        chance = 1 - (1 - len(buckets) / self.bucket_count) ** (sum(map(len, people)) / len(people))
        if _binomial_tail(hits, len(people), chance) >= _BEYOND_CHANCE:
            return 0
        return max(1, round((hits - chance * len(people)) / (1 - chance)))


def _binomial_tail(hits: int, count: int, chance: float) -> float:
    def log_probability(at: int) -> float:
        ways = math.lgamma(count + 1) - math.lgamma(at + 1) - math.lgamma(count - at + 1)
        return ways + at * math.log(chance) + (count - at) * math.log1p(-chance)

    return sum(math.exp(log_probability(at)) for at in range(hits, count + 1))


def _salted(salt: str, content: str) -> str:
    return hashlib.sha256(f"{salt} {content}".encode()).hexdigest()[:16]


def _upright_hash(case: Case) -> Measurement:
    image = read_image(case)
    values = image.pixels[None] if isinstance(image, Photo) else image.voxels
    digest = hashlib.sha256(str(values.shape).encode())
    for part in values:
        digest.update(part.tobytes())
    return Measurement({}, facts={"hash": digest.hexdigest()})
