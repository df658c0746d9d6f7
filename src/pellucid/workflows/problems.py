"""What would make a model trained on a cohort wrong, or its figures too good."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace

from pellucid.core.cases import Case, Cohort, Split
from pellucid.workflows.inspection import PHOTOGRAPH, Inspection

Seen = Mapping[int, Inspection]
"""By row, for the cases that could be read."""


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


def split_problems(cohort: Cohort, seen: Seen) -> Iterator[str]:
    for group in _clashes(cohort, lambda row: cohort.cases[row].patient, lambda case: case.split):
        yield (
            f"Patient '{group[0].patient}' is on both sides of a split: {_named(group, lambda case: case.split)}. "
            "Put each patient in one split."
        )
    for group in _clashes(
        cohort, lambda row: seen[row].content if row in seen else cohort.cases[row].path, lambda case: case.split
    ):
        yield f"The same image is on both sides of a split: {_named(group, lambda case: case.split)}. Remove one."


def label_problems(cohort: Cohort, seen: Seen) -> Iterator[str]:
    unlabelled = [case for case in cohort.cases if case.label is None]
    if len(unlabelled) == len(cohort):
        yield "No case has a label. Add a 'label' column (or --column label=NAME), or one subfolder a class."
        return
    yield from (f"{case.path}: its label is blank. Fill it in, or delete the row." for case in unlabelled)

    def finding(row: int) -> Hashable:
        """One scan may hold two findings, each with a mask of its own."""
        return (
            (seen[row].content, seen[row].region) if row in seen else (cohort.cases[row].path, cohort.cases[row].mask)
        )

    for group in _clashes(cohort, finding, lambda case: case.label):
        yield f"The same image has two labels: {_named(group, lambda case: case.label)}. Correct or remove one."
    for group in _clashes(cohort, lambda row: cohort.cases[row].id, lambda case: case.path):
        yield f"The id '{group[0].id}' names both {group[0].path} and {group[-1].path}. Give each case its own."


def learning_problems(cohort: Cohort, seen: Seen, with_concepts: bool) -> Iterator[str]:
    training = cohort.where(Split.TRAIN, Split.VALIDATION, None)
    sizes = Counter(case.label for case in training.cases)
    if len(cohort.classes) == 1:
        yield f"There is only one class, '{cohort.classes[0]}'. Add cases of a second."
    for name in (name for name in cohort.classes if sizes[name] < 2):
        yield f"Class '{name}' has {sizes[name]} case(s) to train on. Add some, mend its spelling, or use --classes."
    for name in cohort.concepts if with_concepts else ():
        for side, word in ((True, "positive"), (False, "negative")):
            if not any(case.concepts.get(name) is side for case in training.cases):
                yield f"Concept '{name}' has no {word} case to train on. Label some, or remove the column."
                break
    # Grey pictures among photographs are photographs too, where a concept network reads them.
    kinds = {
        (item.kind.replace("grey scan", PHOTOGRAPH) if with_concepts else item.kind, item.spacing is not None): row
        for row, item in seen.items()
    }
    if len(kinds) > 1:
        examples = "; ".join(
            f"{kind} {'with' if spaced else 'without'} a spacing, such as {cohort.cases[row].path}"
            for (kind, spaced), row in kinds.items()
        )
        yield f"The cases are of different kinds: {examples}. Convert them, or see --intensity and --spacing."


def with_copies_joined(cohort: Cohort, seen: Seen) -> Cohort:
    """Copies of an image count as one patient's, so that the folds we draw keep them together."""
    groups = cohort.groups.tolist()
    parents = list(range(len(groups)))

    def root(group: int) -> int:
        while parents[group] != group:
            parents[group] = group = parents[parents[group]]
        return group

    first: dict[str, int] = {}
    for row, item in seen.items():
        parents[root(groups[row])] = root(first.setdefault(item.content, groups[row]))
    cases = (replace(case, patient=f"patient {root(group)}") for case, group in zip(cohort.cases, groups, strict=True))
    return replace(cohort, cases=tuple(cases))
