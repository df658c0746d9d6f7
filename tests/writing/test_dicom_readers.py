"""The SEG and the SR, as 3D Slicer, OHIF and the standard's validator read them."""

import shutil
import subprocess

import highdicom as hd
import numpy as np
import pydicom
import pytest
from pydicom.sr.codedict import codes

from tests.reading.dicom_files import OBLIQUE, SPACING, UPRIGHT, UPSIDE_DOWN
from tests.recipes import model_of
from tests.writing.test_hospital_files import write_case

NAMES = ("volume", "long_axis", "mean_diameter", "intensity_mean", "spikes", "sharpness")


@pytest.fixture(scope="module")
def model(nodules):
    return model_of(nodules, *(f"lesion.{name}" for name in NAMES))


def exported(model, folder, rotation=UPRIGHT, change=None):
    scan, files, mask, _ = write_case(folder, rotation)
    for at, file in enumerate(files if change else ()):
        change(at, file)
        file.save_as(scan / f"{at}.dcm")
    (result,) = model.explain_all(scan, folder / "out", "dicom", mask=folder / "mask.nii")
    assert getattr(result, "reason", None) is None
    return hd.seg.segread(folder / "out/scan.seg.dcm"), hd.sr.srread(folder / "out/scan.sr.dcm"), files, mask


def named(items, code):
    return [item for item in items if item.name == code]


def test_there_is_one_group_for_each_segment_in_order(model, tmp_path):
    seg, report, *_ = exported(model, tmp_path)
    (container,) = named(report.ContentSequence, codes.DCM.ImagingMeasurements)
    groups = report.content.get_volumetric_roi_measurement_groups()
    assert len(container.ContentSequence) == len(groups) == seg.number_of_segments > 4
    for number, group in enumerate(groups, start=1):
        segment = seg.get_segment_description(number)
        assert group.referenced_segment.referenced_segment_numbers == [number]
        assert (group.tracking_identifier, group.tracking_uid) == (segment.tracking_id, segment.tracking_uid)
    # The first group names the columns of Slicer's table, and the others fill them by position.
    (column,) = groups[0].get_measurements()
    assert {group.get_measurements()[0].name for group in groups} == {column.name}


@pytest.mark.parametrize("rotation", [UPRIGHT, OBLIQUE, UPSIDE_DOWN])
def test_a_caliper_lies_across_the_lesion_on_an_image_of_the_library(model, tmp_path, rotation):
    _, report, files, _ = exported(model, tmp_path, rotation)
    (library,) = named(report.ContentSequence, codes.DCM.ImageLibrary)
    listed = {
        item.referenced_sop_instance_uid
        for item in library.ContentSequence[0].ContentSequence
        if item.ValueType == "IMAGE"
    }
    assert listed == {file.SOPInstanceUID for file in files}
    groups = {group.tracking_identifier: group for group in report.content.get_volumetric_roi_measurement_groups()}
    for name, count in (("lesion.long_axis", 2), ("lesion.mean_diameter", 4)):
        children = [item.ValueType for number in groups[name].get_measurements() for item in number[0].ContentSequence]
        assert children == ["SCOORD"] * count
    (axis,) = groups["lesion.long_axis"].get_measurements(codes.SCT.LongAxis)
    (line,) = axis[0].ContentSequence
    assert np.linalg.norm(np.subtract(*line.value) * SPACING[:0:-1]) == pytest.approx(axis.value, abs=0.01)
    (file,) = (file for file in files if file.SOPInstanceUID == line.ContentSequence[0].referenced_sop_instance_uid)
    # A nodule's caliper ends where the nodule does, and this mask is wider.
    plane = pydicom.pixels.apply_modality_lut(file.pixel_array, file) > -400
    columns, rows = np.linspace(*line.value, 41)[[-3, 2]].astype(int).T
    beyond_columns, beyond_rows = (line.value + 0.06 * (line.value - line.value[::-1])).astype(int).T
    assert plane[rows, columns].all()
    assert not plane[beyond_rows, beyond_columns].any()


def test_codes_and_units_are_standard_and_a_users_mask_is_manual(model, tmp_path):
    seg, report, *_ = exported(model, tmp_path)
    region, *findings = (seg.get_segment_description(number) for number in seg.segment_numbers)
    assert (region.SegmentAlgorithmType, region.segmented_property_type) == ("MANUAL", codes.SCT.Lesion)
    assert {item.SegmentAlgorithmType for item in findings} == {"AUTOMATIC"}
    groups = report.content.get_volumetric_roi_measurement_groups()
    values = {group.tracking_identifier: group.get_measurements()[1] for group in groups[1:]}
    assert (values["lesion.volume"].name, values["lesion.volume"].unit.value) == (codes.SCT.Volume, "mm3")
    mean = values["lesion.intensity_mean"]
    assert (mean.name, mean.derivation, mean.unit.value) == (
        codes.DCM.AttenuationCoefficient,
        codes.SCT.Mean,
        "[hnsf'U]",
    )
    units = [item.value[0].CodeValue for item in report.iterall() if item.keyword == "MeasurementUnitsCodeSequence"]
    assert not [unit for unit in units if " " in unit or not unit.isascii()]


def uneven(at, file):
    if at >= 7:
        file.ImagePositionPatient[2] += (at - 6) * 1.5


QUIRKS = {
    "uneven": uneven,
    "orientation": lambda at, file: setattr(file, "ImageOrientationPatient", [1, f"{at}e-7", 0, 0, 1, 0]),
    "no thickness": lambda at, file: delattr(file, "SliceThickness"),
    "sex": lambda at, file: setattr(file, "PatientSex", "U"),
    "birth": lambda at, file: file.add(pydicom.DataElement("PatientBirthDate", "DA", "0", validation_mode=0)),
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_hospitals_quirks_are_written(model, tmp_path, quirk):
    seg, _, files, mask = exported(model, tmp_path, change=QUIRKS[quirk])
    segments = seg.get_pixels_by_source_instance([file.SOPInstanceUID for file in files], ignore_spatial_locations=True)
    assert np.array_equal(segments[..., 0], mask)


@pytest.mark.skipif(not shutil.which("dciodvfy"), reason="needs dciodvfy, of dicom3tools")
@pytest.mark.parametrize("quirk", [None, "sex", "birth"])
def test_dciodvfy_finds_no_error(model, tmp_path, quirk):
    exported(model, tmp_path, change=QUIRKS.get(quirk))
    for name, kind in (("scan.seg.dcm", "Segmentation"), ("scan.sr.dcm", "ComprehensiveSR")):
        lines = subprocess.run(
            ["dciodvfy", tmp_path / "out" / name], capture_output=True, text=True
        ).stderr.splitlines()
        assert kind in lines
        assert [line for line in lines if line.startswith("Error")] == []
