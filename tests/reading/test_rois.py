"""Which parts of a mask a sheet or an option asks for."""

import pytest

from pellucid.core.errors import InputError, UsageError
from pellucid.reading.data import read_data, read_inputs
from pellucid.settings.reading import ReadOptions, parse_rois

LESIONS = "path,mask,roi\na.nii,m.nii,1\na.nii,m.nii,2.0\nb.nii,n.dcm,GTV-1\nc.nii,o.nii,"


def read(folder, text, **options):
    (folder / "labels.csv").write_text(text)
    return read_data(folder, ReadOptions(**options)).cases


def test_one_row_a_lesion(tmp_path):
    expected = [("a-roi-1", "1"), ("a-roi-2", "2"), ("b", "GTV-1"), ("c", None)]
    assert [(case.id, case.image.roi) for case in read(tmp_path, LESIONS)] == expected


def test_a_roi_needs_a_mask_unless_the_sheet_has_none(tmp_path):
    with pytest.raises(InputError, match="row 4: the roi is 'GTV-1', and there is no mask"):
        read(tmp_path, LESIONS.replace("n.dcm", ""))
    (case,) = read(tmp_path, "path,roi\na.nii,left lung")
    assert (case.image.roi, case.columns) == (None, {"roi": "left lung"})
    with pytest.raises(InputError, match="could be the mask"):
        read(tmp_path, "path,ROI\na.nii,m.nii")


def test_rois_reach_every_case_but_not_beside_a_roi(tmp_path):
    rois = parse_rois(" 1 = liver,2=tumour, GTV-1")
    assert rois == (("1", "liver"), ("2", "tumour"), ("GTV-1", "GTV-1"))
    assert {case.image.rois for case in read(tmp_path, LESIONS, rois=rois, columns={"roi": ""})} == {rois}
    with pytest.raises(UsageError, match="picks one"):
        read(tmp_path, LESIONS, rois=rois)


@pytest.mark.parametrize("text", ["", "1=", "=liver", "1,,2", "1=a=b", "1=liver,2=Liver", "1=a,1=b", "liver,2=liver"])
def test_faulty_rois_are_refused(text):
    with pytest.raises(UsageError, match="--rois"):
        parse_rois(text)


def test_the_roi_option_goes_with_one_image_and_its_mask(tmp_path):
    scan, mask = tmp_path / "a.nii", tmp_path / "m.nii"
    assert read_inputs([scan], ReadOptions(mask=mask, roi="2")).cases[0].image.roi == "2"
    with pytest.raises(UsageError, match="picks one"):
        read_inputs([scan], ReadOptions(mask=mask, roi="2", rois=parse_rois("1")))
    with pytest.raises(UsageError, match="--roi goes with one image"):
        read_inputs([scan], ReadOptions(roi="2"))
    with pytest.raises(UsageError, match="--roi goes with one image"):
        read(tmp_path, LESIONS, roi="2")
