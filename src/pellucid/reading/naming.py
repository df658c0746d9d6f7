"""Names for cases and classes, and the words in the names of columns and folders."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from pellucid.core.cases import Split
from pellucid.core.classes import folded
from pellucid.reading.paths import bare_name

SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], Split.TRAIN),
    **dict.fromkeys(["validation", "valid", "val"], Split.VALIDATION),
    **dict.fromkeys(["test", "testing"], Split.TEST),
}


def words_of(name: str) -> list[str]:
    """PatientID, patient_id and 'Patient Id.' all give patient and id."""
    return re.findall(r"[^\W\d_]+|\d+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def default_ids(paths: Sequence[str]) -> list[str]:
    """Each file's bare name or, where two files share one, as much of its path as tells them apart."""
    files = [Path(path.replace("\\", "/")) for path in paths]
    names = [bare_name(file) for file in files]
    for depth in range(1, max((len(file.parts) for file in files), default=0) + 1):
        holders = Counter(name for name, _ in set(zip(names, files, strict=True)))
        if max(holders.values()) == 1:
            return names
        names = [
            "/".join([*file.parent.parts[-depth:], bare_name(file)]) if holders[name] > 1 else name
            for name, file in zip(names, files, strict=True)
        ]
    holders = Counter(name for name, _ in set(zip(names, files, strict=True)))
    # Only their endings differ. An id is printed in pages, so it keeps no more of a path than it must.
    whole = Counter(file.name for file in set(files))
    return [
        name if holders[name] == 1 else file.name if whole[file.name] == 1 else "/".join(file.parts[-2:])
        for name, file in zip(names, files, strict=True)
    ]


def lesion_ids(paths: Sequence[str], rois: Sequence[str | None]) -> list[str]:
    """As `default_ids`, with the roi added where one file has several."""
    names = default_ids(paths)
    lesions = Counter(name for name, _ in set(zip(names, rois, strict=True)))
    return [f"{name}-roi-{roi}" if roi and lesions[name] > 1 else name for name, roi in zip(names, rois, strict=True)]


def usual_spellings(labels: Iterable[str]) -> dict[str, str]:
    """For each folded label, its commonest spelling; lower case wins a tie."""
    counts = Counter(" ".join(label.split()) for label in labels)
    return {folded(label): label for label in sorted(counts, key=lambda label: (counts[label], label))}


def split_named(text: str) -> Split | None:
    return SPLIT_WORDS.get(re.sub("[-_ ]?set$", "", folded(text).rstrip(".")))
