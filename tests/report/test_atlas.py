import pellucid
from pellucid.reading.verdicts import read_verdicts


def test_the_atlas_saves_what_revise_reads(marked_model, cells, tmp_path, browser):
    page = browser.new_page()
    page.goto(pellucid.atlas(marked_model, cells, tmp_path / "a.html").as_uri())
    first, second = page.locator(".pattern").all()[:2]
    first.locator("[type=text]").fill('=rim, "thin"')
    second.locator(".reject").check()
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(tmp_path / "p.csv")
    one, two, *rest = read_verdicts(tmp_path / "p.csv")
    assert (one.pattern, one.name, one.keep) == (first.get_attribute("data-pattern"), '=rim, "thin"', True)
    assert (two.keep, all(item.keep for item in rest)) == (False, True)
