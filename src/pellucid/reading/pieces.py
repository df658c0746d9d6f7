"""The separate lesions in one mask."""

import re
from pathlib import Path

import numpy as np

from pellucid.core.errors import InputError

_PICK = re.compile(r"(?:(?P<part>.+?)[\s,]+)?(?:piece\s*(?P<number>[0-9]+)|all pieces)", re.IGNORECASE)
# Less than both is a slip of the brush.
_SMALLEST_SHARE = 0.01
_FEWEST_VOXELS = 4
_NARROWEST_GAP = 3  # voxels; a lesion's outline often skips a slice or two


def numbered_pieces(inside: np.ndarray) -> np.ndarray:
    """1 for the largest piece of a mask, 2 for the next, and so on. Specks are 0."""
    from scipy import ndimage

    (box,) = ndimage.find_objects(inside.view(np.uint8))
    held = inside[box]
    labels, _ = ndimage.label(ndimage.maximum_filter(held, _NARROWEST_GAP), np.ones((3,) * held.ndim))
    labels *= held
    sizes = np.bincount(labels[held])
    largest = int(sizes.max())
    kept = np.count_nonzero(sizes >= min(max(_SMALLEST_SHARE * largest, _FEWEST_VOXELS), largest))
    order = np.argsort(-sizes, kind="stable")[:kept]
    numbers = np.zeros(len(sizes), np.min_scalar_type(kept))
    numbers[order] = np.arange(1, kept + 1)
    pieces = np.zeros(inside.shape, numbers.dtype)
    pieces[box] = numbers[labels]
    return pieces


def split_pick(roi: str) -> tuple[str, int | None]:
    """The part of a mask and its piece, from '2', 'piece 1', '2 piece 1' or 'all pieces'. All pieces are 0."""
    pick = _PICK.fullmatch(roi.strip())
    return (pick["part"] or "", int(pick["number"] or 0)) if pick else (roi, None)


def picked_piece(inside: np.ndarray, number: int, path: Path) -> np.ndarray:
    pieces = numbered_pieces(inside)
    if number > pieces.max():
        raise InputError(f"{path}: it has no piece {number}. Choose from 1, the largest, to {pieces.max()}.")
    return np.asarray(pieces == number)
