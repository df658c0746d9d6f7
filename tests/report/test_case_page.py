"""A case's page: its arithmetic, its words and a reader's corrections."""

from dataclasses import replace
from datetime import date

import pytest

import pellucid
from pellucid.core.explanation import ModelCard
from pellucid.core.variables import CallRecord
from pellucid.report.case_page import case_page
from tests.recipes import random_explanation, read_rows

HOSTILE = "</script><script>alert(1)</script><img src=x onerror=alert(1)>"


def score(page):
    return float(page.get_attribute("#score", "data-exact"))


def downloaded(page, button, folder):
    with page.expect_download() as waiting:
        page.click(button)
    waiting.value.save_as(path := folder / waiting.value.suggested_filename)
    return path


@pytest.mark.parametrize("seed", range(6))
def test_the_page_and_python_agree_on_any_correction(visit, seed):
    own = pellucid.CaseReport.of(random_explanation(seed, classes=2 + seed % 3))
    page = visit(own.to_html())
    page.get_by_label("Correct c2").select_option("present" if seed % 2 else "absent")
    report = own.correct({"c2": bool(seed % 2)})
    assert score(page) == pytest.approx(report.score, abs=1e-9)
    assert (page.inner_text("#own"), page.inner_text("#prediction")) == (own.prediction, report.prediction)
    marks = [
        f"mark {name} {'present' if present else 'absent'}" for name, present in (report.smallest_flip() or {}).items()
    ]
    assert ("; ".join(marks) or "No correction") in page.inner_text("#flip")
    page.click("#reset")
    assert score(page) == pytest.approx(own.score, abs=1e-9)


def test_grades_levels_and_covariates_add_up_in_the_page_as_in_python(visit, rated_model, rated_nodules):
    report = rated_model.explain(rated_nodules, case="4")
    page = visit(report.to_html())
    assert score(page) == pytest.approx(report.score, abs=1e-9)
    assert "60" in page.locator(".step", has=page.get_by_role("button", name="age")).inner_text()
    page.get_by_label("Correct bulk").select_option("4")
    page.get_by_label("Correct outline").select_option("wide")
    expected = report.correct({"bulk": 4, "outline": "wide"})
    assert score(page) == pytest.approx(expected.score, abs=1e-9)
    assert expected.score != pytest.approx(report.score, abs=0.1)
    between = report.correct({"bulk": 3.3})
    assert score(visit(between.to_html())) == pytest.approx(between.score, abs=1e-9)


def test_corrections_survive_a_reload_a_saved_copy_and_training(visit, rated_model, rated_nodules, tmp_path):
    report = rated_model.explain(rated_nodules, case="4")
    page, expected = visit(report.to_html()), report.correct({"bulk": 4, "tiny": False})
    page.get_by_label("Correct bulk").select_option("4")
    page.get_by_label("Correct tiny").select_option("absent")
    page.reload()
    assert score(page) == pytest.approx(expected.score, abs=1e-9)
    copy, table = downloaded(page, "#save-page", tmp_path), downloaded(page, "#save-csv", tmp_path)
    page.click("#reset")
    page.evaluate("localStorage.clear()")
    assert score(visit(copy)) == pytest.approx(expected.score, abs=1e-9)
    assert (page.get_by_label("Correct bulk").input_value(), page.locator("#viewer svg").count()) == ("4", 1)
    assert read_rows(table) == [{"id": "4", "concept:bulk": "4", "concept:outline": "", "concept:tiny": "absent"}]
    taught = pellucid.train(rated_nodules, evidence="concepts", covariates="age", corrections=table)
    assert taught.describe() != rated_model.describe()
    assert score(visit(rated_model.explain(rated_nodules, case="6").to_html())) < 0


