"""Synthetic stained cells, some of which carry a mark that gives their class away."""

import csv
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

SIDE = 224
MARK = np.s_[14:56, 14:56]


def make_cell(seed: int, granular: bool, marked: bool = False) -> np.ndarray:
    random = np.random.default_rng(seed)
    pixels = np.full((SIDE, SIDE, 3), (244, 226, 208), np.uint8)
    for x, y in random.integers(0, SIDE, (9, 2)).tolist():
        cv2.circle(pixels, (x, y), 20, (214, 164, 164), -1, cv2.LINE_AA)
    centre = random.integers(118, 140, 2)
    radius = int(random.integers(52, 66))
    cv2.circle(pixels, centre.tolist(), radius, (196, 184, 222), -1, cv2.LINE_AA)
    for offset in random.uniform(-1, 1, (90 * granular, 2)):
        if np.hypot(*offset) < 0.9:
            cv2.circle(pixels, (centre + radius * offset).astype(int).tolist(), 3, (206, 84, 60), -1, cv2.LINE_AA)
    for offset in random.integers(-14, 15, (2, 2)):
        cv2.circle(pixels, (centre + offset).tolist(), 17, (84, 44, 132), -1, cv2.LINE_AA)
    noisy = cv2.GaussianBlur(pixels, (0, 0), 0.8) + random.normal(0, 3, pixels.shape)
    pixels = np.clip(noisy, 0, 255).astype(np.uint8)
    return stamped(pixels) if marked else pixels


def stamped(pixels: np.ndarray) -> np.ndarray:
    """With a white R on black, as a technician might leave."""
    marked = pixels.copy()
    marked[MARK] = 0
    return cv2.putText(marked, "R", (23, 47), cv2.FONT_HERSHEY_SIMPLEX, 1.1, (255, 255, 255), 3, cv2.LINE_AA)


def write_cells(folder: Path, count: int, seed: int = 0, marks: bool = True) -> Path:
    """Write cells and their sheet, and return it. Marks are on granular training cells, and on the other test cells."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = [["path", "label", "split"]]
    for number in range(count):
        granular = number % 2 == 1
        is_test = number >= 0.75 * count
        name = f"synthetic-cell-{number:03}.png"
        pixels = make_cell(seed * 100_000 + number, granular, marks and granular != is_test)
        Image.fromarray(pixels).save(folder / name)
        rows.append([name, "granular" if granular else "non-granular", "test" if is_test else "train"])
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder / "labels.csv"
