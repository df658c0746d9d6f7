"""The pages in headless Chromium. Any network request or console error fails the test."""

import os
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

import pellucid
from pellucid.report.case_page import case_page
from tests.recipes import random_explanation

CHROMIUM = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
pytestmark = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"), reason="needs Chromium on PATH, or named by CHROMIUM"
)
HOSTILE = "</script><script>alert(1)</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, tmp_path):
    page, trouble = browser.new_page(), []
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))
    page.on("console", lambda message: message.type != "error" or trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append("a dialog") or dialog.dismiss())

    def open_page(source):
        if isinstance(source, str):
            (tmp_path / "page.html").write_text(source, encoding="utf-8")
            source = tmp_path / "page.html"
        page.goto(source.as_uri())
        return page

    yield open_page
    page.close()
    assert not trouble


def score(page):
    return float(page.get_attribute("#score", "data-exact"))


def layers(page):
    return page.eval_on_selector_all("#viewer img", "images => images.map(image => image.src)")


def test_a_contour_report_moves_through_slices_by_keyboard(visit, chest_model, chests):
    report = chest_model.explain(chests, case="synthetic-chest-027")
    page = visit(report.to_html())
    weightiest = max(report.contributions, key=lambda part: abs(part.contribution))
    deciding = weightiest.evidence.place.slice_shares.argmax()
    assert score(page) == pytest.approx(report.score, abs=1e-9)
    assert f"Slice {deciding + 1} of 12" in page.inner_text("#place")
    before = layers(page)
    assert len(before) == 3
    page.focus("#slider")
    page.keyboard.press("ArrowLeft" if deciding else "ArrowRight")
    assert f"Slice {deciding or 2} of 12" in page.inner_text("#place")
    assert layers(page)[0] != before[0]
    assert page.inner_text("body").count("not a medical device") == 1


def test_a_concept_report_shows_maps_and_takes_corrections(visit, lesion_model, lesions):
    report = lesion_model.explain(lesions, case="synthetic-lesion-150")
    page = visit(report.to_html())
    before = layers(page)
    page.locator(".choose").last.press("Enter")
    assert layers(page)[0] == before[0]
    assert layers(page)[-1] != before[-1]
    flip = report.smallest_flip()
    for name, present in flip.items():
        page.get_by_label(f"Correct {name}").select_option("present" if present else "absent")
    assert score(page) == pytest.approx(report.correct(flip).score, abs=1e-9)
    assert page.inner_text("#prediction") == report.correct(flip).prediction != report.prediction
    page.click("#reset")
    assert score(page) == pytest.approx(report.score, abs=1e-9)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.pdf().count(b"/Type /Page\n") in (1, 2)


@pytest.mark.parametrize("seed", range(12))
def test_the_page_and_python_agree_on_any_correction(visit, seed):
    report = pellucid.CaseReport.of(random_explanation(seed, classes=2 + seed % 3))
    page = visit(report.to_html())
    page.get_by_label("Correct c2").select_option("present" if seed % 2 else "absent")
    report = report.correct({"c2": bool(seed % 2)})
    assert score(page) == pytest.approx(report.score, abs=1e-9)
    assert page.inner_text("#prediction") == report.prediction
    assert page.is_visible("#near") == report.review
    marks = [
        f"mark {name} {'present' if present else 'absent'}" for name, present in (report.smallest_flip() or {}).items()
    ]
    assert ("; ".join(marks) or "No correction") in page.inner_text("#flip")


def test_users_text_stays_text(visit):
    plain = random_explanation(0, 2)
    evidence = (
        replace(plain.evidence[0], variable=replace(plain.evidence[0].variable, name=HOSTILE)),
        *plain.evidence[1:],
    )
    rule = replace(plain.rule, classes=(HOSTILE, HOSTILE + "2"))
    page = visit(case_page(replace(plain, id=HOSTILE, rule=rule, evidence=evidence, notes=(HOSTILE,))))
    assert page.inner_text("#prediction").startswith(HOSTILE)
    assert page.locator("img").count() == 0


def test_a_report_shows_itself_in_a_notebook(visit, nodule_model, nodules):
    report = nodule_model.explain(nodules, case="1")
    assert (
        visit(report._repr_html_())
        .frame_locator("iframe")
        .locator("#rule:not(:empty)")
        .inner_text()
        .startswith("The model calls malignant")
    )


def test_the_evaluation_report_sorts_and_links_its_cases(visit, chest_model, chests, tmp_path):
    pellucid.evaluate(chest_model, chests, tmp_path / "out")
    page = visit(tmp_path / "out/report.html")
    truth = [float(text) for text in page.locator("#cases td.number").all_inner_texts()]
    assert truth == sorted(truth)
    for _ in range(2):
        page.locator("#cases th button").first.press("Enter")
    assert page.locator("#cases a").first.inner_text() == "synthetic-chest-031"
    page.locator("#cases a").first.click()
    page.wait_for_selector("#viewer img")
    assert page.title() == "Case synthetic-chest-031"


def test_grades_levels_and_covariates_add_up_in_the_page_as_in_python(visit, rated_model, rated_nodules):
    report = rated_model.explain(rated_nodules, case="4")
    page = visit(report.to_html())
    assert score(page) == pytest.approx(report.score, abs=1e-9)
    assert "60" in page.locator(".step", has_text="age").last.inner_text()
    page.get_by_label("Correct bulk").select_option("4")
    page.get_by_label("Correct outline").select_option("wide")
    expected = report.correct({"bulk": 4, "outline": "wide"})
    assert score(page) == pytest.approx(expected.score, abs=1e-9)
    assert expected.score != pytest.approx(report.score, abs=0.1)


def test_a_page_saved_with_corrections_names_both_decisions(visit):
    report = pellucid.CaseReport.of(random_explanation(3, 2))
    flipped = report.correct(report.smallest_flip())
    page = visit(flipped.to_html())
    assert page.inner_text("#prediction") == flipped.prediction != report.prediction
    assert f"The model's own was {report.prediction}" in page.inner_text("#changed")
    assert flipped.text.startswith(f"The model decides {report.prediction},")
    assert f"With the reader's corrections, the decision is {flipped.prediction}," in flipped.text
