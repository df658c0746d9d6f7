"""Fitted patterns as a source of evidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from pellucid.anatomy.anatomy import Anatomy
from pellucid.core.cases import Case
from pellucid.core.extras import require_extra
from pellucid.core.places import Heatmap, Picture, Place
from pellucid.core.regions import LESION
from pellucid.core.results import Finding
from pellucid.core.tables import Table
from pellucid.core.variables import Variable
from pellucid.evidence.patches.codebook import Codebook, memberships
from pellucid.evidence.patches.features import PatchFeatures
from pellucid.evidence.patches.rejection import Rejection, kept_weights
from pellucid.evidence.patterns.screening import LEAST_KEPT, kept_in_transplants
from pellucid.evidence.rotation_audit import ROTATION
from pellucid.evidence.source import Audit, AuditInput, Reading, Source
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor, extract_all
from pellucid.runtime.runner import Features
from pellucid.writing.container import Stored, prefixed, under

_LEAST_LEFT = 0.25  # of the region
_COVERED = "Rejected patterns cover most of this picture, so little of it was read."


@dataclass(frozen=True)
class Pattern:
    number: int
    centre: int
    kept: float  # of its strength, when its place is copied into another picture
    steadiness: float  # its likeness to its nearest match under other seeds
    name: str = ""
    rejected: bool = False

    @property
    def numbered(self) -> str:
        return f"pattern {self.number}"

    @property
    def title(self) -> str:
        return self.name or self.numbered

    @property
    def record(self) -> str:
        return f"{self.kept:.0%} of it shows if copied to another picture; {self.steadiness:.0%} if trained again."


@dataclass(frozen=True, eq=False)
class Patterns(Source):
    features: PatchFeatures
    codebook: Codebook
    centres: np.ndarray  # tuned, in the codebook's order; those that are no pattern still take their own patches
    patterns: tuple[Pattern, ...]
    seed: int

    @property
    def extractor(self) -> Extractor:
        return self.features.extractor

    @property
    def reads_photographs(self) -> bool:
        return True

    @property
    def reads_regions(self) -> bool:
        return self.features.reads_regions

    def picture(self, subject: Subject, places: Sequence[Place]) -> Picture:
        return self.features.picture(subject, places)

    @property
    def read_patterns(self) -> list[Pattern]:
        return [pattern for pattern in self.patterns if not pattern.rejected]

    @property
    def rejected(self) -> list[int]:
        return [pattern.centre for pattern in self.patterns if pattern.rejected]

    @property
    def rejection(self) -> Rejection:
        codebook = self.codebook
        return Rejection(codebook.projection, codebook.offset, self.centres, np.array(self.rejected))

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        region = LESION if self.reads_regions else ""
        return tuple(
            Variable(
                pattern.title,
                "patterns",
                unit="%",
                region=region,
                zero_means="none",
                logarithmic=True,
                record=pattern.record,
                priority=pattern.kept**2,  # of two that tell as much, the one with the truer place is read
            )
            for pattern in self.read_patterns
        )

    @property
    def account(self) -> str:
        rejected = f" A reader rejected {len(self.rejected)}, whose places were left out." if self.rejected else ""
        return (
            f"Patterns were clusters of {self.features.account}, tuned to the labels anew in each fold. Each one's "
            f"value was its share of what was read.{rejected}"
        )

    @property
    def head_sizes(self) -> tuple[int, ...]:
        return (3, 5, 8, 12)

    def belonging(self, features: Features) -> np.ndarray:
        return memberships(self.codebook.embed(features), self.centres)

    def maps(self, features: Features) -> np.ndarray:
        """(pattern, row, column), for the patterns that are read. Places that count for nothing are 0."""
        inside = features.arrays["inside"]
        belonging = self.belonging(features)
        weights = kept_weights(inside, belonging, self.rejected)
        counted = belonging.T * weights / max(weights.max(), 1e-9)
        return counted[[pattern.centre for pattern in self.read_patterns]].reshape(-1, *inside.shape)

    def read(self, case: Case, features: Features) -> Reading:
        inside = features.arrays["inside"]
        belonging = self.belonging(features)
        shares = kept_weights(inside, belonging, self.rejected) @ belonging
        is_covered = inside.ravel() @ belonging[:, self.rejected].sum(axis=1) > (1 - _LEAST_LEFT) * inside.sum()
        doubts = (*features.facts["doubts"], *([_COVERED] if is_covered else []))
        return Reading(percents(shares, self.read_patterns), notes=features.notes, doubts=doubts)

    def locate(self, subject: Subject, features: Features, names: Sequence[str]) -> Mapping[str, Place]:
        box = tuple(features.facts["box"])
        found = zip(self.read_patterns, self.maps(features), strict=True)
        return {pattern.title: Heatmap(values, box) for pattern, values in found if pattern.title in names}

    def audits(self) -> Sequence[Audit]:
        return Audit("transplants", self._transplant_findings), ROTATION

    def _transplant_findings(self, audited: AuditInput) -> Iterator[Finding]:
        title = "Is each pattern where it is drawn?"
        names = {item.name for explanation in audited.explanations for item in explanation.evidence}
        used = [pattern for pattern in self.read_patterns if pattern.title in names]
        if not used or len(audited.sample) < 2:
            yield Finding("transplant", title, "This needs a model that reads a pattern, and two cases.", None)
            return
        found = extract_all(self.extractor, audited.sample, audited.runner)
        shares = np.stack([item.arrays["inside"].ravel() @ self.belonging(item) for item in found])
        centres = [pattern.centre for pattern in used]
        trials = kept_in_transplants(self.features, self.belonging, audited.sample, shares, centres, audited.runner)
        kept = np.median(trials, axis=1)
        rows = tuple((item.title, share, item.steadiness) for item, share in zip(used, kept.tolist(), strict=True))
        figures = {"least kept": float(kept.min()), "median kept": float(np.median(kept))}
        failed = int((kept < LEAST_KEPT).sum())
        meaning = (
            f"Each pattern's {trials.shape[1]} strongest places were copied into pictures that lack it. The median "
            f"pattern kept {np.median(kept):.0%} of its strength, and {failed} of {len(used)} kept under half."
        )
        table = Table(title, ("Pattern", "Strength kept", "Recurs across seeds"), rows)
        yield Finding("transplant", title, meaning, failed > 0, figures, table)

    def stored(self) -> Stored:
        own = self.features.stored()
        settings = {"version": 1, "patterns": self.patterns, "seed": self.seed, **own.settings}
        arrays = {"centres": self.centres, **prefixed("codebook.", vars(self.codebook)), **own.arrays}
        return Stored("patterns", msgspec.to_builtins(settings), arrays)

    @classmethod
    def restore(cls, stored: Stored, anatomy: Anatomy) -> Patterns:
        require_extra("concepts", "A model of patterns")
        return cls(
            PatchFeatures.restore(stored, anatomy),
            Codebook(**under("codebook.", stored.arrays)),
            stored.arrays["centres"],
            msgspec.convert(stored.settings["patterns"], tuple[Pattern, ...]),
            stored.settings["seed"],
        )


def percents(shares: np.ndarray, patterns: Sequence[Pattern]) -> np.ndarray:
    """From every centre's share, along the last axis. Rounded, so that a trace reads as none."""
    return (100 * shares[..., [pattern.centre for pattern in patterns]].astype(float)).round(1)
