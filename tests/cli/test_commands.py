import json

import numpy as np
import pytest

from pellucid.core import extras
from tests.reading.dicom_files import make_series, save
from tests.recipes import read_rows, write_nodules, write_sheet


@pytest.fixture
def model(nodule_model, tmp_path):
    nodule_model.save(tmp_path / "model")
    return tmp_path / "model"


def test_train_then_evaluate(cli, nodules, tmp_path):
    status, printed = cli("train", nodules.parent, "--out", tmp_path / "model", "--sensitivity", 0.9)
    assert (status, "positive class is 'malignant'" in printed) == (0, True)
    new = write_nodules(tmp_path / "new", 12, seed=2)
    assert cli("evaluate", tmp_path / "model", new, "--out", tmp_path / "out", "--by", "Site")[0] == 0
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    rows = read_rows(tmp_path / "out/predictions.csv")
    truth, said = ([row[column] == "malignant" for row in rows] for column in ("label", "prediction"))
    errors = (np.array([float(row["p_malignant"]) for row in rows]) - truth) ** 2
    assert metrics["accuracy"]["value"] == pytest.approx(np.mean(np.equal(truth, said)))
    assert metrics["brier"]["value"] == pytest.approx(errors.mean())
    assert 0 <= metrics["brier"]["low"] < errors.mean() < metrics["brier"]["high"] < 0.5
    assert metrics["auc"]["value"] == 1
    assert list(read_rows(tmp_path / "out/predictions.csv")[0])[:6] == [
        "id",
        "prediction",
        "p_benign",
        "p_malignant",
        "review",
        "note",
    ]
    assert "By site" in (tmp_path / "out/report.html").read_text()
    assert "Baseline" in cli("describe", tmp_path / "model")[1]


@pytest.mark.parametrize("command", ["predict", "features"])
def test_a_bad_case_gets_its_row_and_the_rest_are_written(cli, command, model, nodules, tmp_path):
    (tmp_path / "cut.nii.gz").write_bytes(nodules.with_name("1.nii.gz").read_bytes()[:900])
    good = [nodules.with_name("0.nii.gz"), nodules.with_name("0-mask.nii.gz")]
    sheet = write_sheet(
        tmp_path / "new.csv", [["id", "path", "mask"], ["=SUM(A1)", *good], ["b", "cut.nii.gz", ""], ["007", *good]]
    )
    assert cli(command, *[model] * (command == "predict"), sheet, "--out", tmp_path / "out.csv")[0] == 1
    first, bad, last = read_rows(tmp_path / "out.csv")
    assert (first.pop("id"), last.pop("id")) == ("'=SUM(A1)", "007")
    assert first == last
    assert "cut.nii.gz" in bad["note"]


def test_features_are_identical_for_any_jobs(cli, chests, tmp_path):
    for preset in ("paper", "default"):
        for jobs in (1, 3):
            inputs = [chests.with_name(f"synthetic-chest-00{number}.nii.gz") for number in range(3)]
            assert (
                cli(
                    "features",
                    *inputs,
                    "--out",
                    tmp_path / f"{jobs}.csv",
                    "--preset",
                    preset,
                    "--jobs",
                    jobs,
                    "--no-cache",
                )[0]
                == 0
            )
        assert (tmp_path / "1.csv").read_bytes() == (tmp_path / "3.csv").read_bytes()
        columns = read_rows(tmp_path / "1.csv")[0].keys()
        assert ({"otsu.contour_count", "otsu.area_mean", "otsu.perimeter_max"} <= columns) == (preset == "paper")


def test_ids_never_steer_a_path(cli, model, nodules, tmp_path):
    files = [nodules.with_name("0.nii.gz"), nodules.with_name("0-mask.nii.gz")]
    sheet = write_sheet(
        tmp_path / "new.csv", [["id", "path", "mask"], *([name, *files] for name in ("../../up", "<script>", "index"))]
    )
    assert cli("explain", model, sheet, "--out", tmp_path / "a/b")[0] == 0
    assert [path.parent for path in tmp_path.rglob("*.html")] == [tmp_path / "a/b"] * 4
    page = (tmp_path / "a/b/index.html").read_text()
    assert ">&lt;script&gt;<" in page
    assert page.count("<script>") == page.count("</script>") == 1  # the list's own


