import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from safetensors.numpy import save_file

import pellucid
from pellucid.anatomy.skin.anatomy import Skin
from pellucid.core.errors import ModelFileError
from pellucid.core.variables import Variable
from pellucid.evidence.contours.feature_set import Contours
from pellucid.networks.segmentation.segmenter import dice
from pellucid.writing import container
from tests.storage.backbone import in_float32, with_backbone

HERE = Path(__file__).parent
STORED = sorted(HERE.glob("format-*/*.pellucid"))
SMALL = HERE / "format-1/contours-paper-tree.pellucid"


def test_every_format_version_has_stored_models_of_both_methods():
    kinds = {(path.parent.name, path.stem.split("-")[0]) for path in STORED}
    versions = range(1, container.FORMAT_VERSION + 1)
    assert kinds >= {(f"format-{version}", method) for version in versions for method in ("contours", "concepts")}


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_stored_models_give_their_stored_answers(path, tmp_path):
    answer = json.loads((path.parent / "answers.json").read_text())[path.stem]
    mask = answer["mask"] and path.parent / answer["mask"]
    whole = with_backbone(path, answer["backbone"], tmp_path) if answer.get("backbone") else path
    with in_float32():
        report = pellucid.load(whole).explain(path.parent / answer["image"], mask=mask, set=answer.get("set"))
    assert (report.prediction, report.score) == pytest.approx((answer["prediction"], answer["score"]), abs=2e-3)
    assert report.answer == pytest.approx(answer.get("answer", report.answer), abs=2e-3)
    assert {part.name: part.contribution for part in report.contributions} == pytest.approx(
        answer["contributions"], abs=2e-3
    )


@pytest.mark.parametrize(
    "path", sorted(HERE.glob("format-[12]/*.pellucid")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_a_migrated_model_is_saved_whole_in_the_current_format(path, tmp_path):
    answer, old = json.loads((path.parent / "answers.json").read_text())[path.stem], pellucid.load(path)
    old.save(tmp_path / "model")
    new = pellucid.load(tmp_path / "model")
    assert container.read_stored(tmp_path / "model").format_version == container.FORMAT_VERSION
    assert (new.describe(), new.provenance, new.history) == (old.describe(), old.provenance, old.history)
    mask = answer["mask"] and path.parent / answer["mask"]
    (report,) = new.predict(path.parent / answer["image"], mask=mask, set=answer.get("set"))
    assert report.score == pytest.approx(answer["score"], abs=2e-3)


def test_a_format_1_model_still_knows_its_training_images(nodules):
    with pytest.raises(pellucid.PellucidError, match="trained on 24 of these 24"):
        pellucid.evaluate(pellucid.load(HERE / "format-1/contours-default.pellucid"), nodules)


def test_a_format_1_segmenter_still_segments(tmp_path):
    image, segmenter = HERE / "format-1/synthetic-lesion-001.png", HERE / "format-1/tiny.segmenter"
    (path,) = pellucid.segment(image, out=tmp_path, segmenter=segmenter)
    found, true = (np.asarray(Image.open(file)) > 0 for file in (path, image.with_name(f"{image.stem}-mask.png")))
    assert dice(found, true) > 0.7


def test_a_new_feature_in_the_catalogue_leaves_old_models_whole(monkeypatch):
    path, inputs = (
        HERE / "format-1/contours-default.pellucid",
        {"mask": HERE / "format-1/1-mask.nii.gz", "cache": False},
    )
    before = pellucid.load(path).explain(HERE / "format-1/1.nii.gz", **inputs).score
    variables, measure = Contours.variables, Contours.measure
    monkeypatch.setattr(Contours, "variables", lambda *given: (Variable("new", "contours"), *variables(*given)))
    monkeypatch.setattr(Contours, "measure", lambda *given: np.append(5.0, measure(*given)))
    assert pellucid.load(path).predict(HERE / "format-1/1.nii.gz", **inputs)[0].score == before


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "model").write_bytes(container.packed(replace(container.read_stored(SMALL), format_version=99)))
    with pytest.raises(ModelFileError, match="Upgrade"):
        pellucid.load(tmp_path / "model")


def test_foreign_files_are_refused(tmp_path):
    (tmp_path / "pickled").write_bytes(pickle.dumps({"weights": [1]}))
    (tmp_path / "empty").touch()
    save_file({"weights": np.zeros(3)}, tmp_path / "tensors")
    for path in (*tmp_path.iterdir(), tmp_path / "missing", tmp_path, Skin.segmenter):
        with pytest.raises(ModelFileError, match=path.name):
            pellucid.load(path)


@settings(max_examples=200)
@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255), st.booleans())
def test_any_damage_is_refused_or_changes_nothing(tmp_path, place, bits, cut):
    content = bytearray(SMALL.read_bytes())
    at = int(place**3 * len(content))  # mostly in the header
    content[at] ^= bits
    (tmp_path / "model").write_bytes(content[:at] if cut else content)
    try:
        loaded = pellucid.load(tmp_path / "model")
    except ModelFileError as error:
        assert str(tmp_path / "model") in str(error)
    else:
        assert loaded.describe() == pellucid.load(SMALL).describe()


@pytest.mark.parametrize("missing", ["rule", "extraction", "features", "head.cuts", "usual"])
def test_an_incomplete_model_with_a_good_checksum_is_refused(tmp_path, missing):
    state = container.read_stored(SMALL)
    settings, arrays = (
        {key: value for key, value in part.items() if key != missing} for part in (state.settings, state.arrays)
    )
    (tmp_path / "model").write_bytes(container.packed(replace(state, settings=settings, arrays=arrays)))
    with pytest.raises(ModelFileError, match="damaged"):
        pellucid.load(tmp_path / "model")
