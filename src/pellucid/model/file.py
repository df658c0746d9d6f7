"""The model file."""

from collections.abc import Container, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from pellucid.anatomy.catalogue import ANATOMIES
from pellucid.core.errors import ModelFileError
from pellucid.core.explanation import ModelCard
from pellucid.evidence.domain import Domain
from pellucid.evidence.outline_check import OutlineCheck
from pellucid.evidence.registry import kind_named, kind_names
from pellucid.model.changes import Change
from pellucid.model.classifier import Classifier
from pellucid.model.heads import HEADS
from pellucid.model.images import ImageModel
from pellucid.model.migrations import migrated
from pellucid.model.provenance import Provenance
from pellucid.model.record import Record
from pellucid.model.stability import Stability
from pellucid.networks.shipped import NETWORKS, Network
from pellucid.outcomes.catalogue import OUTCOMES
from pellucid.validation.novelty import Novelty
from pellucid.writing.container import Stored, optional_part, packed, prefixed, read_stored, rebuilding, under


def model_bytes(classifier: Classifier, provenance: Provenance) -> bytes:
    arrays = prefixed("head.", vars(classifier.head)) | {"usual": classifier.usual}
    if classifier.intervals is not None:
        arrays["intervals"] = classifier.intervals
    images = []
    sources: list[dict[str, Any]] = []
    for at, image in enumerate(classifier.images):
        domain = image.domain
        anatomy = domain.anatomy
        images.append(
            {
                "name": image.name,
                "anatomy": {"name": anatomy.name, "network": anatomy.network, "edition": anatomy.edition},
                "domain": {"matched": domain.matched, "modalities": domain.modalities, "network": domain.network},
                "outline_check": image.outline_check,
            }
        )
        if domain.novelty:
            arrays |= prefixed(f"domain{at}.", vars(domain.novelty))
        for source in (source.stored() for source in image.sources):
            arrays |= prefixed(f"source{len(sources)}.", source.arrays)
            sources.append({"kind": source.method, "image": at, "settings": source.settings})
    settings = {
        "images": images,
        "sources": sources,
        "changes": classifier.changes,
        "outcome": {"name": classifier.rule.outcome, "settings": classifier.outcome},
        "head": next(name for name, kind in HEADS.items() if isinstance(classifier.head, kind)),
        "rule": classifier.rule,
        "rois": classifier.rois,
        "notes": classifier.notes,
        "stability": classifier.stability,
        "record": classifier.record,
        "reviews_border": classifier.reviews_border,
        "trained": classifier.card.trained,
    }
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
        domains = [_domain(image, under(f"domain{at}.", arrays), path) for at, image in enumerate(settings["images"])]
        _require("outcome", settings["outcome"]["name"], OUTCOMES, path)
    for part in parts:
        _require("kind of evidence", part.method, kind_names(), path)
    # Loaded first, so that a fault of the install is never taken for damage to the file.
    kinds = [kind_named(part.method) for part in parts]
    with rebuilding(path):
        images = tuple(
            ImageModel(
                image["name"],
                domain,
                tuple(
                    kind.restore(part, domain.anatomy)
                    for kind, part, entry in zip(kinds, parts, settings["sources"], strict=True)
                    if entry["image"] == at
                ),
                msgspec.convert(image["outline_check"], OutlineCheck | None),
            )
            for at, (image, domain) in enumerate(zip(settings["images"], domains, strict=True))
        )
        outcome = OUTCOMES[settings["outcome"]["name"]]
        classifier = Classifier(
            images,
            msgspec.convert(settings["outcome"]["settings"], outcome),
            HEADS[settings["head"]](**under("head.", arrays)),
            msgspec.convert(settings["rule"], outcome.rule_type),
            arrays["usual"],
            msgspec.convert(settings["changes"], tuple[Change, ...]),
            msgspec.convert(settings["rois"], tuple[tuple[str, str], ...]),
            tuple(settings["notes"]),
            msgspec.convert(settings["stability"], Stability | None),
            settings["reviews_border"],
            ModelCard(path.stem, "", settings["trained"], stored.provenance["options"].get("preset") == "paper"),
            msgspec.convert(settings["record"], Record | None),
            arrays.get("intervals"),
        )
        return classifier, msgspec.convert(stored.provenance, Provenance)


def _domain(image: Mapping[str, Any], novelty: Mapping[str, np.ndarray], path: Path) -> Domain:
    anatomy = image["anatomy"]
    domain = image["domain"]
    _require("anatomy", anatomy["name"], ANATOMIES, path)
    own, appearance = (msgspec.convert(part["network"], Network | None) for part in (anatomy, domain))
    for network in filter(None, (own, appearance)):
        _require("network", network, NETWORKS, path)
    return Domain(
        replace(ANATOMIES[anatomy["name"]], network=own, edition=anatomy["edition"]),
        domain["matched"],
        tuple(domain["modalities"]),
        appearance,
        optional_part(Novelty, "", novelty),
    )


def _require(what: str, wanted: object, known: Container[object], path: Path) -> None:
    if wanted not in known:
        raise ModelFileError(f"{path}: it needs the {what} '{wanted}', which this Pellucid lacks. Upgrade.")
