"""What joins a model, what keeps its place, and whose counts a refusal gives."""

from pathlib import Path

import numpy as np
import pytest

import pellucid
from pellucid.core.cases import Case, Cohort
from pellucid.core.variables import Variable
from pellucid.model.fitting import FittedHead, ValueTable, sparse_heads
from pellucid.model.verdicts import reserve_verdict
from pellucid.outcomes.classes import Classes
from tests.recipes import with_columns, write_nodules


def test_nothing_joins_that_does_not_beat_chance():
    """The plain model is below chance, as a model of noise often is out of fold."""
    random, targets = np.random.default_rng(0), np.arange(200) % 2
    cohort = Cohort(
        tuple(Case.of_file(str(at), Path(), label=str(label)) for at, label in enumerate(targets)), ("0", "1")
    )
    noise = random.normal(size=200)

    def head(lead):
        return FittedHead(None, np.column_stack([np.zeros(200), noise + lead * targets]), [])

    assert not reserve_verdict(["contours"], head(0.05), head(-0.6), Classes(), cohort)[0]
    assert reserve_verdict(["contours"], head(1.5), head(0.5), Classes(), cohort)[0]


def test_covariates_take_no_findings_place():
    random, targets = np.random.default_rng(0), np.arange(400) % 2
    values = random.normal(size=(400, 13)) + 0.5 * targets[:, None]
    owners = [Variable(str(at), "covariates" if at < 3 else "measurements") for at in range(13)]
    table = ValueTable.of(values, Classes(), targets, owners, [np.arange(13) == at for at in range(3)])
    assert [int((head.columns >= 3).sum()) for head in sparse_heads(table)[::2]] == [3, 5, 7, 10]


def test_a_class_of_two_patients_is_refused_with_that_count(nodules):
    sheet = with_columns(
        nodules, "two.csv", patient=lambda number, row: number if number % 2 == 0 else f"ill {number // 12}"
    )
    with pytest.raises(pellucid.PellucidError, match="'malignant' has 2 patients"):
        pellucid.crossval(sheet)


def test_too_few_positives_in_a_fold_are_refused_with_the_datas_count(nodules):
    with pytest.raises(pellucid.PellucidError, match="of your 12 "):
        pellucid.crossval(nodules, sensitivity=0.92)


def test_a_few_training_patients_among_many_are_refused_by_name(tmp_path):
    training = with_columns(write_nodules(tmp_path / "a", 100, 1), "p.csv", patient=lambda number, row: f"A{number}")
    model, other = pellucid.train(training, evidence="measurements"), write_nodules(tmp_path / "b", 100, 2)
    for shared in (8, 3):
        sheet = with_columns(other, "p.csv", patient=lambda at, row, shared=shared: f"{'AB'[at >= shared]}-{at}")
        with pytest.raises(pellucid.PellucidError, match=rf"{shared} patient.*'A-0', 'A-1', 'A-2'"):
            pellucid.evaluate(model, sheet)
    assert len(pellucid.evaluate(model, with_columns(other, "p.csv", patient=lambda at, row: f"B{at}")).cases) == 100
