"""The metrics of a classifier."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from pellucid.core.explanation import Explanation
from pellucid.core.results import Estimate
from pellucid.validation.intervals import (
    UNDEFINED,
    Statistic,
    average,
    by_patient,
    difference,
    interval,
    mean_over,
    patient_count,
)

_CALIBRATION_BINS = 10


@dataclass(frozen=True, eq=False)
class Predictions:
    """Truth beside what a model said, a row a case."""

    targets: np.ndarray
    predicted: np.ndarray
    log_probabilities: np.ndarray  # logs keep the ranking where probabilities round to 0 or 1

    @classmethod
    def of(cls, explanations: Sequence[Explanation], targets: np.ndarray) -> Predictions:
        scores = np.array([explanation.class_scores for explanation in explanations])
        predicted = np.array([explanation.rule.choose(explanation.class_scores) for explanation in explanations])
        return cls.of_scores(scores, targets, predicted)

    @classmethod
    def of_scores(cls, scores: np.ndarray, targets: np.ndarray, predicted: np.ndarray | None = None) -> Predictions:
        predicted = scores.argmax(axis=1) if predicted is None else predicted
        return cls(targets, predicted, scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))

    @property
    def auc(self) -> float:
        return known_mean([auc(self.targets == at, scores) for at, scores in self.rankings().items()])

    def take(self, rows: np.ndarray) -> Predictions:
        return Predictions(self.targets[rows], self.predicted[rows], self.log_probabilities[rows])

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
    from scipy.stats import mannwhitneyu

    positives = scores[truth == 1]
    negatives = scores[truth == 0]
    if not len(positives) or not len(negatives):
        return np.nan
    return float(mannwhitneyu(positives, negatives, method="asymptotic").statistic / len(positives) / len(negatives))


def spearman(truth: np.ndarray, found: np.ndarray) -> float:
    """Over the cases whose truth is known."""
    from scipy.stats import spearmanr

    known = ~np.isnan(truth)
    if known.sum() < 3 or not np.ptp(truth[known]) or not np.ptp(found[known]):
        return np.nan
    return float(spearmanr(truth[known], found[known]).statistic)


def intraclass_correlation(ratings: np.ndarray) -> float:
    """Shrout and Fleiss's ICC(2,1), of (case, rater) values."""
    cases, raters = ratings.shape
    if cases < 2 or not np.ptp(ratings):
        return np.nan
    by_case = ratings.mean(axis=1, keepdims=True)
    by_rater = ratings.mean(axis=0, keepdims=True)
    between_cases = raters * by_case.var(ddof=1)
    between_raters = cases * by_rater.var(ddof=1)
    error = ((ratings - by_case - by_rater + ratings.mean()) ** 2).sum() / ((cases - 1) * (raters - 1))
    total = between_cases + (raters - 1) * error + raters * (between_raters - error) / cases
    return float((between_cases - error) / total)


