"""How often each 95% interval holds the truth, on synthetic cohorts: python -m benchmarks.coverage [SAMPLES]"""

import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np

from pellucid.core.results import Estimate
from pellucid.core.variables import Kind, Variable
from pellucid.validation.concept_scores import ConceptScore, concept_metrics
from pellucid.validation.intervals import difference
from pellucid.validation.metrics import Predictions, estimates, statistics
from pellucid.validation.usefulness import calibration_line

POSITIVES = (5, 10, 50, 500)
PAIRED = ("auc", "accuracy", "balanced_accuracy", "sensitivity", "specificity")


@dataclass(frozen=True)
class Population:
    """Each class's patients score higher for that class, by `separation` standard deviations."""

    separation: float
    negatives: int = 2  # for each positive patient
    classes: int = 2
    confidence: float = 1.0  # above 1, the model is too sure of itself
    occult: float = 0.0  # the share of patients who show nothing of their class
    most_cases: int = 1  # of one patient


POPULATIONS = {
    "good": Population(2.3),
    "weak, and too sure": Population(0.8, negatives=1, confidence=2.0),
    "rare, and nearly perfect": Population(4.0, negatives=10),
    "some show nothing": Population(4.0, occult=0.2),
    "several cases a patient": Population(2.0, most_cases=6),
    "three classes": Population(2.0, classes=3),
}


def sample_estimates(population: Population, positives: int, random: np.random.Generator) -> dict[str, Estimate]:
    """Every interval that an evaluation or a comparison gives, for one cohort with that many positive patients."""
    sizes = np.array([population.negatives * positives, *[positives] * (population.classes - 1)])
    labels = np.repeat(np.arange(population.classes), sizes)
    groups = np.repeat(np.arange(len(labels)), random.integers(population.most_cases, size=len(labels)) + 1)
    targets = labels[groups]

    def noise(columns: int) -> np.ndarray:
        """Most of it is shared by a patient's cases."""
        shared = random.normal(size=(len(labels), columns))[groups]
        return 0.9 * shared + np.sqrt(0.19) * random.normal(size=shared.shape)

    def model(seen: np.ndarray) -> Predictions:
        scores = population.confidence * step * seen
        return Predictions.of_scores(scores + np.log(sizes), targets, scores.argmax(axis=1))

    step = population.separation / np.sqrt(2)
    shown = np.where(random.random(len(labels)) < population.occult, 0, labels)[groups]
    seen = step * np.eye(population.classes)[shown] + noise(population.classes)
    ours = model(seen)
    rival = model(seen + 0.4 * noise(population.classes))
    found = estimates(ours, groups) | calibration_line(ours, groups)
    found |= concept_metrics(_concepts(targets, seen, noise(1)[:, 0]), groups)
    own = statistics(rival, groups)
    other = statistics(ours, groups)
    return found | {f"{name}_difference": difference(own[name], other[name]) for name in PAIRED}


def _concepts(targets: np.ndarray, seen: np.ndarray, noise: np.ndarray) -> list[ConceptScore]:
    strength = seen[:, 1] - seen[:, 0]
    levels = tuple(map(str, range(seen.shape[1])))
    grades = np.clip(np.rint(strength / 2 + noise), -2, 2)
    return [
        ConceptScore(Variable("sign", "", Kind.YES_NO), (targets == 1) * 1.0, strength > 0, strength + noise),
        ConceptScore(Variable("grade", "", Kind.GRADE), grades, strength, strength),
        ConceptScore(Variable("level", "", Kind.CATEGORY, levels=levels), targets * 1.0, seen.argmax(axis=1), noise),
    ]


@cache
def _truth(population: Population) -> dict[str, Estimate]:
    positives = 1_000_000 // (population.negatives * population.most_cases)
    return sample_estimates(population, positives, np.random.default_rng(0))


def coverage(population: Population, positives: int, samples: int) -> dict[str, tuple[float, float]]:
    """By metric, the share of intervals that hold its value in a huge cohort, and their median width."""
    random = np.random.default_rng(positives)
    truth = _truth(population)
    ends = defaultdict(list)
    for _ in range(samples):
        for name, found in sample_estimates(population, positives, random).items():
            if found.value is not None:
                ends[name].append((found.low, found.high))
    results = {}
    for name, intervals in ends.items():
        low, high = np.transpose(intervals)
        held = (low <= truth[name].value) & (truth[name].value <= high)
        results[name] = (float(held.mean()), float(np.median(high - low)))
    return results


if __name__ == "__main__":
    for title, population in POPULATIONS.items():
        found = [coverage(population, count, int(sys.argv[1]) if sys.argv[1:] else 1000) for count in POSITIVES]
        print(f"\n{title}: coverage (and median width) at {POSITIVES} positives")
        for name in found[-1]:
            print(f"{name:30}", *("{:6.1%} ({:.3f})".format(*each.get(name, (np.nan, np.nan))) for each in found))
