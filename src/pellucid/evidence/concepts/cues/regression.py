"""From cues to concepts: a linear model for each output, with the penalty that does best on cases left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from pellucid.validation.logistic import fit_rising_logistic

_PENALTIES = np.geomspace(3000, 0.1, 10)
_KNOTS = np.linspace(-0.5, 1.5, 81)
_DEVIATIONS = np.linspace(-3, 3, 61)


@dataclass(frozen=True, eq=False)
class CueRegression:
    """Holds averages and weights only: nothing of any one case but each cue's range."""

    limits: np.ndarray  # (least and most, cue); a case beyond them is read as the nearest that was seen
    weights: np.ndarray  # (cue, output), on the cues' own scales
    intercepts: np.ndarray
    binary: np.ndarray
    grades: np.ndarray  # (output, knot): the mean grade that goes with each score of `_KNOTS`
    shares: np.ndarray  # (cue, output): each cue's part in the variance of the output's score

    def predict(self, cues: np.ndarray) -> np.ndarray:
        """(case, output): a grade on the raters' scale, or a probability."""
        if cues.ndim != 2 or cues.shape[1] != len(self.weights):
            raise ValueError(f"Expected cues as (case, {len(self.weights)}), got shape {cues.shape}.")
        scores = np.clip(cues, *self.limits) @ self.weights + self.intercepts
        values = expit(scores)
        for output in np.flatnonzero(~self.binary):
            values[:, output] = np.interp(scores[:, output], _KNOTS, self.grades[output])
        return values


def fit_regression(cues: np.ndarray, truth: np.ndarray, binary: np.ndarray | Sequence[bool]) -> CueRegression:
    """`truth` is (case, output), with NaN for unknown. An output with nothing to learn from reads as a constant."""
    if cues.ndim != 2 or len(cues) == 0 or truth.shape != (len(cues), len(binary)):
        raise ValueError(
            f"Expected cues and {len(binary)} outputs for each case, got shapes {cues.shape} and {truth.shape}."
        )
    limits = np.array([cues.min(axis=0), cues.max(axis=0)])
    weights, shares = np.zeros((2, cues.shape[1], len(binary)))
    intercepts = np.zeros(len(binary))
    grades = np.zeros((len(binary), len(_KNOTS)))
    for output, is_binary in enumerate(binary):
        known = ~np.isnan(truth[:, output])
        if not known.any():
            continue
        rows = cues[known]
        targets = truth[known, output].astype(np.float64)
        if targets.min() == targets.max():
            if is_binary:
                intercepts[output] = np.log((targets.sum() + 0.5) / ((1 - targets).sum() + 0.5))
            grades[output] = targets[0]
            continue
        centre = rows.mean(axis=0)
        spread = rows.std(axis=0)
        spread[spread <= 1e-6 * (1 + np.abs(centre))] = np.inf
        standard = (rows - centre) / spread
        if is_binary:
            intercept, slopes = _fit_probability(standard, targets)
        else:
            intercept, slopes, grades[output] = _fit_grade(standard, targets)
        weights[:, output] = slopes / spread
        intercepts[output] = intercept - centre @ weights[:, output]
        scores = standard @ slopes
        shares[:, output] = slopes * (scores @ standard) / max(scores @ scores, 1e-12)
    return CueRegression(limits, weights, intercepts, np.array(binary, dtype=bool), grades, shares)


def _ridge(standard: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The intercept, the slopes, and each case's error when it is left out."""
    from sklearn.linear_model import RidgeCV

    ridge = RidgeCV(_PENALTIES, store_cv_results=True).fit(standard, targets)
    sizes = np.sqrt(ridge.cv_results_[:, np.argmax(ridge.alpha_ == _PENALTIES)])
    return ridge.intercept_, ridge.coef_, sizes * np.sign(targets - standard @ ridge.coef_ - ridge.intercept_)


def _fit_grade(standard: np.ndarray, grades: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """It is fitted to ranks, from 0 to 1: most grades lie at one end of the scale, and the rest would rule the fit."""
    levels, positions, counts = np.unique(grades, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2) / len(grades)
    intercept, slopes, errors = _ridge(standard, ranks[positions])
    # A score stands for a spread of ranks, and its grade is the mean of theirs.
    likely = _KNOTS[:, None] + _DEVIATIONS * np.sqrt(np.mean(errors**2))
    expected = np.average(np.interp(likely, ranks, levels), axis=1, weights=np.exp(-(_DEVIATIONS**2) / 2))
    return intercept, slopes, expected


def _fit_probability(standard: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """Ridge regression, turned into log-odds by its scores for cases that were left out."""
    intercept, slopes, errors = _ridge(standard, targets)
    scale, offset = fit_rising_logistic((targets - errors)[:, None], targets)
    return scale * intercept + offset, scale * slopes
