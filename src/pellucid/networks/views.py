"""The eight quarter turns and flips of a square."""

import torch
from torch import Tensor

ALL_VIEWS = 8


def viewed(squares: Tensor, view: int) -> Tensor:
    """For any tensor whose last two axes are rows and columns."""
    squares = squares.flip(-1) if view >= 4 else squares
    for _ in range(view % 4):
        squares = squares.flip(-1).transpose(-1, -2)
    return squares


def unviewed(squares: Tensor, view: int) -> Tensor:
    # A flipped view is its own inverse.
    return viewed(squares, view if view >= 4 else -view % 4)


def all_views(square: Tensor, count: int) -> Tensor:
    return torch.stack([viewed(square, view) for view in range(count)])
