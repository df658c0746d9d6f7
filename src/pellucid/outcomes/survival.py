"""Time to an event, by Cox's proportional hazards."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pellucid.core.cases import Case, Cohort, Truth
from pellucid.core.classes import find_concept, folded
from pellucid.core.decision import Rule
from pellucid.core.errors import InputError, UsageError
from pellucid.core.explanation import Explanation
from pellucid.core.results import Evaluation, SurvivalCurve
from pellucid.core.scale_rules import RISK_GROUPS, SurvivalRule, score_of, time_in_words
from pellucid.core.tables import Cell, Table
from pellucid.core.wording import plain_number
from pellucid.outcomes.labels import known_numbers, refuse_cases, without_test_rows
from pellucid.outcomes.one_score import Limits, OneScore, penalised_fit
from pellucid.reading.columns import SURVIVAL
from pellucid.reading.fields import whole_number
from pellucid.settings.training import Training
from pellucid.validation.agreement import concordance
from pellucid.validation.calibration import Calibration
from pellucid.validation.differential import Pools
from pellucid.validation.intervals import Statistic, interval

_FEWEST_EVENTS = 8
_HAPPENED = dict.fromkeys(("1", "yes", "y", "true", "event", "dead", "died", "death", "deceased"), True)
_HAPPENED |= dict.fromkeys(("0", "no", "n", "false", "censored", "alive", "living"), False)


@dataclass(frozen=True)
class Survival(OneScore):
    """A row of its targets is a time, and 1 where the event happened then."""

    rule_type = SurvivalRule
    options = ("horizons",)
    regression = "Cox regression"
    ratio_name = "Hazard ratio"
    measures = (
        "We report Harrell's concordance, Kaplan-Meier curves by risk group, and each group's predicted and observed "
        "risk. The 95% interval of the concordance is Clopper and Pearson's, at the effective sample size that the "
        "variance between patients gives."
    )

    unit: str
    horizons: tuple[float, ...]
    early: float  # about half of the events come by this time, which parts the strata

    @classmethod
    def of(cls, settings: Training, cohort: Cohort) -> Survival:
        if leaked := [name for name in SURVIVAL if find_concept(name, settings.covariates)]:
            raise UsageError(f"--covariates: the {leaked[0]} is what the model must find, so it cannot be evidence.")
        times, events, unit = _follow_up(cohort, None)
        learnt = without_test_rows(cohort)
        event_times = times[learnt & events]
        if len(event_times) < _FEWEST_EVENTS or not np.ptp(times[learnt]):
            raise InputError(
                f"Survival needs at least {_FEWEST_EVENTS} events to learn from, and times that differ. There are "
                f"{len(event_times)} event(s), and {len(set(times[learnt]))} different time(s)."
            )
        middle = float(np.quantile(event_times, 0.5, method="lower"))
        last = times[learnt].max()
        early = max(float(f"{middle:.2g}"), float(event_times.min()))
        early = early if early < last else middle
        if beyond := [time for time in settings.horizons if time > last]:
            raise UsageError(
                f"--horizons: nobody was followed for {plain_number(beyond[0])}, as the longest time is "
                f"{plain_number(last)}. Give earlier horizons, in the unit of the 'time' column."
            )
        return cls(unit, settings.horizons or (early,), early)

    @property
    def strata(self) -> tuple[str, ...]:
        time = self._written(self.early)
        return f"no event seen by {time}", f"event by {time}"

    def _written(self, time: float) -> str:
        return time_in_words(time, self.unit)

    def labelled(self, cohort: Cohort) -> Cohort:
        times, events, _ = _follow_up(cohort, self.unit)
        cases = []
        for case, time, event in zip(cohort.cases, times.tolist(), events.tolist(), strict=True):
            truth = Truth(time, f"{'event at' if event else 'no event by'} {self._written(time)}", event)
            cases.append(replace(case, label=self.strata[event and time <= self.early], truth=truth))
        return replace(cohort, cases=tuple(cases), classes=self.strata)

    def targets(self, cohort: Cohort) -> np.ndarray:
        return np.array([(case.truth.value, case.truth.event) for case in cohort.cases if case.truth], float)

    def label_cells(self, case: Case) -> dict[str, Cell]:
        assert case.truth is not None
        return {"time": case.truth.value, "event": int(case.truth.event)}

    def responses(self, targets: np.ndarray) -> np.ndarray:
        """Martingale residuals, whose sum with a variable is the score test of its weight."""
        times, events = targets.T
        return (events - _cumulative_hazard(targets, np.zeros(len(times)), times))[:, None]

    def maximise(
        self, columns: np.ndarray, targets: np.ndarray, penalty: float, limits: Limits
    ) -> tuple[np.ndarray, np.ndarray, float]:
        from statsmodels.duration.hazard_regression import PHReg

        # By rank, as statsmodels would drop an event at time 0.
        ranks = np.unique(targets[:, 0], return_inverse=True)[1] + 1
        model = PHReg(ranks, columns, targets[:, 1], ties="efron")
        return penalised_fit(model.loglike, model.score, np.zeros(0), len(targets), penalty, limits)

    def ranking(self, scores: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> Statistic:
        return concordance(score_of(scores), targets[:, 0], targets[:, 1] > 0, groups)

    def link(self, scores: np.ndarray, cohort: Cohort, keep_scale: bool = False) -> tuple[Calibration, SurvivalRule]:
        targets = self.targets(cohort)
        calibration, _, _ = self.rescaled(scores, targets, keep_scale)
        calibrated = score_of(calibration.apply(scores))
        cuts = tuple(np.quantile(calibrated, [1 / 3, 2 / 3]).tolist())
        hazards = tuple(_cumulative_hazard(targets, calibrated, np.array(self.horizons)).tolist())
        return calibration, SurvivalRule(RISK_GROUPS, cuts, self.strata, self.unit, self.horizons, hazards)

    def information(self, cohort: Cohort) -> int:
        times, events = self.targets(cohort).T
        return len(set(cohort.groups[events > 0])) if times.max() >= max(self.horizons) else 0

    def statistics(self, cohort: Cohort, explanations: Sequence[Explanation]) -> dict[str, Statistic]:
        scores = np.array([said.class_scores for said in explanations])
        return {"concordance": self.ranking(scores, self.targets(cohort), cohort.groups)}

    def assess(self, cohort: Cohort, explanations: Sequence[Explanation], pools: Pools) -> Evaluation:
        targets = self.targets(cohort)
        names = np.array([said.prediction for said in explanations])
        curves = {name: _kaplan_meier(targets[names == name]) for name in RISK_GROUPS if name in names}
        records: dict[str, dict[str, Cell]] = {
            name: {"Risk group": name, "Cases": len(curve.times), "Events": int(curve.events.sum())}
            for name, curve in curves.items()
        }
        calibration = {}
        for horizon in self.horizons:
            by = f"by {self._written(horizon)}"
            risks = np.array([said.answer[f"risk_{plain_number(horizon)}"] for said in explanations], float)
            points = []
            for name, curve in curves.items():
                predicted = float(risks[names == name].mean())
                observed = _observed_risk(curve, horizon)
                records[name] |= {f"Predicted risk {by}": predicted, f"Observed risk {by}": observed}
                points += [] if observed is None else [(predicted, observed, len(curve.times))]
            calibration[f"risk {by}"] = np.reshape(points, (-1, 3))
        return Evaluation(
            (),
            cohort.cases,
            tuple(explanations),
            {name: interval(statistic) for name, statistic in self.statistics(cohort, explanations).items()},
            (Table.of("Risk groups", records.values(), "The observed risk is Kaplan and Meier's."),),
            calibration_curves=calibration,
            survival_curves=curves,
        )

    def in_words(self, cohort: Cohort) -> list[str]:
        events = int(self.targets(cohort)[:, 1].sum())
        horizons = " and ".join(map(self._written, self.horizons))
        return [f"{events} of the {len(cohort)} cases had the event. Risks are given by {horizons}; see --horizons."]

    def aim(self, rule: Rule) -> str:
        return f"predict the risk of an event by {' and '.join(map(self._written, self.horizons))}"

    def link_in_words(self, rule: Rule, where: str) -> str:
        return (
            f"Tied times were handled by Efron's method. Breslow's baseline hazard was fitted on {where}, and three "
            "risk groups were cut at the thirds of their scores."
        )


def _follow_up(cohort: Cohort, unit: str | None) -> tuple[np.ndarray, np.ndarray, str]:
    for name in SURVIVAL:
        if name not in cohort.further_columns:
            raise InputError(f"Survival needs a column '{name}'. If yours has another name, give --column {name}=NAME.")
    times, own_unit = known_numbers("time", [case.columns.get("time", "") for case in cohort.cases], cohort, unit)
    refuse_cases(cohort, times < 0, "have a negative time", "Count from the day of the image")
    words = [whole_number(folded(case.columns.get("event", ""))) for case in cohort.cases]
    if unknown := [word for word in words if word not in _HAPPENED]:
        fault = f"have the event '{unknown[0]}'" if unknown[0] else "have no event"
        remedy = "Write 1 where it happened, and 0 where it had not by the last visit"
        refuse_cases(cohort, np.equal(words, unknown[0]), fault, remedy)
    return times, np.array([_HAPPENED[word] for word in words]), own_unit


def _cumulative_hazard(targets: np.ndarray, scores: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Breslow's, for a score of 0. statsmodels' own leaves out the events at each time itself."""
    times, index = np.unique(targets[:, 0], return_inverse=True)
    at_risk = np.bincount(index, np.exp(scores))[::-1].cumsum()[::-1]
    hazards = np.append(0, np.cumsum(np.bincount(index, targets[:, 1]) / at_risk))
    return hazards[np.searchsorted(times, at, side="right")]


def _kaplan_meier(targets: np.ndarray) -> SurvivalCurve:
    from scipy.stats import CensoredData, ecdf

    times, events = targets.T
    estimate = ecdf(CensoredData.right_censored(times, events == 0)).sf
    steps = np.column_stack([np.append(0, estimate.quantiles), np.append(1, estimate.probabilities)])
    return SurvivalCurve(steps, times, events > 0)


def _observed_risk(curve: SurvivalCurve, horizon: float) -> float | None:
    """None where the group was not followed so long."""
    free = float(curve.steps[curve.steps[:, 0] <= horizon][-1, 1])
    return None if horizon > curve.times.max() and free else 1 - free
