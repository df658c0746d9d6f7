from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.ndimage import binary_erosion, gaussian_filter

from pellucid.anatomy.chest.lungs.finding import find_lungs
from pellucid.anatomy.chest.lungs.labels import lungs_from_labels
from pellucid.core.cases import ImageFile
from pellucid.core.geometry import Geometry
from pellucid.core.images import Intensity, Volume
from pellucid.reading.images import read_volume
from pellucid.reading.masks import read_regions
from pellucid.synthetic.chests import SHAPE, SPACING, make_chest
from tests.evidence.chests import WINDOWS, X, Y, Z, dice, exported, five_lobes, painted, scan, turned, with_neighbours


@pytest.fixture(scope="module")
def chest():
    return with_neighbours(make_chest(3, "ground glass"))[0]


def assert_sides(labels, lungs, left, least=0.93):
    assert dice(labels == 1, lungs & ~left) > least
    assert dice(labels == 2, lungs & left) > least


@pytest.mark.parametrize("seed", range(4))
def test_lungs_keep_consolidation_at_the_wall_and_leave_their_neighbours(seed):
    chest, neighbours = with_neighbours(make_chest(seed, "consolidation"))
    labels = find_lungs(scan(chest.voxels)).labels
    assert labels.dtype == np.uint8
    assert_sides(labels, chest.lungs, X > 0, 0.95)
    assert (labels[chest.disease] > 0).mean() > 0.85
    for name, region in neighbours.items():
        assert (labels[region] > 0).mean() < 0.05, name


@pytest.mark.parametrize("window", WINDOWS)
def test_lungs_are_found_in_any_usual_window(chest, window):
    assert_sides(find_lungs(exported(chest.voxels, window)).labels, chest.lungs, X > 0)


@pytest.mark.parametrize("window", ["lung", "narrow lung", "wide"])
def test_the_window_is_told_from_the_chest(chest, window):
    black, white = WINDOWS[window]
    volume = exported(chest.voxels, window)
    found = find_lungs(volume).window
    assert black + np.array([found.air, found.soft_tissue]) * (white - black) / 255 == pytest.approx(
        [-1000, 35], abs=25
    )
    assert not found.lung_lost


def test_black_around_the_field_of_view_is_not_taken_for_air(chest):
    volume = exported(chest.voxels)
    volume.voxels[np.hypot(X, Y) > 150] = 0
    assert find_lungs(volume).window.air == pytest.approx(350 / 1500 * 255, abs=5)


@pytest.mark.parametrize("degrees", [0, 20, 45, 90, 135, 180, 250])
def test_a_single_slice_at_any_angle_keeps_its_sides(chest, degrees):
    lungs, left = (turned(mask[7:8], degrees) > 0.5 for mask in (chest.lungs, X > 0))
    assert_sides(find_lungs(exported(turned(chest.voxels[7:8], degrees, -1000))).labels, lungs, left)


def test_a_crop_that_cuts_the_lungs_open(chest):
    rows, columns = (np.flatnonzero(chest.lungs[6].any(axis=axis)) for axis in (1, 0))
    crop = np.s_[6:7, rows[1] : rows[-1], columns[1] : columns[-1]]
    assert_sides(find_lungs(exported(chest.voxels[crop])).labels, chest.lungs[crop], X[crop] > 0)


def test_oblong_pixels_and_many_slices(chest):
    voxels, lungs, left = (
        np.repeat(array, 12, axis=0).repeat(2, axis=1) for array in (chest.voxels, chest.lungs, X > 0)
    )
    volume = Volume(voxels, Intensity.HOUNSFIELD, Geometry.from_spacing((SPACING[0] / 12, SPACING[1] / 2, SPACING[2])))
    assert_sides(find_lungs(volume).labels, lungs, left)


def test_a_wrong_spacing_in_an_export_changes_nothing(chest):
    volume = exported(chest.voxels)
    doubtful = Volume(volume.voxels, Intensity.GREY, Geometry.from_spacing((1, 0.26, 0.26)))
    assert np.array_equal(find_lungs(doubtful).labels, find_lungs(volume).labels)


def test_threads_give_the_same_lungs():
    volumes = [scan(make_chest(seed).voxels) for seed in range(4)]
    with ThreadPoolExecutor(4) as threads:
        for volume, lungs in zip(volumes, threads.map(find_lungs, volumes), strict=True):
            assert np.array_equal(lungs.labels, find_lungs(volume).labels)