def test_a_report_holds_no_patient_tag(cli, nodules, tmp_path):
    assert cli("train", nodules, "--out", tmp_path / "model", "--region", "whole")[0] == 0
    scan = save(make_series(), tmp_path / "scan")
    for name in ("a.html", "a.json"):
        assert cli("explain", tmp_path / "model", scan, "--out", tmp_path / name)[0] == 0
        assert "secret" not in (tmp_path / name).read_text().lower()


def test_a_concept_is_corrected_on_the_command_line(cli, lesion_model, lesions, tmp_path):
    lesion_model.save(tmp_path / "model")
    marks = ["--correct", "Blue veil=present", "--correct", "dark dots=absent"]
    assert (
        cli(
            "explain",
            tmp_path / "model",
            lesions,
            "--case",
            "synthetic-lesion-150",
            "--out",
            tmp_path / "a.json",
            *marks,
        )[0]
        == 0
    )
    expected = lesion_model.explain(lesions, case="synthetic-lesion-150").correct(
        {"blue veil": True, "dark dots": False}
    )
    assert json.loads((tmp_path / "a.json").read_text())["score"] == pytest.approx(expected.score)


def test_compare(cli, nodules, tmp_path):
    assert cli("compare", nodules, "--out", tmp_path, "--baselines", "hc2-tree,forest,diameter", "--folds", 3)[0] == 0
    rows = read_rows(tmp_path / "comparison.csv")
    assert [(row["model"], row["black_box"]) for row in rows] == [
        ("pellucid", "false"),
        ("hc2-tree", "false"),
        ("forest", "true"),
        ("column:diameter", "false"),
    ]
    for row in rows:
        assert float(row["auc_difference"]) == pytest.approx(float(row["auc"]) - float(rows[0]["auc"]))
        assert min(float(row[cost]) for cost in ("train_seconds", "predict_seconds", "size_bytes")) > 0
    assert 'src="data:image/svg+xml' in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train nowhere --out OUT", "no such file"),
        ("train DATA --out DATA", "overwritten"),
        ("train DATA --out OUT --size 1x2x3", "--preset paper"),
        ("train DATA --out OUT --preset paper --size big", "three whole numbers"),
        ("train DATA --out OUT --backbone resnet18", "--backbone has no use"),
        ("train DATA --out OUT --sensitivity 95", "like 0.95"),
        ("train DATA --out OUT --positive cancer", "not a class"),
        ("train DATA --out OUT --jobs 0", "--jobs"),
        ("train DATA --out OUT --column path", "NAME=VALUE"),
        ("predict DATA DATA --out OUT.csv", "not a Pellucid model"),
        ("predict MODEL DATA --out DATA", "overwritten"),
        ("explain MODEL DATA --out OUT.html", "--case"),
        ("explain MODEL DATA --out OUT.pdf", ".html or .json"),
        ("export MODEL --out OUT.onnx", "Only a model of photographs"),
        ("compare DATA --out OUT --baselines site", "plain numbers"),
        ("compare DATA --out OUT --baselines oracle", "not a baseline"),
        ("crossval DATA --out OUT --by ward", "no further column"),
        ("reproduce contours-1 DATA --out OUT --only model=x", "Choose from"),
    ],
)
def test_a_mistake_gets_one_message_and_status_2(cli, arguments, cause, model, nodules, tmp_path):
    places = {"DATA": nodules, "MODEL": model}
    words = [places.get(word, word.replace("OUT", str(tmp_path / "out"))) for word in arguments.split()]
    status, printed = cli(*words)
    assert (status, printed.count("Error:")) == (2, 1)
    assert cause in printed
    assert not list(tmp_path.glob("out*"))


def test_a_missing_extra_is_named(cli, lesions, nodules, tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    assert '".[concepts]"' in cli("train", lesions, "--out", tmp_path / "model")[1]
    assert '".[cluster]"' in cli("check", nodules, "--cluster", "tcp://127.0.0.1:1")[1]


def test_the_cache_can_be_cleared(cli, nodules, tmp_path, monkeypatch):
    monkeypatch.setenv("PELLUCID_CACHE", str(tmp_path))
    cli("check", nodules)
    assert "32 entries" in cli("cache")[1]  # each case, and the anatomy of eight
    assert ": 0 entries" in cli("cache", "clear")[1]
