"""The model file."""

from collections.abc import Container
from dataclasses import replace
from pathlib import Path

import msgspec

from pellucid.anatomy.catalogue import ANATOMIES
from pellucid.core.decision import DecisionRule
from pellucid.core.errors import ModelFileError
from pellucid.core.explanation import ModelCard
from pellucid.evidence.domain import Domain
from pellucid.evidence.outline_check import OutlineCheck
from pellucid.evidence.registry import kind_named, kind_names
from pellucid.model.classifier import Classifier
from pellucid.model.heads import HEADS
from pellucid.model.migrations import migrated
from pellucid.model.provenance import Provenance
from pellucid.model.stability import Stability
from pellucid.networks.shipped import NETWORKS, Network
from pellucid.outcomes.catalogue import OUTCOMES
from pellucid.validation.novelty import Novelty
from pellucid.writing.container import Stored, optional_part, packed, prefixed, read_stored, rebuilding, under


def model_bytes(classifier: Classifier, provenance: Provenance) -> bytes:
    domain = classifier.domain
    sources = [source.stored() for source in classifier.sources]
    settings = {
        "anatomy": {"name": domain.anatomy.name, "network": domain.anatomy.network, "edition": domain.anatomy.edition},
        "domain": {"matched": domain.matched, "modalities": domain.modalities, "network": domain.network},
        "outcome": classifier.outcome.name,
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
    if domain.novelty:
        arrays |= prefixed("domain.", vars(domain.novelty))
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
        settings = stored.settings
        arrays = stored.arrays
        parts = [
            Stored(entry["kind"], entry["settings"], under(f"source{number}.", arrays))
            for number, entry in enumerate(settings["sources"])
        ]
        domain = _domain(stored, path)
        _require("outcome", settings["outcome"], OUTCOMES, path)
    for part in parts:
        _require("kind of evidence", part.method, kind_names(), path)
    # Loaded first, so that a fault of the install is never taken for damage to the file.
    kinds = [kind_named(part.method) for part in parts]
    with rebuilding(path):
        classifier = Classifier(
            domain,
            OUTCOMES[settings["outcome"]](),
            tuple(kind.restore(part, domain.anatomy) for kind, part in zip(kinds, parts, strict=True)),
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


def _domain(stored: Stored, path: Path) -> Domain:
    anatomy = stored.settings["anatomy"]
    domain = stored.settings["domain"]
    _require("anatomy", anatomy["name"], ANATOMIES, path)
    own, appearance = (msgspec.convert(part["network"], Network | None) for part in (anatomy, domain))
    for network in filter(None, (own, appearance)):
        _require("network", network, NETWORKS, path)
    return Domain(
        replace(ANATOMIES[anatomy["name"]], network=own, edition=anatomy["edition"]),
        domain["matched"],
        tuple(domain["modalities"]),
        appearance,
        optional_part(Novelty, "domain.", stored.arrays),
    )


def _require(what: str, wanted: object, known: Container[object], path: Path) -> None:
    if wanted not in known:
        raise ModelFileError(f"{path}: it needs the {what} '{wanted}', which this Pellucid lacks. Upgrade.")
