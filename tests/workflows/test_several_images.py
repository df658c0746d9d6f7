"""Cases of several images. The pairs are synthetic, and their class lies only in the change."""

import json

import numpy as np
import pytest

import pellucid
from pellucid.synthetic.cells import write_cells
from tests.recipes import read_rows, with_columns, write_pairs, write_sheet


def test_the_change_is_found_named_and_drawn_in_both_images(pairs, pair_model, tmp_path):
    found = pellucid.evaluate(pair_model, write_pairs(tmp_path, 20, seed=1))
    assert found.metrics["auc"].value > 0.95
    alone = pellucid.crossval(pairs, columns={"path": "path:later"}, evidence="measurements", positive="growing")
    assert alone.metrics["auc"].value < 0.8
    report = pair_model.explain(pairs, case="1-first")
    top = max(report.contributions, key=lambda part: part.contribution).evidence
    assert (top.variable.images, top.unit, top.value > 10) == (("first", "later"), "%", True)
    assert "Change in" in report.text and "from first to later" in report.text
    assert list(report.pictures) == ["first", "later"]
    assert top.place is not None and top.earlier_place is not None
    written = report.to_dict()
    assert written["baseline"] + sum(part["contribution"] for part in written["contributions"]) == pytest.approx(
        report.score
    )


def test_a_change_in_size_is_a_percent_of_the_first(pairs, pair_model):
    classifier = pair_model.classifier
    change = next(item for item in classifier.changes if item.before == "first: lesion.volume")
    volumes = (
        pellucid.features(pellucid.read_data(pairs).take([1]), evidence="measurements")
        .to_frame()
        .set_index("id")["lesion.volume"]
    )
    low, high = classifier.explainer.usual_ranges(change.variable)["growing"]
    assert low - 30 < 100 * (volumes["1-first-later"] / volumes["1-first-first"] - 1) < high + 30
    assert low > 30


def test_a_missing_image_is_a_declared_blank(pairs, pair_model, tmp_path):
    blanks = {
        f"{role}:later": lambda number, row, role=role: "" if number % 9 == 0 else row[f"{role}:later"]
        for role in ("path", "mask")
    }
    sheet = with_columns(pairs, "gaps.csv", **blanks)
    model = pellucid.train(sheet, tmp_path / "model", positive="growing")
    said = pellucid.load(tmp_path / "model").explain(sheet, case="0-first")
    assert "no image 'later'" in said.unfamiliar
    assert all(part.value is None and not part.contribution for part in said.contributions if "later" in part.name)
    assert list(said.pictures) == ["first"]
    assert not model.predict(sheet)[1].unfamiliar


def test_sheets_and_models_must_agree_on_the_images(pairs, pair_model, nodule_model, nodules):
    with pytest.raises(pellucid.PellucidError, match="path:first, path:later"):
        pair_model.predict(nodules)
    with pytest.raises(pellucid.PellucidError, match="--column path=path:first"):
        nodule_model.predict(pairs)
    rows = read_rows(pairs)[:2]
    turned = write_sheet(
        pairs.with_name("turned.csv"), [list(rows[0])[::-1], *(list(row.values())[::-1] for row in rows)]
    )
    assert [said.score for said in pair_model.predict(turned)] == [said.score for said in pair_model.predict(pairs)[:2]]
    with pytest.raises(pellucid.PellucidError, match="no 'path:latter'"):
        pellucid.read_data(with_columns(pairs, "typo.csv", **{"mask:latter": lambda number, row: "x"}))


def test_a_follow_up_that_is_another_cases_baseline_is_a_leak(pairs, pair_model):
    crossed = {
        f"{role}:first": lambda number, row, role=role: (
            read_rows(pairs)[0][f"{role}:later"] if number == 39 else row[f"{role}:first"]
        )
        for role in ("path", "mask")
    }
    sheet = with_columns(pairs, "crossed.csv", split=lambda number, row: "test" if number > 30 else "train", **crossed)
    assert any("both sides" in problem for problem in pellucid.check(sheet).problems)


def test_studies_and_exports_take_several_images(pairs, pair_model, tmp_path):
    compared = pellucid.compare(
        pairs, tmp_path / "c", folds=2, baselines="hc3-logistic", evidence="measurements", positive="growing"
    )
    assert compared.entries["pellucid (measurements)"].figures["auc"].value > 0.9
    assert "between images were variables" in (tmp_path / "c/methods.txt").read_text()
    pair_model.explain_all(pairs, tmp_path / "maps", kind="nifti", case="1-first")
    assert json.loads((tmp_path / "maps/1-first-later/explanation.json").read_text())["prediction"] == "growing"
    assert pellucid.audit(pair_model, pairs)["images"].concern is None


def test_each_picture_has_patterns_of_its_own_to_name(tmp_path):
    rows = read_rows(write_cells(tmp_path, 80))
    others = write_cells(tmp_path / "others", 80, seed=1)
    order = np.random.default_rng(0).permutation(80)
    table = [
        [f"others/{read_rows(others)[at]['path']}", row["path"], row["label"]]
        for at, row in zip(order, rows, strict=True)
    ]
    sheet = write_sheet(tmp_path / "two.csv", [["path:idle", "path:telling", "label"], *table])
    model = pellucid.train(sheet, resolution=112)
    assert {name.split(":")[0] for name in model.classifier.explainer.used} == {"telling"}
    name = min(model.classifier.explainer.used)
    assert f'data-pattern="{name}"' in pellucid.atlas(model, sheet, tmp_path / "atlas.html").read_text()
    revised = pellucid.revise(
        model, sheet, write_sheet(tmp_path / "names.csv", [["pattern", "name"], [name, "granules"]])
    )
    assert "telling: granules" in revised.classifier.explainer.used
    rejected = pellucid.revise(model, sheet, write_sheet(tmp_path / "keep.csv", [["pattern", "keep"], [name, "no"]]))
    assert name not in rejected.classifier.explainer.columns
