import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from pellucid.core.images import Intensity, Volume
from pellucid.evidence.contours.paper.catalogue import STATISTICS
from pellucid.evidence.contours.paper.features import PaperFeatures, slice_features
from pellucid.evidence.contours.paper.kernel import trace_filters
from pellucid.evidence.contours.tracing import workspace
from tests.evidence.contours import oracle

sides, seeds = st.integers(1, 70), st.integers(0, 2**31)


def traced(binary):
    return trace_filters(
        workspace(*binary.shape), binary[None].astype(np.uint8), np.array([0]), np.array([0], np.uint8)
    )[0]


def named(binary):
    return dict(zip((statistic.name for statistic in STATISTICS), traced(binary), strict=True))


@settings(max_examples=400)
@given(sides, sides, st.floats(0, 1), st.sampled_from([0, 0.7, 2]), seeds)
def test_equals_opencv_on_random_binary_images(height, width, density, blur, seed):
    field = gaussian_filter(np.random.default_rng(seed).random((height, width)), blur)
    binary = (field <= np.quantile(field, density)).astype(np.uint8)
    np.testing.assert_allclose(traced(binary), oracle.binary_features(binary), rtol=1e-5, atol=1e-5)


def test_equals_opencv_on_every_three_by_four_image():
    for number in range(2**12):
        binary = ((number >> np.arange(12)) & 1).astype(np.uint8).reshape(3, 4)
        np.testing.assert_allclose(traced(binary), oracle.binary_features(binary), rtol=1e-5, atol=1e-5)


@given(sides, sides, st.sampled_from([0, 1, 3]), st.sampled_from([1, 6]), seeds)
def test_all_twelve_filters_equal_opencv(height, width, blur, darkness, seed):
    field = gaussian_filter(np.random.default_rng(seed).random((height, width)), blur)
    grey = (255 * ((field - field.min()) / max(np.ptp(field), 1e-9)) ** darkness).astype(np.uint8)
    np.testing.assert_allclose(slice_features(grey), oracle.slice_features(grey), rtol=1e-5, atol=1e-4)


def test_a_rectangle_has_its_known_answers():
    binary = np.zeros((20, 20))
    binary[2:7, 4:13] = 1  # corners at x = 4, 12 and y = 2, 6
    found = named(binary)
    assert found["image_mean"] == 45 / 400
    assert found["image_variance"] == pytest.approx(45 / 400 * 355 / 400)
    assert (found["contour_count"], found["perimeter_mean"], found["area_mean"]) == (1, 24, 32)
    assert (found["vertices_mean"], found["gravity_mean"]) == (4, 6)
    assert found["irregularity_mean"] == pytest.approx((2 * (4 + 36) + 2 * (16 + 0)) / 8)


def test_a_ring_and_a_dot_give_three_contours():
    binary = np.zeros((9, 9))
    binary[:3, :3], binary[1, 1], binary[8, 8] = 1, 0, 1
    found = named(binary)
    assert (found["contour_count"], found["area_max"], found["area_min"], found["area_mean"]) == (3, 4, 0, 2)
    assert found["area_variance"] == pytest.approx(8 / 3)


def test_no_contour_gives_zeros():
    assert not traced(np.zeros((5, 5))).any()


def test_slices_are_averaged_alike_on_any_number_of_threads():
    volume = Volume(np.random.default_rng(0).integers(0, 256, (5, 30, 40), dtype=np.uint8), Intensity.GREY)
    one, three = (PaperFeatures().measure(volume, None, jobs) for jobs in (1, 3))
    assert np.array_equal(one, three)
    np.testing.assert_allclose(one, np.mean([oracle.slice_features(grey) for grey in volume.voxels], axis=0), rtol=1e-5)
