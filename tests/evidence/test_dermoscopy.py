"""Concepts on the shipped network, and a skin lesion's measurements. The lesions are synthetic."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

import pellucid
from pellucid.anatomy.skin.anatomy import Skin
from pellucid.anatomy.skin.closeup import closeup_of
from pellucid.anatomy.skin.finding import find_lesion
from pellucid.anatomy.skin.hairs import without_hairs
from pellucid.anatomy.skin.measurements.catalogue import measure
from pellucid.core.cases import Case, Split
from pellucid.networks.segmentation.segmenter import dice
from pellucid.reading.subject import Subject
from pellucid.synthetic.lesions import SIDE, make_lesion
from pellucid.validation.steadiness import rotated
from tests.processes import run_python
from tests.recipes import read_rows, write_sheet

SKIN, BROWN = (215, 180, 165), (165, 115, 80)
Y, X = np.mgrid[-200:200, -260:260]
OVAL = np.hypot(X / 150, Y / 100) < 1


def on_image(place, shape=(SIDE, SIDE)):
    left, top, right, bottom = map(int, place.box)
    heat = np.zeros(shape, np.float32)
    heat[top:bottom, left:right] = cv2.resize(place.values.astype(np.float32), (right - left, bottom - top))
    return heat


def saved(folder, name, pixels, mask):
    for ending, image in ((".png", pixels), ("-mask.png", mask)):
        Image.fromarray(image).save(folder / f"{name}{ending}")
    return {"image": folder / f"{name}.png", "mask": folder / f"{name}-mask.png"}


@pytest.fixture(scope="module")
def outlined(lesions):
    """A third of the cases with a veil have it outlined, and every test case."""
    rows = read_rows(lesions)
    for number, row in enumerate(rows):
        place, row["outline:blue veil"] = make_lesion(number).places.get("blue veil"), ""
        if place is not None and (number % 3 == 0 or row["split"] == "test"):
            row["outline:blue veil"] = f"veil-{number}.png"
            Image.fromarray(place).save(lesions.with_name(row["outline:blue veil"]))
    return write_sheet(lesions.with_name("outlined.csv"), [list(rows[0]), *(row.values() for row in rows[70:150])])


def test_concepts_are_read_and_their_maps_lie_on_them(skin_model, lesions):
    evaluation = pellucid.evaluate(skin_model, lesions)
    assert evaluation.metrics["concept_auc"].value > 0.95
    assert evaluation.metrics["auc"].value > 0.9
    hits = []
    for case in evaluation.cases[:15]:
        lesion = make_lesion(int(case.id[-3:]))
        for item in (item for item in skin_model.explain(case).evidence if item.concept):
            heat = on_image(item.place)
            assert min(item.place.values.shape) > 28
            assert not heat[cv2.dilate(lesion.mask.view(np.uint8), np.ones((9, 9))) == 0].any()
            assert item.concept.present or item.place.values.max() < 0.5
            if item.name in lesion.places:
                hits.append(cv2.dilate(lesion.places[item.name].view(np.uint8), np.ones((9, 9))).ravel()[heat.argmax()])
    assert np.mean(hits) > 0.85


def test_nothing_beside_the_lesion_and_no_turn_moves_a_concept(skin_model, tmp_path):
    lesion = make_lesion(900)
    pixels, mask = (
        np.pad(lesion.pixels, ((60, 60), (60, 160), (0, 0)), "edge"),
        np.pad(lesion.mask, ((60, 60), (60, 160))),
    )
    stickered = cv2.circle(pixels.copy(), (300, 170), 16, (20, 20, 120), -1)
    turned = rotated(pixels, 33), rotated(mask.astype(np.float32), 33) > 0.5
    plain, beside, other = (
        np.array([item.value for item in skin_model.explain(**saved(tmp_path, name, *images)).evidence if item.concept])
        for name, images in {"a": (pixels, mask), "b": (stickered, mask), "c": turned}.items()
    )
    assert beside == pytest.approx(plain, abs=0.005)
    assert other == pytest.approx(plain, abs=0.1)


def test_outlines_teach_a_map_and_are_scored_beside_baselines(outlined, skin_model, tmp_path):
    pellucid.train(outlined, tmp_path / "model", backbone="dermoscopy")
    model = pellucid.load(tmp_path / "model")
    (taught,), (untaught,) = (pellucid.evaluate(one, outlined).tables[-1].rows for one in (model, skin_model))
    name, count, area, darkness, distance, jaccard = taught
    assert (name, count >= 10) == ("blue veil", True)
    assert area > 0.98 > max(darkness, distance)
    assert jaccard > max(0.7, untaught[-1])
    audit = pellucid.audit(model, outlined, sample=30)
    assert [audit[name].concern for name in ("outlines", "hiding_outline", "hiding")] == [False] * 3
    assert "could not fail" in audit["inside_lesion"].meaning


def test_diagnoses_alone_suffice_without_torch(lesions, tmp_path):
    rows = [[lesions.with_name(row["path"]), row["label"]] for row in read_rows(lesions)[:24]]
    sheet = write_sheet(tmp_path / "labels.csv", [["path", "label"], *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pellucid.core.extras.has_extra", lambda _: False)
        with pytest.raises(pellucid.PellucidError, match="--concepts-from dermoscopy"):
            pellucid.train(sheet)
    code = """
