"""Where a model came from, with nothing that names a file or a patient."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from pellucid.core.version import __version__
from pellucid.workflows.options import Recipe

_PATH_OPTIONS = ("word_vectors", "segmenter")


@dataclass(frozen=True)
class Provenance:
    version: str
    options: dict[str, Any]
    case_count: int
    salt: str
    salted_hashes: list[str]

    @classmethod
    def of(cls, recipe: Recipe, method: str, contents: Sequence[str]) -> "Provenance":
        options = {**asdict(recipe), "method": method, **{name: bool(getattr(recipe, name)) for name in _PATH_OPTIONS}}
        # From the whole training set: unlike any other model's, and yet the same for a repeated run.
        salt = hashlib.sha256(f"{options} {sorted(contents)}".encode()).hexdigest()[:32]
        return cls(__version__, options, len(contents), salt, sorted({_salted(salt, content) for content in contents}))

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.salted_hashes)

    def was_trained_on(self, content: str) -> bool:
        return _salted(self.salt, content) in self._known


def _salted(salt: str, content: str) -> str:
    return hashlib.sha256(f"{salt} {content}".encode()).hexdigest()[:16]
