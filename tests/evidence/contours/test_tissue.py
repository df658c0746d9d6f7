import re
from dataclasses import replace

import numpy as np
import pytest

from pellucid.anatomy.chest.lungs.by_threshold import find_lungs
from pellucid.anatomy.forms import Scale
from pellucid.core.geometry import Geometry
from pellucid.core.images import Intensity, Volume
from pellucid.evidence.contours.paper.features import PaperFeatures
from pellucid.evidence.contours.tissue.features import TissueFeatures
from pellucid.synthetic import chests
from tests.recipes import SPACING, make_nodule

FEATURES = TissueFeatures()
POSES = [(turns, flipped) for turns in range(4) for flipped in (False, True)][1:]


def catalogue_of(volume):
    return FEATURES.catalogue(Scale(volume.intensity, volume.spacing is not None), len(volume.voxels) == 1)


def measured(volume, mask=None, jobs=1):
    names = (feature.name for feature in catalogue_of(volume))
    return dict(zip(names, FEATURES.measure(volume, mask, jobs), strict=True))


def posed(array, turns, flipped):
    return np.rot90(array[:, :, ::-1] if flipped else array, turns, (1, 2))


@pytest.mark.parametrize("pixel", [0.4, 0.7, 1.0])
def test_a_hollow_cylinder_has_its_size_in_millimetres(pixel):
    radius = np.hypot(*np.mgrid[-30:30:pixel, -30:30:pixel])
    voxels = np.stack([-700 + 800 * np.clip((6 - np.abs(radius - 14)) / pixel + 0.5, 0, 1)] * 4)
    found = measured(Volume(voxels, Intensity.HOUNSFIELD, Geometry.from_spacing((2.5, pixel, pixel))))
    assert found["solid.area_mean"] == pytest.approx(np.pi * (400 - 64), rel=0.02)
    assert found["solid.area_total"] == pytest.approx(np.pi * (400 - 64) * 10, rel=0.02)
    assert found["solid.largest_area_max"] == pytest.approx(np.pi * 400, rel=0.02)
    assert found["solid.perimeter_max"] == pytest.approx(2 * np.pi * 28, rel=0.06)
    assert (found["solid.piece_count_max"], found["solid.hole_count_max"]) == (1, 1)
    assert found["solid.spread_mean"] == pytest.approx(20, rel=0.03)
    assert found["solid.raggedness_mean"] == pytest.approx(1, abs=0.12)
    assert found["solid.elongation_mean"] == pytest.approx(1, abs=0.02)
    assert found["calcium.area_max"] == 0


@pytest.mark.parametrize(("turns", "flipped"), POSES)
@pytest.mark.parametrize("intensity", [Intensity.HOUNSFIELD, Intensity.ARBITRARY])
def test_quarter_turns_and_flips_change_nothing(turns, flipped, intensity):
    voxels, mask = make_nodule(3, large=True)
    spacing = (2.0, 0.8, 0.65)
    turned = Volume(
        posed(voxels, turns, flipped), intensity, Geometry.from_spacing((2.0, 0.65, 0.8) if turns % 2 else spacing)
    )
    expected = FEATURES.measure(Volume(voxels, intensity, Geometry.from_spacing(spacing)), mask, 1)
    np.testing.assert_allclose(FEATURES.measure(turned, posed(mask, turns, flipped), 1), expected, atol=1e-9)


@pytest.mark.parametrize("intensity", [Intensity.HOUNSFIELD, Intensity.ARBITRARY])
def test_given_a_mask_the_crop_changes_nothing(intensity):
    voxels, mask = make_nodule(4, large=False)
    margins = ((3, 0), (7, 2), (0, 11))
    wide = Volume(np.pad(voxels, margins, constant_values=2000), intensity, Geometry.from_spacing(SPACING))
    assert measured(wide, np.pad(mask, margins)) == measured(
        Volume(voxels, intensity, Geometry.from_spacing(SPACING)), mask
    )


def test_images_without_units_are_named_in_grey_levels_and_pixels():
    volume = Volume(np.random.default_rng(0).integers(0, 256, (1, 30, 30), dtype=np.uint8), Intensity.GREY)
    catalogue = catalogue_of(volume)
    assert "grey_128.area_mean_px" in {feature.name for feature in catalogue}
    assert not any(re.search(r"\b(HU|mm|tissue)", f"{feature.meaning} {feature.unit}") for feature in catalogue)


def test_mri_is_read_alike_at_any_gain():
    volume = Volume(make_nodule(1, large=True)[0] + np.int16(1000), Intensity.ARBITRARY, Geometry.from_spacing(SPACING))
    assert measured(replace(volume, voxels=volume.voxels * 4)) == pytest.approx(measured(volume))


@pytest.mark.parametrize("features", [FEATURES, PaperFeatures()])
@pytest.mark.parametrize("intensity", list(Intensity))
def test_constant_slices_and_lone_pixels_give_finite_features(features, intensity):
    voxels = np.zeros((2, 9, 9), np.uint8 if intensity is Intensity.GREY else np.int16)
    voxels[1, 4, 4] = 255
    assert np.isfinite(features.measure(Volume(voxels, intensity), None, 1)).all()


def chest_volume(chest):
    return Volume(chest.voxels, Intensity.HOUNSFIELD, Geometry.from_spacing(chests.SPACING))


@pytest.mark.parametrize("seed", range(5))
def test_lungs_keep_consolidation_that_touches_the_chest_wall(seed):
    chest = chests.make_chest(seed, "consolidation")
    lungs = find_lungs(chest_volume(chest))
    assert lungs[chest.disease].mean() > 0.88
    assert lungs[chest.lungs].mean() > 0.9
    assert chest.lungs[lungs].mean() > 0.99


@pytest.mark.parametrize(("turns", "flipped"), POSES)
def test_lungs_turn_with_the_scan(turns, flipped):
    volume = chest_volume(chests.make_chest(1, "consolidation"))
    turned = find_lungs(replace(volume, voxels=posed(volume.voxels, turns, flipped)))
    assert np.array_equal(turned, posed(find_lungs(volume), turns, flipped))


def test_a_crop_is_not_taken_for_a_chest():
    assert (
        find_lungs(Volume(make_nodule(0, large=True)[0], Intensity.HOUNSFIELD, Geometry.from_spacing(SPACING))) is None
    )


def test_threads_change_nothing():
    volume = chest_volume(chests.make_chest(0, "ground glass"))
    assert measured(volume, find_lungs(volume), jobs=3) == measured(volume, find_lungs(volume))
