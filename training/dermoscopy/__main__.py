"""Rebuilds the shipped network: `python -m training.dermoscopy SHEET [SHEET ...] --work DIR`."""

import argparse
import logging
from pathlib import Path

import numpy as np
import torch

from training.dermoscopy.network import DermoscopyNetwork, Outputs
from training.dermoscopy.photographs import STRUCTURES, read_photograph, training_rows
from training.dermoscopy.teachers import TEACHERS, teacher_maps
from training.dermoscopy.training import train
from training.export import to_onnx


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sheets", nargs="+", type=Path, help="label sheets; only their 'train' rows are used")
    parser.add_argument("--work", type=Path, required=True, help="a folder for the checkpoint and the result")
    parser.add_argument("--minutes", type=float, default=75.0, help="processor time to train for")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("training").setLevel(logging.INFO)
    torch.manual_seed(0)
    arguments.work.mkdir(parents=True, exist_ok=True)
    photographs = [read_photograph(row) for row in training_rows(arguments.sheets)]
    print(f"Training on {len(photographs)} photographs.", flush=True)
    taught = arguments.work / "teachers.npy"
    if not taught.exists():
        np.save(taught, teacher_maps(photographs, TEACHERS))
    network = DermoscopyNetwork(len(STRUCTURES), pretrained=False)
    train(network, photographs, np.load(taught), arguments.minutes, arguments.work / "checkpoint.safetensors")
    exported = to_onnx(network, torch.zeros(2, 3, 192, 256), list(Outputs._fields), any_size=True)
    (arguments.work / "dermoscopy.onnx").write_bytes(exported)


if __name__ == "__main__":
    main()
