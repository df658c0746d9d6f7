"""Series as scanners, anonymisers and archives leave them. All are synthetic."""

import hashlib
import shutil

import numpy as np
import pydicom
import pytest
import SimpleITK
from PIL import Image
from pydicom.dataset import Dataset

from pellucid.core.errors import InputError
from pellucid.reading.dicom.choice import holds_series
from pellucid.reading.masks import read_regions
from tests.reading.dicom_files import ORIGIN, VOXELS, make_series, make_slice, recode, save
from tests.reading.test_dicom import assert_clean, group, read

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
HEIGHTS = np.arange(8) * 2.5


@pytest.mark.parametrize(
    ("offset", "tag"),
    [
        (0, "AcquisitionNumber"),
        (1.25, "AcquisitionNumber"),
        (1.25, "TemporalPositionIdentifier"),
        (5.7, "InstanceNumber"),
        (1, None),
    ],
)
def test_two_phases_are_listed_and_one_can_be_chosen(tmp_path, offset, tag):
    files = make_series(SliceThickness=2.5) + make_series(VOXELS // 2, HEIGHTS + offset, SliceThickness=2.5)
    for at, file in enumerate(files if tag else []):
        setattr(file, tag, at + 1 if tag == "InstanceNumber" else at // 8 + 1)
    with pytest.raises(InputError, match=r"2 phases.*series 2\.1.*series 2\.2.*--series"):
        read(save(files, tmp_path))
    assert_clean(read(tmp_path, series="2.1"))
    assert np.array_equal(read(tmp_path, series="2.2").voxels, VOXELS // 2)


@pytest.mark.parametrize("numbers", [[1, 1, 1, 1, 2, 2, 2, 2], [1, 2] * 4, range(8)])
def test_one_volume_in_several_acquisitions_is_one_scan(tmp_path, numbers):
    files = make_series(SliceThickness=2.5)
    for file, number in zip(files, numbers, strict=True):
        file.AcquisitionNumber = number
    assert_clean(read(save(files, tmp_path)))


@pytest.mark.parametrize("renumbered", [False, True])
@pytest.mark.parametrize("first", [0, 6])
def test_slices_with_their_own_series_uids_are_one_stack(tmp_path, first, renumbered):
    files = make_series()
    for at in range(first, 8):
        files[at].SeriesInstanceUID = f"1.2.4.{at if first == 0 else 0}"
        files[at].SeriesNumber = 10 + (at if first == 0 else 0) if renumbered else 2
    assert holds_series(save(files, tmp_path))
    assert_clean(read(tmp_path))


def test_such_slices_with_a_gap_are_refused_by_their_uids(tmp_path):
    files = make_series()
    for at, file in enumerate(files):
        file.SeriesInstanceUID = f"1.2.4.{at}"
    assert holds_series(save(files[:3] + files[4:], tmp_path))
    with pytest.raises(InputError, match=r"7 series UIDs \(1\.2\.4\.0, 1\.2\.4\.1"):
        read(tmp_path)


def test_single_slices_of_several_patients_are_no_series(tmp_path):
    files = make_series()
    for at, file in enumerate(files):
        file.SeriesInstanceUID, file.PatientID = f"1.2.4.{at}", f"P{at}"
    assert not holds_series(save(files, tmp_path / "many"))
    assert np.array_equal(read(save(files[:1], tmp_path / "one")).voxels, VOXELS[:1])


def test_a_zipped_series(tmp_path):
    assert_clean(read(tmp_path / shutil.make_archive(tmp_path / "a", "zip", save(make_series(), tmp_path / "ct"))))
    (tmp_path / "ct/3.dcm").unlink()
    with pytest.raises(InputError, match=rf"^{tmp_path}/a\.zip: a slice is missing"):
        read(tmp_path / shutil.make_archive(tmp_path / "a", "zip", tmp_path / "ct"))


def test_a_modality_lut_is_applied(tmp_path):
    table = Dataset()
    table.add_new("LUTDescriptor", "US", [2048, 0, 16])
    table.add_new("LUTData", "US", [3 * value + 5 for value in range(2048)])
    table.ModalityLUTType = "US"
    files = make_series(Modality="CR", ModalityLUTSequence=[table])
    for file in files:
        del file.RescaleSlope, file.RescaleIntercept
    assert np.array_equal(read(save(files, tmp_path)).voxels, 3 * (VOXELS + 1024) + 5)


@pytest.mark.parametrize(
    ("modality", "photometric", "ends"),
    [
        ("CT", "MONOCHROME2", (3900, 4000)),
        ("CT", "MONOCHROME1", (4000,)),
        ("CT", "MONOCHROME1", (4000, 3900)),
        ("DX", "MONOCHROME1", (4000, 3900)),
    ],
)
def test_padding_by_value_or_range_is_darkest(tmp_path, modality, photometric, ends):
    voxels = VOXELS.copy()
    voxels[:, 0], voxels[:, 1] = ends[0] - 1024, ends[-1] - 1024
    files = make_series(voxels, Modality=modality, PhotometricInterpretation=photometric)
    for file in files:
        for keyword, end in zip(("PixelPaddingValue", "PixelPaddingRangeLimit"), ends, strict=False):
            file.add_new(keyword, "SS", end)
    found, real = read(save(files, tmp_path)).voxels, VOXELS[:, 2:]
    assert np.array_equal(found[:, 2:], real if modality == "CT" else real.max() + real.min() - real)
    assert (found[:, :2] == (-1024 if modality == "CT" else real.min())).all()


def test_big_endian_without_file_meta(tmp_path):
    for at, file in enumerate(make_series()):
        file.PixelData = file.pixel_array.astype(">i2").tobytes()
        del file.file_meta
        pydicom.dcmwrite(tmp_path / f"IM{at}", file, implicit_vr=False, little_endian=False)
    assert_clean(read(tmp_path))


def test_a_radiograph_has_its_detectors_spacing_and_takes_either_kind_of_mask(tmp_path):
    file = make_slice(VOXELS[0], ORIGIN, Modality="DX", ImagerPixelSpacing=[0.2, 0.1])
    del file.PixelSpacing, file.ImagePositionPatient, file.ImageOrientationPatient
    volume, region = read(save([file], tmp_path) / "0.dcm"), (VOXELS[0] > 0).astype(np.uint8)
    assert volume.spacing[1:] == (0.2, 0.1)
    Image.fromarray(region).save(tmp_path / "m.png")
    drawn = SimpleITK.GetImageFromArray(region[None])
    drawn.SetSpacing((0.1, 0.2, 1))
    SimpleITK.WriteImage(drawn, tmp_path / "m.nrrd")
    for name in ("m.png", "m.nrrd"):
        assert np.array_equal(read_regions(tmp_path / name, volume).union[0], region)


def test_an_enhanced_cts_kernel_is_read(tmp_path):
    shared = [group(CTReconstructionSequence={"ConvolutionKernel": "FC51"})]
    assert read(save(make_series(SharedFunctionalGroupsSequence=shared), tmp_path)).acquisition["kernel"] == "FC51"


def test_a_mosaic_and_screen_captures_are_refused_as_such(tmp_path):
    mosaic = make_slice(VOXELS[0], ORIGIN, Modality="MR", ImageType=["ORIGINAL", "PRIMARY", "M", "MOSAIC"])
    capture = make_slice(VOXELS, ORIGIN, SOPClassUID=pydicom.uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage)
    for file, cause in ((mosaic, "Siemens mosaic"), (capture, "no positions")):
        with pytest.raises(InputError, match=cause):
            read(save([file], tmp_path) / "0.dcm")


@pytest.mark.parametrize("syntax", ["JPEGLSLossless", "JPEG2000Lossless"])
def test_a_blank_slice_may_shrink_by_any_ratio(tmp_path, syntax):
    path = save([make_slice(np.full((512, 512), -1024), ORIGIN)], tmp_path) / "0.dcm"
    recode(path, syntax)
    assert len(pydicom.dcmread(path).PixelData) * 1032 < 512 * 512 * 2
    assert (read(path).voxels == -1024).all()
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="cut off"):
        read(path)


@pytest.mark.parametrize(
    "patient", ["", " ", "Anonymous", "ANON", "anonymized", "unknown", "0", "000000", "N/A", "XXXX"]
)
def test_a_placeholder_is_no_patient(tmp_path, patient):
    assert read(save(make_series(VOXELS[:1], PatientID=patient), tmp_path)).patient_key == ""


@pytest.mark.parametrize("patient", ["SECRET-ID", "anon-007", "10", "患者"])
def test_only_a_hash_of_the_patients_id_is_kept(tmp_path, patient):
    volume = read(save(make_series(VOXELS[:1], SpecificCharacterSet="ISO_IR 192", PatientID=patient), tmp_path))
    assert volume.patient_key == hashlib.sha256(patient.encode()).hexdigest()
    assert "SECRET" not in repr(volume)
