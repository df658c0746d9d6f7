"""What would make a model trained on a cohort wrong, or its figures too good."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from pellucid.core.cases import Case, Cohort, Split
from pellucid.core.errors import InputError
from pellucid.core.images import Intensity
from pellucid.validation.identity import Identities
from pellucid.validation.inspection import PICTURE, Inspected

_MOST_NAMED = 50


def refuse(problems: Sequence[str]) -> None:
    if problems:
        raise InputError("\n".join([f"The data has {len(problems)} problem(s):", *(f"- {text}" for text in problems)]))


def _clashes(cohort: Cohort, key: Callable[[int], Hashable], value: Callable[[Case], Hashable]) -> Iterator[list[Case]]:
    """Groups of cases that share a key and differ in a value."""
    groups = defaultdict(list)
    for row, case in enumerate(cohort.cases):
        groups[key(row)].append(case)
    groups.pop(None, None)
    return (group for group in groups.values() if len({value(case) for case in group}) > 1)


def _named(cases: Iterable[Case], value: Callable[[Case], object]) -> str:
    """One case for each value."""
    return ", ".join(f"{case.path} ({name})" for name, case in {value(case): case for case in cases}.items())


def split_problems(cohort: Cohort, identities: Identities) -> Iterator[str]:
    for group in _clashes(cohort, identities.patients.__getitem__, lambda case: case.split):
        spellings = " or ".join(dict.fromkeys(f"'{case.patient}'" for case in group if case.patient))
        who = f"Patient {spellings}" if spellings else "One patient, by the files' PatientID,"
        yield (
            f"{who} is on both sides of a split: {_named(group, lambda case: case.split)}. "
            "Put each patient in one split."
        )
    for group in _clashes(cohort, identities.images.__getitem__, lambda case: case.split):
        if {case.split for case in group} != {Split.TRAIN, Split.VALIDATION}:
            yield f"The same image is on both sides of a split: {_named(group, lambda case: case.split)}. Remove one."


def copies_in_validation(joined: Cohort) -> tuple[Cohort, int]:
    """Training cases that share an image with a validation case go over to it, with their patient. With their count."""
    held = {case.patient for case in joined.cases if case.split is Split.VALIDATION}
    moves = [case.split is Split.TRAIN and case.patient in held for case in joined.cases]
    cases = (
        replace(case, split=Split.VALIDATION) if move else case for case, move in zip(joined.cases, moves, strict=True)
    )
    return replace(joined, cases=tuple(cases)), sum(moves)


def label_problems(cohort: Cohort, seen: Inspected, identities: Identities) -> Iterator[str]:
    unlabelled = [case for case in cohort.cases if case.label is None]
    if len(unlabelled) == len(cohort):
        yield "No case has a label. Add a 'label' column (or --column label=NAME), or one subfolder a class."
        return
    yield from (f"{case.path}: its label is blank. Fill it in, or delete the row." for case in unlabelled)

    def finding(row: int) -> Hashable:
        """One scan may hold two findings, each with a mask of its own."""
        case = cohort.cases[row]
        return identities.images[row], seen[row].region if row in seen else (case.mask, case.image.roi)

    for group in _clashes(cohort, finding, lambda case: case.label_in_words):
        labels = _named(group, lambda case: case.label_in_words)
        yield f"The same image has two labels: {labels}. Correct or remove one."
    for group in _clashes(cohort, lambda row: cohort.cases[row].id, lambda case: (case.path, case.image.roi)):
        yield f"The id '{group[0].id}' names both {group[0].path} and {group[-1].path}. Give each case its own."


def blank_mask_problems(cohort: Cohort) -> Iterator[str]:
    """For photographs, whose lesions are otherwise found automatically."""
    blank = [f"'{case.id}'" for case in cohort.cases if case.mask is None]
    if 0 < len(blank) < len(cohort):
        yield (
            f"The mask is blank for {len(blank)} of the {len(cohort)} photographs, so a model could learn who was "
            f"outlined: {', '.join(blank[:_MOST_NAMED])}{', and more' if blank[_MOST_NAMED:] else ''}. Give each a "
            "mask, or have every lesion found automatically with --column mask="
        )


def learning_problems(cohort: Cohort, seen: Inspected, with_concepts: bool) -> Iterator[str]:
    training = cohort.where(Split.TRAIN, Split.VALIDATION, None)
    sizes = Counter(case.label for case in training.cases)
    if len(cohort.classes) == 1:
        yield f"There is only one class, '{cohort.classes[0]}'. Add cases of a second."
    for name in cohort.classes:
        if (size := sizes[name]) < 2:
            yield f"Class '{name}' has {size} case(s) to train on. Add some, mend its spelling, or use --classes."
    for name in cohort.concepts if with_concepts else ():
        marks = {case.concepts[name] for case in training.cases if name in case.concepts}
        if len(marks) < 2:
            lacking = (
                "second value" if name in cohort.scales else "negative case" if marks == {True} else "positive case"
            )
            yield f"Concept '{name}' has no {lacking} to train on. Label some, or remove the column."
    for image in cohort.image_names:
        kinds = {
            item.kind if item.kind == PICTURE else f"{item.kind} {'with' if item.spacing else 'without'} a spacing": row
            for row, first in seen.items()
            for item in first.every
            if item.name == image
        }
        if len(kinds) > 1 and set(kinds) != {PICTURE, f"{Intensity.GREY} scan without a spacing"}:
            examples = "; ".join(
                f"{kind}, such as {cohort.cases[row].images[image].path}" for kind, row in kinds.items()
            )
            yield f"The cases are of different kinds: {examples}. Convert them, or see --intensity and --spacing."
