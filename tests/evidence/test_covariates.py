import json

import pytest

import pellucid
from tests.recipes import read_rows, with_columns


@pytest.fixture(scope="module")
def sheet(rated_nodules):
    return with_columns(
        rated_nodules,
        "covariates.csv",
        age=lambda number, row: "NA" if number == 2 else row["age"],
        smoker=lambda number, row: ("Never", "former ", "current", "never", "Current")[
            number // 2 % (5 if number % 2 else 2)
        ],
    )


@pytest.fixture(scope="module")
def model(sheet):
    return pellucid.train(sheet, evidence="measurements,contours", covariates="Age,smoker")


def parts(report):
    return {part.name: part for part in report.contributions}


def test_one_sum_holds_measurements_contours_and_covariates(model, sheet):
    data = model.explain(sheet, case="5").to_dict()
    assert {part["kind"] for part in data["contributions"]} == {"measurements", "contours", "covariates"}
    assert {part["name"]: part["value"] for part in data["contributions"] if part["kind"] == "covariates"} == {
        "age": 75,
        "smoker": "current",
    }


def test_a_blank_counts_as_the_average_and_the_case_says_so(model, sheet):
    report = model.explain(sheet, case="2")
    assert (parts(report)["age"].value, parts(report)["age"].contribution) == (None, 0)
    assert "age is blank" in report.notes[0]
    assert "not known" in report.to_html()


def test_a_lone_case_is_given_its_covariates(model, sheet, tmp_path, cli):
    model.save(tmp_path / "model")
    lone = ("explain", tmp_path / "model", sheet.with_name("5.nii.gz"), "--mask", sheet.with_name("5-mask.nii.gz"))
    assert cli(*lone, "--set", "age=75", "--set", "Smoker=CURRENT", "--out", tmp_path / "a.json")[0] == 0
    assert json.loads((tmp_path / "a.json").read_text())["score"] == pytest.approx(model.explain(sheet, case="5").score)
    for setting, cause in (("agee=75", "no covariate 'agee'"), ("age=old", "not a number")):
        status, printed = cli(*lone, "--set", setting, "--out", tmp_path / "b.json")
        assert (status, cause in printed) == (2, True)
    younger, older = (parts(model.explain(sheet, case="5", set={"age": age}))["age"].contribution for age in (50, 80))
    assert younger < 0 < older


@pytest.mark.parametrize("given", [{"age": 750}, {"smoker": "pipe"}])
def test_a_value_unlike_any_in_training_is_sent_for_review(model, sheet, given):
    assert next(iter(given)) in model.explain(sheet, case="5", set=given).review_reasons[0]


def test_a_sheet_without_the_column_is_refused(model, rated_nodules):
    with pytest.raises(pellucid.PellucidError, match="no such column"):
        model.predict(rated_nodules)


def test_thousands_are_read_by_the_whole_column(sheet):
    plain, grouped = (
        with_columns(
            sheet,
            f"{len(form)}.csv",
            cells=lambda at, row, form=form: format(900 + at * 37 % 50 * 10 + at % 2 * 90, form),
        )
        for form in ("", ",")
    )
    one, other = (pellucid.train(data, evidence="covariates", covariates="cells") for data in (plain, grouped))
    assert one.describe() == other.describe()
    assert other.explain(grouped, case="1").score == one.explain(plain, case="1").score


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda number, row: row["label"].upper(), "restates the label"),
        (lambda number, row: number % 2, "restates the label"),
        (lambda number, row: ("C34", "D14", "D38", "D14")[(number + 1) % 2 * (1 + number % 3)], "restates the label"),
        (lambda number, row: 1 + 2.5 * (number % 2) + number / 40, "restates the label"),
        (lambda number, row: number if number % 2 else "", "restates the label"),
        (lambda number, row: f"Name {number}", "48 different words"),
        (lambda number, row: 1, "under two values"),
    ],
)
def test_a_column_that_gives_the_label_away_or_says_nothing_is_refused(sheet, make, cause):
    with pytest.raises(pellucid.PellucidError, match=cause):
        pellucid.train(with_columns(sheet, "bad.csv", extra=make), covariates="extra")


def test_a_tree_asks_about_categories_in_words(sheet):
    model = pellucid.train(sheet, evidence="covariates", covariates="smoker", head="tree")
    assert "smoker is current" in model.explain(sheet, case="5").text


def test_compare_sets_covariates_and_the_image_apart_and_together(sheet, tmp_path):
    pellucid.compare(sheet, tmp_path, baselines="diameter", folds=3, evidence="measurements", covariates="age")
    aucs = {row["model"]: float(row["auc"]) for row in read_rows(tmp_path / "comparison.csv")}
    assert list(aucs)[:3] == ["pellucid (measurements)", "covariates alone", "image alone"]
    assert 0.6 < aucs["covariates alone"] < 0.9 < aucs["image alone"]
