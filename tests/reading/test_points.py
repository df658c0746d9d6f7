"""A nodule from a point, on synthetic scans."""

import nibabel
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import pellucid
from pellucid.core.cases import Point
from pellucid.core.errors import InputError, UsageError
from pellucid.settings.reading import parse_point
from pellucid.synthetic.chests import save_scan
from tests.evidence.chests import dice
from tests.recipes import SPACING, model_of, read_rows, write_sheet

SHAPE = (24, 100, 220)
# In LPS millimetres, about the scan's middle.
SMALL = (-45, 10, 0)
LARGE = (40, 12, 2)


def balls():
    z, y, x = np.meshgrid(
        *((np.arange(side) - side / 2) * step for side, step in zip(SHAPE, SPACING, strict=True)), indexing="ij"
    )
    return [np.linalg.norm([x - at[0], y - at[1], z - at[2]], axis=0) < size for at, size in ((SMALL, 5), (LARGE, 11))]


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    voxels = gaussian_filter(np.where(np.any(balls(), axis=0), 30.0, -850), (0.3, 0.8, 0.8))
    voxels += np.random.default_rng(0).normal(0, 15, SHAPE)
    affine = np.diag([-SPACING[2], -SPACING[1], SPACING[0], 1])
    affine[:3, 3] = -affine.diagonal()[:3] * SHAPE[::-1] / 2
    path = tmp_path_factory.mktemp("point") / "scan.nii.gz"
    nibabel.Nifti1Image(voxels.round().astype(np.int16).T, affine).to_filename(path)
    return path


def test_segment_writes_each_point_s_nodule_on_the_file_s_grid(scan, tmp_path, cli):
    write_sheet(tmp_path / "points.csv", [["path", "point"], [scan, "-44,11,1"], [scan, "(43.0, 10.5, 2)"]])
    assert cli("segment", tmp_path / "points.csv", "--out", tmp_path / "masks")[0] == 0
    for number, ball in enumerate(balls(), start=1):
        mask = nibabel.load(tmp_path / f"masks/scan-roi-{number}.nii.gz")
        assert np.allclose(mask.affine, nibabel.load(scan).affine)
        assert dice(mask.get_fdata().T > 0, ball) > 0.75


def test_a_point_decides_as_its_mask_does_and_the_page_says_who_drew_it(scan, nodules, tmp_path, cli):
    nodule_model = model_of(nodules, "lesion.long_axis")
    nodule_model.save(tmp_path / "m.pellucid")
    status, printed = cli("predict", tmp_path / "m.pellucid", scan, "--point", "-45,10,0", "--out", tmp_path / "p.csv")
    assert status == 0, printed
    said = nodule_model.explain(scan, point=LARGE)
    (mask,) = pellucid.segment(scan, point=LARGE, out=tmp_path / "masks")
    assert said.score == nodule_model.explain(scan, mask=mask).score
    assert said.probabilities["malignant"] > float(read_rows(tmp_path / "p.csv")[0]["p_malignant"])
    assert "outlined automatically from the given point" in said.to_html()
    assert said.picture.region
    assert not said.picture.region_is_given


def test_a_corrected_mask_stands_in_for_its_row_s_point(scan, tmp_path):
    (mask,) = pellucid.segment(scan, point=SMALL, out=tmp_path)
    write_sheet(tmp_path / "s.csv", [["path", "point", "mask"], [scan, "40,12,2", mask], [scan, "40,12,2", ""]])
    table = pellucid.features(tmp_path / "s.csv", evidence="measurements")
    assert table.values[:, table.columns.index("lesion.long_axis")] == pytest.approx([10, 22], abs=1.5)


def test_a_model_learns_from_points(nodules, tmp_path):
    rows = [[nodules.parent / row["path"], "15.4 14 6", row["label"]] for row in read_rows(nodules)]
    write_sheet(tmp_path / "s.csv", [["path", "point", "label"], *rows])
    found = pellucid.crossval(tmp_path / "s.csv", folds=3)
    assert (len(found.cases), found.metrics["auc"].value) == (24, 1)


@pytest.mark.parametrize(
    ("point", "cause"),
    [((0, -20, 0), "is in no lung nodule. Give"), ((45, -10, 0), "seems to be in RAS"), ((0, 0, 900), "outside")],
)
def test_a_wrong_point_is_refused_with_its_cause(scan, nodule_model, point, cause):
    with pytest.raises(InputError, match=cause):
        nodule_model.explain(scan, point=point)


def test_a_point_needs_a_ct_that_says_where_it_lies(nodule_model, scan, tmp_path):
    np.save(tmp_path / "bare.npy", nibabel.load(scan).get_fdata().T)
    with pytest.raises(InputError, match="where it lies"):
        nodule_model.explain(tmp_path / "bare.npy", point=SMALL, spacing=SPACING)
    save_scan(np.random.default_rng(0).integers(0, 3000, (4, 40, 40)).astype(np.int16), SPACING, tmp_path / "mr.nii")
    with pytest.raises(InputError, match="Hounsfield"):
        nodule_model.explain(tmp_path / "mr.nii", point=SMALL)
    with pytest.raises(UsageError, match="no --mask"):
        nodule_model.explain(scan, point=SMALL, mask=tmp_path / "mr.nii")


@pytest.mark.parametrize(
    "text",
    ["-5.5,86,-116", "-5.5, 86, -116", "[-5.5 86. -116.]", "-5,5; 86; -116", "\u22125,5 86 -116 mm", "-5.5,86, -116"],
)
def test_points_as_people_type_them(text):
    assert parse_point(text) == Point(-5.5, 86, -116)


@pytest.mark.parametrize("text", ["1,2", "1,5,2,5,3,5", "a,b,c", "1,2,nan", 5])
def test_what_is_no_point_is_refused(text):
    with pytest.raises(UsageError, match="not a point"):
        parse_point(text)
