"""Named regions, places in the patient, and scans of another sort than the model's."""

import nibabel
import numpy as np
import pytest
from PIL import Image

import pellucid
from pellucid.synthetic.chests import make_chest, save_scan
from tests.reading.dicom_files import ORIGIN, make_series, save
from tests.reading.dicom_files import SPACING as DICOM_SPACING
from tests.recipes import SPACING, make_nodule, model_of, write_sheet


@pytest.fixture(scope="module")
def organs(tmp_path_factory):
    """Label 1 is an organ of any size, and label 2 a tumour in it."""
    folder, rows = tmp_path_factory.mktemp("organs"), [["path", "mask", "label"]]
    for number in range(20):
        voxels, tumour = make_nodule(300 + number, large=number % 2)
        labels = np.zeros(tumour.shape, np.uint8)
        labels[:, number % 3 :] = 1
        save_scan(voxels, SPACING, folder / f"{number}.nii")
        save_scan(np.where(tumour, np.uint8(2), labels), SPACING, folder / f"{number}-mask.nii")
        rows.append([f"{number}.nii", f"{number}-mask.nii", ("benign", "malignant")[number % 2]])
    return write_sheet(folder / "labels.csv", rows)


def test_each_named_region_is_measured_apart_with_their_ratio(organs):
    files = {"mask": organs.with_name("1-mask.nii")}
    both, alone = (
        dict(zip(table.columns, table.values[0], strict=True))
        for options in ({"rois": "1=liver,2=tumour"}, {"roi": 2})
        for table in [pellucid.features(organs.with_name("1.nii"), **files, **options)]
    )
    assert (
        both["tumour.volume"]
        == alone["lesion.volume"]
        == pytest.approx(make_nodule(301, True)[1].sum() * np.prod(SPACING))
    )
    assert both["tumour.solid.area_total"] == alone["solid.area_total"]
    assert both["tumour.volume_over_liver"] == pytest.approx(both["tumour.volume"] / both["liver.volume"])


def test_a_model_remembers_its_regions_and_its_evidence_names_them(organs, tmp_path):
    pellucid.train(organs, tmp_path / "model", rois={1: "liver", 2: "tumour"}, evidence="measurements")
    report = pellucid.load(tmp_path / "model").explain(organs.with_name("3.nii"), mask=organs.with_name("3-mask.nii"))
    assert (report.prediction, report.picture.region_name) == ("malignant", "liver and tumour")
    assert all(part["name"].split(".")[0] in part["region"] for part in report.to_dict()["contributions"])
    (failure,) = pellucid.load(tmp_path / "model").predict(
        organs.with_name("3.nii"), mask=organs.with_name("3-mask.nii"), roi=2
    )
    assert "--rois" in failure.reason


def test_a_caliper_is_as_long_in_the_patient_as_its_value_and_leads_to_its_source_image(nodules, tmp_path):
    nodule_model = model_of(nodules, "lesion.mean_diameter")
    voxels, mask = make_nodule(77, large=True)
    files = make_series(voxels)
    affine = np.diag([-DICOM_SPACING[2], -DICOM_SPACING[1], DICOM_SPACING[0], 1])
    affine[:3, 3] = np.multiply(ORIGIN, (-1, -1, 1))
    nibabel.Nifti1Image(mask.astype(np.uint8).T, affine).to_filename(tmp_path / "mask.nii")
    report = nodule_model.explain(save(files[::-1], tmp_path / "scan"), mask=tmp_path / "mask.nii")
    part = next(part for part in report.to_dict()["contributions"] if "calipers" in part)
    caliper, ends = part["calipers"][0], np.array([caliper["patient"] for caliper in part["calipers"]])
    start = ends[0, 0]
    source = files[caliper["slice"] - 1]
    assert np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1).mean() == pytest.approx(part["value"], rel=1e-3)
    assert start[2] == pytest.approx(source.ImagePositionPatient[2])
    assert report.picture.geometry.source_of(caliper["slice"] - 1).uid == source.SOPInstanceUID


def test_one_slice_is_refused_by_a_model_of_volumes(nodule_model, tmp_path):
    for name, array in zip(("scan", "mask"), make_nodule(60, large=True), strict=True):
        save_scan(array[3:4].astype(np.int16), SPACING, tmp_path / f"{name}.nii")
    assert "one slice" in nodule_model.predict(tmp_path / "scan.nii", mask=tmp_path / "mask.nii")[0].reason


@pytest.mark.parametrize("options", [{"resolution": 112}, {"evidence": "contours"}], ids=["default", "contours"])
def test_a_soft_tissue_window_is_flagged_by_a_model_of_lung_windows(tmp_path, options):
    def export(seed, low, high):
        chest = make_chest(seed, ("normal", "ground glass")[seed % 2])
        pixels = np.clip((chest.voxels[6] - low) * 255.0 / (high - low), 0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(path := tmp_path / f"{high}-{seed}.png")
        return path

    rows = [[export(seed, -1350, 150), ("normal", "ill")[seed % 2]] for seed in range(30)]
    model = pellucid.train(write_sheet(tmp_path / "labels.csv", [["path", "label"], *rows]), **options)
    same, other = (
        model.predict([export(seed, *window) for seed in range(40, 48)]) for window in ((-1350, 150), (-160, 240))
    )
    assert sum("another window" in report.unfamiliar for report in same) == 0
    assert all("window" in (item.reason if isinstance(item, pellucid.Failure) else item.unfamiliar) for item in other)
