"""Hounsfield units are taken only where header, values and user agree. The scans here are synthetic."""

import numpy as np
import pytest
from scipy.ndimage import zoom

from pellucid.core.errors import InputError
from pellucid.core.images import Intensity
from pellucid.reading.units import Stated, decide_intensity, infer_intensity
from pellucid.synthetic.chests import make_chest
from tests.reading.dicom_files import VOXELS, make_series, save
from tests.reading.test_scans import GREY, REGION, nifti, read
from tests.recipes import make_nodule

NODULE, INSIDE = make_nodule(0, large=True)
CHEST = make_chest(0).voxels
NOISE = np.random.default_rng(0).normal(0, 1, NODULE.shape)
SIDE = np.broadcast_to(np.arange(NODULE.shape[2]) > 18, NODULE.shape)
MRI = np.where(SIDE, 600, 20) + 300 * INSIDE + 5 * NOISE
BRAIN = np.where(INSIDE, (MRI - MRI[INSIDE].mean()) / MRI[INSIDE].std(), 0)


def padded_and_resampled(padding):
    shifted = CHEST + 1024
    shifted[:, :6] = padding
    return zoom(shifted, (1, 0.83, 0.83), order=1)


CT = {
    "even": VOXELS,
    "cut out": np.where(REGION, 40, -1000),
    "fat and water": VOXELS // 10,
    "chest": CHEST,
    "chest clipped at air and bone": CHEST.clip(-1000, 400),
    "noisy, padded twice": np.where(SIDE, NODULE + 120 * NOISE, np.where(INSIDE, -3024, -2048)),
    "ground glass": -600 + 80 * NOISE,
    "liver and fat": np.where(SIDE, 60, -100) + 15 * NOISE,
    "skull and sinus": np.where(SIDE, 1400, np.where(INSIDE, -980, 30)) + 20 * NOISE,
}
OTHER = {
    "shifted": VOXELS + 1024,
    "shifted, padded": np.where(REGION, -2000, VOXELS + 1024),
    "shifted, on air": np.where(REGION, -1000, VOXELS + 1024),
    "shifted, padded, resampled": padded_and_resampled(-2000),
    "shifted, on air, resampled": padded_and_resampled(-1024),
    "scaled": VOXELS / 500,
    "PET": np.where(INSIDE, 9000, 1200) + 900 * NOISE,
    **{f"PET, noise of {spread}": 9000 * INSIDE + spread * NOISE for spread in (50, 150, 400, 700, 2000)},
    **{f"MRI, z-scores times {scale}": (MRI - MRI.mean()) / MRI.std() * scale for scale in (1, 100, 1000)},
    "MRI, z-scores within a mask": BRAIN * 100,
    "soft-tissue window": CHEST.clip(-160, 240),
    "soft-tissue window on a crop": NODULE.clip(-160, 240),
}


@pytest.mark.parametrize("name", CT)
def test_values_like_ct_are_hounsfield_units(name):
    assert infer_intensity(CT[name]) is Intensity.HOUNSFIELD


@pytest.mark.parametrize("name", OTHER)
def test_other_values_are_not(name):
    assert infer_intensity(OTHER[name]) is Intensity.ARBITRARY


def test_bytes_are_grey_levels():
    assert infer_intensity(GREY) is Intensity.GREY


@pytest.mark.parametrize(
    ("voxels", "tags", "expected"),
    [
        (NODULE, {"RescaleType": "HU"}, Intensity.HOUNSFIELD),
        (NODULE, {"RescaleType": "US"}, Intensity.HOUNSFIELD),
        (50 + 10 * NOISE, {}, Intensity.HOUNSFIELD),
        (np.where(INSIDE, 900 + 250 * NOISE, 40 + 10 * NOISE), {}, Intensity.HOUNSFIELD),
        (NODULE, {"RescaleType": "MGML"}, Intensity.ARBITRARY),
        (NODULE + 1024, {}, Intensity.ARBITRARY),
        (CHEST + 1024, {}, Intensity.ARBITRARY),
        (CHEST.clip(-160, 240), {}, Intensity.ARBITRARY),
    ],
)
def test_a_ct_header_is_believed_unless_it_or_the_values_say_otherwise(tmp_path, voxels, tags, expected):
    assert read(save(make_series(voxels, **tags), tmp_path)).intensity is expected


def test_the_users_word_is_refused_against_the_header_or_the_values(tmp_path):
    said = {"intensity": Intensity.HOUNSFIELD}
    for path, contrary in [
        (save(make_series(Modality="MR"), tmp_path / "mr"), "modality MR"),
        (nifti(tmp_path / "shifted.nii", NODULE + 1024), r"HU \+ 1024"),
        (nifti(tmp_path / "scaled.nii", (NODULE + 1000) / 1400), "normalised"),
    ]:
        with pytest.raises(InputError, match=f"--intensity says hounsfield, but .*{contrary}"):
            read(path, **said)
    assert read(nifti(tmp_path / "dense.nii", 50 + 10 * NOISE), **said).intensity is Intensity.HOUNSFIELD


def test_real_crops_are_hounsfield_units_until_they_are_shifted_or_windowed(real_data):
    paths = sorted((real_data("lung-nodules") / "image").iterdir())
    assert len(paths) == 760
    for path in paths:
        volume = read(path)
        assert volume.intensity is Intensity.HOUNSFIELD
        for spoilt in (volume.voxels + 1024, volume.voxels.clip(-160, 240)):
            assert infer_intensity(spoilt) is Intensity.ARBITRARY
        as_dicom = Stated(Intensity.HOUNSFIELD, "CT")
        assert decide_intensity(volume.voxels, as_dicom, None, path)[0] is Intensity.HOUNSFIELD
        assert decide_intensity(volume.voxels + 1024, as_dicom, None, path)[0] is Intensity.ARBITRARY
