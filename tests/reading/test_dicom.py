import imagecodecs
import numpy as np
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom.dataset import Dataset

from pellucid.core.cases import ImageFile
from pellucid.core.errors import InputError
from pellucid.core.images import Intensity
from pellucid.reading.images import read_volume
from tests.reading.dicom_files import ORIGIN, SPACING, VOXELS, make_series, make_slice, recode, save

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def read(path, **options):
    return read_volume(ImageFile(path, **options))


def assert_clean(volume):
    assert np.array_equal(volume.voxels, VOXELS)
    assert (volume.spacing, volume.intensity) == (SPACING, Intensity.HOUNSFIELD)


@pytest.mark.parametrize("numbers", [[1] * 8, range(8, 0, -1)])
def test_order_comes_from_position_alone(tmp_path, numbers):
    files = make_series(SOPInstanceUID="")
    for file, number in zip(files, numbers, strict=True):
        file.InstanceNumber = number
    assert_clean(read(save(files, tmp_path, names=list("dhafbgce"))))


def test_other_files_beside_the_series_are_passed_over(tmp_path):
    scout = make_slice(VOXELS[0], ORIGIN, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    untagged_scout = make_slice(VOXELS[0], ORIGIN, ImageOrientationPatient=[0, 1, 0, 0, 0, -1])
    others = [
        make_slice(VOXELS[0], ORIGIN, SOPClassUID=kind)
        for kind in (pydicom.uid.RTStructureSetStorage, pydicom.uid.MediaStorageDirectoryStorage)
    ]
    save([scout, untagged_scout, *others], save(make_series(), tmp_path), ["scout", "side.dcm", "rt.dcm", "DICOMDIR"])
    (tmp_path / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    (tmp_path / "notes.txt").write_text("contrast given")
    assert_clean(read(tmp_path))


def test_two_series_are_listed_and_one_can_be_chosen(tmp_path):
    save(make_series(SeriesDescription="soft"), tmp_path / "a")
    save(
        make_series(VOXELS[::-1], SeriesInstanceUID="1.2.4", SeriesNumber=3, SeriesDescription="sharp"), tmp_path / "b"
    )
    with pytest.raises(InputError, match=r"series 2 'soft'.*series 3 'sharp'.*--series"):
        read(tmp_path)
    for name in ("2", "SOFT", "1.2.3"):
        assert_clean(read(tmp_path, series=name))


def test_rescaling_by_slice_and_monochrome1_give_the_same_units(tmp_path):
    files = [
        make_slice(
            pixels,
            np.add(ORIGIN, (0, 0, 2.5 * at)),
            (1, 0.5, 0.25)[at % 3],
            -1024 + 100 * at,
            PhotometricInterpretation="MONOCHROME1",
        )
        for at, pixels in enumerate(VOXELS)
    ]
    assert_clean(read(save(files, tmp_path)))


@pytest.mark.parametrize("padding", [-2000, -3024])
def test_padding_is_air(tmp_path, padding):
    voxels = VOXELS.copy()
    voxels[:, :3] = padding
    assert np.array_equal(read(save(make_series(voxels), tmp_path)).voxels, np.maximum(voxels, -1024))


@pytest.mark.parametrize(
    "syntax",
    [
        "JPEGLosslessProcess14_1",
        "JPEGLSLossless",
        "JPEG2000Lossless",
        "RLELossless",
        "ExplicitVRBigEndian",
        "ImplicitVRLittleEndian",
    ],
)
def test_transfer_syntaxes(tmp_path, syntax):
    for path in list(save(make_series(), tmp_path).iterdir()):
        recode(path, syntax)
    assert pydicom.dcmread(path).file_meta.TransferSyntaxUID != pydicom.uid.ExplicitVRLittleEndian
    assert_clean(read(tmp_path))


def test_deflate(tmp_path):
    files = make_series()
    for file in files:
        file.file_meta.TransferSyntaxUID = pydicom.uid.DeflatedExplicitVRLittleEndian
    assert_clean(read(save(files, tmp_path)))


def group(**sequences):
    holder = Dataset()
    for sequence, tags in sequences.items():
        item = Dataset()
        item.update(tags)
        setattr(holder, sequence, [item])
    return holder


def test_enhanced_multi_frame(tmp_path):
    file = make_slice(VOXELS[::-1], ORIGIN, SOPClassUID=pydicom.uid.EnhancedCTImageStorage)
    del (
        file.ImagePositionPatient,
        file.ImageOrientationPatient,
        file.PixelSpacing,
        file.RescaleSlope,
        file.RescaleIntercept,
    )
    file.SharedFunctionalGroupsSequence = [
        group(
            PlaneOrientationSequence={"ImageOrientationPatient": [1, 0, 0, 0, 1, 0]},
            PixelMeasuresSequence={"PixelSpacing": list(SPACING[1:])},
            PixelValueTransformationSequence={"RescaleSlope": 1, "RescaleIntercept": -1024},
        )
    ]
    file.PerFrameFunctionalGroupsSequence = [
        group(PlanePositionSequence={"ImagePositionPatient": [0, 0, -2.5 * at]}) for at in range(8)
    ]
    assert_clean(read(save([file], tmp_path) / "0.dcm"))


def test_gantry_tilt_is_undone(tmp_path):
    """A rod at right angles to the tilted slices drifts across their pixels, and must come out straight."""
    tilt, files = np.radians(20), []
    for at in range(8):
        rod = np.exp(-(((np.arange(32) - 10 - at * 2.5 * np.sin(tilt) / 0.8) / 2) ** 2))
        orientation = [1, 0, 0, 0, round(np.cos(tilt), 6), round(-np.sin(tilt), 6)]
        files.append(
            make_slice(np.outer(rod, np.ones(40)) * 2000 - 1000, (0, 0, 2.5 * at), ImageOrientationPatient=orientation)
        )
    volume = read(save(files, tmp_path))
    weights = volume.voxels[:, :, 5] + 1000.0
    assert np.ptp(weights @ np.arange(weights.shape[1]) / weights.sum(axis=1)) < 0.1
    assert volume.spacing[0] == pytest.approx(2.5 * np.cos(tilt), abs=1e-3)
    assert "gantry tilt of 20.0" in volume.notes[0]


def test_runs_of_different_spacing_are_resampled(tmp_path):
    heights = np.array([0, 2, 4, 6, 8, 12, 16, 20])
    volume = read(save(make_series(heights[:, None, None] * np.full((1, 4, 4), 10), heights), tmp_path))
    assert volume.voxels[:, 0, 0].tolist() == list(range(0, 201, 20))
    assert volume.spacing[0] == 2
    assert "resampled" in volume.notes[0]


@pytest.mark.parametrize(
    ("lost", "message"),
    [([3], "2.dcm and 4.dcm are 5 mm"), ([1], "0.dcm and 2.dcm"), ([3, 4], "7.5 mm"), ([2, 4], "1.dcm and 3.dcm")],
)
def test_a_missing_slice_is_refused_with_its_gap(tmp_path, lost, message):
    save(make_series(), tmp_path)
    for number in lost:
        (tmp_path / f"{number}.dcm").unlink()
    with pytest.raises(InputError, match=f"missing.*{message}"):
        read(tmp_path)


def test_a_duplicated_slice_is_refused(tmp_path):
    (save(make_series(), tmp_path) / "3 copy.dcm").write_bytes((tmp_path / "3.dcm").read_bytes())
    with pytest.raises(InputError, match=r"duplicated.*3 copy\.dcm"):
        read(tmp_path)


@pytest.mark.parametrize("kept", [0, 140, 400, 1500])
@pytest.mark.parametrize("name", ["7.dcm", "IM7"])
def test_an_unreadable_last_slice_is_refused(tmp_path, kept, name):
    last = save(make_series(), tmp_path, [name.replace("7", str(number)) for number in range(8)]) / name
    last.write_bytes(last.read_bytes()[:kept])
    with pytest.raises(InputError, match=name):
        read(tmp_path)


def test_mri_has_no_hounsfield_units(tmp_path):
    assert read(save(make_series(Modality="MR"), tmp_path)).intensity is Intensity.ARBITRARY


numbers = st.sampled_from([0, 1, -1, 0.5, 2.5, 5, 1e9, 1e-9])


@given(
    st.lists(numbers, min_size=1, max_size=6),
    st.sampled_from(
        ["ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing", "RescaleSlope", "SliceThickness"]
    ),
    st.none() | st.lists(numbers, max_size=6),
    st.booleans(),
)
def test_any_geometry_gives_a_volume_or_a_refusal(tmp_path_factory, heights, keyword, value, everywhere):
    files = make_series(VOXELS[: len(heights)], heights)
    for file in files if everywhere else files[:1]:
        setattr(file, keyword, value)
    try:
        volume = read(save(files, tmp_path_factory.mktemp("series")))
    except InputError as error:
        assert "series" in str(error)  # the folder is named
    else:
        assert np.isfinite(volume.voxels).all()


def test_real_tilted_and_uneven_series(real_data):
    folder = real_data("dicom-geometry")
    assert len(read(folder / "GE").notes) == 2
    with pytest.raises(InputError, match="2 series"):
        read(folder / "Philips")
    assert read(folder / "Philips", series="301").spacing[0] == pytest.approx(2.397, abs=0.001)


def test_real_transfer_syntaxes(real_data):
    folder = real_data("dicom-syntaxes")
    plain = read(folder / "CTImage.dcm").voxels
    for path in folder.glob("CTImage.dcm_*"):
        number = path.stem.rpartition("10008.1.2")[2]
        if number in (".4.51", ".4.53", ".4.55"):
            with pytest.raises(InputError, match="lossy compression"):
                read(path)
        else:
            assert np.abs(read(path).voxels - plain).mean() <= {".4.50": 25, ".4.81": 1, ".4.91": 1}.get(number, 0)


def test_real_chests(real_data):
    assert sorted(len(read(path).voxels) for path in real_data("covid-chests").glob("*/*")) == [131, 133, 167]
    with pytest.raises(InputError, match=r"B70f.*B40f"):
        read(real_data("chest-ct"))
    assert read(real_data("chest-ct"), series="B40f").spacing[0] == 8


@pytest.mark.parametrize("jobs", [1, 3])
def test_lossless_jpeg_with_signed_values_is_the_same_on_any_threads(tmp_path, jobs):
    files = make_series(PixelRepresentation=1, RescaleIntercept=0)
    for file, values in zip(files, VOXELS, strict=True):
        file.PixelData = values.astype("<i2").tobytes()
    for path in list(save(files, tmp_path).iterdir()):
        recode(path, "JPEGLosslessProcess14_1")
    assert VOXELS.min() < 0
    assert_clean(read_volume(ImageFile(tmp_path), jobs))


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data[:90] + bytes(40) + data[130:]]
)
def test_damaged_lossless_jpeg_is_refused(tmp_path, damage):
    path = sorted(save(make_series(), tmp_path).iterdir())[3]
    file = pydicom.dcmread(path)
    whole = imagecodecs.jpeg8_encode(file.pixel_array.astype(np.uint16), lossless=True, predictor=1, bitspersample=12)
    file.file_meta.TransferSyntaxUID = pydicom.uid.JPEGLosslessSV1

    def write(frame):
        file.PixelData = pydicom.encaps.encapsulate([frame])
        file["PixelData"].is_undefined_length = True
        file.save_as(path)

    write(whole)
    assert_clean(read(tmp_path))
    write(damage(whole))
    with pytest.raises(InputError, match=f"{path.name}.*damaged"):
        read(tmp_path)
