"""Older model files, brought to the current format. Each step is a pure function."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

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
    concepts, count = settings["concepts"], len(settings["concepts"])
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
    """It kept nothing of its training masks, so new ones cannot be held against them."""
    return replace(old, settings={**old.settings, "outline_check": None}, format_version=3)


_STEPS = {1: _from_format_1, 2: _from_format_2}
