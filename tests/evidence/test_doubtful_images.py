"""Scans and masks that can be read, and are not what a model learnt from."""

import nibabel
import numpy as np
import pytest
from PIL import Image, ImageCms

import pellucid
from pellucid.core.cases import ImageFile
from pellucid.reading.images import read_photo
from pellucid.synthetic.chests import make_chest, save_scan
from tests.recipes import SPACING, make_nodule, read_rows, with_columns, write_sheet


def saved(folder, voxels, mask):
    save_scan(voxels.astype(np.int16), SPACING, folder / "scan.nii")
    save_scan(mask.astype(np.uint8), SPACING, folder / "mask.nii")
    return folder / "scan.nii", folder / "mask.nii"


def measured(folder, voxels, mask, **options):
    scan, mask = saved(folder, voxels, mask)
    table = pellucid.features(scan, mask=mask, **options)
    return table.failures[0].reason if table.failures else dict(zip(table.columns, table.values[0], strict=True))


def decided(model, folder, voxels, mask, **options):
    scan, mask = saved(folder, voxels, mask)
    return model.predict(scan, mask=mask, **options)[0]


def calcified():
    voxels, mask = make_nodule(3, large=True)
    return np.where(voxels > -400, voxels + 600, voxels), mask


@pytest.mark.parametrize("window", [(-1350, 150), (-1000, 200), (-1200, 100)])
def test_what_a_window_hides_is_unknown(tmp_path, nodule_model, window):
    voxels, mask = calcified()
    whole, clipped = (measured(tmp_path, values, mask) for values in (voxels, voxels.clip(*window)))
    assert whole["lesion.calcified_share"] > 50
    for name in ("lesion.calcified_share", "lesion.intensity_mean", "calcium.area_total"):
        assert np.isnan(clipped[name])
    assert clipped["lesion.long_axis"] == pytest.approx(
        whole["lesion.long_axis"], abs=0.1
    )  # it follows the image's edge
    report = decided(nodule_model, tmp_path, voxels.clip(*window), mask)
    assert "could not be measured" in report.review_reasons[0]
    assert f"{window[1]} HU" in report.notes[0]


def test_a_window_that_hides_nothing_changes_nothing(tmp_path):
    voxels, mask = make_nodule(3, large=True)
    assert measured(tmp_path, voxels.clip(-1000, 400), mask) == measured(tmp_path, voxels.clip(-1000), mask)


def test_a_reader_of_calcium_refuses_a_scan_that_hides_it(tmp_path, nodules):
    voxels, mask = calcified()
    model = pellucid.train(nodules, concepts_from="lung-nodules")
    assert "clipped at 150 HU" in decided(model, tmp_path, voxels.clip(-1350, 150), mask).reason


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("fault", ["noise", "moved"])
def test_an_outline_that_follows_no_edge_is_sent_for_review(tmp_path, nodule_model, large, fault):
    voxels, mask = make_nodule(5, large)
    assert "no edge" not in str(decided(nodule_model, tmp_path, voxels, mask).review_reasons)
    if fault == "noise":
        voxels = np.random.default_rng(0).permutation(voxels.ravel()).reshape(voxels.shape)
    else:
        mask = np.pad(mask, ((0, 0), (0, 0), (14, 0)))[..., :-14]
    assert "no edge" in decided(nodule_model, tmp_path, voxels, mask).review_reasons[0]


def two_nodules():
    (large, one), (small, other) = make_nodule(1, large=True), make_nodule(2, large=False)
    return np.dstack([large, small]), np.dstack([one, other & False]), np.dstack([one & False, other])


def test_two_lesions_in_one_mask_are_refused_and_each_can_be_picked(tmp_path, nodule_model):
    voxels, large, small = two_nodules()
    assert "2 separate lesions" in measured(tmp_path, voxels, large | small)
    assert "'piece 2'" in decided(nodule_model, tmp_path, voxels, large | small).reason
    assert "'7 piece 2'" in decided(nodule_model, tmp_path, voxels, 7 * (large | small), roi=7).reason
    for roi, alone in (("piece 1", large), ("1 piece 2", small)):
        picked = decided(nodule_model, tmp_path, voxels, large | small, roi=roi)
        assert picked.score == decided(nodule_model, tmp_path, voxels, alone).score
    assert "no piece 3" in decided(nodule_model, tmp_path, voxels, large | small, roi="piece 3").reason
    both = measured(tmp_path, voxels, large | small, roi="all pieces")
    assert both["lesion.volume"] == pytest.approx((large | small).sum() * np.prod(SPACING))


