"""Evidence for other programs: NIfTI label maps, and DICOM SEG and SR."""

import json
import re
import shutil

import highdicom as hd
import nibabel
import numpy as np
import pydicom
import pytest
from matplotlib.path import Path as Outline
from pydicom.sr.codedict import codes
from scipy.spatial import KDTree

import pellucid
from pellucid.synthetic.chests import make_chest, save_scan
from tests.reading.dicom_files import OBLIQUE, ORIGIN, SPACING, UPRIGHT, UPSIDE_DOWN, make_study, save
from tests.recipes import make_nodule


@pytest.fixture(scope="module")
def model(nodules):
    return pellucid.train(nodules, evidence="measurements,contours")


def write_case(folder, rotation, head_first=False):
    """An off-centre nodule, so that no flip could leave it in place."""
    voxels, mask = (np.pad(part, ((0, 3), (9, 0), (0, 5)), mode="edge") for part in make_nodule(77, large=True))
    mask[6:] = False
    files = make_study(voxels, rotation)
    affine = np.eye(4)
    affine[:3] = np.diag([-1, -1, 1]) @ np.column_stack([rotation * SPACING[::-1], ORIGIN])
    nibabel.Nifti1Image(mask.astype(np.uint8).T, affine).to_filename(folder / "mask.nii")
    return save(files[::-1] if head_first else files, folder / "scan"), files, mask, affine


def drawn_in_page(report, name):
    """The patient's coordinates of the voxels that the page's own filled paths hold, with their rims."""
    data = json.loads(re.search(r'id="data">(.*?)</script>', report.to_html())[1])
    at = next(at for at, item in enumerate(report.evidence) if item.name == name)
    centres, found = np.indices((60, 60)).reshape(2, -1).T, []
    for index, (filled, *_) in data["images"][0]["places"][str(at)]["layers"].items():
        inside, rim = np.zeros((2, len(centres)), bool)
        for ring in filled.split("M")[1:]:
            corners = np.cumsum(np.array(re.findall(r"-?\d+", ring), float).reshape(-1, 2), axis=0) / 10 - 0.5
            outline = Outline(np.vstack([corners, corners[:1]]))
            inside ^= outline.contains_points(centres)
            along = np.linspace(outline.vertices[:-1], outline.vertices[1:], 200).reshape(-1, 2)
            rim |= KDTree(along).query(centres)[0] < 0.25  # the page keeps tenths of a pixel, and the maps fifths
        found.append([report.picture.to_patient(int(index), centres[rows]) for rows in (inside & ~rim, inside | rim)])
    return [np.concatenate(part) for part in zip(*found, strict=True)]


def within(these, those):
    return len(these) > 0 and np.linalg.norm(these[:, None] - those, axis=2).min(axis=1).max() < 0.05


@pytest.mark.parametrize(("rotation", "head_first"), [(UPRIGHT, True), (OBLIQUE, False), (UPSIDE_DOWN, False)])
def test_the_seg_the_label_maps_and_the_page_mark_the_same_voxels(model, tmp_path, rotation, head_first):
    scan, files, mask, affine = write_case(tmp_path, rotation, head_first)
    for kind in ("dicom", "nifti"):
        (result,) = model.explain_all(scan, tmp_path / kind, kind, mask=tmp_path / "mask.nii")
    report, seg = model.explain(scan, mask=tmp_path / "mask.nii"), hd.seg.segread(tmp_path / "dicom/scan.seg.dcm")
    segments = seg.get_pixels_by_source_instance([file.SOPInstanceUID for file in files], ignore_spatial_locations=True)
    assert np.array_equal(segments[..., 0], mask)
    assert (seg.StudyInstanceUID, seg.FrameOfReferenceUID, seg.PatientID) == ("1.2.4", "1.2.5", "SECRET-ID")
    filled = []
    for path in (tmp_path / "nifti/scan").glob("*.nii.gz"):
        image, name = nibabel.load(path), path.name.removesuffix(".nii.gz")
        label = int(np.asarray(image.dataobj).max())
        in_nifti = nibabel.affines.apply_affine(image.affine, np.argwhere(image.dataobj)) * (-1, -1, 1)
        in_seg = nibabel.affines.apply_affine(affine, np.argwhere(segments[..., label - 1].T)) * (-1, -1, 1)
        assert len(in_nifti) == len(in_seg)
        assert within(in_nifti, in_seg)
        assert seg.get_segment_description(label).segment_label[:40] in path.with_name("labels.txt").read_text()
        if (
            (place := {item.name: item.place for item in report.evidence}.get(name))
            and place.contours
            and not (place.calipers or place.lines)
        ):
            surely, at_most = drawn_in_page(report, name)
            assert within(in_seg, at_most)
            filled.append(len(surely) == 0 or within(surely, in_seg))
    assert filled
    assert all(filled)
    assert result.score == report.score


