"""The contour method's accuracy, and its steadiness under rotation."""

import numpy as np

import pellucid
from benchmarks.common import data_folder

# The presets were designed on seeds 0 and 1.
FRESH_SEEDS = (11, 12, 13)


def cross_validated(name: str, seeds: tuple[int, ...], **options: object) -> None:
    runs = [pellucid.crossval(data_folder() / name, seed=seed, **options).metrics for seed in seeds]
    for metric in ("auc", "balanced_accuracy"):
        values = [run[metric].value for run in runs]
        print(f"{name} {options} {metric}: mean {np.mean(values):.3f} of {np.round(values, 3)}")


if __name__ == "__main__":
    cross_validated("lung-nodules", FRESH_SEEDS)
    cross_validated("lung-nodules", FRESH_SEEDS, head="tree")
    cross_validated("covid-slices", FRESH_SEEDS[:1])  # its five blocks are the folds, whatever the seed
    cross_validated("covid-slices", FRESH_SEEDS[:1], preset="paper", size="1x150x150")
    for name in ("lung-nodules", "covid-slices"):
        model = pellucid.train(data_folder() / name)
        print(f"{name}: {[row[1] for row in model.describe().rows[:-1]]}")
        for finding in pellucid.audit(model, data_folder() / name, sample=760).findings:
            print(f"{name} {finding.name}: { {key: round(value, 3) for key, value in finding.figures.items()} }")
