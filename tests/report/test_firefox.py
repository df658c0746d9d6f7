"""Back and saving, which browsers do differently, in Firefox."""

import pytest
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

from tests.recipes import read_rows
from tests.report.conftest import WIDTHS, installed

CHOOSE = "const select = document.querySelector(arguments[0]); select.selectedIndex = arguments[1];"
CHOOSE += "select.dispatchEvent(new Event('change'));"


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    path, folder = installed("FIREFOX", "firefox-esr", "firefox"), tmp_path_factory.mktemp("downloads")
    preferences = {"browser.download.folderList": 2, "browser.download.dir": str(folder)}
    driver = Marionette(bin=path, port=0, headless=True, gecko_log=str(folder / "log"), prefs=preferences)
    driver.start_session()
    yield driver, folder
    driver.quit(in_app=False, clean=True)
    driver.cleanup()


@pytest.fixture(params=WIDTHS)
def window(request, firefox):
    driver, folder = firefox
    driver.set_window_rect(**WIDTHS[request.param])
    for path in folder.glob("*correct*"):
        path.unlink()
    return driver


def text_of(driver, selector):
    return driver.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map(part => part.textContent)", [selector]
    )


def click(driver, selector):
    driver.find_element(By.CSS_SELECTOR, selector).click()


def test_back_keeps_the_lists_filter_sort_and_place(window, cohort_pages):
    window.navigate((cohort_pages[0] / "report.html").as_uri())
    window.execute_script(CHOOSE, ["#filters select", 2])
    click(window, "#cases th button")
    order = text_of(window, "#cases tr:not([hidden]) a")
    assert len(order) == 24
    click(window, f"#cases a[href='cases/{order[-1]}.html']")
    assert text_of(window, "#truth") == ["malignant"]
    window.go_back()
    assert (text_of(window, "#cases tr:not([hidden]) a"), text_of(window, ".visited a")) == (order, order[-1:])
    in_view = "return document.querySelector('.visited').getBoundingClientRect().bottom <= window.innerHeight + 1"
    Wait(window).until(lambda _: window.execute_script(in_view))


def test_corrections_survive_a_reload_and_are_saved(window, firefox, cohort_pages):
    window.navigate((cohort_pages[0] / "cases/4.html").as_uri())
    click(window, "#reset")
    own = text_of(window, "#score")
    window.execute_script(CHOOSE, ["[aria-label='Correct outline']", 3])
    window.execute_script(CHOOSE, ["[aria-label='Correct bulk']", 4])
    marked = text_of(window, "#score, #marks")
    window.refresh()
    assert text_of(window, "#score, #marks") == marked
    assert marked[:1] != own
    copy, table = firefox[1] / "4-corrected.html", firefox[1] / "4-corrections.csv"
    for button, path in (("#save-page", copy), ("#save-csv", table)):
        click(window, button)
        Wait(window, 20).until(lambda _, path=path: path.exists() and path.stat().st_size)
    assert read_rows(table)[0]["concept:outline"] == "wide"
    window.navigate(copy.as_uri())
    assert text_of(window, "#score, #marks") == marked