import sys, pellucid
pellucid.train(sys.argv[1], sys.argv[2], concepts_from="dermoscopy")
report = pellucid.load(sys.argv[2]).explain(sys.argv[3])
assert report.to_html() and all(item.place for item in report.evidence)
measured = any(item.variable.source == "measurements" for item in report.evidence)
print(sorted(item.name for item in report.evidence if item.concept), measured, "torch" in sys.modules)
"""
    structures = ["globules", "milia-like cysts", "negative network", "pigment network", "streaks"]
    assert run_python(code, sheet, tmp_path / "model", rows[0][0]).strip() == f"{structures} True False"


def test_a_larger_backbone_is_saved_with_the_model_and_can_be_lent(lesions, tmp_path):
    cohort = pellucid.read_data(lesions)
    model = pellucid.train(cohort.take(range(20)), tmp_path / "model", backbone="dermoscopy,resnet18.a1_in1k")
    case = cohort.where(Split.TEST).cases[0]
    report = pellucid.load(tmp_path / "model").explain(case, cache=False)
    assert report.score == pytest.approx(model.predict(case)[0].score, abs=1e-6)
    borrower = pellucid.train(cohort.take(range(20, 40)), concepts_from=tmp_path / "model")
    assert {item.name: item.value for item in borrower.predict(case)[0].evidence if item.concept} == pytest.approx(
        {item.name: item.value for item in report.evidence if item.concept}
    )


def test_size_counts_only_where_every_case_has_a_scale(lesions):
    cohort = pellucid.read_data(lesions).take(range(16))
    scaled = replace(cohort, cases=tuple(case.changed(spacing=(0.05,) * 3) for case in cohort.cases))
    mixed = replace(cohort, cases=(*scaled.cases[:8], *cohort.cases[8:]))
    known = [
        "lesion.long_axis" in pellucid.train(data, evidence="measurements").classifier.explainer.columns
        for data in (cohort, mixed, scaled)
    ]
    assert known == [False, False, True]
    assert measured(OVAL, pixel_mm=0.05)["long_axis"] == pytest.approx(15, rel=0.02)


def test_the_lesion_is_found():
    assert (
        np.mean(
            [
                dice(find_lesion(lesion.pixels, Skin().network).inside, lesion.mask)
                for lesion in map(make_lesion, range(5))
            ]
        )
        > 0.9
    )


def test_hairs_are_filled_in_and_dots_and_streaks_are_kept():
    pixels = np.where(OVAL[..., None], BROWN, SKIN).astype(np.uint8)
    cv2.circle(pixels, (230, 150), 2, (60, 40, 30), -1)
    cv2.line(pixels, (300, 240), (318, 250), (60, 40, 30), 2)
    hairy = cv2.ellipse(pixels.copy(), (260, 600), (420, 400), 0, 180, 360, (45, 30, 25), 2)
    assert np.array_equal(without_hairs(pixels), pixels)
    before, after = (
        (np.abs(each.astype(int) - pixels).max(axis=2) > 50).sum() for each in (hairy, without_hairs(hairy))
    )
    assert after < 0.05 * before


def test_a_border_that_fades_away_is_flagged(tmp_path):
    share = np.exp(-((X / 190) ** 2 + (Y / 150) ** 2))[..., None]
    pictures = {"sharp": np.where(OVAL[..., None], BROWN, SKIN), "faded": SKIN + 0.3 * share * np.subtract(BROWN, SKIN)}
    doubts = {}
    for name, pixels in pictures.items():
        Image.fromarray(pixels.astype(np.uint8)).save(path := tmp_path / f"{name}.png")
        doubts[name] = " ".join(Skin().photo_view(Subject(Case.of_file(name, path))).doubts)
    assert not doubts["sharp"]
    assert "border is unclear" in doubts["faded"]


def measured(mask, patches=(), pixel_mm=None, light=(1, 1, 1)):
    pixels = np.where(mask[..., None], BROWN, SKIN)
    for where, colour in patches:
        pixels[where & mask] = colour
    marks = measure(closeup_of(np.rint(pixels * light).astype(np.uint8), mask), pixel_mm)
    return {name: marked.value for name, marked in marks.items()}


def test_asymmetry_and_the_border_of_known_shapes():
    even, bitten = measured(OVAL), measured(OVAL & (np.hypot(X - 90, Y - 70) > 70))
    ragged = measured(np.hypot(X, Y) < 120 + 14 * np.cos(12 * np.arctan2(Y, X)))
    assert max(even["asymmetry"], even["pattern_asymmetry"], even["border_irregularity"]) < 1.5
    assert bitten["asymmetry"] > 8
    assert ragged["border_irregularity"] == pytest.approx(38, abs=6)  # the curve's own length over its circle's
    assert ragged["asymmetry"] < even["asymmetry"] + 12
    lopsided, ringed = (
        measured(OVAL, [(where, (80, 50, 35))]) for where in (X > 40, np.hypot(X / 150, Y / 100) < 0.55)
    )
    assert lopsided["pattern_asymmetry"] > 8 > 2 > ringed["pattern_asymmetry"]


@pytest.mark.parametrize("light", [(1, 1, 1), (0.85, 0.95, 1.1)])
def test_named_colours_have_their_shares_under_any_light(light):
    patches = [(X < -75, (25, 20, 20)), (X > 75, (110, 120, 150)), (np.hypot(X, Y) < 20, (200, 70, 70))]
    found = measured(OVAL, patches, light=light)
    for name, (where, _) in zip(("black_share", "blue_grey_share", "red_share"), patches, strict=True):
        assert found[name] == pytest.approx(100 * where[OVAL].mean(), abs=2.5)
    assert (found["colours"], found["white_share"]) == (3, 0)
