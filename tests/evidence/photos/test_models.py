import json

import cv2
import numpy as np
import onnxruntime
import pytest
from PIL import Image

import pellucid
from pellucid.anatomy.skin.anatomy import Skin
from pellucid.core.cases import Split
from pellucid.evidence.concepts.network.framing import NO_LESION, frame
from pellucid.evidence.concepts.network.settings import Design, Masking
from pellucid.networks.segmentation.segmenter import Segmenter, dice, load_segmenter
from pellucid.synthetic.chests import make_chest
from pellucid.synthetic.lesions import SIDE, make_lesion
from tests.processes import run_python
from tests.recipes import SMALL_NETWORK


@pytest.fixture(scope="module")
def unmasked_model(lesions):
    return pellucid.train(pellucid.read_data(lesions).take(range(60)), **{**SMALL_NETWORK, "masking": "none"})


def test_maps_peak_on_the_true_structures_and_are_dark_for_absent_ones(lesion_model, lesions):
    hits, present, absent = [], [], []
    for case in pellucid.read_data(lesions).where(Split.TEST).cases:
        places = make_lesion(int(case.id[-3:])).places
        for item in lesion_model.explain(case).evidence:
            heat = cv2.resize(item.place.values, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
            (present if item.name in places else absent).append(heat.max())
            if item.name in places:
                hits.append(places[item.name].ravel()[heat.argmax()])
    assert np.mean(hits) >= 0.95
    assert np.quantile(absent, 0.95) < 0.25 < 0.5 < np.quantile(present, 0.05)


def test_a_turned_or_flipped_photograph_gets_the_same_score_and_a_turned_map(lesion_model, tmp_path):
    lesion, reports = make_lesion(900), []
    for name, pose in (("a", lambda array: array), ("b", np.rot90), ("c", np.flipud)):
        Image.fromarray(pose(lesion.pixels)).save(tmp_path / f"{name}.png")
        Image.fromarray(pose(lesion.mask)).save(tmp_path / f"{name}-mask.png")
        reports.append(lesion_model.explain(tmp_path / f"{name}.png", mask=tmp_path / f"{name}-mask.png"))
        assert reports[-1].score == pytest.approx(reports[0].score, abs=1e-3)
        np.testing.assert_allclose(
            reports[-1].evidence[1].place.values, pose(reports[0].evidence[1].place.values), atol=1e-2
        )


def test_a_model_trained_inside_masks_refuses_a_case_without_one(lesion_model, lesions):
    assert "mask is needed" in lesion_model.predict(lesions.with_name("synthetic-lesion-150.png"))[0].reason


def test_other_kinds_of_image_are_sent_for_review(unmasked_model, lesions, tmp_path):
    Image.fromarray(np.clip((make_chest(0).voxels[6] + 1000) / 5.5, 0, 255).astype(np.uint8)).save(tmp_path / "ct.png")
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (9, 12, 3), dtype=np.uint8)).resize((400, 300)).save(
        tmp_path / "blobs.png"
    )
    assert all("unlike" in result.unfamiliar for result in unmasked_model.predict(tmp_path))
    own = unmasked_model.predict(pellucid.read_data(lesions).where(Split.TEST))
    assert np.mean([bool(result.unfamiliar) for result in own]) <= 0.1
    assert "No reliable decision" in unmasked_model.explain(tmp_path / "ct.png").to_html()


def test_a_large_photograph_is_decided_as_its_small_twin(unmasked_model, tmp_path):
    image = Image.fromarray(make_lesion(901).pixels)
    image.save(tmp_path / "small.png")
    image.resize((4900, 4900), Image.Resampling.BICUBIC).save(tmp_path / "large.jpg", quality=95)
    large, small = unmasked_model.predict(tmp_path / "large.jpg", tmp_path / "small.png")
    assert [item.value for item in large.evidence] == pytest.approx([item.value for item in small.evidence], abs=0.1)


