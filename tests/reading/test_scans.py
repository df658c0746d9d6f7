import gzip
import struct

import nibabel
import numpy as np
import pytest
import SimpleITK
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.transform import Rotation

from pellucid.core.cases import ImageFile
from pellucid.core.errors import InputError
from pellucid.reading.images import read_grid, read_volume, source_files
from pellucid.reading.masks import read_regions
from tests.reading.dicom_files import ORIGIN, SPACING, VOXELS, make_series, save

AFFINE = np.array([[-0.6, 0, 0, 10], [0, -0.8, 0, -20], [0, 0, 2.5, -100], [0, 0, 0, 1]])
GREY = ((VOXELS + 1000) // 8).astype(np.uint8)
REGION = np.zeros(VOXELS.shape, np.uint8)
REGION[2:5, 4:12, 20:33] = 1


def read(path, **options):
    return read_volume(ImageFile(path, **options))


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
    np.testing.assert_allclose(volume.geometry.affine, twin.geometry.affine, atol=1e-4)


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
    assert np.array_equal(read_regions(write(tmp_path / "m.nii"), read(nifti(tmp_path / "a.nii"))).union, REGION)


@pytest.mark.parametrize(
    ("region", "affine", "message"), [(0 * REGION, AFFINE, "empty"), (REGION, moved(80), "elsewhere")]
)
def test_an_empty_or_distant_mask_is_refused(tmp_path, region, affine, message):
    with pytest.raises(InputError, match=message):
        read_regions(nifti(tmp_path / "m.nii", region, affine=affine), read(nifti(tmp_path / "a.nii")))


@pytest.mark.parametrize("spacing", [(5.0, 0.8, 0.6), SPACING[::-1]])
def test_a_spacing_that_contradicts_the_header_is_refused(tmp_path, spacing):
    with pytest.raises(InputError, match=rf"given spacing is {spacing[0]:g}x.*2\.5x0\.8x0\.6.*--override-spacing"):
        read(nifti(tmp_path / "a.nii"), spacing=spacing)
    assert read(tmp_path / "a.nii", spacing=(2.5, 0.81, 0.6)).spacing == SPACING


def test_an_overridden_spacing_moves_the_affine_and_keeps_masks(tmp_path):
    volume = read(nifti(tmp_path / "a.nii", axes="RAS"), spacing=(5.0, 1.6, 1.2), override_spacing=True)
    assert volume.spacing == (5, 1.6, 1.2)
    np.testing.assert_allclose(np.diff(volume.geometry.to_patient([[0, 0, 0], [1, 1, 1]]), axis=0), [[1.2, 1.6, 5]])
    drawn = nibabel.load(nifti(tmp_path / "m.nii", REGION, "RAS"))
    nibabel.Nifti1Image(drawn.get_fdata(), drawn.affine @ np.diag([2, 2, 2, 1])).to_filename(tmp_path / "mended.nii")
    nifti(tmp_path / "crop.nii", REGION[:, :, 10:], affine=moved(-6))
    for name in ("m.nii", "mended.nii", "crop.nii"):
        assert np.array_equal(read_regions(tmp_path / name, volume).union, REGION)


def nrrd(path, fields):
    header = f"NRRD0004\ntype: short\ndimension: 3\nsizes: 40 32 8\n{fields}\nendian: little\nencoding: raw\n\n"
    path.write_bytes(header.encode() + VOXELS.astype("<i2").tobytes())
    return path


@pytest.mark.parametrize(("unit", "scale"), [("mm", 1), ("cm", 0.1), ("um", 1000), ("microns", 1000), ("m", 0.001)])
def test_nrrd_units_are_converted(tmp_path, unit, scale):
    (z, y, x), units = np.multiply(SPACING, scale), f'units: "{unit}" "{unit}" "{unit}"'
    placed = f"space: LPS\nspace directions: ({x},0,0) (0,{y},0) (0,0,{z})\nspace origin: ({scale},0,0)\nspace {units}"
    volume = read(nrrd(tmp_path / "a.nrrd", placed))
    assert volume.spacing == SPACING
    np.testing.assert_allclose(volume.geometry.to_patient([0, 0, 0]), [1, 0, 0])
    assert read(nrrd(tmp_path / "b.nrrd", f"spacings: {x} {y} {z}\n{units}")).spacing == SPACING


@pytest.mark.parametrize("fields", ["spacings: 0.6 0.8 NaN", 'spacings: 1 1 1\nunits: "pixel" "pixel" "pixel"'])
def test_an_nrrd_without_lengths_has_no_spacing(tmp_path, fields):
    assert read(nrrd(tmp_path / "a.nrrd", fields)).spacing is None


@pytest.mark.parametrize(("degrees", "plane"), [(20, "axial"), (50, "coronal"), (90, "coronal")])
def test_thick_slices_stay_in_their_plane(tmp_path, degrees, plane):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.array([[1, 0, 0, 0], [0, cos, -sin, 0], [0, sin, cos, 0], [0, 0, 0, 1]])
    affine = turn @ np.diag([-0.6, -0.8, 10, 1])
    volume = read(nifti(tmp_path / "a.nii", affine=affine))
    assert (volume.spacing, volume.geometry.plane) == ((10, 0.8, 0.6), plane)
    assert np.array_equal(volume.voxels, VOXELS)
    assert np.array_equal(read_regions(nifti(tmp_path / "m.nii", REGION, affine=affine), volume).union, REGION)


def test_thin_upright_slices_are_turned_to_axial(tmp_path):
    volume = read(nifti(tmp_path / "a.nii", affine=np.diag([1, 1, 1.2, 1])[[0, 2, 1, 3]]))
    assert (volume.spacing, volume.geometry.plane) == ((1, 1.2, 1), "axial")


def test_a_nifti_is_known_by_its_content(tmp_path):
    nifti(tmp_path / "a.nii").rename(tmp_path / "plain.nii.gz")
    nifti(tmp_path / "a.nii.gz").rename(tmp_path / "packed.nii")
    nifti(tmp_path / "pair.img", kind=nibabel.Nifti1Pair)
    nifti(tmp_path / "old.img", kind=nibabel.AnalyzeImage)
    for name in ("plain.nii.gz", "packed.nii", "pair.hdr", "pair.img", "old.hdr"):
        assert np.array_equal(read(tmp_path / name).voxels, VOXELS)
        assert read(tmp_path / name).spacing == SPACING
    assert source_files(tmp_path / "pair.hdr") == [tmp_path / "pair.hdr", tmp_path / "pair.img"]
    (tmp_path / "pair.img").unlink()
    with pytest.raises(InputError, match=r"pair\.img, are not beside it"):
        read(tmp_path / "pair.hdr")


@given(
    st.tuples(*[st.sampled_from([0, 20, 90, 133, 180])] * 3),
    st.sampled_from([1, -1]),
    st.sampled_from([nibabel.Nifti1Image, nibabel.Nifti2Image]),
    st.sampled_from("<>"),
    st.sampled_from(["u1", "i1", "i2", "u2", "i4", "u4", "f4", "f8"]),
    st.booleans(),
)
def test_any_nifti_header_is_read_as_nibabel_reads_it(tmp_path_factory, angles, hand, kind, order, dtype, has_sform):
    affine = moved(3)
    affine[:3, :3] = Rotation.from_euler("xyz", angles, degrees=True).as_matrix() * [0.6, 0.8, 2.5 * hand]
    image = kind(VOXELS.T / 7, None, kind.header_class(endianness=order), dtype=dtype)
    image.set_qform(affine, 1)
    image.set_sform(affine, int(has_sform))
    image.to_filename(path := tmp_path_factory.mktemp("nifti") / "a.nii")
    grid, theirs = read_grid(path), nibabel.load(path)
    np.testing.assert_allclose(grid.voxels, theirs.get_fdata().T, atol=1e-4)
    np.testing.assert_allclose(grid.affines[0], np.diag([-1, -1, 1, 1]) @ theirs.affine[:, [2, 1, 0, 3]], atol=1e-5)


@pytest.mark.parametrize("named", ["LIST\n" + "\n".join(f"s{at}.raw" for at in range(8)), "s%d.raw 0 7 1"])
def test_a_metaimage_with_a_file_for_each_slice(tmp_path, named):
    for at, pixels in enumerate(VOXELS):
        pixels.astype("<i2").tofile(tmp_path / f"s{at}.raw")
    path = tmp_path / "a.mhd"
    fields = "ObjectType = Image\nNDims = 3\nDimSize = 40 32 8\nElementSpacing = 0.6 0.8 2.5\nElementType = MET_SHORT"
    path.write_text(f"{fields}\nElementDataFile = {named}\n")
    assert np.array_equal(read(path).voxels, VOXELS)
    assert len(source_files(path)) == 9
    (tmp_path / "s7.raw").write_bytes(bytes(100))
    with pytest.raises(InputError, match="cut off"):
        read(path)
    (tmp_path / "s7.raw").unlink()
    with pytest.raises(InputError, match=r"s7\.raw"):
        read(path)
