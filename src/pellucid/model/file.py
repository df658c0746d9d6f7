"""The model file."""

from pathlib import Path

import msgspec

from pellucid.core.decision import DecisionRule
from pellucid.core.errors import ModelFileError
from pellucid.core.explanation import ModelCard
from pellucid.evidence.outlines import OutlineCheck
from pellucid.evidence.registry import kind_named, kind_names
from pellucid.model.classifier import Classifier
from pellucid.model.heads import HEADS
from pellucid.model.migrations import migrated
from pellucid.model.provenance import Provenance
from pellucid.model.stability import Stability
from pellucid.writing.container import Stored, packed, prefixed, read_stored, rebuilding, under


def model_bytes(classifier: Classifier, provenance: Provenance) -> bytes:
    sources = [source.stored() for source in classifier.sources]
    settings = {
        "sources": [{"kind": source.method, "settings": source.settings} for source in sources],
        "head": next(name for name, kind in HEADS.items() if isinstance(classifier.head, kind)),
        "rule": classifier.rule,
        "rois": classifier.rois,
        "notes": classifier.notes,
        "stability": classifier.stability,
        "reviews_border": classifier.reviews_border,
        "outline_check": classifier.outline_check,
        "trained": classifier.card.trained,
    }
    arrays = prefixed("head.", vars(classifier.head)) | {"usual": classifier.usual}
    for number, source in enumerate(sources):
        arrays |= prefixed(f"source{number}.", source.arrays)
    return packed(Stored("classifier", msgspec.to_builtins(settings), arrays, msgspec.to_builtins(provenance)))


def read_model(path: Path) -> tuple[Classifier, Provenance]:
    stored = read_stored(path)
    if stored.method in ("segmenter", "checkpoint"):
        raise ModelFileError(
            f"{path}: it holds a {stored.method}, not a classifier. Give a file from 'pellucid train'."
        )
    with rebuilding(path):
        stored = migrated(stored)
        settings, arrays = stored.settings, stored.arrays
        parts = [
            Stored(entry["kind"], entry["settings"], under(f"source{number}.", arrays))
            for number, entry in enumerate(settings["sources"])
        ]
    for part in (part for part in parts if part.method not in kind_names()):
        raise ModelFileError(
            f"{path}: it reads evidence of the kind '{part.method}', which this Pellucid lacks. Upgrade."
        )
    # Loaded first, so that a fault of the install is never taken for damage to the file.
    kinds = [kind_named(part.method) for part in parts]
    with rebuilding(path):
        classifier = Classifier(
            tuple(kind.restore(part) for kind, part in zip(kinds, parts, strict=True)),
            HEADS[settings["head"]](**under("head.", arrays)),
            msgspec.convert(settings["rule"], DecisionRule),
            arrays["usual"],
            msgspec.convert(settings["rois"], tuple[tuple[str, str], ...]),
            tuple(settings["notes"]),
            msgspec.convert(settings["stability"], Stability | None),
            settings["reviews_border"],
            ModelCard(path.stem, "", settings["trained"], stored.provenance["options"].get("preset") == "paper"),
            msgspec.convert(settings["outline_check"], OutlineCheck | None),
        )
        return classifier, msgspec.convert(stored.provenance, Provenance)
