"""Masks that are stored as images. All are synthetic."""

import tracemalloc

import cv2
import nibabel
import numpy as np
import pytest
import SimpleITK
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import gaussian_filter

from pellucid.core.errors import InputError
from pellucid.core.images import Photo
from pellucid.reading.masks import read_labels, read_regions
from tests.reading import test_photos
from tests.reading.dicom_files import VOXELS
from tests.reading.test_scans import AFFINE, REGION, moved, nifti, read

PHOTO, LESION = Photo(test_photos.PIXELS), test_photos.REGION
MRI = np.where(VOXELS > -900, VOXELS + 1000, 0).astype(np.int16) | REGION


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    return read(nifti(tmp_path_factory.mktemp("scan") / "a.nii"))


@given(
    st.lists(st.integers(1, 255) | st.integers(1, 100_000), min_size=1, max_size=40, unique=True),
    st.sampled_from([None, np.int32, np.float32]),
)
def test_every_label_counts_whatever_its_number(tmp_path_factory, scan, numbers, dtype):
    labels = np.zeros(VOXELS.shape, dtype or np.min_scalar_type(max(numbers)))
    for at, number in enumerate(numbers):
        labels[2:6, 3 + at // 8 * 5 :][:, :5, 4 + at % 8 * 4 :][..., :4] = number
    path = nifti(tmp_path_factory.mktemp("labels") / "m.nii", labels)
    assert np.array_equal(read_labels(path, scan), labels)
    assert np.array_equal(read_regions(path, scan).union, labels > 0)
    assert np.array_equal(read_regions(path, scan, roi=str(numbers[-1]))["lesion"], labels == numbers[-1])


def test_labels_of_one_voxel_each_count(tmp_path, scan):
    labels = np.zeros(VOXELS.shape, np.uint8)
    labels[3, ::2, ::4] = np.arange(1, 161).reshape(16, 10)
    assert np.array_equal(read_labels(nifti(tmp_path / "m.nii", labels), scan), labels)


@pytest.mark.parametrize("values", [(1 / 255, 1 / 255), (1 / 255, 2 / 255), (0.3, 0.3), (0.99998, 116.99998)])
def test_labels_that_were_scaled_or_rounded(tmp_path, scan, values):
    labels = REGION * np.where(np.arange(40) < 25, *values).astype(np.float32)
    assert np.array_equal(read_regions(nifti(tmp_path / "m.nii", labels), scan).union, REGION)


@pytest.mark.parametrize("blur", [0.6, 2, 6])
@pytest.mark.parametrize(("name", "white"), [("m.png", np.uint8(255)), ("m.png", np.uint16(65535)), ("m.tif", 1.0)])
def test_a_soft_mask_is_cut_at_half(tmp_path, name, white, blur):
    soft = gaussian_filter(LESION.astype(np.float32), blur) * white
    soft = soft if white == 1 else np.rint(soft).astype(white.dtype)
    cv2.imwrite(str(tmp_path / name), soft)
    assert np.array_equal(read_regions(tmp_path / name, PHOTO).union, soft > white / 2)


@pytest.mark.parametrize("quality", [60, 95])
def test_a_jpeg_that_was_saved_again_as_png_is_still_cut(tmp_path, quality):
    Image.fromarray(LESION).convert("L").save(tmp_path / "m.jpg", quality=quality)
    Image.open(tmp_path / "m.jpg").save(tmp_path / "m.png")
    assert np.array_equal(read_regions(tmp_path / "m.png", PHOTO).union, LESION)


def test_a_probability_that_never_reaches_half_is_empty(tmp_path, scan):
    with pytest.raises(InputError, match="empty"):
        read_regions(nifti(tmp_path / "m.nii", gaussian_filter(REGION * 0.4, 1)), scan)


@pytest.mark.parametrize(
    ("indices", "palette"),
    [
        (LESION, [255, 255, 255, 200, 0, 0]),
        (LESION, [255, 255, 255, 0, 0, 0]),
        (LESION, [68, 1, 84, 253, 231, 36]),
        (~LESION, [255, 255, 255, 0, 0, 0]),
        (LESION * np.where(np.arange(LESION.shape[1]) % 40 < 20, 1, 2), [0, 0, 0, 0, 0, 64, 255, 255, 0]),
    ],
)
def test_a_palette_is_read_by_index(tmp_path, indices, palette):
    picture = Image.fromarray(indices.astype(np.uint8))
    picture.putpalette(palette)
    picture.save(tmp_path / "m.png")
    assert np.array_equal(read_regions(tmp_path / "m.png", PHOTO).union, LESION)


def test_a_mask_with_no_outside_is_refused(tmp_path, scan):
    path = nifti(tmp_path / "m.nii", REGION + 1)
    with pytest.raises(InputError, match=r"no outside.*1, 2"):
        read_regions(path, scan)
    assert np.array_equal(read_regions(path, scan, roi="2").union, REGION)


@pytest.mark.parametrize(
    ("voxels", "background"),
    [(MRI, 0), (MRI / 500, 0), (VOXELS, -1024), (np.where(VOXELS[3, 8, 25] == VOXELS, 0, VOXELS), 0)],
)
def test_a_mask_that_keeps_the_scans_values_is_their_region(tmp_path, voxels, background):
    volume = read(nifti(tmp_path / "a.nii", voxels))
    path = nifti(tmp_path / "m.nii", np.where(REGION, voxels, background), "RAS")
    assert np.array_equal(read_regions(path, volume).union, REGION)
    with pytest.raises(InputError, match="the scan itself"):
        read_regions(tmp_path / "a.nii", volume)


def test_another_images_values_are_their_region_or_refused(tmp_path, scan):
    bright = (MRI // 4 + 400).astype(np.int16)
    assert np.array_equal(read_regions(nifti(tmp_path / "m.nii", bright * REGION), scan).union, REGION)
    with pytest.raises(InputError, match="not a mask"):
        read_regions(nifti(tmp_path / "m.nii", bright), scan)


@pytest.mark.parametrize(
    ("affine", "message"),
    [
        (np.eye(4), r"spacing is 1x1x1 mm.*2\.5x0\.8x0\.6"),
        (AFFINE @ np.diag([1.1, 1.1, 1, 1]), r"spacing is 2\.5x0\.88x0\.66"),
        (np.diag([0.6, 0.8, 2.5, 1]), "lost its origin"),
    ],
)
def test_a_mask_that_lost_its_geometry_is_refused(tmp_path, scan, affine, message):
    with pytest.raises(InputError, match=message):
        read_regions(nifti(tmp_path / "m.nii", REGION, affine=affine), scan)


def test_a_mask_may_match_either_of_a_scans_transforms(tmp_path):
    def with_qform(shift):
        image = nibabel.Nifti1Image(VOXELS.T, AFFINE)
        image.set_qform(moved(shift), code=1)
        image.to_filename(tmp_path / "a.nii")
        return read(tmp_path / "a.nii")

    volume = with_qform(4)
    drawn = SimpleITK.GetImageFromArray(REGION)
    drawn.CopyInformation(SimpleITK.ReadImage(tmp_path / "a.nii"))
    SimpleITK.WriteImage(drawn, tmp_path / "itk.nii")
    SimpleITK.WriteImage(drawn[10:], tmp_path / "crop.nrrd")
    for path in (tmp_path / "itk.nii", tmp_path / "crop.nrrd", nifti(tmp_path / "sform.nii", REGION)):
        assert np.array_equal(read_regions(path, volume).union, REGION)
    with pytest.raises(InputError, match="qform and sform"):
        read_regions(tmp_path / "crop.nrrd", with_qform(2))


def test_an_off_grid_mask_takes_a_few_bytes_a_voxel(tmp_path):
    region = np.ones((100, 128, 128), np.uint8)
    volume = read(nifti(tmp_path / "a.nii", region * np.int16(-500)))
    path = nifti(tmp_path / "m.nii", region, affine=moved(0.2))
    tracemalloc.start()
    inside = read_regions(path, volume).union
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert inside.all()
    assert peak < 5 * region.size
