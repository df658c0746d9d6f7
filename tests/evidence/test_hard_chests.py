"""Chests in other planes, and with what the findings cannot describe. The real ones need PELLUCID_DATA."""

import nibabel
import numpy as np
import pytest
import SimpleITK
from scipy.ndimage import distance_transform_edt

import pellucid
from pellucid.anatomy.chest.findings import measure
from pellucid.anatomy.chest.lungs.finding import LEFT, find_lungs
from pellucid.anatomy.chest.view import ChestView
from pellucid.core.cases import ImageFile
from pellucid.core.images import Volume
from pellucid.reading.images import read_volume
from pellucid.synthetic.chests import SHAPE, SPACING, make_chest, save_scan
from tests.evidence.chests import X, Y, Z, dice, exported, painted, scan

HEALTHY = make_chest(5)
LEFT_GLASS = HEALTHY.lungs & (np.hypot(X - 80, Y - 20) < 28) & (Z > 0) & (Z < 60)
ILL = painted(HEALTHY.voxels, LEFT_GLASS, -520)


def view_of(volume):
    return ChestView.of(volume, find_lungs(volume))


def saved_in(axes, folder):
    """In slices of 5.7 mm, cut from axial ones of 2 mm."""
    save_scan(ILL.repeat(8, axis=0), (SPACING[0] / 8, *SPACING[1:]), folder / "axial.nii")
    turned = SimpleITK.DICOMOrient(SimpleITK.ReadImage(folder / "axial.nii"), axes)
    SimpleITK.WriteImage(SimpleITK.BinShrink(turned, [1, 1, 3]), folder / "thick.nii")
    return folder / "thick.nii"


@pytest.mark.parametrize("axes", ["LIP", "PIL", "RSA"])
def test_coronal_and_sagittal_slices_give_the_axial_findings_and_masks_on_their_own_grid(axes, tmp_path, chest_model):
    thick = saved_in(axes, tmp_path)
    table = pellucid.features(tmp_path / "axial.nii", thick, evidence="measurements")
    axial, other = (dict(zip(table.columns, row, strict=True)) for row in table.values)
    assert other["lungs.volume"] == pytest.approx(axial["lungs.volume"], rel=0.05)
    for name in ("involvement_left", "involvement_right", "involvement_upper"):
        assert other[f"lungs.{name}"] == pytest.approx(axial[f"lungs.{name}"], abs=1.5)
    assert other["lungs.involvement_left"] > 5
    (mask,) = pellucid.segment(thick, out=tmp_path / "masks")
    lungs = nibabel.load(mask).get_fdata() > 0
    assert np.median(nibabel.load(thick).get_fdata()[lungs]) < -800
    chest_model.explain_all(thick, tmp_path / "maps", kind="nifti")
    assert dice(nibabel.load(tmp_path / "maps/thick/region.nii.gz").get_fdata() > 0, lungs) > 0.95


def test_sides_are_named_only_where_a_header_tells_them():
    for volume in (exported(ILL), exported(ILL[:, :, ::-1]), scan(ILL[:, ::-1])):
        values = measure(view_of(volume))
        assert "involvement_left" not in values
        assert values["involvement_worse_lung"] > 5 > 1 > values["involvement_better_lung"]
    values = measure(view_of(scan(ILL)))
    assert values["involvement_left"] == values["involvement_worse_lung"]


def test_emphysema_is_the_share_of_the_lungs_voxels_under_the_limit():
    specks = HEALTHY.lungs & (np.random.default_rng(0).random(SHAPE) < 0.1)
    view = view_of(scan(np.where(specks, -980, HEALTHY.voxels).astype(np.int16)))
    assert measure(view)["emphysema"] == pytest.approx(10, abs=1)


def test_a_lung_without_air_is_sent_for_review(chest_model, tmp_path):
    save_scan(painted(HEALTHY.voxels, HEALTHY.lungs & (X > 0), 30), SPACING, tmp_path / "airless.nii")
    (said,) = chest_model.predict(tmp_path / "airless.nii")
    assert "far less air" in said.unfamiliar
    assert not view_of(scan(ILL)).doubts


def test_a_real_healthy_chest_has_no_opacity_and_air_or_fluid_beside_its_lung_is_doubted(real_data):
    volume = read_volume(ImageFile(real_data("covid-chests") / "Normal subjects/normal002"))
    view = view_of(volume)
    assert (measure(view)["opacity_count"], view.doubts) == (0, ())
    left = view.lungs.labels == LEFT
    depth = np.stack([distance_transform_edt(plane, volume.spacing[1:]) for plane in left])
    back = (np.arange(left.shape[1])[:, None] - np.nonzero(left)[1].max()) * volume.spacing[1]
    for space, level, word in ((depth < 12, -1000, "pneumothorax"), (back - depth.clip(0, 30) > -55, 10, "effusion")):
        voxels = np.where(left & space, level, volume.voxels).astype(np.int16)
        assert word in " ".join(view_of(Volume(voxels, volume.intensity, volume.geometry)).doubts)


@pytest.mark.parametrize("level", [-600, -350, 30])
def test_a_round_mass_is_not_taken_for_the_diaphragm(level):
    mass = np.linalg.norm([X + 78, Y - 10, Z - 8], axis=0) < 28
    expected = 100 * np.count_nonzero(mass) / np.count_nonzero(HEALTHY.lungs)
    assert measure(view_of(scan(painted(HEALTHY.voxels, mass, level))))["involvement"] == pytest.approx(
        expected, rel=0.3
    )
