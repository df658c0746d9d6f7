"""The paper preset on five real chests at 80x300x300, against the same features from OpenCV's contours."""

import csv
import shutil
import time
from collections.abc import Callable

import cv2
import numpy as np

from benchmarks.speed.bench import Bench
from pellucid.anatomy.grey import CT_WINDOW, to_bytes
from pellucid.core.cases import ImageFile
from pellucid.core.threads import in_threads
from pellucid.reading.images import read_volume
from pellucid.synthetic.chests import save_scan
from tests.evidence.contours import oracle
from training.lungs.whole import scan_folders

_FEW = 2
_MANY = 42


def vectorised(binary: np.ndarray) -> np.ndarray:
    """OpenCV's contours, with every statistic taken over all of them at once."""
    contours = oracle.contours_of(binary)
    if not contours:
        return oracle.summarised(binary, np.empty((0, 5)))
    counts = np.fromiter(map(len, contours), int, len(contours))
    starts = np.cumsum(counts) - counts
    x, y = np.concatenate(contours)[:, 0].T.astype(float)
    following = np.arange(1, len(x) + 1)
    following[starts + counts - 1] = starts
    terms = [np.hypot(x[following] - x, y[following] - y), x * y[following] - y * x[following], x + y, x * x + y * y]
    perimeter, twice_area, total, squares = (np.add.reduceat(term, starts) for term in terms)
    gravity = total / (2 * counts)
    columns = [perimeter, np.abs(twice_area) / 2, counts, gravity, squares / (2 * counts) - gravity**2]
    return oracle.summarised(binary, np.column_stack(columns))


def by_opencv(greys: np.ndarray, measure: Callable[[np.ndarray], np.ndarray], jobs: int) -> tuple[np.ndarray, float]:
    started = time.perf_counter()
    features = np.mean(in_threads(lambda grey: oracle.slice_features(grey, measure), list(greys), jobs), axis=0)
    return features, time.perf_counter() - started


def paper_preset(bench: Bench) -> None:
    cv2.setNumThreads(0)
    for number, folder in enumerate(scan_folders(bench.data / "whole-chests")):
        chest = read_volume(ImageFile(folder)).voxels
        slices = chest[np.linspace(0, len(chest) - 1, 80).astype(int)]
        voxels = np.stack([cv2.resize(part, (300, 300), interpolation=cv2.INTER_AREA) for part in slices])
        expected, loop = by_opencv(to_bytes(voxels, CT_WINDOW), oracle.binary_features, 1)
        _, with_numpy = by_opencv(to_bytes(voxels, CT_WINDOW), vectorised, 2)
        each = _each_further(bench, voxels, expected)
        print(
            f"Chest {number + 1}: {each:.3f} s; a Python loop over OpenCV's contours {loop:.1f} s, {loop / each:.0f} "
            f"times; OpenCV with NumPy on two threads {with_numpy:.2f} s, {with_numpy / each:.0f} times",
            flush=True,
        )


def _each_further(bench: Bench, voxels: np.ndarray, expected: np.ndarray) -> float:
    table = bench.scratch / "paper.csv"
    save_scan(voxels, (3.0, 1.0, 1.0), first := bench.scratch / "paper.nii.gz")
    scans = [shutil.copy(first, bench.scratch / f"paper-{number}.nii.gz") for number in range(_MANY)]
    few, many = (
        bench.best(2, "features", *scans[:count], "--preset", "paper", "--out", table) for count in (_FEW, _MANY)
    )
    with table.open(newline="") as file:
        np.testing.assert_allclose(np.array(list(csv.reader(file))[1][1:-1], float), expected, rtol=1e-5)
    return (many.seconds - few.seconds) / (_MANY - _FEW)
