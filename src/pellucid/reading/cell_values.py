"""What the cells of a column of concepts or covariates mean, and which of them are in doubt."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from pellucid.core.classes import folded, joined
from pellucid.core.concepts import degree
from pellucid.core.numbers import is_missing

YES = {"yes", "y", "true", "present"}
NO = {"no", "n", "false", "absent"}
# These may also be levels, as in negative, weak and positive.
ANSWERS = {
    **dict.fromkeys([*YES, "positive", "pos", "+", "wahr", "vrai", "verdadero"], True),
    **dict.fromkeys([*NO, "negative", "neg", "-", "none", "falsch", "faux", "falso"], False),
}
DASHES = {"-", "\u2013", "\u2014", "\u2212"}
DOUBTFUL_DASH = "which may mean absent or unknown. Write 'absent', or leave it blank"
_PLUSES = re.compile(r"[0-9]?\++")
_TICKS = {"x", "\u2713", "\u2714"}
_ROMAN = re.compile("[ivx]+[a-d]?")
_CODE = re.compile(r"-[1-9]|-?(9+[6-9]|8{2,}|7{3,})(\.9+)?|9")
_MOST_CODES = 3  # at one end of a column, as in 997, 998 and 999
_FEWEST_TO_SPREAD = 6  # distinct values


def word_of(text: str) -> str:
    return "-" if text in DASHES else folded(text).rstrip(".")


def has_pluses(texts: Iterable[str]) -> bool:
    """As in +, ++ or 2+, beside which a dash is a level and not a blank."""
    return any(map(_PLUSES.fullmatch, texts))


def count_words(texts: Sequence[str]) -> Counter[str]:
    """Of the cells that say something."""
    counts = Counter(word_of(text) for text in texts if not is_missing(text))
    if has_pluses(counts):
        counts.update("-" for text in texts if text in DASHES)
    return counts


def usual_words(counts: Counter[str]) -> dict[str, str]:
    """For each word, the commonest that differs from it only in how its parts are joined."""
    usual = {joined(word): word for word in sorted(counts, key=lambda word: (counts[word], word))}
    return {word: usual[joined(word)] for word in counts}


def doubtful_words(counts: Counter[str]) -> dict[str, str]:
    """The words that are probably not levels of their own, each with the reason and the remedy."""
    doubts = {}
    for word, count in counts.items():
        common = [*YES, *NO, *(other for other in counts if count == 1 < counts[other])]
        if word in _TICKS and len(counts) == 1:
            doubts[word] = "a tick beside which a blank may mean absent. Write 1 or 0, or leave it blank for unknown"
        elif degree(word) is None and (meant := next((other for other in common if _is_slip(word, other)), None)):
            doubts[word] = f"which looks like a slip for '{meant}'. Correct it"
        elif whole := next((other for other in counts if _abbreviates(word, other)), None):
            doubts[word] = f"which may be short for '{whole}'. Write each level in one way"
    return doubts


def _is_slip(word: str, meant: str) -> bool:
    """One letter dropped, added or swapped with the next. Not the first, which tells atypical from typical."""
    if word == meant or word[:1] != meant[:1] or not (word + meant).isalpha() or len(set(meant)) < 3:
        return False
    if _ROMAN.fullmatch(word):
        return False
    shorter, longer = sorted((word, meant), key=len)
    return any(
        shorter in (longer[:at] + longer[at + 1 :], longer[:at] + longer[at : at + 2][::-1] + longer[at + 2 :])
        for at in range(len(longer))
    )


def _abbreviates(word: str, whole: str) -> bool:
    is_start = word.isalpha() and len(word) <= min(3, len(whole) - 2) and whole.startswith(word)
    is_own_word = word == "no" or _ROMAN.fullmatch(whole) or not whole.removeprefix(word)[:1].isalpha()
    return is_start and not is_own_word


def likely_codes(values: np.ndarray) -> list[float]:
    """The numbers of a column that probably stand for "not known": those far from all the rest, as 999 is from ages.

    One that occurs once may be a true extreme, so it counts only where it is also a usual code.
    """
    known = values[~np.isnan(values)]
    codes: list[float] = []
    for _ in range(2):  # a code at one end hides one at the other
        for sign in (1, -1):
            codes += _codes_at_top(sign * known[~np.isin(known, codes)], sign)
    return codes


def _codes_at_top(values: np.ndarray, sign: int) -> list[float]:
    distinct, counts = np.unique(values, return_counts=True)
    for size in range(1, min(_MOST_CODES, len(distinct) - 2) + 1):
        top = distinct[-size:]
        rest = values[values < top[0]]
        gap = top[0] - rest.max()
        span = np.ptp(rest)
        if all(is_usual_code(sign * value) for value in top):
            is_lone_negative = sign < 0 and size == 1 and rest.max() <= 0
            is_far = gap > span or (is_lone_negative and counts[-1] > 1)
        elif size > 1 or counts[-1] == 1:
            is_far = False
        elif len(distinct) > _FEWEST_TO_SPREAD:
            is_far = gap > max(span / 2, 2 * np.ptp(np.quantile(rest, [0.25, 0.75])))
        else:
            is_far = gap > 10 * span
        if is_far:
            return list((sign * top + 0.0).tolist())
    return []


def is_usual_code(value: float) -> bool:
    return _CODE.fullmatch(f"{value:.10g}") is not None
