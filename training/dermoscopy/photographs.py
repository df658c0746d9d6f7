"""The photographs that the network learns from, with all that is known of each."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

STRUCTURES = ("pigment network", "globules", "streaks", "negative network", "milia-like cysts")
DIAGNOSES = ("nevus", "melanoma", "seborrheic keratosis")
_LONGEST_SIDE = 512
# ISIC repeats some lesions under new ids, tinted and shifted. So low a correlation also drops some strangers.
_ALIKE = 0.25


@dataclass(frozen=True, eq=False)
class Photograph:
    pixels: np.ndarray
    outlines: np.ndarray  # (row, column, the lesion and then each structure), 0 or 255
    known: np.ndarray  # which of those were drawn, or are known to be absent
    diagnosis: int
    centre: tuple[float, float]  # of a square that holds the lesion
    side: float


def training_rows(sheets: Sequence[Path]) -> list[dict[str, str]]:
    """One row an id, with whole paths; a later sheet's cells win. Nothing that a sheet holds out is among them."""
    merged: dict[str, dict[str, str]] = {}
    held_out = set()
    for sheet in sheets:
        with sheet.open(newline="", encoding="utf-8") as lines:
            for row in csv.DictReader(lines):
                if row["split"] != "train":
                    held_out.add(row["id"])
                cells = merged.setdefault(row["id"], {})
                for column, cell in row.items():
                    if cell:
                        is_file = column in ("path", "mask") or column.startswith("outline:")
                        cells[column] = str(sheet.parent / cell) if is_file else cell
    rows = [row for name, row in merged.items() if name not in held_out]
    if not held_out:
        return rows
    held_textures = np.stack([_texture(merged[name]["path"]) for name in held_out])
    return [row for row in rows if (held_textures @ _texture(row["path"])).max() < _ALIKE]


def _texture(path: str) -> np.ndarray:
    with Image.open(path) as image:
        image.draft("L", (128, 128))
        small = np.asarray(image.convert("L").resize((64, 48), Image.Resampling.BOX), np.float32)
    detail = np.tanh((small - cv2.GaussianBlur(small, (0, 0), 1.5)) / 3)[4:-4, 4:-4].ravel()
    return (detail - detail.mean()) / (detail.std() * np.sqrt(detail.size) + 1e-6)


def read_photograph(row: dict[str, str]) -> Photograph:
    with Image.open(row["path"]) as image:
        image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        pixels = np.asarray(image.convert("RGB"))
    height, width = pixels.shape[:2]
    files = [row.get("mask"), *(row.get(f"outline:{name}") for name in STRUCTURES)]
    absent = [False, *(row.get(f"concept:{name}") == "0" for name in STRUCTURES)]
    outlines = np.zeros((height, width, len(files)), np.uint8)
    for at, file in enumerate(files):
        if file:
            with Image.open(file) as image:
                outlines[..., at] = 255 * (np.asarray(image.convert("L").resize((width, height))) > 127)
    centre = (width / 2, height / 2)
    side = float(min(height, width))
    if outlines[..., 0].any():
        (x, y), radius = cv2.minEnclosingCircle(cv2.findNonZero(outlines[..., 0].copy()))
        centre = (x, y)
        side = float(np.clip(2.3 * radius, 0.6 * side, max(height, width)))
    known = np.array([bool(file) or none for file, none in zip(files, absent, strict=True)])
    return Photograph(pixels, outlines, known, DIAGNOSES.index(row["label"]), centre, side)


def square_view(centre: Sequence[float], side: float, size: int, angle: float = 0.0, flip: bool = False) -> np.ndarray:
    """The 3x3 map from a square's pixels to the photograph's."""
    cosine = np.cos(angle)
    sine = np.sin(angle)
    linear = side / size * np.array([[cosine, -sine], [sine, cosine]]) @ np.diag([-1 if flip else 1, 1])
    shift = np.asarray(centre) - linear @ np.full(2, (size - 1) / 2)
    return np.vstack([np.column_stack([linear, shift]), [0, 0, 1]])


def warped(image: np.ndarray, view: np.ndarray, size: int, border: int = cv2.BORDER_REFLECT) -> np.ndarray:
    if (step := np.hypot(*view[:2, 0])) > 1.3:
        image = cv2.GaussianBlur(image, (0, 0), 0.35 * step)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, view[:2], (size, size), flags=flags, borderMode=border)