def test_an_empty_mask_is_reported_and_the_image_read_unmasked(unmasked_model, lesions, monkeypatch):
    monkeypatch.setattr(Segmenter, "segment", lambda self, pixels: np.zeros(pixels.shape[:2], bool))
    pixels = make_lesion(0).pixels
    assert np.array_equal(
        frame(pixels, None, Design(masking=Masking.SEGMENTER), load_segmenter(Skin.segmenter)).square, pixels
    )
    (result,) = unmasked_model.predict(lesions.with_name("synthetic-lesion-000.png"), cache=False)
    assert result.review_reasons[0].endswith(NO_LESION)


def test_the_square_slides_to_hold_a_lesion_at_the_edge():
    pixels, lesion = np.ones((100, 200, 3), np.uint8), np.zeros((100, 200), bool)
    lesion[40:60, 160:190] = True
    assert frame(pixels, lesion, Design(), None).box == (90, 0, 190, 100)
    assert frame(pixels, lesion, Design(follow_lesion=False), None).box == (50, 0, 150, 100)


def test_a_saved_model_gives_the_same_answers_in_a_new_process_with_no_network(unmasked_model, lesions, tmp_path):
    unmasked_model.save(tmp_path / "model")
    image = lesions.with_name("synthetic-lesion-150.png")
    code = (
        "import socket, sys; socket.socket.connect = socket.getaddrinfo = None; import pellucid;"
        "print(pellucid.load(sys.argv[1]).explain(sys.argv[2], cache=False).score)"
    )
    printed = run_python(code, tmp_path / "model", image, HF_HOME=str(tmp_path / "empty"), HF_HUB_OFFLINE="1")
    assert float(printed) == pytest.approx(unmasked_model.predict(image)[0].score, abs=1e-4)


def test_onnx_gives_the_same_scores_contributions_and_maps(lesion_model, lesions, tmp_path):
    lesion_model.export(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    assert json.loads(session.get_modelmeta().custom_metadata_map["pellucid"])["classes"] == ["nevus", "melanoma"]
    assert b"site-packages" not in (tmp_path / "model.onnx").read_bytes()
    for case in pellucid.read_data(lesions).cases[-4:]:
        report = lesion_model.explain(case)
        score, contributions, maps = session.run(
            ["score", "contributions", "maps"], {"image": lesion_model.onnx_input(case)}
        )
        assert score[0] == pytest.approx(report.score, abs=1e-3)
        assert contributions[0] == pytest.approx([part.contribution for part in report.contributions], abs=1e-3)
        np.testing.assert_allclose(maps[0], [item.place.values for item in report.evidence], atol=1e-3)


@pytest.mark.parametrize("surround", ["none", "frame", "vignette"])
def test_the_shipped_segmenter_finds_the_lesion_and_not_a_black_surround(surround):
    lesion = make_lesion(5)
    pixels, mask = np.pad(lesion.pixels, ((60, 60), (110, 110), (0, 0)), "edge"), np.pad(lesion.mask, ((60,), (110,)))
    y, x = np.ogrid[-172:172, -222:222]
    pixels[
        {"none": x + y > 999, "frame": (abs(y) > 145) | (abs(x) > 180), "vignette": np.hypot(x, y) > 175}[surround]
    ] = 4
    assert dice(load_segmenter(Skin.segmenter).segment(pixels), mask) > 0.88
    assert Skin.segmenter.stat().st_size <= 10_000_000


def test_a_segmenter_can_be_trained_and_used(lesions, tmp_path, cli):
    cohort = pellucid.read_data(lesions).take(range(112, 123))
    assert pellucid.train_segmenter(cohort, tmp_path / "own", epochs=14)["test"] > 0.8
    Image.fromarray(make_lesion(3).pixels).resize((300, 200)).save(tmp_path / "a.png")
    assert cli("segment", tmp_path / "a.png", "--out", tmp_path / "masks", "--segmenter", tmp_path / "own")[0] == 0
    mask = np.asarray(Image.open(tmp_path / "masks/a.png"))
    assert (mask.shape, set(mask.ravel())) == ((200, 300), {0, 255})
    status, printed = cli("segment", tmp_path / "a.png", "--out", tmp_path)
    assert (status, "overwritten" in printed) == (2, True)