def cell(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def known_mean(values: Sequence[float] | np.ndarray) -> float:
    known = np.asarray(values, dtype=float)[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def measure(predictions: Predictions) -> dict[str, float]:
    """The metrics without their intervals."""
    found = statistics(predictions, np.arange(len(predictions.targets)))
    values = {name: statistic.value for name, statistic in found.items()}
    return values | {"geometric_mean": values["geometric_mean"] ** _root(predictions)}


def estimates(predictions: Predictions, groups: np.ndarray) -> dict[str, Estimate]:
    """The metrics with their intervals. `groups` has a number for each case's patient."""
    found = {name: interval(statistic) for name, statistic in statistics(predictions, groups).items()}
    ends = (None if end is None else end ** _root(predictions) for end in astuple(found["geometric_mean"]))
    return found | {"geometric_mean": Estimate(*ends)}


def _root(predictions: Predictions) -> float:
    return 1 / len(np.unique(predictions.targets))


def statistics(predictions: Predictions, groups: np.ndarray) -> dict[str, Statistic]:
    """With more than two classes, each class is set against the rest and the predictions are averaged.

    The geometric mean is still a product here, as its interval is taken before the root.
    """
    right = predictions.targets == predictions.predicted
    everyone = np.ones(len(right), bool)
    recalls = [mean_over(predictions.targets == at, right, groups) for at in np.unique(predictions.targets)]
    each = [
        against_rest(predictions.targets == at, predictions.predicted == at, groups) for at in predictions.rankings()
    ]
    averaged = {name: average([own[name] for own in each]) for name in each[0]}
    return {
        "auc": auc_statistic(predictions, groups),
        "accuracy": mean_over(everyone, right, groups),
        "balanced_accuracy": average(recalls) if len(recalls) > 1 else UNDEFINED,
        **averaged,
        "geometric_mean": _product(recalls) if len(recalls) > 1 else UNDEFINED,
        "brier": mean_over(everyone, _squared_errors(predictions), groups),
        "expected_calibration_error": _calibration_error(predictions, groups),
    }


def against_rest(truth: np.ndarray, called: np.ndarray, groups: np.ndarray) -> dict[str, Statistic]:
    return {
        "sensitivity": mean_over(truth, called, groups),
        "specificity": mean_over(~truth, ~called, groups),
        "positive_predictive_value": mean_over(called, truth, groups),
        "negative_predictive_value": mean_over(~called, ~truth, groups),
    }


def auc_statistic(predictions: Predictions, groups: np.ndarray) -> Statistic:
    return average(
        [ranking(predictions.targets == at, scores, groups) for at, scores in predictions.rankings().items()]
    )


def ranking(truth: np.ndarray, scores: np.ndarray, groups: np.ndarray) -> Statistic:
    """The AUC, with DeLong's variance. Unknown truth is NaN."""
    positive = truth == 1
    negative = truth == 0
    if not positive.any() or not negative.any():
        return UNDEFINED
    wins = mean_over(positive, _share_below(scores[negative], scores), groups)
    losses = mean_over(negative, _share_below(scores[positive], scores), groups)
    # A misplaced case usually ranks at chance and not last, so it moves an AUC half as far as it would a share.
    patients = 2 / (1 / wins.patients + 1 / losses.patients)
    return Statistic(wins.value, wins.influence - losses.influence, patients)


def _share_below(others: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Ties count half."""
    ordered = np.sort(others)
    return (np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")) / 2 / len(ordered)


def _product(shares: Sequence[Statistic]) -> Statistic:
    values = np.array([share.value for share in shares])
    influences = [share.influence * np.delete(values, at).prod() for at, share in enumerate(shares)]
    return Statistic(float(values.prod()), np.sum(influences, axis=0), min(share.patients for share in shares))


def _squared_errors(predictions: Predictions) -> np.ndarray:
    probabilities = np.exp(predictions.log_probabilities)
    return ((probabilities - np.eye(probabilities.shape[1])[predictions.targets]) ** 2).mean(axis=1)


def _calibration_error(predictions: Predictions, groups: np.ndarray) -> Statistic:
    probabilities, truth, bins = _binned(predictions)
    count = len(truth)
    gaps = np.bincount(bins, truth - probabilities)
    parts = np.sign(gaps)[bins] * (truth - probabilities) / count
    # Even a perfect model's bins miss by chance, and no miss cancels another.
    noise = [by_patient((truth - probabilities) * (bins == at), groups) for at in np.unique(bins)]
    bias = np.sqrt(2 / np.pi) * np.linalg.norm(noise, axis=1).sum() / count
    patients = patient_count(np.ones(count), groups)
    return Statistic(float(parts.sum()), by_patient(parts - parts.mean(), groups), patients, float(bias))


def _binned(predictions: Predictions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By case: the positive class's probability or, with more, the predicted one's; whether it is true; and its bin."""
    spoken_for = np.ones_like(predictions.targets) if len(predictions.rankings()) == 1 else predictions.predicted
    probabilities = np.exp(predictions.log_probabilities[np.arange(len(spoken_for)), spoken_for])
    return probabilities, predictions.targets == spoken_for, _bins_of(probabilities)


def _bins_of(probabilities: np.ndarray) -> np.ndarray:
    return np.minimum((probabilities * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)


def calibration_bins(predictions: Predictions) -> np.ndarray:
    """Rows of (mean probability, observed share, cases), for ten bins of equal width."""
    return binned_shares(*_binned(predictions)[:2])


def binned_shares(probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    bins = _bins_of(probabilities)
    sizes = np.bincount(bins)
    totals = [np.bincount(bins, values) for values in (probabilities, truth)]
    return np.stack([*(total / np.maximum(sizes, 1) for total in totals), sizes], axis=1)[sizes > 0]


def roc_curve(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Rows of (false positive rate, sensitivity)."""
    from sklearn import metrics

    return np.column_stack(metrics.roc_curve(truth, scores)[:2])


def auc_gain(one: Predictions, other: Predictions, groups: np.ndarray) -> Estimate:
    """How far the first's AUC lies above the second's, on the same patients."""
    return difference(auc_statistic(one, groups), auc_statistic(other, groups))
