"""Files that are valid, or nearly so, in ways that few programs write."""

import io

import nibabel
import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom.encaps import encapsulate, generate_frames

import pellucid
from pellucid.core.cases import ImageFile
from pellucid.core.errors import InputError
from pellucid.reading.images import read_photo, read_volume
from pellucid.reading.masks import read_regions
from pellucid.synthetic.lesions import make_lesion
from tests.processes import run_python
from tests.reading.dicom_files import VOXELS, make_series, make_slice, make_study, recode, save, structure_set
from tests.reading.test_outlines import STUDY, box, segmentation
from tests.recipes import write_sheet

TALL = np.tile(VOXELS, (2, 1, 1))


def scan_of(folder, voxels=TALL, **tags):
    files = make_study(voxels, **STUDY, **tags)
    return files, read_volume(ImageFile(save(files, folder / "scan")))


def slices_in(path, volume, roi=None):
    return np.flatnonzero(read_regions(path, volume, roi).union.any(axis=(1, 2))).tolist()


@pytest.mark.parametrize(
    ("drawn", "lefts", "filled"),
    [
        ((3, 7, 11), (2, 14, 26), [3, 7, 11]),
        ((3, 7, 11), (2, 2, 2), [3, 7, 11]),
        ((3, 5, 7), (2, 14, 26), [3, 5, 7]),
        ((3, 5, 7), (2, 3, 4), [3, 4, 5, 6, 7]),
        ((3, 4, 5, 7, 8), (2,) * 5, [3, 4, 5, 6, 7, 8]),
    ],
)
def test_a_contour_fills_its_own_slice_and_leaves_no_stripes(tmp_path, drawn, lefts, filled):
    files, volume = scan_of(tmp_path)
    contours = [(at, box(left, 5, left + 8, 15)) for at, left in zip(drawn, lefts, strict=True)]
    assert slices_in(save([structure_set(files, {"GTV": contours})], tmp_path / "rt"), volume) == filled


def test_a_seg_of_overlapping_slices_keeps_its_own(tmp_path):
    files, volume = scan_of(tmp_path, SliceThickness=7.5)
    masks = np.zeros((*TALL.shape, 2), bool)
    masks[4, 5:9, 5:9, 0] = masks[[6, 10], 5:9, 5:9, 1] = True
    seg = segmentation(files, masks, "BINARY")
    seg.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0].pop("SpacingBetweenSlices", None)
    seg.save_as(tmp_path / "seg.dcm")
    assert [slices_in(tmp_path / "seg.dcm", volume, roi) for roi in "12"] == [[4], [6, 10]]


def test_a_seg_whose_frames_are_not_whole_bytes(tmp_path):
    files, volume = scan_of(tmp_path, VOXELS[:, :23, :37])
    masks = np.random.default_rng(0).random((8, 23, 37, 2)) < 0.5
    segmentation(files, masks, "BINARY").save_as(tmp_path / "seg.dcm")
    assert np.array_equal(read_regions(tmp_path / "seg.dcm", volume, "2").union, masks[..., 1])


def test_lossless_jpeg_that_is_padded_with_zeros(tmp_path):
    path = save(make_series(VOXELS[:1]), tmp_path) / "0.dcm"
    recode(path, "JPEGLosslessProcess14_1")
    file = pydicom.dcmread(path)
    file.PixelData = encapsulate([frame + bytes(600) for frame in generate_frames(file.PixelData)])
    file.save_as(path)
    assert np.array_equal(read_volume(ImageFile(path)).voxels, VOXELS[:1])


def test_a_nifti_with_two_spacings_is_refused_until_one_is_given(tmp_path):
    image = nibabel.Nifti1Image(VOXELS.T, np.diag([-0.6, -0.8, 2.5, 1]))
    image.header["pixdim"][3] = 5
    (tmp_path / "scan.nii").write_bytes(image.header.binaryblock + image.to_bytes()[348:])
    with pytest.raises(InputError, match=r"2\.5x0\.8x0\.6 mm by its sform, and 5x0\.8x0\.6 mm by its pixdim"):
        read_volume(ImageFile(tmp_path / "scan.nii"))
    given = ImageFile(tmp_path / "scan.nii", spacing=(5, 0.8, 0.6), override_spacing=True)
    assert read_volume(given).spacing == (5, 0.8, 0.6)


def dermoscopy_file(pixels, compressed):
    file = make_slice(pixels[..., 0].astype(int), (0, 0, 0), Modality="XC")
    for keyword in ("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing", "RescaleSlope"):
        delattr(file, keyword)
    file.SOPClassUID = pydicom.uid.VLPhotographicImageStorage
    file.set_pixel_data(pixels, "RGB", 8)
    file.PhotometricInterpretation = "YBR_FULL_422"
    if compressed:
        Image.fromarray(pixels).save(jpeg := io.BytesIO(), "jpeg", quality=98)
        file.PixelData = encapsulate([jpeg.getvalue()])
        file["PixelData"].is_undefined_length = True
        file.file_meta.TransferSyntaxUID = pydicom.uid.JPEGBaseline8Bit
    return file


@pytest.mark.parametrize("table", ["ISIC_2020_Training_GroundTruth.csv", "train.csv"])
def test_isic_2020_as_dicom(tmp_path, table):
    photos = [make_lesion(number).pixels for number in range(4)]
    names = [f"ISIC_000000{number}" for number in range(4)]
    files = [dermoscopy_file(pixels, compressed=number % 2) for number, pixels in enumerate(photos)]
    save(files, tmp_path / "train", [f"{name}.dcm" for name in names])
    rows = [[name, f"IP_{number}", ("benign", "malignant")[number % 2]] for number, name in enumerate(names)]
    write_sheet(tmp_path / table, [["image_name", "patient_id", "benign_malignant"], *rows])
    checked = pellucid.check(tmp_path)
    assert (checked.problems, checked.cohort.classes) == ((), ("benign", "malignant"))
    for case, pixels in zip(checked.cohort.cases, photos, strict=True):
        assert np.abs(read_photo(case.image).pixels.astype(int) - pixels).mean() < 4


def test_a_folder_named_dl_in_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "dl").mkdir()
    monkeypatch.chdir(save(make_series(), tmp_path / "scan").parent)
    assert run_python("import pellucid; print(pellucid.features('scan', preset='paper').failures)").strip() == "[]"
