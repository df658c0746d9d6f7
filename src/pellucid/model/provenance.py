"""Where a model came from, with nothing that names a file or a patient."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from pellucid.core.version import __version__
from pellucid.settings.training import Training
from pellucid.validation.roster import Roster

PATH_OPTIONS = ("concepts_from", "word_vectors", "segmenter", "corrections")


@dataclass(frozen=True)
class LocalCalibration:
    """What `calibrate` last did."""

    case_count: int
    with_slope: bool
    prevalence: float | None


@dataclass(frozen=True)
class Provenance:
    version: str
    options: dict[str, Any]
    case_count: int
    rosters: tuple[Roster, ...]  # its own training cases, then those of any borrowed reader and calibration
    calibration: LocalCalibration | None = None

    @classmethod
    def of(cls, settings: Training, case_count: int, rosters: Sequence[Roster], corrected: bool = False) -> Provenance:
        options = msgspec.to_builtins(replace(settings, concepts_from=None, word_vectors=None, segmenter=None))
        given = {name: bool(getattr(settings, name, corrected)) for name in PATH_OPTIONS}
        return cls(__version__, options | given, case_count, tuple(rosters))
