"""Masks with named parts: RTSTRUCT, DICOM SEG and 3D Slicer's segmentations."""

from dataclasses import replace

import highdicom as hd
import numpy as np
import pytest
import SimpleITK
from pydicom.sr.codedict import codes

from pellucid.core.cases import ImageFile
from pellucid.core.errors import InputError
from pellucid.reading.images import read_volume
from pellucid.reading.masks import read_labels, read_regions
from tests.reading.dicom_files import (
    OBLIQUE,
    ORIGIN,
    SPACING,
    UPRIGHT,
    UPSIDE_DOWN,
    VOXELS,
    make_study,
    save,
    structure_set,
)

POSES = pytest.mark.parametrize("rotation", [UPRIGHT, OBLIQUE, UPSIDE_DOWN], ids=["upright", "oblique", "upside down"])
RING, CORE = np.zeros((2, *VOXELS.shape), bool)
RING[2:5, 6:20, 5:25] = CORE[3, 10:16, 10:30] = True
RING[3, 9:14, 9:13] = False
STUDY = dict.fromkeys(["PatientBirthDate", "PatientSex", "AccessionNumber", "StudyID", "StudyDate", "StudyTime"], "")


def box(left, top, right, bottom):
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)]) - 0.5


STRUCTURES = {
    "Ring": [*((at, box(5, 6, 25, 20)) for at in (2, 3, 4)), (3, box(9, 9, 13, 14))],
    "GTV-1": [(3, box(10, 10, 30, 16))],
}


def study(folder, rotation=UPRIGHT):
    files = make_study(VOXELS, rotation, **STUDY)
    return files, read_volume(ImageFile(save(files, folder / "scan")))


def assert_both_parts(path, volume):
    regions = read_regions(path, volume, rois={"ring": "wall", "GTV-1": "tumour"})
    for name, expected in (("wall", RING), ("tumour", CORE)):
        assert np.array_equal(volume.geometry.to_file_grid(regions[name].view(np.uint8))[0], expected)
    with pytest.raises(InputError, match=r"2 parts: 1 'Ring', 2 'GTV-1'"):
        read_regions(path, volume)


def blank_like(path):
    volume = read_volume(ImageFile(path))
    return replace(volume, voxels=np.full(volume.voxels.shape, 1000, np.int16))


def segmentation(files, masks, kind):
    descriptions = [
        hd.seg.SegmentDescription(number, name, codes.SCT.Tissue, codes.SCT.Tissue, "MANUAL")
        for number, name in enumerate(STRUCTURES, start=1)
    ]
    return hd.seg.Segmentation(files, masks, kind, descriptions, hd.UID(), 9, hd.UID(), 1, "a", "b", "c", "d")


@POSES
def test_an_rtstruct_keeps_its_holes_and_names(tmp_path, rotation):
    files, volume = study(tmp_path, rotation)
    assert_both_parts(save([structure_set(files, STRUCTURES)], tmp_path / "rt") / "0.dcm", volume)


@POSES
def test_a_seg_may_overlap(tmp_path, rotation):
    files, volume = study(tmp_path, rotation)
    segmentation(files, np.stack([RING, CORE], axis=-1), "BINARY").save_as(tmp_path / "seg.dcm")
    assert_both_parts(tmp_path / "seg.dcm", volume)


def test_a_seg_as_a_label_map(tmp_path):
    (files, volume), labels = study(tmp_path), np.where(CORE, 2, RING).astype(np.uint8)
    segmentation(files, labels, "LABELMAP").save_as(tmp_path / "seg.dcm")
    assert np.array_equal(read_labels(tmp_path / "seg.dcm", volume), labels)


def test_slicers_layers_may_overlap(tmp_path):
    image = SimpleITK.GetImageFromArray(np.stack([RING, CORE], axis=-1).astype(np.uint8), isVector=True)
    image.SetSpacing(SPACING[::-1])
    image.SetOrigin(ORIGIN)
    for number, name in enumerate(STRUCTURES):
        for key, value in {"Name": name, "Layer": number, "LabelValue": 1}.items():
            image.SetMetaData(f"Segment{number}_{key}", str(value))
    SimpleITK.WriteImage(image, tmp_path / "parts.seg.nrrd")
    assert_both_parts(tmp_path / "parts.seg.nrrd", study(tmp_path)[1])


def test_outlines_of_another_scan_are_refused(tmp_path):
    volume, others = study(tmp_path)[1], make_study(VOXELS, FrameOfReferenceUID="1.2.6", **STUDY)
    segmentation(others, np.stack([RING, CORE], axis=-1), "BINARY").save_as(tmp_path / "seg.dcm")
    for path in (tmp_path / "seg.dcm", save([structure_set(others, STRUCTURES)], tmp_path / "rt") / "0.dcm"):
        with pytest.raises(InputError, match="outlines another scan"):
            read_regions(path, volume, "Ring")


@pytest.mark.parametrize(
    ("seg", "twin"),
    [
        ("liver.dcm", "liver_seg.nrrd"),
        ("sparse-labelmap-noppv.dcm", "sparse_labelmap_noppv_seg.nrrd"),
        ("sparse-labelmap-ppv5.dcm", "sparse_labelmap_ppv5_seg.nrrd"),
        ("23x38x3/seg/label.seg", "23x38x3/nrrd/label.nrrd"),
        ("24x38x3/seg/label.seg", "24x38x3/nrrd/label.nrrd"),
    ],
)
def test_real_segs_give_their_nrrd_twins(real_data, seg, twin):
    folder = real_data("dicom-seg")
    grid = blank_like(folder / twin)
    # One twin writes the SEG's padding value, 5, where the SEG has no frame.
    assert np.array_equal(read_regions(folder / seg, grid).union, read_regions(folder / twin, grid, "1").union)


def test_real_overlapping_segments_give_their_nrrd_twins(real_data):
    folder = real_data("dicom-seg")
    for twin in (folder / f"partial_overlaps-{number}.nrrd" for number in (1, 2, 3)):
        grid = blank_like(twin)
        labels = read_labels(twin, grid)
        for label in np.unique(labels[labels > 0]):
            assert np.array_equal(
                read_regions(folder / "partial_overlaps.dcm", grid, str(label)).union, labels == label
            )
