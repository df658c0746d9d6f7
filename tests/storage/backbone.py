"""A stored model leaves out the general backbone, which is 32 MB and is pinned on its hub. Tests put it back."""

from dataclasses import replace
from unittest.mock import patch

import torch

from pellucid.networks.patch_network import pretrained_network
from pellucid.writing.container import packed, prefixed, read_stored


def take_out_backbone(path):
    """Gives the prefixes under which it lay."""
    stored = read_stored(path)
    prefixes = tuple(name.removesuffix("cls_token") for name in stored.arrays if name.endswith(".cls_token"))
    arrays = {name: array for name, array in stored.arrays.items() if not name.startswith(prefixes)}
    path.write_bytes(packed(replace(stored, arrays=arrays)))
    return prefixes


def with_backbone(path, prefixes, folder):
    stored = read_stored(path)
    arrays = dict(stored.arrays)
    for prefix in prefixes:
        arrays |= prefixed(prefix, pretrained_network().arrays)
    (folder / path.name).write_bytes(packed(replace(stored, arrays=arrays)))
    return folder / path.name


def in_float32():
    """So that the answers are the same on every processor."""
    return patch("pellucid.networks.patch_network.fastest_precision", lambda _: torch.float32)
