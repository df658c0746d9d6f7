"""The viewer of scans and photographs."""

import base64
import io
import re
from dataclasses import replace

import nibabel
import numpy as np
import pytest
from PIL import Image

import pellucid
from pellucid.report import viewer
from pellucid.synthetic.chests import make_chest, save_scan
from tests.reading.dicom_files import ORIGIN, SPACING, make_study, save
from tests.recipes import make_nodule, model_of


@pytest.fixture(scope="module")
def nodule(nodules, tmp_path_factory):
    """As DICOM, with calcium in the patient's left of it."""
    folder, (voxels, mask) = tmp_path_factory.mktemp("dicom"), make_nodule(77, large=True)
    voxels[3, 16:24, 26:32] = 500
    affine = np.diag([-SPACING[2], -SPACING[1], SPACING[0], 1])
    affine[:3, 3] = np.multiply(ORIGIN, (-1, -1, 1))
    nibabel.Nifti1Image(mask.astype(np.uint8).T, affine).to_filename(folder / "mask.nii")
    model = model_of(nodules, "lesion.mean_diameter", "lesion.calcified_share", "lesion.solid_share")
    return model.explain(save(make_study(voxels), folder / "scan"), mask=folder / "mask.nii")


def shown(page):
    return np.asarray(Image.open(io.BytesIO(page.locator("#viewer").screenshot())).convert("RGB")).astype(int)


def on_screen(page, x, y):
    """An image's pixel, as the viewer's row and column."""
    return tuple(
        page.evaluate(
            """([x, y]) => {
              const point = new DOMPoint(x, y).matrixTransform(document.querySelector("#viewer g").getScreenCTM());
              const box = document.getElementById("viewer").getBoundingClientRect();
              return [Math.round(point.y - box.top), Math.round(point.x - box.left)];
            }""",
            [10 * x + 5, 10 * y + 5],
        )
    )


def test_a_scan_has_sides_a_position_and_its_dicom_number(visit, nodule):
    page = visit(nodule.to_html())
    assert page.locator("#viewer .side").all_inner_texts() == ["A", "P", "R", "L"]
    assert page.locator("#overview .side").all_inner_texts() == ["H", "F", "R", "L"]
    page.locator("#slider").fill("1")
    assert "Slice 2 of 7, DICOM image 6, z = -97.5 mm" in page.inner_text("#place")
    page.locator("#slider").press("ArrowRight")
    assert "Slice 3 of 7, DICOM image 5, z = -95.0 mm" in page.inner_text("#place")


def test_the_scale_bar_stays_true_under_zoom(visit, nodule):
    page, sizes = visit(nodule.to_html()), []
    for _ in range(3):
        sizes.append((on_screen(page, 40, 0)[1] - on_screen(page, 0, 0)[1]) / (40 * SPACING[2]))
        millimetres, length = (
            float(page.inner_text("#viewer .scale")[:-3]),
            page.locator("#viewer .scale").bounding_box()["width"],
        )
        assert length / millimetres == pytest.approx(sizes[-1], rel=0.02)
        assert (on_screen(page, 0, 40)[0] - on_screen(page, 0, 0)[0]) / (40 * SPACING[1]) == pytest.approx(
            sizes[-1], rel=0.02
        )
        page.click("#zoom-in")
    assert sizes[2] == pytest.approx(2.25 * sizes[0], rel=0.02)
    page.click("#fit")
    assert (on_screen(page, 40, 0)[1] - on_screen(page, 0, 0)[1]) / (40 * SPACING[2]) == pytest.approx(sizes[0])


def test_each_window_shows_its_own_range(visit, nodule):
    page = visit(nodule.to_html())
    page.locator(".step", has_text="Calcified part").click()
    assert page.input_value("#window") == "Bone"
    page.uncheck("#overlaid")
    for name, (low, high) in viewer.WINDOWS.items():
        page.select_option("#window", name)
        expected = 255 * min((500 - low) / (high - low), 1)
        assert shown(page)[on_screen(page, 28.5, 19.5)][0] == pytest.approx(expected, abs=5)


def test_regions_are_filled_lightly_and_the_overview_leads_to_a_slice(visit, nodule):
    page = visit(nodule.to_html())
    page.locator(".step", has_text="Calcified part").click()
    marked = shown(page)
    page.uncheck("#overlaid")
    change = np.abs(marked - shown(page)).max(axis=2)
    assert 0 < change[on_screen(page, 15, 20)] < change[on_screen(page, 28.5, 19.5)] < 70
    assert change[on_screen(page, 3, 3)] == 0
    assert re.fullmatch(r"M\d+ 3H\d+", page.get_attribute("#overview .shadow", "d"))
    page.locator("#overview .layers").click(position={"x": 10, "y": 1})
    assert "Slice 7 of 7" in page.inner_text("#place")


def test_every_slice_with_evidence_is_drawn_or_named(visit, chest_model, tmp_path, monkeypatch):
    save_scan(make_chest(903, "ground glass").voxels.repeat(5, axis=0), (3.2, 1.9, 1.9), tmp_path / "long.nii")
    report = model_of(chest_model.trained_from[0], "lungs.involvement").explain(tmp_path / "long.nii")
    holding = np.flatnonzero(report.evidence[0].place.slice_shares).tolist()
    page = visit(report.to_html())
    assert len(holding) > 24
    assert page.evaluate("Object.keys(data.images[0].places[0].layers).map(Number)") == holding
    assert "does not draw" not in page.inner_text("#place")
    monkeypatch.setattr(viewer, "_MARKS_BUDGET", 2000)
    page = visit(report.to_html())
    runs = re.search(r"also in slices (.*), where", page.inner_text("#place"))[1].split(", ")
    named = [at - 1 for run in runs for at in range(int(run.split()[0]), int(run.split()[-1]) + 1)]
    assert sorted([*named, *page.evaluate("Object.keys(data.images[0].places[0].layers).map(Number)")]) == holding


