"""scikit-learn's estimators, as baselines use them."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from pellucid.core.cases import Cohort
from pellucid.core.coding import encoded
from pellucid.core.scale_rules import as_sides
from pellucid.evidence.concepts.variables import concept_variables
from pellucid.outcomes.outcome import Outcome
from pellucid.papers.baselines.vectors import Estimator, Scorer


@dataclass(frozen=True, eq=False)
class Fitted:
    model: Any

    def __call__(self, described: np.ndarray) -> np.ndarray:
        if not hasattr(self.model, "decision_function"):
            return np.asarray(np.log(self.model.predict_proba(averaged(described)) + 0.01))
        scores = np.asarray(self.model.decision_function(averaged(described)))
        return scores if scores.ndim == 2 else np.column_stack([np.zeros(len(scores)), scores])


def averaged(described: np.ndarray) -> np.ndarray:
    """Descriptions by slice are averaged over the slices."""
    return (described.mean(axis=1, dtype=float) if described.ndim == 3 else described).astype(float)


def _fit(model: Any, described: np.ndarray, cohort: Cohort) -> Fitted:
    return Fitted(model.fit(averaged(described), cohort.targets))


def standard_logistic(width: int) -> Any:
    """The penalty grows with the number of inputs, so that it suits one column and a network's thousands."""
    return make_pipeline(StandardScaler(), LogisticRegression(alpha=max(1.0, width / 20), max_iter=2000))


def logistic(described: np.ndarray, cohort: Cohort, seed: int) -> Fitted:
    return _fit(standard_logistic(described.shape[-1]), described, cohort)


def tree(described: np.ndarray, cohort: Cohort, seed: int) -> Fitted:
    leaf = max(1, len(cohort) // 50)
    return _fit(DecisionTreeClassifier(max_depth=4, min_samples_leaf=leaf, random_state=seed), described, cohort)


def svm(described: np.ndarray, cohort: Cohort, seed: int) -> Fitted:
    return _fit(make_pipeline(StandardScaler(), SVC(class_weight="balanced")), described, cohort)


def forest(described: np.ndarray, cohort: Cohort, seed: int) -> Fitted:
    return _fit(RandomForestClassifier(200, min_samples_leaf=2, random_state=seed), described, cohort)


def boosting(described: np.ndarray, cohort: Cohort, seed: int) -> Fitted:
    return _fit(HistGradientBoostingClassifier(**_boosting_settings(len(cohort), seed)), described, cohort)


def _boosting_settings(count: int, seed: int) -> dict[str, Any]:
    shape = {"max_depth": 3, "max_bins": 63, "max_features": 0.3, "min_samples_leaf": min(20, max(1, count // 10))}
    return {**shape, "early_stopping": False, "random_state": seed}


def as_regression(estimator: Estimator, outcome: Outcome) -> Estimator:
    """Its counterpart for a grade, a number or survival, which learns the outcome's one response."""
    return partial(_regression, estimator.__name__, outcome)


def _regression(kind: str, outcome: Outcome, described: np.ndarray, cohort: Cohort, seed: int) -> Scorer:
    count = len(cohort)
    model = {
        "logistic": make_pipeline(StandardScaler(), RidgeCV(np.logspace(-1, 5, 13))),
        "tree": DecisionTreeRegressor(max_depth=4, min_samples_leaf=max(1, count // 50), random_state=seed),
        "svm": make_pipeline(StandardScaler(), SVR()),
        "forest": RandomForestRegressor(200, min_samples_leaf=2, max_features=0.1, random_state=seed),
        "boosting": HistGradientBoostingRegressor(**_boosting_settings(count, seed)),
    }[kind]
    return _Regression(model.fit(averaged(described), outcome.response(cohort)))


@dataclass(frozen=True, eq=False)
class _Regression:
    model: Any

    def __call__(self, described: np.ndarray) -> np.ndarray:
        return as_sides(self.model.predict(averaged(described)))


@dataclass(frozen=True, eq=False)
class _ThroughConcepts:
    directions: list[Any]
    diagnosis: Fitted

    def __call__(self, described: np.ndarray) -> np.ndarray:
        return self.diagnosis(_concept_scores(self.directions, averaged(described)))


def _concept_scores(directions: list[Any], described: np.ndarray) -> np.ndarray:
    return np.column_stack([direction.predict_proba(described)[:, 1] for direction in directions])


def concept_vectors(described: np.ndarray, cohort: Cohort, seed: int) -> _ThroughConcepts:
    """Concept activation vectors: a linear direction for each concept in a finished network's features."""
    directions = [
        standard_logistic(described.shape[1]).fit(described[~np.isnan(truth)], truth[~np.isnan(truth)])
        for truth in encoded(concept_variables(cohort, ""), cohort).round().T
        if (truth == 0).any() and (truth == 1).any()
    ]
    return _ThroughConcepts(directions, logistic(_concept_scores(directions, described), cohort, seed))
