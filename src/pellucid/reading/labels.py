"""Labels that are probably not the classes that they would become."""

import shlex
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from pellucid.core.cases import Cohort
from pellucid.core.classes import folded, joined
from pellucid.core.errors import InputError
from pellucid.core.numbers import holds_numbers, is_missing
from pellucid.reading.cell_values import DASHES, has_pluses
from pellucid.reading.paths import IMAGE_ENDINGS

_MOST_NUMBERED_CLASSES = 12
_QUOTES = "\"'`\u2018\u2019\u201c\u201d"


def check_labels(source: Path, cohort: Cohort, class_map: Mapping[str, str]) -> None:
    """Refuse a label that may mean 'not known', or that differs from another in punctuation alone."""
    counts = Counter(case.label for case in cohort.cases if case.label)
    if len(counts) > _MOST_NUMBERED_CLASSES and holds_numbers(list(counts)):
        return  # they are quantities, which their outcome checks
    explained = {folded(name) for name in class_map}
    meant = explained | {folded(name) for name in class_map.values()}
    has_plus = has_pluses(counts)
    usual: dict[str, str] = {}
    for label, count in counts.most_common():
        if label.lower().endswith(IMAGE_ENDINGS):
            raise InputError(
                f"{source}: the label '{label}' is a file. If that column holds masks, give --column mask=label, "
                "and --column label=NAME for the classes."
            )
        if is_missing(label) and folded(label) not in meant and not (has_plus and label in DASHES):
            others = ",".join(name for name in cohort.classes if not is_missing(name)) or "A,B"
            raise InputError(
                f"{source}: {count} case(s) have the label '{label}', which may mean that it is not known. To leave "
                f"them out, give --classes={shlex.quote(others)}. If it is a class, name it there too, or rename it "
                "with --map-class."
            )
        if folded(label) not in explained:
            twin = usual.setdefault(joined(label.lstrip(_QUOTES).rstrip(f"{_QUOTES}.,;:!?*_ ")), label)
            if twin != label:
                raise InputError(
                    f"{source}: {count} case(s) have the label '{label}', and {counts[twin]} have '{twin}'. If they "
                    f"are one class, give --map-class {shlex.quote(f'{label}={twin}')}. If not, name both in --classes."
                )
