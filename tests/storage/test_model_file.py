import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import save_file

import pellucid
from pellucid.concepts.segmentation.segmenter import SHIPPED
from pellucid.core.classifier import ModelState
from pellucid.core.errors import ModelFileError
from pellucid.storage import model_file

HERE = Path(__file__).parent
STORED = sorted(HERE.glob("format-*/*.pellucid"))
SMALL = HERE / "format-1/contours-paper-tree.pellucid"


def test_every_format_version_has_stored_models_of_both_methods():
    kinds = {(path.parent.name, path.stem.split("-")[0]) for path in STORED}
    versions = range(1, model_file.FORMAT_VERSION + 1)
    assert kinds == {(f"format-{version}", method) for version in versions for method in ("contours", "concepts")}


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_stored_models_give_their_stored_answers(path):
    answer = json.loads((path.parent / "answers.json").read_text())[path.stem]
    mask = answer["mask"] and path.parent / answer["mask"]
    report = pellucid.load(path).explain(path.parent / answer["image"], mask=mask)
    assert (report.prediction, report.score) == (answer["prediction"], pytest.approx(answer["score"], abs=2e-3))
    assert {part.name: part.contribution for part in report.contributions} == pytest.approx(
        answer["contributions"], abs=2e-3
    )


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", 99)
        pellucid.load(SMALL).save(tmp_path / "model")
    with pytest.raises(ModelFileError, match="Upgrade"):
        pellucid.load(tmp_path / "model")


def test_foreign_files_are_refused(tmp_path):
    (tmp_path / "pickled").write_bytes(pickle.dumps({"weights": [1]}))
    (tmp_path / "empty").touch()
    save_file({"weights": np.zeros(3)}, tmp_path / "tensors")
    for path in (*tmp_path.iterdir(), tmp_path / "missing", tmp_path, SHIPPED):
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
    state, provenance = model_file.read_model(SMALL)
    parts = ({key: value for key, value in part.items() if key != missing} for part in (state.settings, state.arrays))
    model_file.write_model(tmp_path / "model", ModelState(state.method, *parts), provenance)
    with pytest.raises(ModelFileError, match="damaged"):
        pellucid.load(tmp_path / "model")
