"""A concept's words, number and drawing agree, and one that cannot be read has no weight."""

from dataclasses import replace

import numpy as np
import pytest

from pellucid.core.explanation import Choice, ConceptReading, Evidence
from pellucid.core.places import Heatmap, Picture
from pellucid.core.variables import Kind, Variable
from pellucid.evidence.concepts.variables import with_reliability
from pellucid.report.narrative import reliability_in_words
from pellucid.report.viewer import places_data

STREAKS = Variable("streaks", "concepts", Kind.YES_NO, rated=True)


def seen(chance, weight=2.0):
    choices = (Choice(False, 0, (0, 0)), Choice(True, 1, (0, weight)))
    reading = ConceptReading(chance >= 0.5, chance, choices)
    return Evidence(
        STREAKS, chance, (0, weight * chance), concept=reading, place=Heatmap(np.ones((4, 4)), (0, 0, 8, 8))
    )


@pytest.mark.parametrize(
    ("chance", "call", "solid", "dotted"),
    [(0.03, "absent", False, False), (0.2, "not ruled out", False, True), (0.7, "present", True, True)],
)
def test_the_call_follows_the_bar_and_the_drawing_follows_the_call(chance, call, solid, dotted):
    (drawn,) = places_data([seen(chance)], Picture({0: np.zeros((8, 8, 3), np.uint8)}))
    strong, _, faint = drawn["layers"].get(0, ("", "", ""))
    assert (seen(chance).call, bool(strong), bool(faint)) == (call, solid, dotted)


def test_a_concept_that_cannot_be_read_is_never_chosen_and_says_so():
    random = np.random.default_rng(0)
    truth = np.tile(np.arange(300)[:, None] < 30, 3).astype(float)
    noise = random.random(300)
    # The third ranks well, but says "present" for three times as many cases as have it.
    read = np.column_stack([0.6 * truth[:, 0] + 0.3 * noise, noise / 2, 0.4 * truth[:, 0] + 0.65 * noise])
    rated = with_reliability([STREAKS] * 3, truth, read)
    assert [variable.priority for variable in rated] == [1, 0, 0]
    assert "given no weight" in reliability_in_words(replace(seen(0.7, weight=0), variable=rated[2]))
