from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pellucid.core.classes import order_classes
from pellucid.core.corrections import corrected, smallest_flip
from pellucid.core.errors import UsageError
from pellucid.report.narrative import paper_shares, paragraph
from tests.recipes import random_explanation

seeds, class_counts = st.integers(0, 10**6), st.integers(2, 4)


@given(seeds, class_counts)
def test_baseline_and_contributions_add_up_after_corrections_too(seed, classes):
    for explanation in (random_explanation(seed, classes), corrected(random_explanation(seed, classes), {"C1": True})):
        total = explanation.baseline + sum(part.contribution for part in explanation.contributions)
        assert total == pytest.approx(explanation.score)
        assert sum(paper_shares(explanation)) == pytest.approx(100)


@given(seeds, class_counts)
def test_no_fewer_marks_flip_the_decision_than_the_smallest_flip(seed, classes):
    explanation = random_explanation(seed, classes)
    names = [item.name for item in explanation.evidence]
    flipping = [
        len(chosen)
        for count in range(1, len(names) + 1)
        for chosen in combinations(names, count)
        for marks in product((True, False), repeat=count)
        if corrected(explanation, dict(zip(chosen, marks, strict=True))).prediction != explanation.prediction
    ]
    flip = smallest_flip(explanation)
    assert (flip and len(flip)) == min(flipping, default=None)
    assert flip is None or corrected(explanation, flip).prediction != explanation.prediction


@given(seeds, class_counts)
def test_the_text_calls_present_just_what_is_scored_present(seed, classes):
    explanation = random_explanation(seed, classes)
    said = " ".join(sentence for sentence in paragraph(explanation).split(". ") if sentence.startswith("Present"))
    assert [item.name in said for item in explanation.evidence] == [
        item.concept.present for item in explanation.evidence
    ]


def test_with_two_classes_the_score_is_the_log_odds():
    explanation = random_explanation(0, 2)
    assert explanation.probabilities["class 1"] == pytest.approx(1 / (1 + np.exp(-explanation.score)))


def test_an_unknown_concept_cannot_be_corrected():
    with pytest.raises(UsageError, match="c0, c1"):
        corrected(random_explanation(0, 2), {"veil": True})


@pytest.mark.parametrize(
    "pair", [("nevus", "melanoma"), ("0", "1"), ("Normal", "abnormal"), ("NonCOVID", "COVID"), ("other", "covid")]
)
def test_the_positive_class_is_the_one_that_is_not_plainly_negative(pair):
    assert order_classes(pair, None) == order_classes(pair[::-1], None) == pair
    assert order_classes(pair, pair[0].upper()) == pair[::-1]


@pytest.mark.parametrize("pair", [("a", "b"), ("benign", "normal"), ("nodule", "mass")])
def test_otherwise_it_is_asked_for(pair):
    with pytest.raises(UsageError, match="--positive"):
        order_classes(pair, None)
