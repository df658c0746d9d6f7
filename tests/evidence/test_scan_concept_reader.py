"""Reading concepts from scans: the cues, the reader and its drawings."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.special import expit
from scipy.stats import spearmanr

from benchmarks import nodule_concepts
from pellucid.anatomy.anatomy import Anatomy
from pellucid.anatomy.general.cue_marks import leading_families
from pellucid.anatomy.lung_nodule.anatomy import LungNodule
from pellucid.core.images import Intensity, Volume
from pellucid.evidence.concepts.cues.regression import CueRegression, fit_regression
from tests.evidence.phantoms import CALCIUM, TISSUE, ball, grid, in_mm, lobed, masked_view, rays, scan, symmetries

NODULE = LungNodule()


def cues_of(volume, inside, anatomy=NODULE):
    return anatomy.cues(masked_view(volume, inside))


def draw(volume, inside, regression, output, concept="", anatomy=NODULE):
    view = masked_view(volume, inside)
    shares = dict(zip(anatomy.cue_names(view.form), regression.shares[:, output], strict=True))
    return anatomy.draw_cues(view, shares, concept)


def families_of(regression, view, output, concept=""):
    return leading_families(dict(zip(NODULE.cue_names(view.form), regression.shares[:, output], strict=True)), concept)


def lesion_with(spikes, notch, calcium, blur, seed=0):
    inside = lobed(9, notch)
    layers = [(rays(spikes, 15), -300)] if spikes else []
    return scan(*layers, (inside, TISSUE), (ball(calcium, x=2), CALCIUM), blur=blur, seed=seed), inside


@pytest.fixture(scope="module")
def cohort():
    """Cues, and the truth of: spikes, the notches' depth, whether there is calcium, and blur."""
    random = np.random.default_rng(0)
    makes = np.column_stack(
        [random.integers(0, 9, 60), random.uniform(0, 2.5, 60), random.choice([0, 3], 60), random.uniform(0.3, 1.3, 60)]
    )
    lesions = (lesion_with(int(spikes), *rest, seed=seed) for seed, (spikes, *rest) in enumerate(makes))
    return np.array([cues_of(*lesion) for lesion in lesions]), makes / (1, 1, 3, 1)


def test_concepts_are_read_on_new_cases_on_their_own_scales(cohort):
    cues, truth = cohort
    read = fit_regression(cues[:40], truth[:40], [False, False, True, False]).predict(cues[40:])
    assert (np.abs(read - truth[40:]).mean(axis=0) < truth.std(axis=0) / 2).all()


def test_the_drawing_follows_what_the_reader_learnt(cohort):
    reader = fit_regression(*cohort, [False, False, True, False])
    families = [families_of(reader, masked_view(*lesion_with(0, 0, 0, 1)), output)[0] for output in range(4)]
    assert families == ["spikes", "notches", "calcium", "blur"]
    case = lesion_with(5, 2.0, 3, 0.5)
    spikes, notches, calcium = (
        draw(*case, reader, *concept) for concept in enumerate(("spiculation", "lobulation", "calcified"))
    )
    assert len(spikes.lines[spikes.slice_shares.argmax()]) >= 5
    assert len(notches.contours[notches.slice_shares.argmax()]) == 4
    (outline,) = calcium.contours[calcium.slice_shares.argmax()]
    assert in_mm(outline).mean(axis=0) == pytest.approx((2, 0), abs=0.4)
    assert "calcium" in calcium.caption


def test_only_the_blurred_side_of_a_border_is_drawn(cohort):
    reader = fit_regression(*cohort, [False, False, True, False])
    sharp, soft = (scan((ball(10), TISSUE), blur=blur) for blur in (0.4, 2.0))
    volume = Volume(np.where(grid()[2] > 0, soft.voxels, sharp.voxels), Intensity.HOUNSFIELD, sharp.geometry)
    drawing = draw(volume, ball(10), reader, 3)
    across = in_mm(np.vstack(drawing.lines[drawing.slice_shares.argmax()]))[:, 0]
    assert across.min() > -2
    assert across.max() > 9


