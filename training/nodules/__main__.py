"""Rebuilds the network: `python -m training.nodules DATA --out FILE`. DATA holds lung-nodules and whole-chests."""

from pathlib import Path

import numpy as np

import pellucid
from training.fitting import command_line
from training.lungs.whole import scan_folders
from training.nodules.samples import Chest, Nodule
from training.nodules.training import train

STEPS = 3200


def read_chests(data: Path) -> list[Chest]:
    return [Chest.of(series, np.random.default_rng(0)) for series in scan_folders(data / "whole-chests")]


if __name__ == "__main__":
    arguments = command_line(__doc__, STEPS)
    nodules = [Nodule.of(case) for case in pellucid.read_data(arguments.data / "lung-nodules").cases]
    arguments.out.write_bytes(train(nodules, read_chests(arguments.data), arguments.steps))
