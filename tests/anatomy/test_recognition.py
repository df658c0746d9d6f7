"""What images are taken to show, and what a model does with another kind. All but the named data sets are synthetic."""

import hashlib
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

import pellucid
from pellucid.anatomy.catalogue import ANATOMIES
from pellucid.anatomy.chest.anatomy import Chest
from pellucid.anatomy.recognition import Recognition
from pellucid.core.cases import Split
from pellucid.networks import shipped
from pellucid.reading.images import read_volume
from pellucid.reading.subject import Subject
from pellucid.runtime.running import running
from pellucid.settings.running import Running
from pellucid.synthetic.chests import SPACING, make_chest, save_scan
from tests import recipes
from tests.evidence.chests import X, Y, Z, exported
from tests.recipes import make_nodule, model_of, write_sheet

LUNG_FINDINGS = ("wall_contact", "solid_share", "involvement")


def cells(seed):
    """Something like a blood smear."""
    random = np.random.default_rng(seed)
    pixels = np.full((200, 200, 3), (250, 228, 200), np.uint8)
    for centre in random.integers(0, 200, (14, 2)).tolist():
        cv2.circle(pixels, centre, 17, (205, 150, 150), -1)
    cv2.circle(pixels, (100, 100), int(20 + 14 * (seed % 2)), (90, 40, 140), -1)
    return cv2.GaussianBlur(pixels, (0, 0), 1)


def speckle(seed):
    """Something like a mass in ultrasound, with its mask."""
    random = np.random.default_rng(seed)
    inside = np.hypot(*np.mgrid[-60:60, -80:80]) < 14 + 14 * (seed % 2) + random.uniform(0, 5)
    grey = cv2.GaussianBlur(random.rayleigh(np.where(inside, 25, 90)), (0, 0), 1.5).clip(0, 220)
    return grey.astype(np.uint8), inside


def write_pictures(folder, pictures):
    rows = [["path", "label"]]
    for number, pixels in enumerate(pictures):
        Image.fromarray(pixels).save(folder / f"{number}.png")
        rows.append([f"{number}.png", ("no", "yes")[number % 2]])
    return write_sheet(folder / "labels.csv", rows)


@pytest.fixture(scope="module")
def hearts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hearts")
    rows = [["path", "mask", "label"]]
    for number in range(10):
        heart = np.sqrt((X - 15) ** 2 + (Y + 22) ** 2 + Z**2) < 38 + 7 * (number % 2) + number / 5
        save_scan(make_chest(number).voxels, SPACING, folder / f"{number}.nii")
        save_scan(heart.astype(np.uint8), SPACING, folder / f"{number}-mask.nii")
        rows.append([f"{number}.nii", f"{number}-mask.nii", ("normal", "enlarged")[number % 2]])
    return write_sheet(folder / "labels.csv", rows)


def test_check_and_train_say_what_the_images_show(nodules, chests, lesions, hearts, tmp_path, cli):
    smears = write_pictures(tmp_path, map(cells, range(8)))
    found = [pellucid.check(data).anatomy for data in (nodules, chests, lesions, hearts, smears)]
    assert found == ["lung-nodule", "chest", "skin", "other", "other"]
    assert "Anatomy: lung-nodule" in cli("check", nodules)[1]
    assert "Anatomy: other" in cli("train", nodules, "--out", tmp_path / "model", "--anatomy", "other")[1]
    assert pellucid.load(tmp_path / "model").anatomy == "other"
    assert "Choose from: chest" in cli("check", nodules, "--anatomy", "liver")[1]


def test_a_heart_gets_no_finding_of_the_lung(hearts, nodule_model):
    model = pellucid.train(hearts, evidence="measurements")
    for names in (pellucid.features(hearts).columns, model.classifier.explainer.columns):
        assert "lesion.volume" in names
        assert not any(name.endswith(LUNG_FINDINGS) for name in names)
    assert all("unlike the training data" in said.unfamiliar for said in nodule_model.predict(hearts))
    assert "lesion.wall_contact" in pellucid.features(hearts, anatomy="lung-nodule").columns


def test_a_model_of_nodules_says_that_a_lesion_in_soft_tissue_is_none(nodule_model, tmp_path):
    voxels, mask = make_nodule(3, large=True)
    save_scan(np.where(voxels < -400, voxels + 950, voxels), recipes.SPACING, tmp_path / "liver.nii")
    save_scan(mask.astype(np.uint8), recipes.SPACING, tmp_path / "mask.nii")
    (said,) = nodule_model.predict(tmp_path / "liver.nii", mask=tmp_path / "mask.nii", intensity="hounsfield")
    assert "showed lung nodules" in said.unfamiliar


def test_a_reader_of_another_anatomy_is_refused_unless_the_user_insists(tmp_path):
    smears = write_pictures(tmp_path, map(cells, range(10)))
    with pytest.raises(pellucid.PellucidError, match="do not look like that"):
        pellucid.train(smears, concepts_from="dermoscopy")
    with pytest.raises(pellucid.PellucidError, match="goes with --anatomy skin"):
        pellucid.train(smears, concepts_from="dermoscopy", anatomy="chest")
    model = pellucid.train(smears, concepts_from="dermoscopy", anatomy="skin")
    assert not any("showed skin" in said.unfamiliar for said in model.predict(smears))


