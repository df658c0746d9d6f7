"""Names of classes and concepts: when two are the same, and which of two classes is the positive one."""

import re
import unicodedata
from collections.abc import Sequence

from pellucid.core.errors import UsageError

_NEGATIVE_NAMES = frozenset(
    [
        "0",
        "-",
        "no",
        "false",
        "neg",
        "negative",
        "none",
        "absent",
        "normal",
        "healthy",
        "control",
        "controls",
        "benign",
        "nevus",
        "naevus",
        "nevi",
        "naevi",
        "nv",
        "other",
        "others",
        "ct-0",
    ]
)
_NEGATION = re.compile(r"(non|not|no|without)[-_ ]?(.+)")
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_])[-_ \u2010-\u2013]+(?=[^\W_])|(?<=\d)[-_ \u2010-\u2013]+(?=[^\W\d_])")


def folded(name: str) -> str:
    """A name without the differences of letter case and spacing that typing brings."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


def find_name(name: str, names: Sequence[str]) -> str | None:
    return next((known for known in names if folded(known) == folded(name)), None)


def find_concept(name: str, names: Sequence[str]) -> str | None:
    """As `find_name`, whether words are joined by spaces, hyphens, underscores or nothing."""
    return find_name(name, names) or next((known for known in names if joined(known) == joined(name)), None)


def joined(name: str) -> str:
    """The folded name with its words run together. A sign, as in ER- or 1-2, stays."""
    return _BETWEEN_WORDS.sub("", folded(name))


def order_classes(classes: Sequence[str], positive: str | None) -> tuple[str, ...]:
    """Put the positive one of two classes second. The alphabet never decides."""
    listed = ", ".join(f"'{name}'" for name in classes)
    if len(classes) != 2:
        if positive is not None:
            raise UsageError(f"--positive needs two classes, and the data has {listed}. Leave it out.")
        return tuple(classes)
    first, second = classes
    if positive is not None:
        chosen = find_name(positive, classes)
        if chosen is None:
            raise UsageError(f"--positive '{positive}' is not a class. The classes are {listed}.")
        return (first, second) if chosen == second else (second, first)
    if _negates(first, second) != _negates(second, first):
        return (first, second) if _negates(first, second) else (second, first)
    raise UsageError(f"Neither of {listed} is plainly the negative class. Name the one to detect: --positive.")


def _negates(name: str, other: str) -> bool:
    negation = _NEGATION.fullmatch(folded(name))
    return folded(name) in _NEGATIVE_NAMES or (negation is not None and folded(other).startswith(negation[2]))