def test_the_report_holds_the_sum_and_says_that_it_is_research(model, tmp_path):
    scan = write_case(tmp_path, UPRIGHT)[0]
    archive = shutil.make_archive(tmp_path / "scan", "zip", scan)
    (said,) = model.explain_all(archive, tmp_path / "out", "dicom", mask=tmp_path / "mask.nii")
    (path,) = (tmp_path / "out").glob("*.sr.dcm")
    document = hd.sr.srread(path)
    groups = document.content.get_volumetric_roi_measurement_groups()
    numbers = {group.tracking_identifier: [item.value for item in group.get_measurements()] for group in groups}
    assert numbers.pop("region") == [0]
    *_, decision, rest = document.ContentSequence
    others = [item for item in rest.ContentSequence if item.ValueType == "CONTAINER"]
    found = [own[:2] for own in numbers.values()] + [[at.value for at in item.ContentSequence] for item in others]
    expected = sorted([part.contribution, part.value] for part in said.contributions)
    assert np.array(sorted(found)) == pytest.approx(np.array(expected))
    sums = {item.name.meaning: item.value for item in rest.ContentSequence if item.ValueType == "NUM"}
    assert sums["Baseline"] + sum(contribution for contribution, _ in found) == pytest.approx(sums["Score"], abs=1e-4)
    words = {item.name.meaning: item.value for item in decision.ContentSequence}
    assert (words["Conclusion"], words["Intended use"]) == (
        codes.SCT.Malignant,
        "Research result, not for clinical use",
    )
    assert document.ContentTemplateSequence[0].TemplateIdentifier == "1500"
    assert (document.VerificationFlag, document.StudyInstanceUID) == ("UNVERIFIED", "1.2.4")


def test_identity_is_written_only_when_dicom_is_asked_for(model, tmp_path):
    scan = write_case(tmp_path, UPRIGHT)[0]
    for kind in ("html", "json", "nifti"):
        model.explain_all(scan, tmp_path / "out" / kind, kind, mask=tmp_path / "mask.nii")
    assert not [path for path in (tmp_path / "out").rglob("*.*") if b"SECRET" in path.read_bytes().upper()]


def test_what_has_no_study_is_refused_with_the_remedy(model, nodules, tmp_path):
    (failure,) = model.explain_all(nodules, tmp_path / "out", "dicom", case="1")
    assert "--kind nifti" in failure.reason
    scan = write_case(tmp_path, UPRIGHT)[0]
    for path in scan.iterdir():
        file = pydicom.dcmread(path)
        del file.FrameOfReferenceUID
        file.save_as(path)
    assert (
        "frame of reference" in model.explain_all(scan, tmp_path / "out", "dicom", mask=tmp_path / "mask.nii")[0].reason
    )


def test_segment_writes_lungs_on_the_files_own_grid_and_they_can_be_given_back(chest_model, tmp_path):
    chest = make_chest(900, "ground glass")
    affine = np.diag([1.9, -1.9, -16, 1])  # the patient's right comes last, and the head first
    nibabel.Nifti1Image(chest.voxels[::-1, :, ::-1].T, affine).to_filename(tmp_path / "chest.nii")
    (path,) = pellucid.segment(tmp_path / "chest.nii", out=tmp_path / "masks")
    image = nibabel.load(path)
    labels = np.asarray(image.dataobj).T[::-1, :, ::-1]
    assert path.name == "chest.nii.gz"
    assert image.affine == pytest.approx(affine, abs=1e-5)
    assert (labels[..., :96][chest.lungs[..., :96]] == 1).mean() > 0.95
    assert (labels[..., 96:][chest.lungs[..., 96:]] == 2).mean() > 0.95
    found, given = (chest_model.predict(tmp_path / "chest.nii", mask=mask)[0] for mask in (None, path))
    assert given.score == pytest.approx(found.score, abs=1e-6)
    save_scan(make_nodule(1, large=True)[0], SPACING, tmp_path / "crop.nii")
    for anatomy, cause in ((None, "finds regions only in chests"), ("chest", "no lungs")):
        assert cause in pellucid.segment(tmp_path / "crop.nii", out=tmp_path / "masks", anatomy=anatomy)[0].reason
