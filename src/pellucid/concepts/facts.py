"""What held-out cases showed about each concept."""

from dataclasses import dataclass

import numpy as np

from pellucid.concepts.network import Reading
from pellucid.core.cases import Cohort
from pellucid.evaluation.calibration import usual_ranges
from pellucid.evaluation.metrics import auc, known_mean


@dataclass(frozen=True)
class ConceptFacts:
    name: str
    reliability: float | None
    value_if_absent: float
    value_if_present: float
    usual_peak: float  # of its map, where it is present
    usual: list[list[float]]  # its value's range, by class


def gather_facts(held_out: Reading, cohort: Cohort, bounded: bool) -> tuple[ConceptFacts, ...]:
    values, peaks = held_out.values.numpy(), held_out.maps.amax((2, 3)).numpy()
    ranges = usual_ranges(values, cohort.targets)
    facts = []
    for at, (name, truth) in enumerate(zip(cohort.concepts, cohort.concept_targets.T, strict=True)):
        reliability = auc(truth, held_out.pooled[:, at].numpy())
        # An unbounded value has no ends, so a correction sets it to the mean of the cases so labelled.
        absent, present = np.nan_to_num([known_mean(values[truth == side, at]) for side in (0, 1)]).tolist()
        peak = np.median(peaks[truth == 1, at]) if (truth == 1).any() else peaks.max()
        facts.append(
            ConceptFacts(
                name=name,
                reliability=None if np.isnan(reliability) else reliability,
                value_if_absent=0.0 if bounded else absent,
                value_if_present=1.0 if bounded else max(present, absent),
                usual_peak=max(float(peak), 1e-3),
                usual=ranges[at].tolist(),
            )
        )
    return tuple(facts)
