import json

import pytest

import pellucid
from tests.processes import run_python
from tests.recipes import with_columns, write_nodules


def test_each_kind_of_concept_gets_its_own_metric(rated_nodules):
    evaluation = pellucid.crossval(rated_nodules, folds=3, evidence="concepts")
    names = ("concept_auc", "concept_spearman", "concept_balanced_accuracy")
    assert min(evaluation.metrics[name].value for name in names) > 0.75
    assert [table.rows[0][0] for table in evaluation.tables] == ["benign", "AUC", "Cases", "tiny", "bulk", "outline"]


def test_every_concept_is_listed_on_its_raters_scale_with_a_place(rated_model, rated_nodules):
    report = rated_model.explain(rated_nodules, case="1")
    found = {item.name: item for item in report.evidence}
    truth = pellucid.read_data(rated_nodules).cases[1].concepts
    assert found["bulk"].value == pytest.approx(truth["bulk"], abs=0.7)
    assert (found["outline"].value, found["tiny"].concept.present) == (truth["outline"], False)
    assert all(found[name].place.caption for name in truth)


def test_corrections_by_level_agree_in_python_and_on_the_command_line(rated_model, rated_nodules, tmp_path, cli):
    rated_model.save(tmp_path / "model")
    marks = ("--correct", "bulk=3,5", "--correct", "Outline=WIDE", "--correct", "tiny=absent")
    assert cli("explain", tmp_path / "model", rated_nodules, "--case", 0, "--out", tmp_path / "a.json", *marks)[0] == 0
    report = rated_model.explain(rated_nodules, case="0")
    data = json.loads((tmp_path / "a.json").read_text())
    assert data["score"] == pytest.approx(report.correct({"bulk": 3.5, "outline": "wide", "tiny": False}).score)
    assert data["score"] > data["uncorrected"]["score"] == pytest.approx(report.score)
    low, middle, high = (report.correct({"bulk": grade}).score for grade in (2, 2.5, 3))
    assert middle == pytest.approx((low + high) / 2)
    assert report.correct(report.smallest_flip()).prediction != report.prediction
    for marks, cause in (
        ({"bulk": 9}, "a grade from"),
        ({"outline": "round"}, "or narrow"),
        ({"age": 3}, "no concept"),
    ):
        with pytest.raises(pellucid.PellucidError, match=cause):
            report.correct(marks)


def test_a_tree_reads_concepts_and_takes_no_corrections(rated_nodules):
    report = pellucid.train(rated_nodules, evidence="concepts", head="tree").explain(rated_nodules, case="1")
    assert (report.prediction, 'aria-label="Correct' in report.to_html()) == ("malignant", False)
    with pytest.raises(pellucid.PellucidError, match="tree takes no corrections"):
        report.correct({"tiny": True})


def test_ratings_that_the_image_does_not_show_cannot_carry_the_label_to_the_head(rated_nodules):
    def label(number, row):
        return ("benign", "malignant")[number * 7 // 3 % 2]

    sheet = with_columns(
        rated_nodules, "secret.csv", label=label, concept_hunch=lambda at, row: 1 + 4 * (at * 7 // 3 % 2)
    )
    assert pellucid.crossval(sheet, folds=3, evidence="concepts").metrics["auc"].value < 0.7


def test_they_need_no_torch(rated_nodules, tmp_path):
    code = """
import sys, pellucid
model = pellucid.train(sys.argv[1], covariates="age")
model.explain(sys.argv[1], case="1").to_html(), pellucid.audit(model, sys.argv[1], sample=2, allow_seen=True)
print("torch" in sys.modules)
"""
    assert run_python(code, rated_nodules) == "False\n"


def test_another_model_lends_its_reader_and_knows_its_training_cases(rated_model, rated_nodules, tmp_path):
    rated_model.save(pretrained := tmp_path / "pretrained")
    plain = write_nodules(tmp_path / "plain", 24, seed=11)
    pellucid.train(plain, tmp_path / "model", evidence="concepts", concepts_from=pretrained)
    assert pellucid.crossval(plain, folds=2, concepts_from=pretrained).metrics["auc"].value > 0.95
    with pytest.raises(pellucid.PellucidError, match=r"reader of --concepts-from was trained on 48"):
        pellucid.crossval(rated_nodules, concepts_from=pretrained)
    pretrained.unlink()
    model = pellucid.load(tmp_path / "model")
    ours, theirs = (
        {item.name: item.value for item in each.explain(rated_nodules, case="1").evidence}
        for each in (model, rated_model)
    )
    assert ours == {name: theirs[name] for name in ("bulk", "outline", "tiny")}
    with pytest.raises(pellucid.PellucidError, match="trained on 48"):
        pellucid.evaluate(model, rated_nodules)
