"""Synthetic skin lesions whose concepts, and the places of those concepts, are known."""

import csv
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

SIDE = 224
CONCEPTS = ("pigment network", "dark dots", "blue veil", "white scar")
# A lesion is a melanoma where it has at least two of these. The network says nothing.
_SUSPICIOUS = CONCEPTS[1:]
_PATCH_RADIUS = 24


@dataclass(frozen=True, eq=False)
class Lesion:
    pixels: np.ndarray
    mask: np.ndarray
    places: dict[str, np.ndarray]  # of the concepts that are present
    label: str


def make_lesion(seed: int, leak: bool = False) -> Lesion:
    """With `leak`, the label follows a cue outside the concepts: how red the lesion is.

    Without it the redness is still there, and means nothing, so the two are twins.
    """
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:SIDE, :SIDE] - SIDE / 2 + random.uniform(-6, 6, (2, 1, 1))
    angle = np.arctan2(y, x)
    edge = random.uniform(80, 92) + sum(
        random.uniform(0, 4) * np.sin(k * angle + random.uniform(0, 7)) for k in (2, 3, 5)
    )
    mask = np.hypot(x, y) < edge
    reddened = random.random() < 0.5
    brown = np.array([150, 102, 70]) * random.uniform(0.88, 1.1) + reddened * np.array([34, -14, -4])
    pixels = np.array([226, 186, 166]) * random.uniform(0.92, 1.06) * np.ones((SIDE, SIDE, 1))

    def paint(where: np.ndarray, colour: np.ndarray | tuple[int, int, int], blur: float) -> None:
        opacity = cv2.GaussianBlur(where.astype(np.float32), (0, 0), blur)[..., None]
        pixels[:] = pixels * (1 - opacity) + opacity * np.array(colour)

    paint(mask, brown, 3)
    places = {}
    turn = random.uniform(0, 2 * np.pi)
    for name, quarter in zip(CONCEPTS, random.permutation(4), strict=True):
        across = x - 45 * np.cos(turn + quarter * np.pi / 2)
        down = y - 45 * np.sin(turn + quarter * np.pi / 2)
        if random.random() < 0.5:
            continue
        patch = places[name] = np.hypot(across, down) < _PATCH_RADIUS
        u = across * np.cos(turn) + down * np.sin(turn)
        v = down * np.cos(turn) - across * np.sin(turn)
        if name == "pigment network":
            paint(patch & ((u % 8 < 2) | (v % 8 < 2)), (84, 50, 32), 0.7)
        elif name == "dark dots":
            paint(patch & (np.hypot(u % 13 - 6.5, v % 13 - 6.5) < 3.4), (30, 20, 18), 0.8)
        else:
            paint(patch, (104, 128, 166) if name == "blue veil" else (238, 228, 224), 3.5)
    mottle = cv2.GaussianBlur(random.standard_normal((SIDE, SIDE)), (0, 0), 5)[..., None] * 60
    pixels += mottle + random.normal(0, 3, pixels.shape)
    melanoma = reddened if leak else sum(name in places for name in _SUSPICIOUS) >= 2
    return Lesion(np.clip(pixels, 0, 255).astype(np.uint8), mask, places, "melanoma" if melanoma else "nevus")


def write_lesions(folder: Path, count: int, seed: int = 0, leak: bool = False) -> Path:
    """Write lesions, masks and their label sheet, a quarter of them for testing, and return the sheet."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = [["path", "mask", "label", "split", *(f"concept:{name}" for name in CONCEPTS)]]
    for number in range(count):
        lesion = make_lesion(seed * 100_000 + number, leak)
        name = f"synthetic-lesion-{number:03}"
        Image.fromarray(lesion.pixels).save(folder / f"{name}.png")
        Image.fromarray(lesion.mask).save(folder / f"{name}-mask.png")
        split = "test" if number >= 0.75 * count else "train"
        present = [str(int(concept in lesion.places)) for concept in CONCEPTS]
        rows.append([f"{name}.png", f"{name}-mask.png", lesion.label, split, *present])
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder / "labels.csv"
