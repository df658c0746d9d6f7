"""Each script in training/ takes a few steps on synthetic data, and writes a network that Pellucid can run."""

import hashlib
import shutil
import sys

import numpy as np
import pytest
import torch

import pellucid
from pellucid.anatomy.appearance import appearance_of
from pellucid.anatomy.chest.lungs.frames import Frame
from pellucid.anatomy.chest.lungs.network import predict_maps
from pellucid.anatomy.skin.anatomy import Skin
from pellucid.networks import shipped
from pellucid.reading.points import CUBE
from pellucid.reading.subject import Subject
from pellucid.synthetic.chests import SPACING, make_chest, save_scan
from pellucid.synthetic.lesions import write_lesions
from tests.evidence.chests import dice, scan
from tests.recipes import read_rows, with_columns, write_sheet
from training import readers
from training.appearance import __main__ as appearance
from training.dermoscopy import __main__ as dermoscopy
from training.lungs import __main__ as lungs
from training.lungs.anatomy import draw_chest
from training.lungs.canvas import placed
from training.lungs.network import LungNetwork
from training.lungs.others import draw_other
from training.lungs.real import phantoms
from training.lungs.whole import labelled_chest, sections
from training.nodules.samples import Chest, Nodule
from training.nodules.training import train as train_nodules
from training.starting import start_from


@pytest.fixture
def as_network(monkeypatch):
    def load(path):
        monkeypatch.setattr(shipped, "FOLDER", path.parent)
        return shipped.Network(path.stem, hashlib.sha256(path.read_bytes()).hexdigest())

    return load


def test_the_lung_network(tmp_path, as_network):
    random = np.random.default_rng(0)
    kinds = [(0.5, [draw_chest(random)]), (0.25, [draw_other(random)]), (0.25, phantoms(1))]
    library = [(share, [section.packed() for section in sections]) for share, sections in kinds]
    lungs.export(lungs.train(library, 3), tmp_path / "new.onnx")
    volume = scan(make_chest(0).voxels)
    maps = predict_maps(as_network(tmp_path / "new.onnx"), volume, Frame.whole(volume), np.arange(2))
    assert (maps.lung.shape, np.isfinite(maps.lung).all()) == ((2, 128, 128), True)


def test_the_dermoscopy_network(tmp_path, as_network, monkeypatch):
    rows = read_rows(write_lesions(tmp_path, 8))[:6]
    rows = [["id", "path", "mask", "label", "split"], *([at, *list(row.values())[:4]] for at, row in enumerate(rows))]
    sheet = write_sheet(tmp_path / "isic.csv", rows)
    monkeypatch.setattr(dermoscopy, "TEACHERS", ("resnet18.a1_in1k",))
    monkeypatch.setattr(sys, "argv", ["", str(sheet), "--work", str(tmp_path), "--minutes", "0.01"])
    dermoscopy.main()
    skin = Skin(as_network(tmp_path / "dermoscopy.onnx"))
    (cut, *_) = skin.feature_maps(Subject(pellucid.read_data(sheet).cases[0]), None)
    assert cut.structures.shape == (len(skin.structures), 28, 28)


def test_the_appearance_network(tmp_path, as_network, monkeypatch):
    for name in ("isic2017", "isic-large", "blood-cells", "breast-ultrasound"):
        write_lesions(tmp_path / name, 4)
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path), "--out", str(tmp_path / "new.onnx"), "--rounds", "2"])
    appearance.main()
    case = pellucid.read_data(tmp_path / "isic2017").cases[0]
    seen = appearance_of(Subject(case), as_network(tmp_path / "new.onnx"))
    assert (np.linalg.norm(seen.embedding), seen.dermoscopy > 0) == (pytest.approx(1, abs=1e-3), True)


def test_the_shipped_readers(rated_nodules, tmp_path):
    shutil.copytree(rated_nodules.parent, tmp_path / "lung-nodules")
    shutil.copy(rated_nodules, tmp_path / "lung-nodules/ratings.csv")
    write_lesions(tmp_path / "isic-large", 8)
    sheet = write_lesions(tmp_path / "isic2017", 28)
    with_columns(sheet, "labels.csv", split=lambda number, row: row["split"].replace("test", "validation"))
    models = readers.lung_nodules(tmp_path), readers.dermoscopy(tmp_path)
    assert [(model.anatomy, model.evidence) for model in models] == [
        ("lung-nodule", ("concepts",)),
        ("skin", ("concepts",)),
    ]


def test_the_network_that_outlines_a_nodule(nodules, tmp_path, as_network):
    save_scan(make_chest(0).voxels, SPACING, tmp_path / "chest.nii")
    chests = [Chest.of(tmp_path / "chest.nii", np.random.default_rng(0))]
    crops = [Nodule.of(case) for case in pellucid.read_data(nodules).cases[:2]]
    (tmp_path / "new.onnx").write_bytes(train_nodules(crops, chests, 4))
    cells, nodule = as_network(tmp_path / "new.onnx").run(np.zeros((1, *CUBE)))
    assert (cells.shape, np.isfinite(nodule).all()) == ((1, *CUBE), True)


def test_a_whole_chest_is_labelled_by_rules(tmp_path):
    chest = make_chest(0)
    save_scan(chest.voxels, SPACING, tmp_path / "chest.nii")
    labelled = labelled_chest(tmp_path / "chest.nii")
    assert dice(labelled.sides > 0, np.stack([placed(part, SPACING[1], 0) for part in chest.lungs]) > 0.5) > 0.95
    assert len(list(sections(labelled, 3, np.random.default_rng(0)))) == 3


def test_training_goes_on_from_just_what_a_shipped_network_computes():
    network = LungNetwork()
    images = torch.rand(2, 1, 128, 128, generator=torch.Generator().manual_seed(0))
    start_from(shipped.LUNGS_1, network, images)
    assert network(images)[0][0].detach().numpy() == pytest.approx(shipped.LUNGS_1.run(images[0].numpy())[0], abs=1e-3)