def test_a_speck_or_a_skipped_slice_is_no_second_lesion(tmp_path, nodule_model):
    voxels, mask = make_nodule(1, large=True)
    mask[3] = False
    mask[0, 0, 0] = True
    assert decided(nodule_model, tmp_path, voxels, mask).prediction == "malignant"


def test_a_model_that_learnt_from_several_lesions_takes_them(tmp_path, nodules):
    voxels, large, small = two_nodules()
    rows = [
        [nodules.with_name(row["path"]), nodules.with_name(row["mask"]), row["label"]] for row in read_rows(nodules)
    ]
    rows += [[*saved(tmp_path / str(number), voxels + number, large | small), "malignant"] for number in range(6)]
    model = pellucid.train(write_sheet(tmp_path / "labels.csv", [["path", "mask", "label"], *rows]))
    assert "separate" not in str(decided(model, tmp_path, voxels, large | small).review_reasons)


def test_one_blank_mask_among_photographs_is_refused(lesions):
    sheet = with_columns(lesions, "blank.csv", mask=lambda number, row: "" if number == 4 else row["mask"])
    name = pellucid.read_data(sheet).cases[4].id
    assert name in pellucid.check(sheet).problems[0]
    with pytest.raises(pellucid.PellucidError, match=f"{name}.*--column mask="):
        pellucid.train(sheet, backbone="dermoscopy")


def test_a_mask_is_used_by_a_model_that_was_trained_without(lesions):
    case = pellucid.read_data(lesions).cases[0]
    model = pellucid.train(pellucid.read_data(lesions, columns={"mask": ""}).take(range(24)), backbone="dermoscopy")
    assert model.explain(case.path, mask=case.mask).picture.region_name == "the given mask"


def test_a_photographs_colour_profile_is_applied(tmp_path):
    """The profile's red and green have changed places, as have the pixels'."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"....").replace(b"gXYZ", b"rXYZ").replace(b"....", b"gXYZ")
    profile = profile.replace("sRGB".encode("utf-16-be"), "Wide".encode("utf-16-be"))
    Image.new("RGB", (40, 40), (90, 200, 40)).save(tmp_path / "a.png", icc_profile=profile)
    assert read_photo(ImageFile(tmp_path / "a.png")).pixels[0, 0] == pytest.approx([200, 90, 40], abs=2)


def exported(number):
    voxels = make_chest(number, "ground glass" if number % 2 else "normal").voxels
    return np.rint((voxels.clip(-1350, 150) + 1350) / 1500 * 255).astype(np.uint8)


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    for number in range(12):
        np.save(folder / f"{number}.npy", exported(number))
    rows = [[f"{number}.npy", ("normal", "ill")[number % 2]] for number in range(12)]
    return write_sheet(folder / "labels.csv", [["path", "label"], *rows])


@pytest.fixture(scope="module")
def export_model(exports):
    return pellucid.train(exports)


@pytest.mark.parametrize("number", [101, 102, 103])
def test_an_inverted_chest_is_refused(tmp_path, export_model, number):
    np.save(tmp_path / "chest.npy", 255 - exported(number))
    assert "inverted" in export_model.predict(tmp_path / "chest.npy")[0].reason
    assert "inverted" in pellucid.features(tmp_path / "chest.npy").failures[0].reason


def test_an_8_bit_nifti_is_read_as_its_slices_are(tmp_path, export_model):
    np.save(tmp_path / "chest.npy", exported(101))
    nibabel.Nifti1Image(exported(101).T, np.diag([-1.9, -1.9, 16, 1])).to_filename(tmp_path / "chest.nii")
    slices, volume = (export_model.explain(tmp_path / name) for name in ("chest.npy", "chest.nii"))
    assert volume.score == slices.score
