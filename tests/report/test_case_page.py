"""A case's page: its arithmetic, its words and a reader's corrections."""

import re
from dataclasses import replace
from datetime import date

import pytest

import pellucid
from pellucid.core.decision import DecisionRule
from pellucid.core.explanation import Choice, ConceptReading, Evidence, ModelCard
from pellucid.core.variables import CallRecord, Kind, Variable
from pellucid.core.wording import mark_in_words
from pellucid.report.case_page import case_page
from tests.outcomes.cohorts import OPTIONS, with_outcomes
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
    absent = replace(
        rare,
        variable=replace(rare.variable, name="other"),
        effects=(0.0, 0.0),
        concept=replace(first.concept, mark=False, probability=0.01),
    )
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
    assert page.locator("#similar img").count() == 5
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


@pytest.mark.parametrize("outcome", ["grade", "number", "survival"])
def test_the_page_and_python_give_one_answer_for_every_outcome(visit, outcome, rated_nodules):
    sheet = with_outcomes(rated_nodules, lambda row: float(row["diameter"]) / 20 - 0.3)
    own = pellucid.train(sheet, evidence="concepts", **OPTIONS[outcome]).explain(sheet, case="4")
    report = own.correct({"bulk": 3, "outline": "wide"})
    page = visit(own.to_html())
    page.get_by_label("Correct bulk").select_option("3")
    page.get_by_label("Correct outline").select_option("wide")
    assert score(page) == pytest.approx(report.score, abs=1e-9)
    assert page.inner_text("#reader").endswith(f"{report.headline} {report.rule.details(report.class_scores)}")
    marks = [f"mark {name} {mark_in_words(mark)}" for name, mark in (report.smallest_flip() or {}).items()]
    assert "; ".join(marks) in page.inner_text("#flip")
    assert page.evaluate("reader.scrollWidth <= reader.clientWidth")
    lowest, *_, highest = own.rule.strata
    usual = re.search(r"Usually [^(]+\((.+?)\), [^(]+\((.+?)\)\.", page.inner_text("#waterfall"))
    assert usual.groups() == (lowest, highest)
    assert page.locator(".sides").bounding_box()["height"] < 30  # one line


def test_the_smallest_change_is_the_nearest_grade(visit):
    choices = tuple(Choice(float(grade), float(grade), (0.0, float(grade))) for grade in range(1, 6))
    grade = Variable("spikes", "concepts", Kind.GRADE, ends=(1, 5), rated=True)
    evidence = Evidence(grade, 1.2, (0.0, 1.2), concept=ConceptReading(1.2, None, choices))
    report = pellucid.CaseReport.of(
        replace(
            random_explanation(0, 2), class_baselines=(0.0, -2.5), evidence=(evidence,), rule=DecisionRule(("a", "b"))
        )
    )
    assert report.smallest_flip() == {"spikes": 3}
    assert visit(report.to_html()).inner_text("#flip").endswith("mark spikes 3.")


def test_agreeing_changes_nothing_and_a_concept_with_no_weight_says_so(visit):
    plain = random_explanation(0, 2)
    idle = plain.evidence[1]
    choices = tuple(replace(choice, effects=(0.0, 0.0)) for choice in idle.concept.choices)
    idle = replace(idle, effects=(0.0, 0.0), concept=replace(idle.concept, choices=choices))
    report = pellucid.CaseReport.of(replace(plain, evidence=(plain.evidence[0], idle)))
    assert report.evidence[0].call == "present" and report.evidence[0].value < 0.9
    assert report.correct({"c0": True}).score == report.score
    assert "marking that changes nothing" in report.correct({"c1": True}).text
    page = visit(report.to_html())
    page.get_by_label("Correct c0").select_option("present")
    assert score(page) == pytest.approx(report.score, abs=1e-9)
    assert "agrees that c0 is present" in page.inner_text("#marks")
    assert page.inner_text("main").count("a correction cannot change the answer") == 1


def test_two_tabs_keep_both_corrections_and_an_undo_can_be_redone(browser, tmp_path):
    report = pellucid.CaseReport.of(random_explanation(2, 2))
    marks = {item.name: not item.concept.present for item in report.evidence[:2]}
    report.save(tmp_path / "case.html")
    with browser.new_context() as context:
        tabs = [context.new_page() for _ in marks]
        for tab in tabs:
            tab.goto((tmp_path / "case.html").as_uri())
        for tab, (name, mark) in zip(tabs, marks.items(), strict=True):
            tab.wait_for_timeout(200)
            tab.get_by_label(f"Correct {name}").select_option(mark_in_words(mark))
        expected = pytest.approx(report.correct(marks).score, abs=1e-9)
        assert score(tabs[1]) == expected
        page = tabs[0]
        page.goto(downloaded(tabs[1], "#save-page", tmp_path).as_uri())
        page.click("#reset")
        page.reload()
        assert score(page) == pytest.approx(report.score, abs=1e-9)
        page.click("#redo")
        assert score(page) == expected


def test_why_not_shows_the_sum_against_any_other_class(visit):
    report = pellucid.CaseReport.of(random_explanation(5, 4))
    page = visit(report.to_html())
    for name in report.rivals:
        page.get_by_label("Why not").select_option(label=name)
        assert score(page) == pytest.approx(report.why_not(name).score, abs=1e-9)
        assert page.inner_text("#because").startswith(f"Against {name}:")


def test_two_images_stand_side_by_side_each_with_its_marks(visit, pair_model, pairs):
    page = visit(pair_model.explain(pairs, case="1-first").to_html())
    first, later = (page.locator(name).bounding_box() for name in ("#viewer", "#viewer-1"))
    assert first["y"] == later["y"] and first["x"] + first["width"] <= later["x"]
    assert page.inner_text("#shown") == page.inner_text("#shown-1")
    assert page.inner_text("#shown").startswith("Change in")
    assert all(page.locator(f"{name} :is(.filled, .lines)").count() for name in ("#viewer", "#viewer-1"))
