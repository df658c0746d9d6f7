"""A CT lesion's findings, on synthetic lesions with known answers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.ndimage import binary_dilation, binary_erosion

from pellucid.anatomy.lung_nodule.anatomy import LungNodule
from pellucid.anatomy.lung_nodule.catalogue import measurements
from pellucid.anatomy.lung_nodule.edge import survey_in_lung
from pellucid.core.geometry import Geometry
from pellucid.core.images import Intensity, Volume
from tests.evidence import phantoms
from tests.evidence.phantoms import CALCIUM, GROUND_GLASS, TISSUE, ball, grid, in_mm, masked_view, rays, scan

MEASUREMENTS = measurements(edition=2)
NAMES = [item.quantity.name for item in MEASUREMENTS]
CROSS = np.array([[[0, 1, 0], [1, 1, 1], [0, 1, 0]]], bool)


def measure(volume, inside):
    view = masked_view(volume, inside)
    return np.array([item.measure(view, "lesion") for item in MEASUREMENTS])


def draw(volume, inside, name):
    return MEASUREMENTS[NAMES.index(name)].draw(masked_view(volume, inside), "lesion")


def measured(volume, inside):
    return dict(zip(NAMES, measure(volume, inside), strict=True))


def drawn(volume, inside, name, kind):
    """On the slice that a report opens on, in mm from the centre."""
    drawing = draw(volume, inside, name)
    return [in_mm(mark) for mark in getattr(drawing, kind)[drawing.slice_shares.argmax()]]


def test_a_smooth_solid_ball_has_nothing_else():
    volume, inside = scan((ball(10), TISSUE)), ball(10)
    values = measured(volume, inside)
    assert values["mean_diameter"] == pytest.approx(20, rel=0.02)
    assert values["solid_share"] > 98
    assert values["concavity"] < 0.5
    for name in ("calcified_share", "wall_contact", "spikes"):
        drawing = draw(volume, inside, name)
        assert (values[name], drawing.contours, drawing.lines) == (0, {}, {})
        assert drawing.caption.endswith("nothing to draw.")
    lengths = [np.linalg.norm(ends[1] - ends[0]) for ends in drawn(volume, inside, "mean_diameter", "calipers")]
    assert np.mean(lengths) == pytest.approx(values["mean_diameter"])


@pytest.mark.parametrize(
    ("name", "rest", "core"), [("solid_share", GROUND_GLASS, TISSUE), ("calcified_share", TISSUE, CALCIUM)]
)
def test_a_dense_core_has_its_share_and_its_outline(name, rest, core):
    volume = scan((ball(14), rest), (ball(8, x=2), core))
    assert measured(volume, ball(14))[name] == pytest.approx(100 * (8 / 14) ** 3, abs=3)
    (outline,) = drawn(volume, ball(14), name, "contours")
    assert np.hypot(*(outline - (2, 0)).T) == pytest.approx(8, abs=0.8)


def test_the_wall_counts_and_a_vessel_does_not():
    z, y, x = grid()
    inside = (np.hypot(x, y) < 10) & (np.abs(z) < 6) & (x < 0)
    against_wall = scan((inside | (x >= 0), TISSUE))
    assert measured(against_wall, inside)["wall_contact"] == pytest.approx(100 * 2 / (2 + np.pi), abs=5)
    assert np.abs(np.vstack(drawn(against_wall, inside, "wall_contact", "lines"))[:, 0]).max() < 1.5
    with_vessel = scan((inside | (np.abs(y) < 2.5) & (x >= 0), TISSUE))
    assert measured(with_vessel, inside)["wall_contact"] == 0


@pytest.mark.parametrize("gas", [False, True])
def test_the_wall_does_not_apply_outside_the_lung(gas):
    inside = ball(10)
    bowel = [(grid()[2] > 11, -1000)] if gas else []
    volume = scan((inside, 30), *bowel, around=110)
    values = measured(volume, inside)
    assert np.isnan(survey_in_lung(volume, inside)[0].background)
    assert (values["wall_contact"], values["spikes"]) == (0, 0)
    assert values["mean_diameter"] == pytest.approx(20, rel=0.02)
    assert "does not apply" in draw(volume, inside, "wall_contact").caption
    assert survey_in_lung(scan((inside, TISSUE)), inside)[0].background < -700


def test_a_cross_has_four_notches():
    z, y, x = grid(turn=0.3)
    inside = (np.minimum(abs(x), abs(y)) < 6) & (np.maximum(abs(x), abs(y)) < 18) & (abs(z) < 5)
    volume = scan((inside, TISSUE))
    assert measured(volume, inside)["concavity"] == pytest.approx(100 * 2 / 7, abs=2)
    assert len(drawn(volume, inside, "concavity", "contours")) == 4


@pytest.mark.parametrize("outlined", [False, True])
@pytest.mark.parametrize("count", [3, 7])
def test_spikes_count_within_the_outline_and_beyond_it(count, outlined):
    spiked = ball(8) | rays(count, 14) & (np.abs(grid()[0]) < 7)
    volume, inside = scan((spiked, -200), (ball(8), TISSUE)), spiked if outlined else ball(8)
    assert measured(volume, inside)["spikes"] == pytest.approx(count, abs=0.3)
    tips = np.array([line[-1] for line in drawn(volume, inside, "spikes", "lines")]) @ [1, 1j]
    assert sorted(np.round(np.angle(tips) * count / (2 * np.pi)) % count) == list(range(count))
    assert np.abs(tips) == pytest.approx(14, abs=1.5)


def test_noise_makes_no_spikes():
    assert measured(scan((ball(10), TISSUE), noise=100), ball(10))["spikes"] < 0.5


@pytest.mark.parametrize(("blur", "around"), [(1.0, -850), (2.0, -850), (1.5, 130)])
def test_sharpness_is_the_slope_of_a_blurred_step(blur, around):
    z, y, x = grid()
    inside = (np.hypot(x, y) < 14) & (np.abs(z) < 8)
    slope = abs(TISSUE - around) / (blur * np.sqrt(2 * np.pi))
    found = measured(scan((inside, TISSUE), around=around, blur=blur), inside)["sharpness"]
    assert found == pytest.approx(slope, rel=0.12)


@pytest.mark.parametrize("level", [TISSUE, GROUND_GLASS])
@pytest.mark.parametrize("move", [binary_erosion, binary_dilation])
def test_a_pixel_of_the_outline_hardly_counts(move, level):
    volume = scan((ball(4), level))
    given_outline, moved = measured(volume, ball(4)), measured(volume, move(ball(4), CROSS))
    assert moved["mean_diameter"] == pytest.approx(given_outline["mean_diameter"], abs=0.2)
    assert moved["solid_share"] == pytest.approx(given_outline["solid_share"], abs=2)
    assert moved["sharpness"] == pytest.approx(given_outline["sharpness"], rel=0.03)


@pytest.mark.parametrize("between", [1.25, 0.3])
def test_turns_and_flips_change_nothing_also_where_slices_are_sampled(between):
    spacing = (between, 0.6, 0.8)
    z, y, x = grid(spacing, turn=0.4)
    inside = np.sqrt(z**2 + y**2 + x**2) < 10 + 2 * np.cos(3 * np.arctan2(y, x)) + z / 9
    volume = scan((inside | (x > 10) | (np.abs(y) < 0.6), TISSUE), (np.hypot(x, y) < 2, CALCIUM), spacing=spacing)
    values = measure(volume, inside)
    assert values.all()
    for moved in phantoms.symmetries(volume, inside):
        assert measure(*moved) == pytest.approx(values, rel=1e-3)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    arrays(bool, array_shapes(min_dims=3, max_dims=3, max_side=9)).filter(np.any),
    st.sampled_from([None, (5.0, 0.3, 0.9), (0.1, 0.1, 0.1), (4.0, 4.0, 4.0)]),
    st.sampled_from([0, 30, 400]),
)
def test_any_mask_is_measured_and_drawn(inside, spacing, noise):
    voxels = np.where(inside, 0, -800) + np.random.default_rng(0).normal(0, noise, inside.shape)
    volume = Volume(voxels.astype(np.float32), Intensity.HOUNSFIELD, Geometry.from_spacing(spacing))
    values = measure(volume, inside)
    assert ((values >= 0) & (values < np.inf)).all()
    for name in NAMES:
        assert draw(volume, inside, name).slice_shares.sum() == pytest.approx(1)


def test_other_scans_than_ct_have_none_of_these():
    volume = Volume(np.zeros(ball(5).shape, np.uint8), Intensity.GREY)
    assert LungNodule().measurements(masked_view(volume, ball(5)).form) == ()


def test_the_axes_span_the_body_and_leave_out_a_vessel():
    z, y, x = grid()
    inside = ball(7) | ((np.hypot(z, y) < 1.3) & (x > 0) & (x < 19))
    volume = scan((inside, TISSUE))
    values = dict(zip(NAMES, measure(volume, inside), strict=True))
    assert [values[name] for name in ("long_axis", "short_axis", "longest_axis")] == pytest.approx([14.5] * 3, abs=1.3)
    for _, ends in draw(volume, inside, "long_axis").marks():
        assert np.linalg.norm(in_mm(ends), axis=1).max() < 9


def test_the_solid_part_s_diameter_and_the_longest_axis_across_slices():
    z, y, x = grid()
    tall = (z / 15) ** 2 + (y / 8) ** 2 + (x / 8) ** 2 < 1
    volume = scan((tall, GROUND_GLASS), (ball(4), TISSUE))
    values = dict(zip(NAMES, measure(volume, tall), strict=True))
    assert values["solid_diameter"] == pytest.approx(8.5, abs=1)
    assert (values["long_axis"], values["longest_axis"]) == pytest.approx(
        (16, 28.5), abs=1.5
    )  # between slices' middles
    shadow = draw(volume, tall, "longest_axis")
    assert (len(shadow.lines), len(shadow.calipers)) == (2, 0)
    assert measure(scan((tall, GROUND_GLASS)), tall)[NAMES.index("solid_diameter")] == 0
