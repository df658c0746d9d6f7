"""Metrics, with intervals from resampling patients."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.core.explanation import Explanation
from pellucid.core.results import Estimate

_CALIBRATION_BINS = 10


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Truth beside what a model said, a row a case."""

    targets: np.ndarray
    predicted: np.ndarray
    log_probabilities: np.ndarray  # logs keep the ranking where probabilities round to 0 or 1

    @classmethod
    def of(cls, explanations: Sequence[Explanation], targets: np.ndarray) -> "Outcomes":
        scores = np.array([explanation.class_scores for explanation in explanations])
        predicted = np.array([explanation.rule.choose(explanation.class_scores) for explanation in explanations])
        return cls.of_scores(scores, targets, predicted)

    @classmethod
    def of_scores(cls, scores: np.ndarray, targets: np.ndarray, predicted: np.ndarray | None = None) -> "Outcomes":
        predicted = scores.argmax(axis=1) if predicted is None else predicted
        return cls(targets, predicted, scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))

    @property
    def auc(self) -> float:
        return known_mean([auc(self.targets == at, scores) for at, scores in self.rankings().items()])

    def take(self, rows: np.ndarray) -> "Outcomes":
        return Outcomes(self.targets[rows], self.predicted[rows], self.log_probabilities[rows])

    @property
    def confusion(self) -> np.ndarray:
        count = self.log_probabilities.shape[1]
        return np.bincount(self.targets * count + self.predicted, minlength=count**2).reshape(count, count)

    def rankings(self) -> dict[int, np.ndarray]:
        """Scores by class: the positive class's alone where there are two."""
        logs = self.log_probabilities
        return {1: logs[:, 1] - logs[:, 0]} if logs.shape[1] == 2 else dict(enumerate(logs.T))


def auc(truth: np.ndarray, scores: np.ndarray) -> float:
    """The chance that a positive case outscores a negative one, ties counting half. Unknown truth is NaN."""
    positives, negatives = scores[truth == 1], np.sort(scores[truth == 0])
    if not len(positives) or not len(negatives):
        return np.nan
    beaten = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(beaten.mean() / 2 / len(negatives))


def ranks(values: np.ndarray) -> np.ndarray:
    """Ties share their mean rank."""
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / 2


def spearman(truth: np.ndarray, found: np.ndarray) -> float:
    """Over the cases whose truth is known."""
    one, other = (ranks(values[~np.isnan(truth)]) for values in (truth, found))
    if len(one) < 3 or not np.ptp(one) or not np.ptp(other):
        return np.nan
    return float(np.corrcoef(one, other)[0, 1])


def intraclass_correlation(ratings: np.ndarray) -> float:
    """Shrout and Fleiss's ICC(2,1), of (case, rater) values."""
    cases, raters = ratings.shape
    if cases < 2 or not np.ptp(ratings):
        return np.nan
    by_case, by_rater = ratings.mean(axis=1, keepdims=True), ratings.mean(axis=0, keepdims=True)
    between_cases, between_raters = raters * by_case.var(ddof=1), cases * by_rater.var(ddof=1)
    error = ((ratings - by_case - by_rater + ratings.mean()) ** 2).sum() / ((cases - 1) * (raters - 1))
    total = between_cases + (raters - 1) * error + raters * (between_raters - error) / cases
    return float((between_cases - error) / total)


def share_interval(hits: int, count: int) -> Estimate:
    """Wilson's 95% interval, which stays wide for a handful of cases where resampling would not."""
    if not count:
        return Estimate(None)
    share, spread = hits / count, 1.96**2 / count
    half = (spread * share * (1 - share) + spread**2 / 4) ** 0.5
    return Estimate(share, *(max(0.0, (share + spread / 2 + side * half) / (1 + spread)) for side in (-1, 1)))


