"""The border follower that both presets share.

It finds the borders of Suzuki and Abe (outer ones and holes, 8-connected) and stores no points. Each pixel's
eight neighbours are first packed into a byte, so a step of the walk is one table look-up with no branch.
"""

from typing import NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from pellucid.core.compiling import compiled

# Directions run anticlockwise on the screen, from east. Bit d of a pixel's code is its neighbour in direction d.
_DX = np.array([1, 1, 0, -1, -1, -1, 0, 1], dtype=np.int64)
_DY = np.array([0, -1, -1, -1, 0, 1, 1, 1], dtype=np.int64)
_WEST = 4
_FROM_THE_WEST = 0  # a walk starts as if it had just stepped east, out of the background
_WORD = 8

# Numba checks signed indices for wrap-around, which costs a third of the walk.
index = np.uint64


class Workspace(NamedTuple):
    """Flat images with a frame of background, reused from filter to filter."""

    stride: int
    binary: np.ndarray
    codes: np.ndarray
    openings: np.ndarray  # 1 where a border may start and none has yet passed on the west side
    words: np.ndarray  # the openings, eight at a time
    starts: np.ndarray
    jumps: np.ndarray


class Border(NamedTuple):
    """Sums over one border. Its area is negative around a region, and positive around a hole."""

    steps: int
    diagonal_steps: int
    twice_area: int
    vertices: int
    vertex_sum: int  # of x + y
    vertex_squares: int  # of x * x + y * y
    x: int  # this and the rest are over every point of the border
    y: int
    xx: int
    yy: int
    xy: int


def _turn_table() -> tuple[np.ndarray, np.ndarray]:
    """For each last direction and code: the next direction, and whether the search passed the west side."""
    turns, passes_west = np.zeros((2, 8, 256), dtype=np.uint8)
    codes = np.arange(256)
    for arrived in range(8):
        searched = [(arrived + 5 + turn) % 8 for turn in range(8)]
        for position, direction in reversed(list(enumerate(searched))):
            found = (codes >> direction) & 1 == 1
            turns[arrived, found] = direction
            passes_west[arrived, found] = _WEST in searched[:position]
    return turns.ravel(), passes_west.ravel()


_TURNS, _PASSES_WEST = _turn_table()


@intrinsic
def _trailing_zeros(context, word):  # type: ignore[no-untyped-def]
    def generate(context, builder, signature, arguments):  # type: ignore[no-untyped-def]
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.uint64(types.uint64), generate


def workspace(height: int, width: int) -> Workspace:
    stride = width + 2
    size = ((height + 2) * stride // 64 + 2) * 64
    jumps = (_DY[_TURNS] * stride + _DX[_TURNS]).astype(np.int32)
    binary, codes, openings = np.zeros((3, size), np.uint8)
    return Workspace(
        stride, binary, codes, openings, openings.view(np.uint64), np.empty(size // 2 + 64, np.uint32), jumps
    )


@compiled()
def threshold_into(space: Workspace, plane: np.ndarray, cut: float) -> int:
    """Make the pixels above `cut` the foreground, and count them."""
    area = 0
    for y in range(plane.shape[0]):
        row = plane[y]
        target = space.binary[(y + 1) * space.stride + 1 :]
        in_row = np.uint32(0)
        for x in range(len(row)):
            above = np.uint8(row[x] > cut)
            target[x] = above
            in_row = np.uint32(in_row + above)
        area += int(in_row)
    return area


@compiled()
def _encode(space: Workspace) -> None:
    stride = space.stride
    binary = space.binary
    codes = space.codes[stride + 1 :]
    openings = space.openings[stride + 1 :]
    north_west = binary
    north = binary[1:]
    north_east = binary[2:]
    west = binary[stride:]
    centre = binary[stride + 1 :]
    east = binary[stride + 2 :]
    south_west = binary[2 * stride :]
    south = binary[2 * stride + 1 :]
    south_east = binary[2 * stride + 2 :]
    for at in range(len(south_east)):
        upper = east[at] | north_east[at] << 1 | north[at] << 2 | north_west[at] << 3
        codes[at] = upper | west[at] << 4 | south_west[at] << 5 | south[at] << 6 | south_east[at] << 7
    # Every border passes such a pixel: a region's topmost, or the one that ends a hole's top row.
    for at in range(len(south_east)):
        openings[at] = centre[at] & ~west[at] & (north_west[at] | ~(north[at] | north_east[at]))


@compiled()
def find_starts(space: Workspace) -> np.ndarray:
    """The places where a border may start, in reading order. Walk from those still in `space.openings`."""
    _encode(space)
    words = space.words
    starts = space.starts
    count = 0
    for block in range(len(words) // _WORD):
        bits = np.uint64(0)
        for word in range(_WORD):
            # The product gathers eight bytes of 0 or 1 into its top byte.
            gathered = (words[index(block * _WORD + word)] * np.uint64(0x0102040810204080)) >> np.uint64(56)
            bits |= gathered << np.uint64(_WORD * word)
        while bits:
            starts[index(count)] = index(block * 64) + _trailing_zeros(bits)  # type: ignore[call-arg]
            count += 1
            bits &= bits - np.uint64(1)
    return starts[:count]


@compiled(inline="always")
def walk(codes: np.ndarray, openings: np.ndarray, jumps: np.ndarray, stride: int, start: int) -> Border:
    """Follow the border on `start`'s west side once around. The compiler drops the sums that go unread."""
    y = int(np.uint32(start) // np.uint32(stride)) - 1
    x = int(start) - (y + 1) * stride - 1
    if codes[index(start)] == 0:
        return Border(0, 0, 0, 1, x + y, x * x + y * y, x, y, x * x, y * y, x * y)
    entry = index(_FROM_THE_WEST * 256) + index(codes[index(start)])
    first = direction = index(_TURNS[entry])
    at = np.int64(start)
    steps = diagonal_steps = twice_area = vertices = vertex_sum = vertex_squares = 0
    sum_x = sum_y = sum_xx = sum_yy = sum_xy = 0
    while True:
        at += jumps[entry]
        dx = _DX[direction]
        dy = _DY[direction]
        twice_area += x * dy - y * dx
        x = x + dx
        y = y + dy
        steps += 1
        diagonal_steps += int(dx * dy != 0)
        entry = direction * index(256) + index(codes[index(at)])
        # Index 0 is in the frame, so this closes the opening only where the walk passed it.
        openings[index(at * _PASSES_WEST[entry])] = 0
        turned = int(_TURNS[entry] != direction)
        direction = index(_TURNS[entry])
        vertices += turned
        vertex_sum += turned * (x + y)
        vertex_squares += turned * (x * x + y * y)
        sum_x = sum_x + x
        sum_y = sum_y + y
        sum_xx = sum_xx + x * x
        sum_yy = sum_yy + y * y
        sum_xy = sum_xy + x * y
        if (at ^ np.int64(start)) | np.int64(direction ^ first) == 0:
            break
    return Border(
        steps, diagonal_steps, twice_area, vertices, vertex_sum, vertex_squares, sum_x, sum_y, sum_xx, sum_yy, sum_xy
    )
