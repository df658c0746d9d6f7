"""Rebuilds the readers that --concepts-from knows by name: `python -m training.readers DATA [NAME ...]`."""

import sys
from pathlib import Path

import pellucid
from pellucid.evidence.concepts.shipped import SHIPPED_READERS


def lung_nodules(data: Path) -> pellucid.Model:
    return pellucid.train(data / "lung-nodules/ratings.csv", method="concepts")


if __name__ == "__main__":
    makers = {"lung-nodules": lung_nodules}
    for name in sys.argv[2:] or makers:
        makers[name](Path(sys.argv[1])).save(SHIPPED_READERS[name])