def cell(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def known_mean(values: Sequence[float] | np.ndarray) -> float:
    known = np.asarray(values, dtype=float)[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def measure(outcomes: Outcomes) -> dict[str, float]:
    """With more than two classes, each class is set against the rest and the results are averaged."""
    confusion, count = outcomes.confusion, len(outcomes.targets)
    sizes, hits = confusion.sum(axis=1), np.diag(confusion)
    with np.errstate(invalid="ignore", divide="ignore"):
        recalls = hits / sizes
        precisions = hits / confusion.sum(axis=0)
        clearances = 1 - (sizes - hits) / (count - confusion.sum(axis=0))
        rejections = 1 - (confusion.sum(axis=0) - hits) / (count - sizes)
    errors = np.exp(outcomes.log_probabilities) - np.eye(len(sizes))[outcomes.targets]
    binary, mixed = len(sizes) == 2, np.count_nonzero(sizes) > 1
    bins = calibration_bins(outcomes)
    return {
        "auc": outcomes.auc,
        "accuracy": hits.sum() / count,
        "balanced_accuracy": known_mean(recalls) if mixed else np.nan,
        "sensitivity": recalls[1] if binary else known_mean(recalls),
        "specificity": recalls[0] if binary else known_mean(rejections),
        "positive_predictive_value": precisions[1] if binary else known_mean(precisions),
        "negative_predictive_value": clearances[1] if binary else known_mean(clearances),
        "geometric_mean": recalls[sizes > 0].prod() ** (1 / np.count_nonzero(sizes)) if mixed else np.nan,
        "brier": (errors**2).sum(axis=1).mean() / (2 if binary else 1),
        "expected_calibration_error": np.abs(bins[:, 0] - bins[:, 1]) @ bins[:, 2] / count,
    }


def calibration_bins(outcomes: Outcomes) -> np.ndarray:
    """Rows of (mean probability, observed share, cases), for ten bins of equal width.

    The probability is the positive class's or, with more classes, the predicted one's.
    """
    spoken_for = np.ones_like(outcomes.targets) if len(outcomes.rankings()) == 1 else outcomes.predicted
    probabilities = np.exp(outcomes.log_probabilities[np.arange(len(spoken_for)), spoken_for])
    bins = np.minimum((probabilities * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    sizes = np.bincount(bins)
    totals = [np.bincount(bins, values) for values in (probabilities, outcomes.targets == spoken_for)]
    return np.stack([*(total / np.maximum(sizes, 1) for total in totals), sizes], axis=1)[sizes > 0]


def roc_curve(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    cuts = np.append(np.inf, np.unique(scores)[::-1])
    sides = [np.sort(scores[truth == side]) for side in (0, 1)]
    return np.stack([1 - np.searchsorted(side, cuts) / max(len(side), 1) for side in sides], axis=1)


def with_intervals(
    statistic: Callable[[np.ndarray], dict[str, float]], groups: np.ndarray, seed: int = 0, resamples: int = 1000
) -> dict[str, Estimate]:
    """Percentile intervals for a function of rows. A patient's cases are drawn together."""
    draws = [statistic(rows) for rows in _resampled_rows(groups, seed, resamples)]
    estimates = {}
    for name, value in statistic(np.arange(len(groups))).items():
        spread = np.array([draw[name] for draw in draws])
        if np.isnan(value) or np.isnan(spread).all():
            estimates[name] = Estimate(None if np.isnan(value) else float(value))
        else:
            low, high = np.nanquantile(spread, [0.025, 0.975])
            estimates[name] = Estimate(float(value), float(low), float(high))
    return estimates


def auc_gain(one: Outcomes, other: Outcomes, groups: np.ndarray, seed: int) -> Estimate:
    """How far the first's AUC lies above the second's, on the same resampled patients."""
    return with_intervals(lambda rows: {"gain": one.take(rows).auc - other.take(rows).auc}, groups, seed, 400)["gain"]


def _resampled_rows(groups: np.ndarray, seed: int, count: int) -> Iterator[np.ndarray]:
    patients, patient_of_row = np.unique(groups, return_inverse=True)
    random = np.random.default_rng(seed)
    for _ in range(count):
        times_drawn = np.bincount(random.integers(len(patients), size=len(patients)), minlength=len(patients))
        yield np.repeat(np.arange(len(groups)), times_drawn[patient_of_row])