def test_tint_alpha_and_a_spacing_do_not_change_what_a_picture_is(tmp_path):
    rows = [["path", "mask", "label", "spacing"]]
    for number in range(16):
        grey, inside = speckle(number)
        tinted = np.dstack([grey, grey + 8, grey + 22, np.full_like(grey, 255)])
        Image.fromarray(tinted if number % 3 else grey).save(tmp_path / f"{number}.png")
        Image.fromarray(inside).save(tmp_path / f"{number}-mask.png")
        rows.append([f"{number}.png", f"{number}-mask.png", ("benign", "malignant")[number % 2], 0.1])
    sheet = write_sheet(tmp_path / "labels.csv", rows)
    assert pellucid.check(sheet).problems == ()
    model = pellucid.train(sheet, evidence="measurements")
    assert (model.anatomy, [said.prediction for said in model.predict(sheet)]) == (
        "other",
        [row[2] for row in rows[1:]],
    )


def test_a_model_of_skin_sends_other_pictures_for_review_and_not_its_own(skin_model, lesions, tmp_path):
    others = [*map(cells, range(3)), speckle(0)[0], exported(make_chest(0).voxels[6:7]).voxels[0]]
    assert all("showed skin" in said.unfamiliar for said in skin_model.predict(write_pictures(tmp_path, others)))
    own = skin_model.predict(pellucid.read_data(lesions).where(Split.TEST))
    assert np.mean([bool(said.unfamiliar) for said in own]) <= 0.1


def test_a_model_of_anything_knows_its_own_look(tmp_path):
    model = pellucid.train(write_pictures(tmp_path, (speckle(seed)[0] for seed in range(24))), evidence="contours")
    for name, pixels in (("own", speckle(50)[0]), ("chest", exported(make_chest(0).voxels[6:7]).voxels[0])):
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
        assert ("another kind of image" in model.predict(tmp_path / f"{name}.png")[0].unfamiliar) == (name != "own")


def test_a_model_knows_its_modality(nodule_model, nodules):
    domain = replace(nodule_model.classifier.domain, modalities=("CT",))
    seen = domain.extractor.extract(Subject(pellucid.read_data(nodules).cases[0]))
    doubts = [domain.doubts(replace(seen, facts={**seen.facts, "modality": name})) for name in ("CT", "", "PT")]
    assert [len(found) for found in doubts] == [0, 0, 1]


def test_an_abdomen_is_no_chest(chest_model, tmp_path):
    chest = make_chest(3)
    belly = np.where(chest.lungs, 40, chest.voxels)
    save_scan(np.concatenate([belly[:7], chest.voxels[1:6]]).astype(np.int16), SPACING, tmp_path / "belly.nii")
    (said,) = chest_model.predict(tmp_path / "belly.nii")
    assert "showed chests" in said.unfamiliar
    assert "lungs.volume" not in pellucid.features(tmp_path / "belly.nii").columns


def test_percents_of_lung_serve_hounsfield_units_and_exports_alike(chests, tmp_path):
    cohort = pellucid.read_data(chests)
    cases = []
    for case in cohort.cases:
        np.save(tmp_path / f"{case.id}.npy", exported(read_volume(case.image).voxels).voxels)
        cases.append(case.changed(path=tmp_path / f"{case.id}.npy"))
    exports = replace(cohort, cases=tuple(cases))
    for training, other in ((cohort, exports), (exports, cohort)):
        model = model_of(training, "lungs.involvement")
        own, foreign = (model.predict(data.where(Split.TEST)) for data in (training, other))
        assert [said.evidence[0].value for said in foreign] == pytest.approx(
            [said.evidence[0].value for said in own], abs=1
        )
        assert not any("cannot be measured" in said.unfamiliar for said in foreign)
    (said,) = model_of(cohort, "lungs.volume").predict(cases[0])
    assert (said.evidence[0].value, "lung volume cannot be measured" in said.unfamiliar) == (None, True)


def test_every_network_is_the_file_that_models_record():
    assert {network.path for network in shipped.NETWORKS} == set(shipped.FOLDER.glob("*.onnx"))
    for network in shipped.NETWORKS:
        assert hashlib.sha256(network.path.read_bytes()).hexdigest().startswith(network.checksum)


def test_a_model_keeps_its_network_when_a_better_one_ships(chest_model, chests, tmp_path, monkeypatch):
    chest_model.save(tmp_path / "old")
    for network in shipped.NETWORKS:
        shutil.copy(network.path, tmp_path)
    better = replace(shipped.LUNGS_1, name="lungs-next")
    shutil.copy(shipped.LUNGS_1.path, tmp_path / "lungs-next.onnx")
    with monkeypatch.context() as release:
        release.setattr(shipped, "FOLDER", tmp_path)
        release.setattr("pellucid.model.file.NETWORKS", [*shipped.NETWORKS, better])
        release.setitem(ANATOMIES, "chest", Chest(better))
        pellucid.train(pellucid.read_data(chests).take(range(8)), tmp_path / "new", evidence="measurements")
        old, new = (pellucid.load(tmp_path / name).classifier for name in ("old", "new"))
    assert (old.domain.anatomy.network, new.domain.anatomy.network) == (shipped.LUNGS_2, better)
    assert old.sources[0].extractor.key != new.sources[0].extractor.key
    with pytest.raises(pellucid.PellucidError, match="needs the network 'lungs-next"):
        pellucid.load(tmp_path / "new")


@pytest.mark.parametrize(
    ("name", "anatomy"),
    {
        **dict.fromkeys(("derm7pt", "ph2", "ham10000", "isic2017", "isic-large"), "skin"),
        **dict.fromkeys(("lung-nodules", "lung-survival"), "lung-nodule"),
        **dict.fromkeys(("covid-severity", "covid-slices", "covid-chests"), "chest"),
        **dict.fromkeys(("blood-cells", "knees", "breast-ultrasound"), "other"),
    }.items(),
)
def test_real_data_sets_are_recognised(real_data, name, anatomy):
    cases = pellucid.read_data(real_data(name)).cases
    with running(Running()) as runner:
        assert Recognition.of(cases, runner).anatomy.name == anatomy