def test_cues_ignore_turns_flips_and_the_scale_of_an_mri():
    volume, inside = lesion_with(5, 1.5, 3, 0.6)
    for moved in symmetries(volume, inside):
        assert cues_of(*moved) == pytest.approx(cues_of(volume, inside), rel=1e-3, abs=1e-4)
    dim, bright = (Volume((volume.voxels + 1000) * gain, Intensity.ARBITRARY, volume.geometry) for gain in (1e-3, 40.0))
    assert cues_of(dim, inside) == pytest.approx(cues_of(bright, inside), rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("intensity", [Intensity.GREY, Intensity.ARBITRARY])
def test_a_dark_lesions_blur_is_learnt_from_single_slices(intensity):
    random = np.random.default_rng(0)
    blurs, cues = random.uniform(0.3, 2, 40), []
    for seed, blur in enumerate(blurs):
        inside = ball(random.uniform(6, 12))[17:18]
        voxels = scan((inside, random.uniform(30, 90)), around=160, blur=blur, noise=4, seed=seed).voxels
        cues.append(cues_of(Volume(voxels.astype(np.uint8), intensity), inside))
    reader = fit_regression(np.array(cues[:20]), blurs[:20, None], [False])
    assert spearmanr(reader.predict(np.array(cues[20:]))[:, 0], blurs[20:]).statistic > 0.9
    assert families_of(reader, masked_view(Volume(voxels, intensity), inside), 0, "margin") == ("blur",)


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(
    arrays(bool, array_shapes(min_dims=3, max_dims=3, max_side=9)).filter(np.any),
    st.sampled_from(Intensity),
    st.sampled_from([NODULE, Anatomy()]),
    st.sampled_from([(0, 0), (-800, 0), (-800, 200), (100, 20)]),
)
def test_any_region_has_finite_cues_and_every_cue_a_drawing(inside, intensity, anatomy, surroundings):
    voxels = np.random.default_rng(0).normal(np.where(inside, 0, surroundings[0]), surroundings[1])
    volume = Volume(voxels.astype(np.int16), intensity)
    names = anatomy.cue_names(masked_view(volume, inside).form)
    cues = cues_of(volume, inside, anatomy)
    assert cues.shape == (len(set(names)),)
    assert np.isfinite(cues).all()
    unfitted = fit_regression(cues[None], np.full((1, len(names)), np.nan), [False] * len(names))
    reader = replace(unfitted, shares=np.eye(len(names)))
    for output in {name.partition(".")[0]: output for output, name in enumerate(names)}.values():
        assert draw(volume, inside, reader, output, anatomy=anatomy).slice_shares.sum() == pytest.approx(1)


def test_probabilities_are_calibrated():
    random = np.random.default_rng(0)
    cues = random.normal(size=(4000, 30))
    chances = expit(2 * cues[:, 0] - cues[:, 1] - 1.5)
    reader = fit_regression(cues[:2000], (random.random(2000) < chances[:2000])[:, None] * 1.0, [True])
    assert np.abs(reader.predict(cues[2000:])[:, 0] - chances[2000:]).mean() < 0.04


def test_twenty_cases_of_noise_teach_little():
    random = np.random.default_rng(0)
    truths = [np.column_stack([random.integers(1, 6, 20), np.arange(20) % 2]) * 1.0 for _ in range(20)]
    readers = [fit_regression(random.normal(size=(20, 37)), truth, [False, True]) for truth in truths]
    spreads = [reader.predict(random.normal(size=(100, 37))).std(axis=0) for reader in readers]
    assert (np.median(spreads, axis=0) < (0.3, 0.1)).all()


def test_unknown_ratings_are_left_out_and_nothing_to_learn_reads_as_a_constant(cohort):
    cues, truth = cohort
    sparse = np.column_stack([truth[:, 0], np.full(60, 3.0), np.zeros(60), np.full(60, np.nan)])
    sparse[30:, 0] = np.nan
    reader = fit_regression(cues, sparse, [False, False, True, True])
    alone = fit_regression(cues[:30], truth[:30, :1], [False])
    read = reader.predict(cues[:30])
    assert read[:, 0] == pytest.approx(alone.predict(cues[:30])[:, 0])
    assert read[:, 1:] == pytest.approx(np.tile([3, 0.5 / 61, 0.5], (30, 1)))
    assert "nothing to learn" in draw(*lesion_with(3, 1, 0, 0.5), reader, 1).caption


def test_a_reader_is_plain_arrays_and_keeps_to_the_scale(cohort, tmp_path):
    cues, truth = cohort
    reader = fit_regression(cues, truth, [False, False, True, False])
    np.savez(tmp_path / "reader.npz", **vars(reader))
    with np.load(tmp_path / "reader.npz", allow_pickle=False) as stored:
        assert (CueRegression(**stored).predict(cues) == reader.predict(cues)).all()
    wild = reader.predict(np.random.default_rng(0).normal(0, 1e4, cues.shape))
    assert ((wild > truth.min(axis=0) - 1e-9) & (wild < truth.max(axis=0) + 1e-9)).all()


def test_on_lidc_it_agrees_with_radiologists_and_draws_what_they_would(real_data):
    folder = real_data("lung-nodules")
    cohort, truth = nodule_concepts.read_ratings(folder)
    cues = np.array([cues_of(*nodule) for nodule in nodule_concepts.read_nodules(cohort)])
    read = nodule_concepts.out_of_fold(cohort, cues, truth, seed=0)
    for ours, radiologists in nodule_concepts.agreement(folder, cohort, read).values():
        assert ours > radiologists
    assert spearmanr(read[:, 0], truth[:, 0], nan_policy="omit").statistic >= 0.6
    reader = fit_regression(cues, truth, nodule_concepts.BINARY)
    for output, family in enumerate(["spikes", "notches", "blur", "density", "elongation", "calcium"]):
        assert family in families_of(reader, masked_view(*lesion_with(0, 0, 0, 1)), output)
