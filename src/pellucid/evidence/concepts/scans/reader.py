"""From cues to concepts: a linear model for each output, with the penalty that does best on cases left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np

_PENALTIES = np.geomspace(3000, 0.1, 10)
_MOST_NEWTON_STEPS = 25
_KNOTS = np.linspace(-0.5, 1.5, 81)
_DEVIATIONS = np.linspace(-3, 3, 61)


@dataclass(frozen=True, eq=False)
class Reader:
    """Holds averages and weights only: nothing of any one case but each cue's range."""

    limits: np.ndarray  # (least and most, cue); a case beyond them is read as the nearest that was seen
    weights: np.ndarray  # (cue, output), on the cues' own scales
    intercepts: np.ndarray
    binary: np.ndarray
    grades: np.ndarray  # (output, knot): the mean grade that goes with each score of `_KNOTS`
    shares: np.ndarray  # (cue, output): each cue's part in the variance of the output's score

    def read(self, cues: np.ndarray) -> np.ndarray:
        """(case, output): a grade on the raters' scale, or a probability."""
        if cues.ndim != 2 or cues.shape[1] != len(self.weights):
            raise ValueError(f"Expected cues as (case, {len(self.weights)}), got shape {cues.shape}.")
        scores = np.clip(cues, *self.limits) @ self.weights + self.intercepts
        values = _logistic(scores)
        for output in np.flatnonzero(~self.binary):
            values[:, output] = np.interp(scores[:, output], _KNOTS, self.grades[output])
        return values

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Reader":
        return cls(**{field.name: np.asarray(arrays[field.name]) for field in fields(cls)})


def fit_reader(cues: np.ndarray, truth: np.ndarray, binary: Sequence[bool]) -> Reader:
    """`truth` is (case, output), with NaN for unknown. An output with nothing to learn from reads as a constant."""
    if cues.ndim != 2 or len(cues) == 0 or truth.shape != (len(cues), len(binary)):
        raise ValueError(
            f"Expected cues and {len(binary)} outputs for each case, got shapes {cues.shape} and {truth.shape}."
        )
    limits = np.array([cues.min(axis=0), cues.max(axis=0)])
    weights, shares = np.zeros((2, cues.shape[1], len(binary)))
    intercepts, grades = np.zeros(len(binary)), np.zeros((len(binary), len(_KNOTS)))
    for output, is_binary in enumerate(binary):
        known = ~np.isnan(truth[:, output])
        if not known.any():
            continue
        rows, targets = cues[known], truth[known, output].astype(np.float64)
        if targets.min() == targets.max():
            if is_binary:
                intercepts[output] = np.log((targets.sum() + 0.5) / ((1 - targets).sum() + 0.5))
            grades[output] = targets[0]
            continue
        centre, spread = rows.mean(axis=0), rows.std(axis=0)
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
    return Reader(limits, weights, intercepts, np.array(binary, dtype=bool), grades, shares)


def _fit_grade(standard: np.ndarray, grades: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """Ridge regression, whose errors on cases left out have a closed form.

    It is fitted to ranks, from 0 to 1: most grades lie at one end of the scale, and the rest would rule the fit.
    """
    levels, positions, counts = np.unique(grades, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2) / len(grades)
    targets = ranks[positions]
    variances, directions = np.linalg.eigh(standard.T @ standard)
    turned, centred = standard @ directions, targets - targets.mean()
    shrinking = 1 / (variances[:, None] + _PENALTIES)
    slopes = (centred @ turned)[:, None] * shrinking
    leverages = turned**2 @ shrinking + 1 / len(targets)
    errors = ((centred[:, None] - turned @ slopes) / (1 - leverages)) ** 2
    best = errors.sum(axis=0).argmin()
    # A score stands for a spread of ranks, and its grade is the mean of theirs.
    likely = _KNOTS[:, None] + _DEVIATIONS * np.sqrt(errors[:, best].mean())
    expected = np.average(np.interp(likely, ranks, levels), axis=1, weights=np.exp(-(_DEVIATIONS**2) / 2))
    return targets.mean(), directions @ slopes[:, best], expected


def _fit_probability(standard: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """Ridge logistic regression. One Newton step away from a fit stands in for leaving each case out."""
    design = np.column_stack([np.ones(len(targets)), standard])
    slopes = np.zeros(design.shape[1])
    slopes[0] = np.log(targets.mean() / (1 - targets.mean()))
    best, least = slopes, np.inf
    for penalty in _PENALTIES:
        ridge = np.diag([1e-6, *[penalty] * standard.shape[1]])
        for _ in range(_MOST_NEWTON_STEPS):
            chances = _logistic(design @ slopes)
            variances = chances * (1 - chances)
            inverse = np.linalg.inv((design.T * variances) @ design + ridge)
            step = inverse @ ((targets - chances) @ design - ridge @ slopes)
            slopes = slopes + step
            if np.abs(step).max() < 1e-3:
                break
        reach = ((design @ inverse) * design).sum(axis=1)
        left_out = design @ slopes - reach * (targets - chances) / np.maximum(1 - reach * variances, 1e-6)
        loss = (np.logaddexp(0, left_out) - targets * left_out).sum()
        if loss < least:
            best, least = slopes, loss
    return best[0], best[1:]


def _logistic(scores: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(scores / 2)