def test_a_photograph_is_plain_under_lines_that_no_skin_has(visit, skin_model, lesions):
    case = next(case for case in pellucid.read_data(lesions).cases[120:] if case.concepts["blue veil"])
    page = visit(skin_model.explain(case).to_html())
    page.get_by_role("button", name="blue veil").click()
    marked = shown(page)
    page.uncheck("#overlaid")
    plain, original = shown(page), np.asarray(Image.open(case.path)).astype(int)
    for x, y in ((10, 10), (112, 112), (200, 150)):
        assert plain[on_screen(page, x, y)] == pytest.approx(
            original[y - 1 : y + 2, x - 1 : x + 2].mean(axis=(0, 1)), abs=14
        )
    assert (np.abs(marked - plain).max(axis=2) > 25).mean() < 0.08
    assert ((marked[..., 1] > 200) & (marked[..., [0, 2]] < 110).all(axis=2)).any()
    page.locator("#viewer").dblclick()
    assert on_screen(page, 100, 0)[1] - on_screen(page, 0, 0)[1] == pytest.approx(200 / 224 * plain.shape[1], abs=3)


def test_choosing_keeps_the_image_the_decision_the_focus_and_the_rows(visit, rated_model, rated_nodules):
    page = visit(rated_model.explain(rated_nodules, "5").to_html())
    rows = page.locator(".step:has(.choose)")

    def tops():
        return rows.evaluate_all("rows => rows.map(row => Math.round(row.getBoundingClientRect().top + scrollY))")

    before = tops()
    for row in rows.all():
        row.locator(".number").click()
        assert row.locator(".choose").get_attribute("aria-pressed") == "true"
        for part in ("#viewer", "#own"):
            box = page.locator(part).bounding_box()
            assert 0 <= box["y"] <= page.viewport_size["height"] - box["height"]
    rows.first.locator(".choose").press("Enter")
    assert page.evaluate("document.activeElement.ariaPressed") == "true"
    choice = page.get_by_label("Correct bulk")
    choice.focus()
    choice.select_option("1")
    assert page.evaluate("document.activeElement.ariaLabel") == "Correct bulk"
    assert tops() == before


def test_there_is_a_dark_theme_and_paper_stays_white(visit, nodule):
    page = visit(nodule.to_html())

    def brightness(**media):
        page.emulate_media(**media)
        return int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])

    assert brightness(color_scheme="dark") < 40
    assert brightness(color_scheme="dark", media="print") == 255
    assert page.pdf().count(b"/Type /Page\n") in (1, 2)


def test_calipers_give_their_lengths_in_print_too(visit, nodules):
    report = model_of(nodules, "lesion.volume", "lesion.mean_diameter").explain(nodules, case="1")
    page = visit(report.to_html())
    page.emulate_media(media="print")
    lengths = [float(text.removesuffix(" mm")) for text in page.locator(".length").all_inner_texts()]
    assert len(lengths) == 2
    assert np.mean(lengths) == pytest.approx(next(item.value for item in report.evidence if item.unit == "mm"), abs=0.1)


def test_the_keyboard_pans_and_the_wheel_turns_slices(visit, nodule_model, nodules):
    page = visit(nodule_model.explain(nodules, case="1").to_html())
    start = int(page.input_value("#slider"))
    page.focus("#viewer")
    page.keyboard.press("+")
    left = float(page.get_attribute("#viewer svg", "viewBox").split()[0])
    page.keyboard.press("ArrowRight")
    assert float(page.get_attribute("#viewer svg", "viewBox").split()[0]) > left
    page.keyboard.press("PageUp")
    assert int(page.input_value("#slider")) == start + 1
    page.locator("#viewer").dispatch_event("wheel", {"deltaY": 100})
    assert int(page.input_value("#slider")) == start


def test_a_large_photograph_keeps_its_detail_and_its_colours(visit, skin_model, lesions, tmp_path):
    Image.open(pellucid.read_data(lesions).cases[1].path).resize((2000, 1500)).save(tmp_path / "large.jpg")
    page = visit(skin_model.explain(tmp_path / "large.jpg").to_html())
    address = page.get_attribute("#viewer image", "href")
    assert Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).size == (2000, 1500)
    assert set(
        page.eval_on_selector_all("#viewer path", "paths => paths.map(path => getComputedStyle(path).fill)")
    ) == {"none"}


def test_a_page_opens_on_the_weightiest_evidence_that_is_drawn(visit, nodule):
    weightiest, second = sorted(nodule.contributions, key=lambda part: -abs(part.contribution))[:2]
    assert visit(nodule.to_html()).inner_text("#shown") == f"{weightiest.evidence.variable.title}."
    evidence = tuple(replace(item, place=None) if item.name == weightiest.name else item for item in nodule.evidence)
    page = visit(replace(nodule, evidence=evidence).to_html())
    assert page.inner_text("#shown") == f"{second.evidence.variable.title}."
