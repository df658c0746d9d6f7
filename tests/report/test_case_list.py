"""Reviewing a cohort."""

from playwright.sync_api import expect

import pellucid


def listed(page):
    return page.locator("#cases tbody tr:not([hidden]) a").all_inner_texts()


def test_the_list_filters_by_error_review_and_subgroup(visit, cohort_pages):
    folder, evaluation = cohort_pages
    page, pairs = visit(folder / "report.html"), list(zip(evaluation.cases, evaluation.explanations, strict=True))
    wrong = {case.id for case, said in pairs if case.label != said.prediction}
    assert set(listed(page)[: len(wrong)]) == wrong >= {"8", "9", "30", "31"}
    page.locator("#filters").get_by_label("Result").select_option(label="wrong")
    assert set(listed(page)) == wrong
    page.get_by_label("Subgroup: site").select_option(label="B")
    assert set(listed(page)) == {case.id for case, _ in pairs if case.id in wrong and case.columns["site"] == "B"}
    page = visit(folder / "report.html")
    page.get_by_label("Review").select_option(label="not needed")
    assert set(listed(page)) == {case.id for case, said in pairs if not said.review}


def test_a_case_leads_on_in_the_lists_order_and_back_to_its_place(visit, cohort_pages):
    page = visit(cohort_pages[0] / "report.html")
    page.get_by_label("True class").select_option(label="malignant")
    for _ in range(2):
        page.locator("#cases th button").first.press("Enter")
    order = listed(page)
    assert order == sorted(order, key=int, reverse=True)
    page.get_by_role("link", name=order[-3], exact=True).click()
    assert page.inner_text("#truth") == "malignant"
    page.go_back()
    assert listed(page) == order
    expect(page.locator(".visited")).to_be_in_viewport()
    page.locator(".visited a").click()
    for button, name in (("#next", order[-2]), ("#next", order[-1]), ("#previous", order[-2])):
        page.click(button)
        page.wait_for_url(f"**/{name}.html#*")
        assert page.is_visible("#next") == (name != order[-1])
    page.click("#list")
    expect(page.locator(".visited")).to_be_in_viewport()
    assert (listed(page), page.inner_text(".visited a")) == (order, order[-2])


def test_explanations_of_a_cohort_have_the_same_list(visit, rated_model, rated_nodules, tmp_path):
    rated_model.explain_all(pellucid.read_data(rated_nodules).take(range(4)), tmp_path / "out")
    page = visit(tmp_path / "out/index.html")
    page.get_by_label("Decision").select_option(label="malignant")
    page.get_by_role("link", name="1", exact=True).click()
    page.click("#next")
    page.wait_for_url("**/3.html#*")
    assert page.inner_text("#truth") == "malignant"
