"""Columns that could be the split, the patient or the mask under another name.

Passing one over would train on test rows, part a patient's cases or measure the wrong region. So one that is plain
is taken, and one that is doubtful is refused.
"""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import Enum, auto
from pathlib import Path

from pellucid.core.cases import Split
from pellucid.core.classes import folded
from pellucid.core.errors import InputError
from pellucid.core.numbers import is_missing
from pellucid.reading.delimited import names_file
from pellucid.reading.naming import split_named, words_of

_ID = "(id|ids|uid|no|nr|num|number|code|key|identifier)"
_PERSON = "(patients?|subjects?|subj|participants?|person|individual)"
_PLAIN_PATIENT = re.compile(f"{_PERSON}{_ID}?|{_ID}{_PERSON}|(pat|pt|sub){_ID}|mrn{_ID}?|medicalrecord{_ID}")
_DOUBTFUL_PATIENT = re.compile(
    f".*({_PERSON}({_ID}|name|initials|hash|index)|mrn).*|(anon|anonymi[sz]ed|pseudo|study){_PERSON}|pid|pat|pt|case"
    f"|(case|lesion|nodule|study|studyinstance|exam|accession|hospital|nhs|record|animal|donor|anon){_ID}|accession"
)
_PLAIN_SPLIT = re.compile(
    "(data|dataset)?(splits?|set|subset|partition)(name|type)?|train(val|valid|validation)?test(split|set)?"
    "|fold|phase|usage|group|cohort|stage|mode"
)
_DOUBTFUL_SPLIT = re.compile(".*(split|partition|traintest).*|set|subset")
_SPLIT_FLAG = re.compile("(is|in|for|usefor)?(train|training|test|testing|val|validation|holdout|heldout)(set)?")
_HELD_OUT = re.compile("h[eo]ld.?out.*|(external|internal).?test.*|test.?[0-9]+")
_FLAGS = {"0", "1", "0.0", "1.0", "yes", "no", "y", "n", "true", "false", "x"}
_FILE = "(paths?|files?|filenames?|filepaths?|name)"
_PLAIN_MASK = re.compile(f"{_FILE}?(to)?(lesion|tumou?r|nodule|roi|seg|segmentation)?(mask|seg|segmentation)s?{_FILE}?")
_DOUBTFUL_MASK = re.compile("mask|seg|roi|voi|contour|outline|label|annot|truth|rtstruct|^gt")
_MASK_FILE = re.compile("mask|segmentation|(?<![a-z])seg(?![a-z])|labelst[rs]|rtstruct")


class Likeness(Enum):
    NONE = auto()
    DOUBTFUL = auto()
    PLAIN = auto()


@dataclass(frozen=True)
class Column:
    position: int
    name: str
    texts: Sequence[str]

    @property
    def key(self) -> str:
        return "".join(words_of(self.name))

    @property
    def known(self) -> list[str]:
        return [text for text in self.texts if not is_missing(text)]


def _like_patient(column: Column, folder: Path) -> Likeness:
    known = [folded(text) for text in column.known]
    if _PLAIN_PATIENT.fullmatch(column.key):
        return Likeness.PLAIN if known else Likeness.NONE
    stem = re.sub(f"{_ID}$", "", column.key)
    misspelt = any(
        stem[:1] == word[0] and abs(len(stem) - len(word)) < 2 and SequenceMatcher(None, stem, word).ratio() >= 0.8
        for word in ("patient", "subject")
    )
    if not (misspelt or _DOUBTFUL_PATIENT.fullmatch(column.key)) or column.name == "pT":  # a tumour's stage
        return Likeness.NONE
    # Values that never repeat would keep no cases together.
    return Likeness.DOUBTFUL if 1 < len(set(known)) < len(known) and not set(known) <= _FLAGS else Likeness.NONE


def _like_split(column: Column, folder: Path) -> Likeness:
    texts = {folded(text) for text in set(column.texts)}
    known = {text for text in texts if not is_missing(text)}
    splits = {split_named(text) for text in texts}
    held_out = Split.TEST in splits or any(map(_HELD_OUT.fullmatch, known))
    if len(texts) == 1 and not held_out:
        return Likeness.NONE  # it sets no row apart
    if None not in splits and _PLAIN_SPLIT.fullmatch(column.key):
        return Likeness.PLAIN
    # One 'test' among many other notes is a note.
    by_values = (held_out or Split.TRAIN in splits) and (sum(split_named(text) is None for text in known) <= 3)
    by_name = _DOUBTFUL_SPLIT.fullmatch(column.key) or (_SPLIT_FLAG.fullmatch(column.key) and known <= _FLAGS)
    return Likeness.DOUBTFUL if by_values or len(splits - {None}) > 1 or (known and by_name) else Likeness.NONE


def _like_mask(column: Column, folder: Path) -> Likeness:
    named = _DOUBTFUL_MASK.search(column.key)
    texts = [text for text in set(column.texts) if named or _MASK_FILE.search(text.lower())]
    if not any(names_file(folder, text) for text in texts if not text.isdigit()):
        return Likeness.NONE
    return Likeness.PLAIN if _PLAIN_MASK.fullmatch(column.key) else Likeness.DOUBTFUL


_TESTS: dict[str, Callable[[Column, Path], Likeness]] = {
    "mask": _like_mask,
    "split": _like_split,
    "patient": _like_patient,
}


def find_lookalike(role: str, spare: Sequence[Column], sheet: Path) -> Column | None:
    """The spare column that plainly has this role, if there is one."""
    likeness = [(column, _TESTS[role](column, sheet.parent)) for column in spare]
    plain = [column for column, like in likeness if like is Likeness.PLAIN]
    doubtful = [column for column, like in likeness if like is Likeness.DOUBTFUL]
    if plain and all(_agree(role, plain[0], other) for other in plain[1:]):
        return plain[0]
    if not plain and not doubtful:
        return None
    first, *others = plain or doubtful
    if not first.name:
        raise InputError(f"{sheet}: column {first.position + 1} has no name, and could be the {role}. Name it.")
    names = " or ".join(f"'{column.name}'" for column in (first, *others))
    raise InputError(
        f"{sheet}: the column {names} could be the {role}. If it is, give --column "
        f"{shlex.quote(f'{role}={first.name}')}. If the sheet has no {role}, give --column {role}="
    )


def _agree(role: str, first: Column, second: Column) -> bool:
    if role == "patient":  # two numberings of the same people
        pairs = set(zip(first.texts, second.texts, strict=True))
        return len(pairs) == len(set(first.texts)) == len(set(second.texts))
    return list(map(folded, first.texts)) == list(map(folded, second.texts))
