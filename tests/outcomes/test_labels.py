"""Labels, times and events as users type them."""

import numpy as np
import pytest

import pellucid
from pellucid.core.scale_rules import as_sides
from pellucid.outcomes.catalogue import outcome_of
from pellucid.outcomes.labels import grade_order
from pellucid.settings.fields import parsed
from pellucid.settings.training import Training
from tests.outcomes.cohorts import cohort_of
from tests.recipes import with_columns

TIMES = [str(30 * at) for at in range(20)]
EVENTS = ["1", "0"] * 10


def read(cohort, **options):
    outcome = outcome_of(parsed(Training, options), cohort)
    return outcome, outcome.labelled(cohort)


@pytest.mark.parametrize(
    "names",
    [
        ("2", "9", "10"),
        ("-1", "0.5", "1,5"),
        ("none", "mild", "moderate", "severe"),
        ("I", "II", "III", "IV"),
        ("Stage 0", "stage I", "stage IV"),
        ("KL0", "KL2", "KL10"),
        ("CT-0", "CT-1", "CT-2"),
    ],
)
def test_grades_show_their_order(names):
    assert grade_order(sorted(names, reverse=True)) == names


def test_grades_with_no_plain_order_need_the_users_word():
    cohort = cohort_of(label=["early", "late", "advanced"] * 4)
    with pytest.raises(pellucid.PellucidError, match="--grades"):
        read(cohort, outcome="grade")
    assert read(cohort, outcome="grade", grades="Early,advanced,late")[1].classes == ("early", "advanced", "late")


def test_labels_that_look_like_grades_or_numbers_get_a_hint(nodules, caplog):
    with pytest.raises(pellucid.PellucidError, match="--outcome number"):
        pellucid.train(with_columns(nodules, "sizes.csv", label=lambda number, row: 3.5 * number))
    with caplog.at_level("INFO", "pellucid"):
        model = pellucid.train(with_columns(nodules, "graded.csv", label=lambda number, row: number % 3))
    assert model.outcome == "class"
    assert "--outcome grade" in caplog.text


def test_numbers_are_read_with_decimal_commas_and_units_and_a_blank_is_refused():
    labels = [f"{at},5 mm" for at in range(20)]
    outcome, cohort = read(cohort_of(label=labels), outcome="number")
    assert outcome.targets(cohort).tolist() == [at + 0.5 for at in range(20)]
    assert outcome.targets(outcome.labelled(cohort_of(label=["2 cm"]))).tolist() == [20]
    with pytest.raises(pellucid.PellucidError, match=r"1 case.*no label: '20'"):
        read(cohort_of(label=[*labels, "n/a"]), outcome="number")


def test_a_mostly_zero_or_mostly_full_percent_has_strata():
    for labels in ([0] * 30 + [5, 9, 20, 40, 41], [100] * 30 + [5, 9, 20, 40, 41]):
        assert len(set(read(cohort_of(label=labels), outcome="number")[1].targets)) == 2


@pytest.mark.parametrize("spread", ["even", "growing"])
def test_prediction_intervals_cover_nine_in_ten_new_cases_and_no_amount_is_negative(spread):
    random = np.random.default_rng(0)
    covered = []
    for _ in range(30):
        scores = random.exponential(10, 300)
        truth = np.maximum(scores + random.normal(size=300) * (3 if spread == "even" else scores / 3), 0).round(1)
        outcome, cohort = read(cohort_of(label=truth[:100]), outcome="number")
        calibration, rule = outcome.link(as_sides(scores[:100]), cohort)
        low, high = np.transpose([rule.interval(row) for row in calibration.apply(as_sides(scores[100:]))])
        covered.append((low <= truth[100:]) & (truth[100:] <= high))
        assert low.min() >= 0
    assert 0.88 < np.mean(covered) < 0.93


def test_events_may_be_words():
    words = ["Dead", "alive", "yes", "censored", "TRUE", "0.0"] * 3 + ["1", "No"]
    outcome, cohort = read(cohort_of(time=TIMES, event=words), outcome="survival")
    assert outcome.targets(cohort)[:, 1].tolist() == [1, 0] * 10


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"time": ["-3", *TIMES[1:]]}, {}, "negative time: '0'"),
        ({"time": ["", *TIMES[1:]]}, {}, "no time: '0'"),
        ({"time": ["2021-03-04", *TIMES[1:]]}, {}, "not a number"),
        ({"event": ["", *EVENTS[1:]]}, {}, "no event: '0'"),
        ({"event": ["1", "2"] * 10}, {}, "the event '2'"),
        ({"event": ["0"] * 20}, {}, "at least 8 events"),
        ({"event": None}, {}, "--column event=NAME"),
        ({}, {"horizons": "365,900"}, "nobody was followed for 900"),
        ({}, {"covariates": "Time"}, "cannot be evidence"),
        ({}, {"sensitivity": 0.9}, "goes with --outcome class"),
    ],
)
def test_doubtful_follow_up_is_refused_with_its_cause(columns, options, message):
    columns = {name: values for name, values in ({"time": TIMES, "event": EVENTS} | columns).items() if values}
    with pytest.raises(pellucid.PellucidError, match=message):
        read(cohort_of(**columns), outcome="survival", **options)