def test_what_is_not_a_chest_has_no_lungs(chest):
    random = np.random.default_rng(0)
    belly = painted(make_chest(3).voxels, make_chest(3).lungs | (np.hypot(X / 140, Y / 55) < 1), 40)
    belly = painted(belly, np.hypot(X - 50, Y + 40) < 22, -1000)
    blobs = gaussian_filter(random.normal(size=(3, 128, 128)), (0, 9, 9))
    others = {
        "noise": Volume(random.integers(0, 256, (3, 128, 128), np.uint8), Intensity.GREY),
        "blobs": exported(blobs / blobs.std() * 400 - 500),
        "blank": Volume(np.zeros((1, 128, 128), np.uint8), Intensity.GREY),
        "no fixed scale": Volume(chest.voxels + 1024, Intensity.ARBITRARY),
        "a crop of one lung": scan(chest.voxels[:, 55:105, 30:80]),
        "an abdomen": scan(belly),
        "an abdomen with the lungs' bases": scan(np.concatenate([belly, chest.voxels[:2]])),
    }
    assert [name for name, volume in others.items() if find_lungs(volume)] == []


@pytest.mark.parametrize("right, left", [(1, 1), (255, 255), (1, 2), (2, 1), (3, 4)])
def test_a_given_mask_is_kept_and_its_sides_told_by_position(chest, right, left):
    lungs = lungs_from_labels(scan(chest.voxels), np.where(X > 0, left, right) * chest.lungs)
    assert np.array_equal(lungs.labels, np.where(X > 0, 2, 1) * chest.lungs)
    assert lungs.lobes is None


def test_a_label_that_spans_both_lungs_is_split(chest):
    lungs = lungs_from_labels(exported(chest.voxels), chest.lungs * np.where(Y > 40, 2, 1))
    assert np.array_equal(lungs.labels, np.where(X > 0, 2, 1) * chest.lungs)


@pytest.mark.parametrize("numbers", [(3, 4, 5, 1, 2), (12, 13, 14, 10, 11), (9, 2, 7, 4, 30)])
def test_lobes_under_any_numbering(chest, numbers):
    lungs = lungs_from_labels(scan(chest.voxels), five_lobes(chest.lungs, numbers))
    assert np.array_equal(lungs.lobes, five_lobes(chest.lungs, (1, 2, 3, 4, 5)))
    assert np.array_equal(lungs.labels, np.where(X > 0, 2, 1) * chest.lungs)


def test_one_lung_is_accepted_on_its_side(chest):
    assert np.array_equal(
        lungs_from_labels(scan(chest.voxels), chest.lungs & (X > 0)).labels, 2 * (chest.lungs & (X > 0))
    )


def test_lungs_with_all_else_blanked_out(chest):
    lungs = lungs_from_labels(scan(np.where(chest.lungs, chest.voxels, -1024)), chest.lungs)
    assert np.array_equal(lungs.labels, np.where(X > 0, 2, 1) * chest.lungs)


def test_other_masks_are_not_lungs(chest):
    others = {
        "empty": np.zeros(SHAPE, bool),
        "a nodule": np.sqrt((X - 70) ** 2 + Y**2 + Z**2) < 14,
        "a mass": np.sqrt((X - 75) ** 2 + Y**2 + Z**2) < 40,
        "an infection": chest.disease,
        "one lobe": five_lobes(chest.lungs, (0, 0, 1, 0, 0)),
        "the heart": np.hypot(X - 15, Y + 22) < 40,
        "the body": np.hypot(X / 160, Y / 115) < 1,
    }
    assert [name for name, mask in others.items() if lungs_from_labels(scan(chest.voxels), mask)] == []
    with pytest.raises(ValueError, match="shape"):
        lungs_from_labels(scan(chest.voxels), binary_erosion(chest.lungs)[1:])


@pytest.mark.parametrize("number", [1, 4])
def test_real_lungs_match_their_outlines(real_data, number):
    folder = real_data("covid-lungs")
    volume = read_volume(ImageFile(folder / f"{number}-scan.nii.gz"))
    lungs, infection = (
        read_regions(folder / f"{number}-{part}.nii.gz", volume).union for part in ("lungs", "infection")
    )
    found = find_lungs(volume).labels > 0
    assert dice(found, lungs) > 0.96
    assert found[infection].mean() > 0.95
    assert lungs_from_labels(volume, lungs) is not None
    assert lungs_from_labels(volume, infection) is None


def test_a_real_head_has_no_lungs(real_data):
    assert find_lungs(read_volume(ImageFile(real_data("dicom-geometry") / "GE"))) is None


def test_the_top_of_the_diaphragm_is_not_lung():
    chest = make_chest(3)
    voxels, lungs, z = (part.repeat(5, axis=0) for part in (chest.voxels, chest.lungs, Z))
    x, y, z = X.repeat(5, axis=0), Y.repeat(5, axis=0), np.linspace(-94, 94, 60)[:, None, None] + 0 * z
    dome = z < -35 - 45 * (np.hypot((x + 75) / 55, y / 80) ** 2)
    voxels[dome & lungs] = 45
    labels = find_lungs(
        Volume(voxels, Intensity.HOUNSFIELD, Geometry(Geometry.from_spacing((3.2, 1.9, 1.9)).affine))
    ).labels
    assert (labels[dome & lungs & (z > -50)] > 0).mean() < 0.2
