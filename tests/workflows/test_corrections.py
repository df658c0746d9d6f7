"""Learning from readers' corrections, and showing similar cases."""

import shutil

import numpy as np
import pytest

import pellucid
from tests.recipes import read_rows, with_columns, write_sheet

HEADER = ["id", "concept:bulk", "concept:outline", "concept:tiny"]


@pytest.fixture(scope="module")
def sheet(rated_nodules):
    return with_columns(rated_nodules, "split.csv", split=lambda number, row: "test" if number >= 40 else "train")


def table_of(data, **options):
    return pellucid.train(data, evidence="concepts", **options).describe().rows


def test_corrections_train_as_the_same_labels_in_the_sheet_would(sheet, tmp_path):
    changed = {"concept:bulk": "3", "concept:outline": "wide", "concept:tiny": "0"}
    rows = [row | changed if number == 2 else row for number, row in enumerate(read_rows(sheet))]
    edited = write_sheet(sheet.with_name("edited.csv"), [list(rows[0]), *(row.values() for row in rows)])
    write_sheet(tmp_path / "2-corrections.csv", [HEADER, ["2", "3", "", ""], HEADER, ["2", "", "Wide", "absent"]])
    assert table_of(sheet, corrections=tmp_path) == table_of(edited) != table_of(sheet)


def test_corrections_of_test_rows_teach_nothing(sheet, tmp_path, cli):
    marks = write_sheet(tmp_path / "marks.csv", [HEADER, ["44", "4", "wide", "present"]])
    status, printed = cli("train", sheet, "--out", tmp_path / "model", "--evidence", "concepts", "--corrections", marks)
    assert (status, "left out 3 of test rows" in printed) == (0, True)
    assert pellucid.load(tmp_path / "model").describe().rows == table_of(sheet)


def test_corrections_of_a_borrowed_reader_reach_the_head(nodules, tmp_path):
    rows = [[number, "present" if number % 2 else "absent"] for number in range(24)]
    marks = write_sheet(tmp_path / "marks.csv", [["id", "concept:calcification"], *rows])
    weights = {row[1]: row[2] for row in table_of(nodules, concepts_from="lung-nodules", corrections=marks)}
    assert weights["calcification"] > 1


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([["99", "3", "", ""]], "0 cases of the data are called '99'"),
        ([["2", "7", "", ""]], "Write"),
        ([["2", "", "round", ""]], "middling or narrow or wide"),
        ([["2", "3", "", ""], ["2", "4", "", ""]], "another value"),
    ],
)
def test_faulty_corrections_are_refused_with_their_row(sheet, tmp_path, rows, words):
    with pytest.raises(pellucid.PellucidError, match=rf"row {len(rows) + 1}.*{words}"):
        pellucid.train(sheet, corrections=write_sheet(tmp_path / "marks.csv", [HEADER, *rows]))


def test_similar_cases_are_the_nearest_by_evidence_of_other_patients(rated_model, rated_nodules):
    report = rated_model.explain(rated_nodules, "5", similar=rated_nodules)
    parts = np.array(
        [[part.contribution for part in said.contributions] for said in rated_model.predict(rated_nodules)]
    )
    distances = np.linalg.norm(parts - parts[5], axis=1)
    nearest = [row for row in np.argsort(distances) if row not in (4, 5)][:5]
    assert report.to_dict()["similar"] == [
        {"id": str(row), "label": ("benign", "malignant")[row % 2], "distance": pytest.approx(distances[row])}
        for row in nearest
    ]
    assert "similar" not in rated_model.explain(rated_nodules, "5").to_dict()


def test_a_later_copy_of_a_cases_file_stands_and_training_says_what_changed(rated_nodules, tmp_path, caplog):
    header = ["id", "concept:bulk", "concept:tiny"]
    write_sheet(tmp_path / "4-corrections.csv", [header, ["4", "4", "absent"]])
    write_sheet(tmp_path / "4-corrections (1).csv", [header, ["4", "", "absent"]])
    with caplog.at_level("INFO", "pellucid"):
        model = pellucid.train(rated_nodules, evidence="concepts", corrections=tmp_path)
    assert "Corrected 'tiny' of '4' from" in caplog.text and "'bulk' of" not in caplog.text
    assert model.notes[-1].startswith("The corrections changed")
    pellucid.evaluate(model, rated_nodules, tmp_path / "study", allow_seen=True, reports=0)
    assert "Readers' corrections" in (tmp_path / "study/methods.txt").read_text()


def test_a_cases_own_copy_is_not_a_similar_case(nodule_model, nodules, tmp_path):
    case = pellucid.read_data(nodules).cases[5]
    image, mask = (shutil.copy(path, tmp_path / f"copy-{path.name}") for path in (case.path, case.mask))
    assert "5" not in [
        row["id"] for row in nodule_model.explain(image, mask=mask, similar=nodules).to_dict()["similar"]
    ]
