"""Finishing a network on readings of cases that its encoder was not fitted to."""

from dataclasses import replace

import numpy as np
import torch

from pellucid.concepts.network import ConceptNetwork
from pellucid.core.cases import Cohort
from pellucid.core.decision import DecisionRule
from pellucid.evaluation.calibration import Calibration, calibrate, fit_calibration
from pellucid.evaluation.splits import grouped_folds

_FOLDS = 5
_INVERSE_PENALTY = 1.0


@torch.no_grad()
def calibrate_concepts(network: ConceptNetwork, pooled: np.ndarray, truth: np.ndarray) -> None:
    """Set each concept's scale and offset, so that its probability means what it says."""
    for concept, (values, labels) in enumerate(zip(pooled.T, truth.T, strict=True)):
        known = ~np.isnan(labels)
        if len(np.unique(labels[known])) == 2:
            fitted = fit_calibration(np.pad(values[known, None], ((0, 0), (1, 0))), labels[known].astype(int))
            network.scale[concept], network.offset[concept] = fitted.scale, float(fitted.offsets[1])


def fit_linear_layer(
    network: ConceptNetwork, values: np.ndarray, cohort: Cohort, balanced: bool, seed: int, sensitivity: float | None
) -> DecisionRule:
    """Logistic regression on the concepts' probabilities, with a threshold from cases that it did not see."""
    targets = cohort.targets
    out_of_fold = np.zeros((len(cohort), len(cohort.classes)))
    for fitted, held in grouped_folds(cohort, _FOLDS, seed):
        weights, bias = _logistic(values[fitted], targets[fitted], balanced)
        out_of_fold[held] = values[held] @ weights.T + bias
    calibration, rule = calibrate(out_of_fold, targets, cohort.classes, sensitivity)
    _set_linear_layer(network, *_logistic(values, targets, balanced), calibration)
    return rule


def calibrate_linear_layer(
    network: ConceptNetwork, values: np.ndarray, cohort: Cohort, sensitivity: float | None
) -> DecisionRule:
    """Keep the trained layer and, unless a sensitivity is asked for, its two-class decisions."""
    weights, bias = (tensor.detach().numpy() for tensor in (network.classifier.weight, network.classifier.bias))
    calibration, rule = calibrate(values @ weights.T + bias, cohort.targets, cohort.classes, sensitivity)
    _set_linear_layer(network, weights, bias, calibration)
    if rule.positive is None or sensitivity is not None:
        return rule
    return replace(rule, threshold=float(calibration.offsets[1] - calibration.offsets[0]))


def _logistic(values: np.ndarray, targets: np.ndarray, balanced: bool) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=_INVERSE_PENALTY, class_weight="balanced" if balanced else None, max_iter=1000)
    model.fit(values, targets)
    if len(model.intercept_) > 1:
        return model.coef_, model.intercept_
    return np.pad(model.coef_, ((1, 0), (0, 0))), np.append(0.0, model.intercept_)


@torch.no_grad()
def _set_linear_layer(network: ConceptNetwork, weights: np.ndarray, bias: np.ndarray, calibration: Calibration) -> None:
    network.classifier.weight.copy_(torch.tensor(weights * calibration.scale))
    network.classifier.bias.copy_(torch.tensor(calibration.apply(bias)))
