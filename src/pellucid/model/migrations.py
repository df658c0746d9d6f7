"""Older model files, brought to the current format. Each step is a pure function."""

import re
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from pellucid.core.cases import ONLY_IMAGE
from pellucid.networks.shipped import DERMOSCOPY_1, LUNGS_1
from pellucid.writing.container import FORMAT_VERSION, Stored, prefixed, under

_Parts = tuple[dict[str, Any], dict[str, np.ndarray], dict[str, np.ndarray]]
"""The source's settings and arrays, and the model's own arrays."""


def migrated(stored: Stored) -> Stored:
    while stored.format_version < FORMAT_VERSION:
        stored = _STEPS[stored.format_version](stored)
    return stored


def _from_format_1(old: Stored) -> Stored:
    """Each method held its own head; it becomes one source under the shared one."""
    source, source_arrays, arrays = {"contours": _contours, "concepts": _concepts}[old.method](old.settings, old.arrays)
    settings = {
        "sources": [{"kind": old.method, "settings": {"version": 1, **source}}],
        "head": old.settings["head"] if old.method == "contours" else "linear",
        "rule": old.settings["rule"],
        "rois": [],
        "notes": [],
        "stability": None,
        "reviews_border": False,
        "trained": "",
    }
    provenance = {name: old.provenance[name] for name in ("version", "options", "case_count")}
    provenance["rosters"] = [{"salt": old.provenance["salt"], "upright_images": old.provenance["salted_hashes"]}]
    return Stored("classifier", settings, arrays | prefixed("source0.", source_arrays), provenance, format_version=2)


def _contours(settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> _Parts:
    region = settings["extraction"]["region"]
    form = {
        "scale": settings["scale"],
        "found": region,
        "region_names": {"mask": ["lesion"], "lungs": ["lungs"], "whole": []}[region],
        "one_slice": settings["one_slice"],
        "coloured": settings["coloured"],
    }
    source = {
        "gauge": {**settings["extraction"], "lungs_by_threshold": True},
        "form": form,
        "lone_slices": form["one_slice"],
        "names": settings["features"],
        "lungless": False,
    }
    head = under("head.", arrays)
    if settings["head"] == "tree":
        head["blanks"] = np.zeros_like(head["cuts"])  # a contour feature is never blank
    else:
        head |= {name: array[head["columns"]] for name, array in under("scaling.", arrays).items()}
    own = {name: array for name, array in arrays.items() if name.startswith(("scaling.", "familiarity."))}
    return source, own, prefixed("head.", head) | {"usual": arrays["usual"]}


def _concepts(settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> _Parts:
    concepts = settings["concepts"]
    count = len(settings["concepts"])
    shared = {"source": "concepts", "kind": "yes/no", "region": "lesion", "rated": True, "always_listed": True}
    source = {
        "reader": "photographs",
        **{name: settings[name] for name in ("design", "segmenter", "history")},
        "usual_peaks": [concept["usual_peak"] for concept in concepts],
        "concepts": [
            {
                **shared,
                "name": concept["name"],
                "ends": [concept["value_if_absent"], concept["value_if_present"]],
                "reliability": concept["reliability"],
            }
            for concept in concepts
        ],
    }
    head = {
        "columns": np.arange(count),
        "logged": np.zeros(count, bool),
        "mean": np.zeros(count),
        "deviation": np.ones(count),
        "weights": arrays["network.classifier.weight"].T.astype(float),
        "baseline": arrays["network.classifier.bias"].astype(float),
    }
    own = {name: array for name, array in arrays.items() if not name.startswith(("network.classifier.", "eyes."))}
    usual = np.array([concept["usual"] for concept in concepts])
    return source, own | prefixed("extractor.", under("eyes.", arrays)), prefixed("head.", head) | {"usual": usual}


def _from_format_2(old: Stored) -> Stored:
    """It guessed the anatomy from each case, and kept nothing of its training images to hold new ones against."""
    image: dict[str, Any] = {
        "name": ONLY_IMAGE,
        "anatomy": _anatomy([entry["settings"] for entry in old.settings["sources"]]) | {"edition": 1},
        "domain": {"matched": False, "modalities": [], "network": None},
        "outline_check": None,
    }
    settings: dict[str, Any] = {
        **old.settings,
        "images": [image],
        "sources": [{**entry, "image": 0, "settings": _source(entry["settings"])} for entry in old.settings["sources"]],
        "changes": [],
        "outcome": {"name": "class", "settings": {"sensitivity": old.provenance["options"].get("sensitivity")}},
        "record": None,
    }
    arrays = {
        re.sub(r"^(source\d+\.(?:cues\.)?)(\w+)", lambda found: found[1] + _ARRAYS.get(found[2], found[2]), name): array
        for name, array in old.arrays.items()
    }
    options = dict(old.provenance["options"])
    if method := options.pop("method", None):
        options["evidence"] = [method]
    return Stored(old.method, settings, arrays, {**old.provenance, "options": options}, format_version=3)


_ARRAYS = {"familiarity": "novelty", "beside": "extra", "extractor": "trunk"}
_READERS = {"scans": "cues", "dermoscopy": "backbone", "photographs": "network"}


def _anatomy(sources: list[dict[str, Any]]) -> dict[str, Any]:
    if any(source.get("of") == "skin" or source.get("reader") == "dermoscopy" for source in sources):
        return {"name": "skin", "network": asdict(DERMOSCOPY_1)}
    scans = [own for source in sources if "form" in (own := source.get("cues", source))]
    for source in scans:
        if source["form"]["found"] == "lungs":
            return {"name": "chest", "network": None if source["gauge"].get("lungs_by_threshold") else asdict(LUNGS_1)}
    forms = (source["form"] for source in scans)
    is_nodule = any(form["found"] == "mask" and form["scale"]["intensity"] == "hounsfield" for form in forms)
    return {"name": "lung-nodule" if is_nodule else "other", "network": None}


def _source(old: Mapping[str, Any]) -> dict[str, Any]:
    new = dict(old)
    for key in ("concepts", "columns"):
        if key in old:
            new[key] = [_renamed(variable, plainness="priority") for variable in old[key]]
    if "reader" in old:
        new["reader"] = _READERS[old["reader"]]
    if "cues" in old:
        new["cues"] = _source(old["cues"])
    if "gauge" in old:
        new = _renamed(new, gauge="feature_set", lungless="knows_empty")
        new["feature_set"] = _renamed(_found(old["gauge"], "region"), lungs_in_exports="finds_in_exports")
        new["form"] = _found(old["form"], "found")
        new["form"]["traits"] = [trait for trait in ("upright", "lobes") if old["form"].get(trait)]
    if old.get("of") == "skin":
        scale = {"intensity": "grey", "millimetres": "long_axis" in old["names"]}
        form = {"scale": scale, "found": "found", "region_names": ["lesion"]}
        new |= {
            "feature_set": {"region": "found"},
            "form": form | dict.fromkeys(("one_slice", "coloured", "photograph"), True),
            "names": [f"lesion.{name}" for name in old["names"]],
            "lone_slices": True,
            "knows_empty": False,
        }
    return new


def _renamed(settings: Mapping[str, Any], **names: str) -> dict[str, Any]:
    return {names.get(key, key): value for key, value in settings.items()}


def _found(settings: Mapping[str, Any], key: str) -> dict[str, Any]:
    return {**settings, key: "found" if settings[key] == "lungs" else settings[key]}


_STEPS = {1: _from_format_1, 2: _from_format_2}
