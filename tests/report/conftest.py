"""Headless Chromium. Any network request or console error fails the test."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

import pellucid
from tests.recipes import with_columns

WIDTHS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 360, "height": 700}}


def installed(variable, *names):
    path = os.environ.get(variable) or next(filter(None, map(shutil.which, names)), None)
    if not path and not os.environ.get("CI"):
        pytest.skip(f"needs {names[0]} on PATH, or named by {variable}")
    return path


@pytest.fixture(scope="module")
def browser():
    path = installed("CHROMIUM", "chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(params=WIDTHS)
def visit(request, browser, tmp_path):
    page, trouble = browser.new_page(viewport=WIDTHS[request.param]), []
    page.on("request", lambda sent: sent.url.startswith(("file:", "data:", "blob:")) or trouble.append(sent.url))
    page.on("console", lambda message: message.type != "error" or trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append("a dialog") or dialog.dismiss())

    def open_page(source):
        if isinstance(source, str):
            (tmp_path / "page.html").write_text(source, encoding="utf-8")
            source = tmp_path / "page.html"
        page.goto(source.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return page

    yield open_page
    page.close()
    assert not trouble


@pytest.fixture(scope="session")
def cohort_pages(rated_nodules, tmp_path_factory):
    """A cross-validation with four errors, which are labels that were swapped."""
    swapped = {"benign": "malignant", "malignant": "benign"}
    sheet = with_columns(
        rated_nodules,
        "swapped.csv",
        label=lambda number, row: swapped[row["label"]] if number in (8, 9, 30, 31) else row["label"],
    )
    folder = tmp_path_factory.mktemp("pages")
    return folder, pellucid.crossval(sheet, folder, folds=3, by="site", evidence="concepts")
