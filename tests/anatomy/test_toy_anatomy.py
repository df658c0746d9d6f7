"""A new anatomy is one class and one entry in the catalogue."""

import json
from dataclasses import dataclass

import numpy as np
import pytest

import pellucid
from pellucid.anatomy.anatomy import Anatomy, Match
from pellucid.anatomy.catalogue import ANATOMIES
from pellucid.anatomy.outlines import edges
from pellucid.anatomy.quantity import Measurement, Quantity
from pellucid.core.drawings import Drawing
from pellucid.core.regions import Regions
from pellucid.synthetic.chests import save_scan
from tests.recipes import SPACING, write_sheet


def gravel(view, region):
    return view.regions[region] & (view.volume.voxels > 1500)


def draw_gravel(view, region):
    found = gravel(view, region)
    outlines = {at: edges(plane) for at, plane in enumerate(found)}
    return Drawing(found.sum(axis=(1, 2)) / found.sum(), outlines, caption="The densest part of the stone.")


@dataclass(frozen=True)
class Stone(Anatomy):
    name = "stone"
    shows = "stones in CT"
    region_name = "stone"

    def match(self, subject):
        return Match.CLEAR if subject.volume.voxels.max() > 1500 else Match.NO

    def find_regions(self, subject):
        inside = subject.volume.voxels > 500
        return Regions({"stone": inside}, subject.volume.geometry) if inside.any() else None

    def measurements(self, form):
        quantity = Quantity("gravel", "Gravel", "%", "The share of the stone above 1500 HU")
        return [Measurement(quantity, lambda *at: 100 * gravel(*at).sum() / at[0].inside.sum(), draw_gravel)]


def write_stone(path, seed, core):
    random = np.random.default_rng(seed)
    distance = np.linalg.norm(np.mgrid[-4:5, -20:20, -20:20].T * (3, 1, 1), axis=-1).T / random.uniform(8, 12)
    voxels = np.select([distance < core, distance < 1], [1600, 1400], 30) + random.normal(0, 10, distance.shape)
    save_scan(voxels.astype(np.int16), SPACING, path)
    return path


@pytest.fixture
def stones(tmp_path, monkeypatch):
    monkeypatch.setitem(ANATOMIES, "stone", Stone())
    rows = [[write_stone(tmp_path / f"{at}.nii", at, (0.3, 0.7)[at % 2]), ("no", "yes")[at % 2]] for at in range(20)]
    return write_sheet(tmp_path / "labels.csv", [["path", "label"], *rows])


def test_it_is_recognised_and_trains_saves_explains_and_shows(stones, tmp_path, cli):
    model, page, data = (tmp_path / name for name in ("model", "a.html", "a.json"))
    hounsfield = ("--intensity", "hounsfield")
    status, printed = cli("train", stones, "--out", model, *hounsfield)
    assert (status, "Anatomy: stone" in printed, pellucid.load(model).anatomy) == (0, True, "stone")
    new = write_stone(tmp_path / "new.nii", 99, 0.7)
    for out in (page, data):
        assert cli("explain", model, new, "--out", out, *hounsfield)[0] == 0
    said = json.loads(data.read_text())
    weightiest = max(said["contributions"], key=lambda part: part["contribution"])
    assert (said["prediction"], weightiest["name"]) == ("yes", "stone.gravel")
    assert all(words in page.read_text() for words in ("Gravel", "densest part of the stone", "found automatically"))
    assert cli("segment", new, "--out", tmp_path / "masks", *hounsfield)[0] == 0


def test_a_release_without_it_says_so(stones, tmp_path, monkeypatch):
    pellucid.train(stones, tmp_path / "model", intensity="hounsfield")
    monkeypatch.delitem(ANATOMIES, "stone")
    with pytest.raises(pellucid.PellucidError, match="needs the anatomy 'stone'"):
        pellucid.load(tmp_path / "model")
