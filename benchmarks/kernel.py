"""The paper preset on a real chest at 80x300x300, filters included, against OpenCV."""

import cv2
import numpy as np

from benchmarks.common import best_seconds, data_folder, real_chest
from pellucid.core.cases import Case
from pellucid.core.images import Intensity, Volume
from pellucid.evidence.contours.features import over_slices
from pellucid.evidence.contours.paper.features import PaperFeatures, grey_slices
from pellucid.reading.images import read_volume
from tests.evidence.contours import oracle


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


def main() -> None:
    cv2.setNumThreads(0)
    depth, make = grey_slices(read_volume(Case("chest", real_chest(data_folder()))), (80, 300, 300))
    volume = Volume(np.stack([make(index) for index in range(depth)]), Intensity.GREY)

    def opencv(measure, jobs):
        return over_slices(lambda at: oracle.slice_features(volume.voxels[at], measure), depth, jobs).mean(axis=0)

    ours = PaperFeatures().measure(volume, None, 1)
    np.testing.assert_array_equal(PaperFeatures().measure(volume, None, 2), ours)
    np.testing.assert_allclose(opencv(vectorised, 1), ours, rtol=1e-6)
    print(f"{ours.reshape(12, 23)[:, 2].sum() * depth:,.0f} contours; the same features from OpenCV and on any threads")
    for jobs in (1, 2):
        own = best_seconds(lambda jobs=jobs: PaperFeatures().measure(volume, None, jobs), 7)
        peer = best_seconds(lambda jobs=jobs: opencv(vectorised, jobs))
        print(f"{jobs} thread(s): ours {own:.3f} s, OpenCV with NumPy {peer:.2f} s, {peer / own:.1f} times")
    loop = best_seconds(lambda: opencv(oracle.binary_features, 1), 2)
    print(f"One-thread Python loop {loop:.1f} s, {loop / own:.0f} times ours on two threads")


if __name__ == "__main__":
    main()
