"""Covariates whose cells mean something other than they seem to."""

import numpy as np
import pytest

import pellucid
from tests.recipes import read_rows, with_columns, write_sheet


def age(number):
    return 50 + number * 7 % 23 + 12 * (number % 2)


def model_of(sheet, make, name="cells.csv", **options):
    data = with_columns(sheet, name, extra=lambda number, row: make(number))
    return pellucid.train(data, evidence="covariates", covariates="extra", **options), data


def decided(model, sheet, value):
    return model.predict(pellucid.read_data(sheet).cases[0], set={"extra": value})[0]


@pytest.mark.parametrize("code", [999, -999, -1, 0, 9999, 888, "999.0"])
def test_a_code_for_missing_is_refused_until_the_user_says_what_it_is(rated_nodules, code):
    def coded(number):
        return code if number % 9 == 0 else age(number)

    with pytest.raises(pellucid.PellucidError, match=f"--missing extra={float(code):g}.*--real extra="):
        model_of(rated_nodules, coded)
    blanks, _ = model_of(rated_nodules, lambda number: "" if number % 9 == 0 else age(number))
    missing, sheet = model_of(rated_nodules, coded, missing={"extra": code})
    assert missing.describe() == blanks.describe()
    assert missing.predict(sheet)[9].contributions[0].value is None
    real, sheet = model_of(rated_nodules, coded, real={"Extra": code})
    assert real.predict(sheet)[9].contributions[0].value == float(code)


def test_codes_at_both_ends_are_given_on_the_command_line_and_kept(rated_nodules, tmp_path, cli):
    codes = {0: -1, 1: 998, 2: 999}
    sheet = with_columns(rated_nodules, "ends.csv", extra=lambda number, row: codes.get(number % 11, age(number)))
    train = ("train", sheet, "--covariates", "extra", "--out", tmp_path / "model")
    assert cli(*train, "--missing", "extra=998,999")[0] == 2
    assert cli(*train, "--missing", "extra=998,999", "--missing", "extra=-1")[0] == 0
    assert "extra is blank" in decided(pellucid.load(tmp_path / "model"), sheet, 998).notes[0]


@pytest.mark.parametrize(
    "make",
    [
        lambda number: round(float(np.random.default_rng(number).lognormal(1, 1.5)), 1),
        lambda number: 0 if number % 3 == 0 else 15 + number % 40,
        lambda number: (-1, 1)[number // 2 % 2],
        lambda number: (1, 2, 5)[number % 3],
        lambda number: number % 11 - 5,
    ],
    ids=["skewed", "none or many", "two signs", "doses", "both signs"],
)
def test_ordinary_numbers_are_not_taken_for_codes(rated_nodules, make):
    model, sheet = model_of(rated_nodules, make)
    assert [report.contributions[0].value for report in model.predict(sheet)] == list(map(make, range(48)))


@pytest.mark.parametrize("code", [-1, 999])
def test_a_lone_case_with_a_code_is_sent_for_review(rated_nodules, code):
    assert "far from the usual" in decided(*model_of(rated_nodules, age), code).review_reasons[0]


def test_a_model_keeps_its_unit(rated_nodules, tmp_path):
    model, sheet = model_of(rated_nodules, lambda number: f"{age(number) - 40} mm")
    model.save(tmp_path / "model")
    model = pellucid.load(tmp_path / "model")
    same = [decided(model, sheet, value).score for value in ("25 mm", "2.5 cm", "2,5cm", "0.025 m", 25)]
    assert same == pytest.approx([same[0]] * 5)
    assert "learnt it in mm" in decided(model, sheet, "25 kg").reason
    in_cm = with_columns(sheet, "cm.csv", extra=lambda number, row: f"{(age(number) - 40) / 10} cm")
    assert [item.score for item in model.predict(in_cm)] == pytest.approx([item.score for item in model.predict(sheet)])


def test_a_unit_that_the_model_cannot_judge_is_sent_for_review(rated_nodules):
    assert "another unit" in decided(*model_of(rated_nodules, age), "6 cm").review_reasons[0]


def test_dicoms_ages_are_years(rated_nodules):
    model, sheet = model_of(rated_nodules, lambda number: f"{age(number):03}Y")
    plain, _ = model_of(rated_nodules, age, "plain.csv")
    assert decided(model, sheet, "061Y").contributions[0].value == 61
    assert decided(plain, sheet, "732M").score == pytest.approx(decided(model, sheet, 61).score)


@pytest.mark.parametrize("levels", [("-", "+", "++"), ("\u2013", "1+", "2+"), ("0", "1+", "2+")])
def test_a_dash_beside_pluses_is_a_level(rated_nodules, levels):
    model, sheet = model_of(rated_nodules, lambda number: levels[number % 5 // 2])
    expected = levels[0].replace("\u2013", "-")
    assert model.predict(sheet)[0].contributions[0].value == expected
    assert decided(model, sheet, levels[0]).contributions[0].value == expected


@pytest.mark.parametrize(
    ("levels", "cause"),
    [
        (("M", "male", "female"), "short for 'male'"),
        (("pos", "positive", "weak"), "short for 'positive'"),
        (("-", "positive", "positive"), "absent or unknown"),
        (("#REF!", "male", "female"), "spreadsheet error"),
    ],
)
def test_doubtful_levels_are_refused_in_covariates_and_concepts_alike(rated_nodules, levels, cause):
    with pytest.raises(pellucid.PellucidError, match=cause):
        model_of(rated_nodules, lambda number: levels[number % 3])
    with pytest.raises(pellucid.PellucidError, match=cause):
        pellucid.read_data(with_columns(rated_nodules, "c.csv", concept_x=lambda number, row: levels[number % 3]))


@pytest.mark.parametrize("levels", [("I", "II", "III", "IIIa"), ("A", "AB", "B", "O"), ("T1", "T1a", "T2", "T3")])
def test_stages_and_groups_are_not_taken_for_short_forms(rated_nodules, levels):
    model, sheet = model_of(rated_nodules, lambda number: levels[number // 2 % 4])
    assert {report.contributions[0].value for report in model.predict(sheet)} == set(levels)


def test_every_way_to_say_yes_is_one_level(rated_nodules):
    model, sheet = model_of(rated_nodules, lambda number: ("yes", "no", "Y", "no", "yes", "N", "TRUE")[number % 7])
    assert {report.contributions[0].value for report in model.predict(sheet)} == {"yes", "no"}
    assert decided(model, sheet, "y").score == decided(model, sheet, "yes").score


def test_a_column_that_results_are_broken_down_by_is_checked_too(rated_nodules):
    sheet = with_columns(rated_nodules, "by.csv", extra=lambda number, row: 999 if number % 9 == 0 else age(number))
    with pytest.raises(pellucid.PellucidError, match="--missing extra=999"):
        pellucid.crossval(sheet, by="extra")


@pytest.mark.parametrize(("encoding", "word"), [("cp1250", "złośliwy"), ("gbk", "恶性"), ("cp1252", "bénin")])
def test_a_code_page_that_was_assumed_is_named(nodules, cli, encoding, word):
    rows = read_rows(nodules)
    sheet = write_sheet(nodules.with_name("page.csv"), [[*rows[0], "note"], *([*row.values(), word] for row in rows)])
    assert "CSV UTF-8" not in cli("check", sheet)[1]
    sheet.write_bytes(sheet.read_text(encoding="utf-8").encode(encoding))
    printed = cli("check", sheet)[1]
    assert "Windows-1252" in printed
    assert "CSV UTF-8" in printed
