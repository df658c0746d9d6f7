import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pellucid.core.errors import InputError
from pellucid.core.numbers import column_numbers, holds_numbers


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1,450", "2,300.5"], [1450, 2300.5]),
        (["1,450", "1,000,000"], [1450, 1e6]),
        (["1,450", "980"], [1450, 980]),
        (["1,450", "2,5"], [1.45, 2.5]),
        (["1,450", "0,625"], [1.45, 0.625]),
        (["1.450", "2,5"], [1450, 2.5]),
        (["1.450", "2.125", "3"], [1.45, 2.125, 3]),
        (["1\u00a0450,5", "1'200", "1.200,5"], [1450.5, 1200, 1200.5]),
        (["\u22123", "+.5", "1,450E+03", "1e-2"], [-3, 0.5, 1450, 0.01]),
        (["25%", "7,5 %", "0", "40"], [25, 7.5, 0, 40]),
        (["12 mm", "8mm", "3"], [12, 8, 3]),
        (["1", "", "NA", "n/a", "#N/A", "?", "-"], [1, *[np.nan] * 6]),
    ],
)
def test_a_column_as_people_write_it(texts, expected):
    np.testing.assert_array_equal(column_numbers("size", texts), expected)


@pytest.mark.parametrize(
    ("texts", "named"),
    [
        (["1,450", "2,300"], "1,450"),
        (["1,450", "2"], "1,450"),
        (["1,450", "2.5", "2,5"], "1,450"),
        (["1.450", "980"], "1.450"),
        (["25%", "0.3"], "0.3"),
        (["12 mm", "1 cm"], "1 cm"),
        *((["61", "70", text], text) for text in (">90", "6l", "1.2.3", "inf", "1e999", "#REF!", "1 2")),
    ],
)
def test_a_doubtful_value_is_named(texts, named):
    with pytest.raises(InputError, match=f"'size'.*'{re.escape(named)}'"):
        column_numbers("size", texts)


@given(
    st.lists(st.integers(-(10**8), 10**8), min_size=1, max_size=8),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from([1, 2, 4]),
)
def test_any_locales_column_reads_back(wholes, marks, decimals):
    values = [whole / 10**decimals for whole in wholes]
    texts = [f"{value:,.{decimals}f}".translate(str.maketrans(",.", marks)) for value in values]
    assert column_numbers("size", texts).tolist() == values


def test_text_is_told_from_numbers():
    assert holds_numbers(["61", "NA", "", "70,5", ">90"])
    assert not holds_numbers(["T1", "T2", "3"])
    assert not holds_numbers(["", "NA"])
