"""Grades, numbers, survival, several diagnoses, and calibration at another clinic.

`python -m benchmarks.outcomes DATA [PART ...]`, where a part is one of this module's functions.
"""

import csv
import sys
from dataclasses import replace

import numpy as np

import pellucid
from benchmarks.common import FRESH_SEEDS, data_folder
from benchmarks.patterns import beside_the_probe
from benchmarks.skin import ham_sample
from pellucid.core.cases import Cohort
from pellucid.core.results import Evaluation
from pellucid.validation.agreement import concordance

DATA = data_folder()
SURVIVAL = {"outcome": "survival", "horizons": (365, 730), "columns": {"time": "days", "event": "died"}}
DIAGNOSES = {
    "Melanoma": "melanoma",
    "Nevus": "nevus",
    "Basal cell carcinoma": "basal cell carcinoma",
    "Pigmented benign keratosis": "benign keratosis",
    "Squamous cell carcinoma": "squamous cell carcinoma",
}
MOST_OF_A_DIAGNOSIS = 400


def means(runs: list[Evaluation]) -> str:
    names = [name for name in runs[0].metrics if ":" not in name]
    return ", ".join(f"{name} {np.mean([run.metrics[name].value for run in runs]):.3f}" for name in names)


def knees() -> None:
    cohort = pellucid.read_data(DATA / "knees", columns={"label": "grade"})
    model = pellucid.train(cohort, outcome="grade")
    for name, found in zip(("patterns", "the probe"), beside_the_probe(model, cohort), strict=True):
        print(f"knees, {name}: {means([found])}; kappa {found.metrics['quadratic_kappa']}", flush=True)


def severity() -> None:
    cohort = pellucid.read_data(DATA / "covid-severity", columns={"label": "involvement_percent"})
    runs = [pellucid.crossval(cohort, outcome="number", seed=seed) for seed in FRESH_SEEDS]
    print(f"covid-severity: {means(runs)}; coverage {[round(run.metrics['coverage'].value, 3) for run in runs]}")


def survival() -> None:
    cohort = pellucid.read_data(DATA / "lung-survival", columns=SURVIVAL["columns"])
    options = {"outcome": "survival", "horizons": SURVIVAL["horizons"], "covariates": "age,t_stage,n_stage"}
    runs = [pellucid.crossval(cohort, seed=seed, **options) for seed in FRESH_SEEDS]
    cases = runs[0].cases
    times = np.array([case.truth.value for case in cases])
    events = np.array([case.truth.event for case in cases])
    cohorts = np.array([case.columns["cohort"] for case in cases])
    volumes = pellucid.features(cases, evidence="measurements").to_frame()["lesion.volume"].to_numpy()
    outlined = ~np.isnan(volumes)  # masks that hold several lesions are refused
    groups = {"all": outlined} | {name: outlined & (cohorts == name) for name in sorted(set(cohorts))}
    for name, rows in groups.items():
        scores = [*(np.array([said.score for said in run.explanations]) for run in runs), volumes]
        *ours, volume = (
            concordance(own[rows], times[rows], events[rows], np.arange(rows.sum())).value for own in scores
        )
        print(f"lung-survival, {name} ({rows.sum()}): concordance {np.mean(ours):.3f}, volume alone {volume:.3f}")
    print(f"  first run: {runs[0].metrics['concordance']}")
    runs = [pellucid.crossval(shuffled(cohort, seed), seed=seed, **options) for seed in FRESH_SEEDS]
    print(f"  shuffled: {means(runs)}")


def shuffled(cohort: Cohort, seed: int) -> Cohort:
    others = cohort.take(np.random.default_rng(seed).permutation(len(cohort))).cases
    cases = (
        replace(case, columns={**case.columns, "time": other.columns["time"], "event": other.columns["event"]})
        for case, other in zip(cohort.cases, others, strict=True)
    )
    return replace(cohort, cases=tuple(cases))


def ham_lesions(names: list[str]) -> Cohort:
    """The first image of each lesion with one of these diagnoses."""
    with (DATA / "ham10000/metadata.csv").open(newline="", encoding="utf-8") as file:
        firsts = {row["lesion_id"]: row for row in reversed(list(csv.DictReader(file)))}.values()
    cases = {case.id: case for case in pellucid.read_data(DATA / "ham10000").cases}
    chosen = (
        replace(cases[row["isic_id"]], label=label)
        for row in firsts
        for start, label in DIAGNOSES.items()
        if row["diagnosis_3"].startswith(start) and label in names
    )
    return Cohort(tuple(chosen), tuple(names))


def another_clinic() -> None:
    """Each of twenty draws calibrates on 100 lesions, and is scored on the rest."""
    model = pellucid.train(DATA / "derm7pt")
    ham, _ = ham_sample()
    print(f"Derm7pt to HAM10000, as trained: {means([pellucid.evaluate(model, ham)])}", flush=True)
    runs = []
    for seed in range(20):
        order = np.random.default_rng(seed).permutation(len(ham))
        runs.append(
            pellucid.evaluate(
                pellucid.calibrate(model, ham.take(order[:100]), sensitivity=0.9),
                ham.take(order[100:]),
                allow_seen=True,
            )
        )
    intercepts = np.array([run.metrics["calibration_intercept"].value for run in runs])
    sensitivities = [run.metrics["sensitivity"].value for run in runs]
    print(f"  calibrated: {means(runs)}")
    print(f"  sensitivity {min(sensitivities):.2f} to {max(sensitivities):.2f}")
    print(f"  mean absolute intercept {np.abs(intercepts).mean():.2f}")


def diagnoses() -> None:
    lesions = ham_lesions(list(DIAGNOSES.values()))
    order = np.random.default_rng(0).permutation(len(lesions))
    rows = [row for at in range(len(DIAGNOSES)) for row in order[lesions.targets[order] == at][:MOST_OF_A_DIAGNOSIS]]
    for name, entry in pellucid.compare(lesions.take(sorted(rows)), baselines="probe").entries.items():
        figures = (entry.figures[figure] for figure in ("balanced_accuracy", "balanced_accuracy_difference", "auc"))
        print(f"HAM10000, {len(rows)} lesions, {name}: balanced accuracy, its difference, AUC:", *figures)


if __name__ == "__main__":
    for part in (knees, severity, survival, another_clinic, diagnoses):
        if part.__name__ in (sys.argv[2:] or [part.__name__]):
            part()