def test_the_models_decision_and_the_readers_stand_apart_in_print_too(visit):
    report = pellucid.CaseReport.of(random_explanation(3, 2))
    flipped = report.correct(report.smallest_flip())
    page = visit(flipped.to_html())
    for media in ("screen", "print"):
        page.emulate_media(media=media)
        assert page.inner_text("h1").startswith(f"Model: {report.prediction} probability of class 1 ")
        assert page.inner_text("#reader").startswith(
            f"Reader, with corrections: {flipped.prediction} probability of class 1 "
        )
        assert "The reader changed" in page.inner_text("#marks")
    assert flipped.text.startswith(f"The model decides {report.prediction} (probability of class 1 ")
    assert f"With the reader's corrections, the decision is {flipped.prediction} (" in flipped.text


def test_the_papers_shares_are_on_its_own_presets_page_alone(visit):
    report = pellucid.CaseReport.of(random_explanation(1, 2))
    assert "share" not in visit(report.to_html()).inner_text("main")
    shares = [f"{part['percentage']:.0f}" for part in report.to_dict()["contributions"]]
    page = visit(replace(report, model=ModelCard(as_published=True)).to_html())
    assert sorted(page.locator(".share").all_inner_texts()) == sorted(shares)


def test_a_concepts_record_says_how_often_its_call_is_right(visit):
    plain = random_explanation(0, 2)
    first, calls = plain.evidence[0], (CallRecord(370, 393, 375), CallRecord(2, 7, 25))
    rare = replace(first, variable=replace(first.variable, calls=calls))
    absent = replace(rare, variable=replace(rare.variable, name="other"), concept=replace(first.concept, mark=False))
    text = visit(
        case_page(replace(plain, evidence=(replace(rare, concept=replace(first.concept, mark=True)), absent)))
    ).inner_text("main")
    assert '"Present" was right in 2 of 7 cases; where present, it was found in 8% of 25 cases.' in text
    assert '"Absent" was right in 94% of 393 cases; where present, it was found in 8% of 25 cases.' in text


def test_a_page_names_its_model_its_date_its_classes_and_similar_cases(visit, rated_model, rated_nodules, tmp_path):
    rated_model.save(tmp_path / "study 7.pellucid")
    report = pellucid.load(tmp_path / "study 7.pellucid").explain(rated_nodules, "5", similar=rated_nodules)
    page = visit(report.to_html())
    assert f"Model study 7 ({report.model.fingerprint})" in page.inner_text("footer")
    assert str(date.today().year) in page.inner_text("footer")
    assert "knows only benign and malignant" in page.inner_text("#rule")
    assert page.locator("#similar tbody td:nth-child(2)").all_inner_texts() == ["malignant"] * 5
    assert page.inner_text("body").count("not a medical device") == 1
    assert page.pdf().count(b"/Type /Page\n") in (1, 2)


def test_users_text_stays_text(visit, tmp_path):
    plain = random_explanation(0, 2)
    evidence = (
        replace(plain.evidence[0], variable=replace(plain.evidence[0].variable, name=HOSTILE)),
        *plain.evidence[1:],
    )
    rule, name = replace(plain.rule, classes=(HOSTILE, HOSTILE + "2")), f'=1+"{HOSTILE}'
    page = visit(
        case_page(replace(plain, id=name, rule=rule, evidence=evidence, notes=(HOSTILE,), model=ModelCard(HOSTILE)))
    )
    page.get_by_label("Correct c1").select_option("present")
    assert read_rows(downloaded(page, "#save-csv", tmp_path))[0]["id"] == f"'{name}"
    page = visit(downloaded(page, "#save-page", tmp_path))
    assert page.inner_text("#prediction").startswith(HOSTILE)
    assert page.locator("img").count() == 0


def test_a_report_shows_itself_in_a_notebook(visit, rated_model, rated_nodules):
    frame = visit(rated_model.explain(rated_nodules, case="1")._repr_html_()).frame_locator("iframe")
    frame.get_by_label("Correct bulk").select_option("1")
    assert "The reader changed bulk" in frame.locator("#marks").inner_text()
