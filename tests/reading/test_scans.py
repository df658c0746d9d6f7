import gzip
import struct

import nibabel
import numpy as np
import pytest
import SimpleITK
from PIL import Image

from pellucid.core.cases import Case
from pellucid.core.errors import InputError
from pellucid.core.images import Intensity
from pellucid.reading.images import read_volume
from pellucid.reading.masks import read_mask
from pellucid.reading.voxels import infer_intensity
from tests.reading.dicom_files import ORIGIN, SPACING, VOXELS, make_series, save

AFFINE = np.array([[-0.6, 0, 0, 10], [0, -0.8, 0, -20], [0, 0, 2.5, -100], [0, 0, 0, 1]])
GREY = ((VOXELS + 1000) // 8).astype(np.uint8)
REGION = np.zeros(VOXELS.shape, np.uint8)
REGION[2:5, 4:12, 20:33] = 1


def read(path, **options):
    return read_volume(Case("case", path, **options))


def nifti(path, voxels=VOXELS, axes="LPS", affine=AFFINE, kind=nibabel.Nifti1Image):
    image, orient = kind(voxels.T, affine), nibabel.orientations
    image.as_reoriented(orient.ornt_transform(orient.axcodes2ornt("LPS"), orient.axcodes2ornt(axes))).to_filename(path)
    return path


def itk(path, compressed=False):
    image = SimpleITK.GetImageFromArray(VOXELS)
    image.SetSpacing(SPACING[::-1])
    image.SetOrigin(ORIGIN)
    SimpleITK.WriteImage(image, path, compressed)
    return path


WRITERS = {
    **{
        axes: lambda folder, axes=axes: nifti(folder / "a.nii.gz", axes=axes)
        for axes in ("RAS", "LAS", "LPS", "IRP", "ASL")
    },
    "one frame": lambda folder: nifti(folder / "a.nii", VOXELS[None]),
    "floats": lambda folder: nifti(folder / "A.NII", VOXELS.astype(np.float64)),
    "nifti-2": lambda folder: nifti(folder / "a.nii", kind=nibabel.Nifti2Image),
    **{name: lambda folder, name=name: itk(folder / f"a.{name}") for name in ("nrrd", "nhdr", "mha", "mhd")},
    **{f"packed {name}": lambda folder, name=name: itk(folder / f"a.{name}", True) for name in ("nrrd", "mha")},
}


@pytest.mark.parametrize("form", WRITERS)
def test_one_scan_in_any_format_is_the_same(tmp_path, form):
    volume, twin = read(WRITERS[form](tmp_path)), read(save(make_series(), tmp_path / "dicom"))
    assert np.array_equal(volume.voxels, twin.voxels)
    assert (volume.spacing, volume.intensity, volume.voxels.dtype) == (twin.spacing, twin.intensity, np.int16)
    np.testing.assert_allclose(volume.affine, twin.affine, atol=1e-4)


@pytest.mark.parametrize("share", [0, 0.01, 0.6, 0.999])
@pytest.mark.parametrize("form", ["RAS", "one frame", "nrrd", "mha", "packed mha", "packed nrrd"])
def test_a_cut_off_file_is_refused(tmp_path, form, share):
    path = WRITERS[form](tmp_path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(InputError, match=path.name):
        read(path)


def test_a_slightly_sheared_affine_is_read(tmp_path):
    sheared = AFFINE.copy()
    sheared[0, 1] = sheared[1, 2] = 0.004
    assert np.array_equal(read(nifti(tmp_path / "a.nii", affine=sheared)).voxels, VOXELS)


def test_nan_and_several_frames_are_refused(tmp_path):
    with pytest.raises(InputError, match="NaN"):
        read(nifti(tmp_path / "a.nii", np.where(VOXELS > 890, np.nan, VOXELS)))
    with pytest.raises(InputError, match="2 frames"):
        read(nifti(tmp_path / "a.nii", np.stack([VOXELS, VOXELS])))


@pytest.mark.parametrize(("sides", "message"), [((30000,) * 3, "past the limit"), ((1000,) * 3, "cut off")])
def test_a_header_that_claims_too_much_is_refused(tmp_path, sides, message):
    content = bytearray(nifti(tmp_path / "a.nii").read_bytes())
    struct.pack_into("<3h", content, 42, *sides)
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(content))
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.nii.gz")


def test_slices_stacks_and_arrays_are_one_volume_with_no_spacing(tmp_path):
    stack = np.concatenate([GREY, GREY[:4, ::-1]])
    (tmp_path / "slices").mkdir()
    pages = [Image.fromarray(pixels) for pixels in stack]
    for number, page in enumerate(pages, start=1):
        page.copy().save(tmp_path / "slices" / f"{number}.png")
    pages[0].save(tmp_path / "stack.tif", save_all=True, append_images=pages[1:])
    np.save(tmp_path / "array.npy", stack)
    for name in ("slices", "stack.tif", "array.npy"):
        assert np.array_equal(read(tmp_path / name).voxels, stack)
        assert read(tmp_path / name).spacing is None
        assert read(tmp_path / name, spacing=SPACING).spacing == SPACING
    (tmp_path / "slices/5.png").unlink()
    with pytest.raises(InputError, match=r"between 4\.png and 6\.png"):
        read(tmp_path / "slices")


def test_an_array_of_objects_is_never_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[{}]], dtype=object))
    with pytest.raises(InputError, match="NumPy array"):
        read(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (VOXELS, Intensity.HOUNSFIELD),
        (np.where(REGION, 40, -1000), Intensity.HOUNSFIELD),
        (VOXELS // 10, Intensity.HOUNSFIELD),
        (VOXELS + 1024, Intensity.ARBITRARY),
        (np.where(REGION, -2000, VOXELS + 1024), Intensity.ARBITRARY),
        (np.where(REGION, -1000, VOXELS + 1024), Intensity.ARBITRARY),
        (VOXELS / 500, Intensity.ARBITRARY),
        (GREY, Intensity.GREY),
    ],
)
def test_units_are_told_from_the_values(values, expected):
    assert infer_intensity(values) is expected


def moved(millimetres):
    affine = AFFINE.copy()
    affine[0, 3] += millimetres
    return affine


@pytest.mark.parametrize(
    "write",
    [
        lambda path: nifti(path, REGION, "RAI"),
        lambda path: nifti(path, REGION * np.uint8(255), affine=moved(1e-4)),
        lambda path: nifti(path, REGION * 0.99998),
        lambda path: nifti(path, REGION[:, :, 10:], affine=moved(-6)),
    ],
)
def test_a_mask_is_aligned_in_physical_space(tmp_path, write):
    assert np.array_equal(read_mask(write(tmp_path / "m.nii"), read(nifti(tmp_path / "a.nii"))).inside, REGION)


@pytest.mark.parametrize(
    ("region", "affine", "message"), [(0 * REGION, AFFINE, "empty"), (REGION, moved(80), "elsewhere")]
)
def test_an_empty_or_distant_mask_is_refused(tmp_path, region, affine, message):
    with pytest.raises(InputError, match=message):
        read_mask(nifti(tmp_path / "m.nii", region, affine=affine), read(nifti(tmp_path / "a.nii")))
