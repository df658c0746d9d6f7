"""Pellucid replaces or deletes only what it wrote itself, for the same purpose."""

import shutil
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from safetensors.numpy import save_file

import pellucid
from pellucid.core.errors import UsageError
from pellucid.synthetic.lesions import make_lesion
from pellucid.writing.ownership import LEDGER, Outputs
from tests.recipes import write_nodules

NAMES = st.sampled_from(["index.html", "a.html", "b.json", "cases/a.html", "table.csv"])


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@given(st.lists(st.tuples(st.sampled_from(["user", "one", "other"]), st.sets(NAMES, min_size=1)), max_size=8))
def test_whoever_wrote_a_file_last_is_the_only_one_who_changes_it(tmp_path_factory, turns):
    folder, expected = tmp_path_factory.mktemp("shared"), {}
    (folder / "cases").mkdir()
    for turn, (who, names) in enumerate(turns):
        content = f"{who} {turn}".encode()
        if who == "user":
            for name in names:
                (folder / name).write_bytes(content)
        else:
            with suppress(UsageError), Outputs(folder, who) as outputs:
                for name in names:
                    outputs.write(name, content)
                outputs.remove(outputs.earlier_files())
        if who == "user" or all(expected.get(name, content).startswith(who.encode()) for name in names):
            kept = {name: old for name, old in expected.items() if who == "user" or not old.startswith(who.encode())}
            expected = kept | dict.fromkeys(names, content)
        assert {name: found for name, found in contents(folder).items() if name != LEDGER} == expected


@pytest.fixture
def place(nodule_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_nodules(tmp_path / "new", 8, seed=5)
    nodule_model.save("model")
    shutil.copy("new/labels.csv", "new/comparison.csv")
    save_file({"weights": np.zeros(3)}, "foreign.safetensors")
    for name in ("site/index.html", "sidecars/1.json", "mine.html"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    return tmp_path


@pytest.mark.parametrize(
    ("command", "is_input"),
    [
        ("predict model new/1.nii.gz --mask new/1-mask.nii.gz --out new/labels.csv", False),
        ("features new/1.nii.gz --out new/labels.csv", False),
        ("predict model new --out new/labels.csv", True),
        ("compare new/comparison.csv --out new --baselines diameter --folds 2", True),
        ("train new --out foreign.safetensors", False),
        ("train new --out new/1.nii.gz", True),
        ("explain model new --out site", False),
        ("explain model new --out sidecars --kind json", False),
        ("explain model new --case 1 --out mine.html", False),
    ],
)
def test_a_users_file_needs_overwrite_and_an_input_is_never_replaced(place, cli, command, is_input):
    before = contents(place)
    status, printed = cli(*command.split())
    assert (status, "--overwrite" in printed, contents(place)) == (2, not is_input, before)
    assert cli(*command.split(), "--overwrite")[0] == 2 * is_input
    assert (contents(place) == before) == is_input


def test_python_keeps_the_same_rule(place, nodule_model):
    before, cohort = contents(place), pellucid.read_data("new/labels.csv")
    for call in (
        lambda: nodule_model.predict(cohort, out="new/labels.csv", overwrite=True),
        lambda: nodule_model.save("new/comparison.csv"),
        lambda: pellucid.train(cohort).save("new/labels.csv", overwrite=True),
        lambda: nodule_model.explain(cohort.cases[0]).save("mine.html"),
        lambda: pellucid.demo("site"),
    ):
        with pytest.raises(UsageError):
            call()
    assert contents(place) == before


def test_a_second_run_replaces_its_own_files_and_leaves_no_old_pages(place, nodule_model):
    pellucid.evaluate(nodule_model, "new", "out")
    (place / "out/cases/notes.html").write_text("mine")
    (place / "out/cases/7.html").write_text("edited")
    pellucid.evaluate(nodule_model, pellucid.read_data("new").take(range(4)), "out")
    assert sorted(path.stem for path in place.glob("out/cases/*")) == ["0", "1", "2", "3", "7", "notes"]
    with pytest.raises(UsageError, match=r"report\.html"):
        pellucid.audit(nodule_model, "new", "out")


def test_segment_spares_masks_that_a_user_drew_or_corrected_and_photographs(tmp_path):
    photo, mask = tmp_path / "x.jpg", tmp_path / "masks/x.png"
    for path in (photo, tmp_path / "x.png"):
        Image.fromarray(make_lesion(1).pixels).save(path)
    assert pellucid.segment(photo, out=mask.parent) == pellucid.segment(photo, out=mask.parent) == [mask]
    Image.new("L", (224, 224), 255).save(mask)
    before = contents(tmp_path)
    for out in (mask.parent, tmp_path):
        with pytest.raises(UsageError, match="left alone"):
            pellucid.segment(photo, out=out)
    assert contents(tmp_path) == before
