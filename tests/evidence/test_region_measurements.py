"""Size, shape and intensity, on shapes with known answers."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.ndimage import distance_transform_edt, gaussian_filter
from scipy.special import ellipe, elliprg

from pellucid.anatomy.chest import catalogue as chest
from pellucid.anatomy.forms import Form, Region, Scale
from pellucid.anatomy.general import region
from pellucid.anatomy.general.depth import deepest_voxels
from pellucid.anatomy.lung_nodule import catalogue as lesion
from pellucid.anatomy.skin.measurements import catalogue as skin
from pellucid.core.geometry import Geometry
from pellucid.core.images import Intensity, Volume
from tests.evidence.phantoms import SPACING, ball, blank, grid, in_mm, symmetries

SPACINGS = [(0.5, 0.5, 0.5), (1.0, 1.0, 1.0), (1.25, 0.7, 0.7), (2.5, 0.7, 0.7), (5.0, 0.7, 0.7), (2.0, 0.6, 0.9)]


def measured(inside, spacing=SPACING):
    names = [quantity.name for quantity in region.quantities(Intensity.HOUNSFIELD, len(inside) == 1)]
    return dict(zip(names, region.measure(blank(inside, spacing), inside), strict=True))


def assert_known(inside, spacing, **known):
    values = measured(inside, spacing)
    assert {name: values[name] for name in known} == pytest.approx(known, rel=0.02)


def sphericity(volume, surface):
    return (36 * np.pi * volume**2) ** (1 / 3) / surface


@pytest.mark.parametrize("spacing", SPACINGS)
@pytest.mark.parametrize("radii", [(22, 22, 22), (24, 18, 30)])
def test_balls_and_ellipsoids(spacing, radii):
    z, y, x = grid(spacing, 32, turn=0.5)
    tall, short, long = radii
    volume = 4 / 3 * np.pi * tall * short * long
    surface = 3 * volume * elliprg(*(radius**-2.0 for radius in radii))
    inside = (z / tall) ** 2 + (y / short) ** 2 + (x / long) ** 2 < 1
    axes = {"long_axis": 2 * long, "short_axis": 2 * short, "thickness": 2 * short}
    assert_known(inside, spacing, volume=volume, sphericity=sphericity(volume, surface), **axes)


@pytest.mark.parametrize("spacing", [(1.0, 1.0, 1.0), (2.5, 0.5, 0.5)])
def test_a_box_with_faces_between_voxels(spacing):
    z, y, x = grid(spacing, 42)
    inside = (np.abs(z) < 25) & (np.abs(y) < 30) & (np.abs(x) < 40)
    assert_known(inside, spacing, volume=240_000, long_axis=100, short_axis=75, thickness=50)


def test_a_cylinder_and_a_cube():
    spacing = (0.5, 0.5, 0.5)
    z, y, x = grid(spacing, 26)
    volume = np.pi * 15**2 * 50
    cylinder = (x**2 + y**2 < 15**2) & (np.abs(z) < 25)
    assert_known(cylinder, spacing, volume=volume, thickness=30, sphericity=sphericity(volume, 2 * np.pi * 15 * 65))
    assert_known(np.abs([z, y, x]).max(axis=0) < 20, spacing, thickness=40, sphericity=sphericity(1, 6))


@pytest.mark.parametrize("spacing", [(5.0, 0.7, 0.7), (1.0, 0.6, 0.9), None])
def test_a_single_slice_has_an_area(spacing):
    _, y, x = (axis[:1] for axis in grid(spacing or (1, 1, 1), 42, turn=1.0))
    area, border = np.pi * 40 * 25, 4 * 40 * ellipe(1 - (25 / 40) ** 2)
    axes = {"long_axis": 80, "short_axis": 50, "thickness": 50}
    circularity = np.sqrt(4 * np.pi * area) / border
    assert_known((x / 40) ** 2 + (y / 25) ** 2 < 1, spacing, area=area, circularity=circularity, **axes)


def test_a_caliper_does_not_bridge_two_pieces():
    z, y, x = grid(reach=42)
    inside = (z**2 + y**2 + (x - 20) ** 2 < 18**2) | (z**2 + y**2 + (x + 20) ** 2 < 12**2)
    assert_known(inside, SPACING, volume=4 / 3 * np.pi * (18**3 + 12**3), long_axis=36, thickness=36)


def test_thickness_is_that_of_a_shells_wall_and_of_a_lone_slice():
    radius = np.linalg.norm(grid((0.5, 0.5, 0.5), 32), axis=0)
    assert measured((radius > 10) & (radius < 30), (0.5, 0.5, 0.5))["thickness"] == pytest.approx(20, abs=0.5)
    coin = ball(15) & (np.arange(len(ball(15))) == 18)[:, None, None]
    assert measured(coin)["thickness"] == pytest.approx(SPACING[0])


@pytest.mark.parametrize("seed", range(3))
def test_the_deepest_voxels_are_those_of_a_distance_map(seed):
    inside = np.pad(gaussian_filter(np.random.default_rng(seed).normal(size=(36, 50, 50)), 3) > 0, 2)
    distances = distance_transform_edt(inside, sampling=SPACING)
    assert sorted(deepest_voxels(inside, SPACING)) == list(map(tuple, np.argwhere(distances > distances.max() - 1e-9)))


def test_intensity_is_read_inside_only():
    inside = np.zeros((40, 6, 6), bool)
    inside[2:, 1:4, 2:] = True
    voxels = np.random.default_rng(0).normal(1e6, 3, inside.shape).astype(np.float32)
    voxels[~inside] = 0
    values = voxels[inside].astype(float)
    found = region.measure(Volume(voxels, Intensity.ARBITRARY), inside)
    assert found[-2:] == pytest.approx([values.mean(), values.std()])


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(arrays(bool, array_shapes(min_dims=3, max_dims=3, max_side=9)).filter(np.any), st.sampled_from(SPACINGS))
def test_turns_and_flips_change_nothing(inside, spacing):
    volume = Volume(
        np.arange(inside.size, dtype=np.int16).reshape(inside.shape),
        Intensity.HOUNSFIELD,
        Geometry.from_spacing(spacing),
    )
    values = region.measure(volume, inside)
    assert (values[:5] > 0).all()
    for moved in symmetries(volume, inside):
        assert region.measure(*moved) == pytest.approx(values, rel=1e-4)


@pytest.mark.parametrize("name", ["long_axis", "short_axis", "thickness"])
def test_a_caliper_is_as_long_as_its_value_and_ends_on_the_border(name):
    spacing = (2.0, 0.6, 0.9)
    z, y, x = grid(spacing)
    inside = ((z - 4) / 14) ** 2 + (y / 9) ** 2 + (x / 18) ** 2 < 1
    drawing = region.draw(blank(inside, spacing), inside, name)
    ((index, (ends,)),) = drawing.calipers.items()
    ends = in_mm(ends, spacing)
    assert np.linalg.norm(ends[1] - ends[0]) == pytest.approx(measured(inside, spacing)[name])
    assert drawing.slice_shares[index] == 1
    assert abs(z[index, 0, 0] - 4) <= 2
    on_border = in_mm(drawing.contours[index][0], spacing) if name == "thickness" else ends
    assert np.hypot(*(on_border / (18, 9)).T).max() == pytest.approx(1, abs=0.06)


def test_a_volume_is_drawn_on_every_slice_by_its_share():
    inside = ball(8, x=5)
    drawing = region.draw(blank(inside), inside, "volume")
    assert drawing.slice_shares == pytest.approx(inside.sum(axis=(1, 2)) / inside.sum())
    assert list(drawing.contours) == list(np.flatnonzero(drawing.slice_shares))
    (widest,) = drawing.contours[drawing.slice_shares.argmax()]
    assert np.hypot(*(in_mm(widest) - (5, 0)).T) == pytest.approx(8, abs=0.4)


def test_what_cannot_be_measured_is_refused():
    inside = ball(5)
    with pytest.raises(ValueError, match="empty"):
        region.measure(blank(inside), np.zeros_like(inside))
    with pytest.raises(ValueError, match="of shape"):
        region.measure(blank(inside), inside[1:])
    with pytest.raises(ValueError, match="got 'area'"):
        region.draw(blank(inside), inside, "area")


def test_the_docs_define_every_quantity_as_the_catalogue_does():
    page = (Path(__file__).parents[2] / "docs/measurements.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \| ([^|]*) \| ([^|]*) \| ([^|]*) \|$", page, re.MULTILINE)
    quantities = (
        *(quantity for one_slice in (False, True) for quantity in region.quantities(Intensity.HOUNSFIELD, one_slice)),
        *(item.quantity for item in lesion.measurements(2)),
        *chest.quantities(
            Form(Scale(Intensity.HOUNSFIELD, True), Region.FOUND, (), False, False, traits=(chest.UPRIGHT, chest.LOBES))
        ),
        *skin.SCALE_FREE,
        skin.LONG_AXIS,
    )
    assert set(rows) == {(item.name, item.meaning, item.unit.format("mm"), item.definition) for item in quantities}
