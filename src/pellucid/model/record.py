"""What training did, so that a paper's methods can be written from it."""

from dataclasses import dataclass
from enum import StrEnum


class Fit(StrEnum):
    SPARSE = "sparse"
    DENSE = "dense"
    TREE = "tree"
    LAYER = "layer"  # trained along with its source


@dataclass(frozen=True)
class Record:
    fit: Fit
    offered: int  # the variables that the head could choose from
    sizes: tuple[int, ...]  # the counts of variables that it tried, or the depths of trees
    folds: int  # in which it chose among those
    held_out: int  # the cases whose scores it was calibrated on
