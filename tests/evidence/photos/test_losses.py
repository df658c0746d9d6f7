"""Each expected value is worked out by hand from its equation."""

from dataclasses import replace
from math import log, nan

import pytest
import torch
from torch import tensor

from pellucid.evidence.concepts.network import losses
from pellucid.evidence.concepts.network.network import ConceptNetwork
from pellucid.evidence.concepts.network.settings import LOSS_NAMES, Losses

LESION = tensor([[[1.0, 1.0], [0.0, 0.0]]])
MAP = tensor([[[[1.0, 0.5], [0.5, 0.0]]]])


def test_classification():
    scores = tensor([[0, log(3)], [0, 0]])
    found = losses.classification(scores, tensor([1, 0]), tensor([1.0, 2.0]))
    assert found.item() == pytest.approx((-2 * log(0.75) - log(0.5)) / 2)


def test_uniqueness_leaves_out_unknown_labels():
    found = losses.uniqueness(tensor([[log(4), log(3), 9.0]]), tensor([[1, 0, nan]]))
    assert found.item() == pytest.approx(-log(0.8) - log(0.25))


def test_semantic_sums_over_present_concepts_and_other_phrases():
    similarity = tensor([[[0.9, 0.2, -0.5], [0.8, 0.1, 0.3], [0.7, 0.7, 0.0]]])
    assert losses.semantic(similarity, tensor([[1, 0, nan]])).item() == pytest.approx((0.2 - 0.9 + 1) + 0)


def test_counter_sums_over_concepts_present_here_and_absent_there():
    similarity = torch.diag_embed(tensor([[0.6, 0.1, 0.0], [0.4, 0.9, 0.9]]))
    found = losses.counter(similarity, tensor([[1, 0, 1], [0, 1, nan]]))
    assert found.item() == pytest.approx(((0.4 - 0.6 + 0.5) + max(0, 0.1 - 0.9 + 0.5)) / 2)


@pytest.mark.parametrize(
    ("truth", "dice", "contained"), [(1, 1 - 2 * 1.5 / (1.5 + 2), 0.25), (0, 0.5, 0.25 + 0.5), (nan, 0, 0)]
)
def test_coherence_in_both_forms(truth, dice, contained):
    assert losses.coherence(MAP, LESION, tensor([[truth]])).item() == pytest.approx(dice, abs=1e-5)
    assert losses.containment(MAP, LESION, tensor([[truth]])).item() == pytest.approx(contained, abs=1e-5)


def test_coherence_pushes_an_absent_concept_down():
    maps = MAP.clone().requires_grad_()
    losses.coherence(maps, LESION, tensor([[0.0]])).backward()
    assert (maps.grad > 0).all()


@pytest.mark.parametrize("off", LOSS_NAMES)
def test_the_total_is_equation_5_less_what_is_switched_off(off):
    objective = losses.Objective(replace(Losses(), **{off: 0}), torch.eye(2), 4, torch.ones(2))
    reading = ConceptNetwork([3], 2, bounded=False)([torch.linspace(-3, 3, 24).view(2, 2, 2, 3)])
    terms = objective(reading, reading.values, tensor([0, 1]), tensor([[1.0, 0], [0, 1]]), LESION.expand(2, 2, 2))
    weights = {"classification": 1, "uniqueness": 0.4, "semantic": 0.4, "counter": 0.4, "coherence": 0.5}
    assert terms.keys() == weights.keys() - {off}
    assert objective.total(terms).item() == pytest.approx(
        sum(weights[name] * term.item() for name, term in terms.items())
    )
