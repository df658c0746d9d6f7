"""Affine calibration and the threshold, both from scores on cases that the model was not fitted to."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from pellucid.core.decision import DecisionRule
from pellucid.core.errors import UsageError
from pellucid.validation.logistic import minimise_log_loss

# In log-odds: about 44% to 56% around a threshold of one half.
REVIEW_MARGIN = 0.25
# A model that ranks no better than chance must lose its confidence, never reverse its evidence.
LEAST_SCALE = 1e-3


@dataclass(frozen=True, eq=False)
class Calibration:
    """Calibrated class scores are `scale * scores + offsets`, so a linear head can absorb both."""

    scale: float
    offsets: np.ndarray

    def apply(self, class_scores: np.ndarray) -> np.ndarray:
        return self.scale * class_scores + self.offsets


def calibrate(
    class_scores: np.ndarray,
    targets: np.ndarray,
    classes: tuple[str, ...],
    sensitivity: float | None = None,
    keep_scale: bool = False,
) -> tuple[Calibration, DecisionRule]:
    """Fit both to held-out (case, class) scores."""
    calibration = fit_calibration(class_scores, targets, keep_scale)
    calibrated = calibration.apply(class_scores)
    if len(classes) > 2:
        if sensitivity is not None:
            raise UsageError(f"--sensitivity needs two classes, and there are {len(classes)}. Leave it out.")
        log_priors = np.log(np.bincount(targets) / len(targets))
        return calibration, DecisionRule(classes, 0.0, REVIEW_MARGIN, tuple(log_priors.tolist()))
    log_odds = calibrated[:, 1] - calibrated[:, 0]
    if sensitivity is None:
        # With calibrated scores, the prior's log-odds is the cut that maximises balanced accuracy.
        threshold = float(np.log((targets == 1).sum() / (targets == 0).sum()))
    else:
        threshold = threshold_for_sensitivity(log_odds[targets == 1], sensitivity)
    return calibration, DecisionRule(classes, threshold, REVIEW_MARGIN)


def fit_calibration(class_scores: np.ndarray, targets: np.ndarray, keep_scale: bool = False) -> Calibration:
    """Platt's scaling, whose softened targets keep the scale finite on separable data."""
    class_count = class_scores.shape[1]
    sizes = np.bincount(targets, minlength=class_count)
    own = ((sizes + 1.0) / (sizes + 2.0))[targets]
    wanted = np.repeat(((1 - own) / (class_count - 1))[:, None], class_count, axis=1)
    wanted[np.arange(len(targets)), targets] = own
    return fit_to_shares(class_scores, wanted, keep_scale)


def fit_to_shares(class_scores: np.ndarray, wanted: np.ndarray, keep_scale: bool = False) -> Calibration:
    """The calibration whose probabilities come nearest to these (case, class) shares."""
    class_count = class_scores.shape[1]
    centred = class_scores - class_scores.mean(axis=1, keepdims=True)
    spread = max(float(centred.std()), 1e-6)
    centred = centred / spread

    fitted = minimise_log_loss(
        lambda parameters: parameters[0] * centred + parameters[1:],
        lambda errors: np.append(0 if keep_scale else np.vdot(errors, centred), errors.sum(axis=0)),
        wanted,
        start=np.append(spread if keep_scale else 1.0, np.zeros(class_count)),
        lowest=np.append(0 if keep_scale else LEAST_SCALE, [-np.inf] * class_count),
        stiffness=np.zeros((class_count + 1, class_count + 1)),
    )
    return Calibration(float(fitted[0]) / spread, fitted[1:] - fitted[1])


def threshold_for_sensitivity(positive_scores: np.ndarray, sensitivity: float) -> float:
    """The highest cut that a new positive case passes with at least this probability.

    A new score falls below the k-th lowest of n with probability k / (n + 1).
    """
    rank = max(1, int((1 - sensitivity) * (len(positive_scores) + 1) + 1e-9))
    return float(np.sort(positive_scores)[rank - 1]) - 1e-9


def calibrated_loss(class_scores: np.ndarray, targets: np.ndarray) -> float:
    """Log loss after calibration, which compares models whose raw scores differ in scale."""
    probabilities = softmax(fit_calibration(class_scores, targets).apply(class_scores), axis=1)
    return float(-np.log(probabilities[np.arange(len(targets)), targets] + 1e-300).mean())


def check_positives(count: int, sensitivity: float, of_all: int | None = None) -> None:
    """`of_all` is the data's own count, where `count` is that of a fold."""
    needed = math.ceil(sensitivity / (1 - sensitivity) - 1e-9)
    if count < needed:
        found = f"there are {count}" if of_all is None else f"of your {of_all} a fold's model learns from only {count}"
        raise UsageError(
            f"--sensitivity {sensitivity:g} needs at least {needed} positive cases to set the threshold on, and "
            f"{found}. Add some, or ask for at most {math.floor(100 * count / (count + 1)) / 100:g}."
        )
