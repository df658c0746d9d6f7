"""When two images are the same one: renamed, flipped, turned by quarters or, for pictures, recompressed."""

import hashlib
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

_THUMBNAIL = 64
_SMALLEST_SIDE = 32
LEAST_SIDE_TO_SHRINK = 3 * _THUMBNAIL
# Above the frequencies that show what a picture is of, and below those that JPEG spoils.
_BAND = slice(8, 24)
_FAINT_GREY_LEVELS = 3
# Of 256 bits. JPEG at quality 40 changes up to about 35; neighbouring CT slices differ in 43 or more.
_MOST_DIFFERING = 38
_MOST_DIFFERING_IN_FIRST_WORD = 17
_MOST_GREY_LEVELS_APART = 16
_PAIRS_AT_ONCE = 500_000
_FLIPS = ((False, False), (False, True), (True, False), (True, True))


def pose_free_hash(values: np.ndarray) -> str:
    """Of (slice, row, column) values, by their sums along each axis, which a flip or quarter turn only reorders."""
    whole = values.view(np.int32) if values.dtype == np.float32 else values
    shadow = whole.sum(axis=0, dtype=np.int64)
    return _hashed([whole.sum(axis=(1, 2), dtype=np.int64), shadow.sum(axis=0), shadow.sum(axis=1)])


def pose_free_photo_hash(pixels: np.ndarray) -> str:
    pixels = np.ascontiguousarray(pixels)
    poses = (pixels, cv2.transpose(pixels))  # OpenCV sums down columns far faster than along rows
    return _hashed([cv2.reduce(pose, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S).reshape(-1, 3) for pose in poses])


def _hashed(profiles: Sequence[np.ndarray]) -> str:
    return hashlib.sha256(b"|".join(sorted(min(line.tobytes(), line[::-1].tobytes()) for line in profiles))).hexdigest()


def shrunk(pixels: np.ndarray) -> np.ndarray:
    """All that the texture and the thumbnail need, so that a large picture is gone through once."""
    if min(pixels.shape[:2]) < _SMALLEST_SIDE:
        return pixels
    # OpenCV halves several times as fast as it shrinks by any other ratio.
    while min(pixels.shape[:2]) >= 2 * LEAST_SIDE_TO_SHRINK and not any(side % 2 for side in pixels.shape[:2]):
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA)


def texture_bits(pixels: np.ndarray) -> str:
    """256 signs of a picture's fine texture, as hex; nothing for one that is too small or too plain to know again."""
    if min(pixels.shape[:2]) < _SMALLEST_SIDE:
        return ""
    small = _grey(shrunk(pixels))
    # Levelled, so that two pictures with one strong outline in common still differ by the rest.
    detail = np.tanh((small - cv2.GaussianBlur(small, (0, 0), 1.2)) / _FAINT_GREY_LEVELS)
    band = cv2.dct(detail)[_BAND, _BAND]
    return np.packbits(band > 0).tobytes().hex() if np.count_nonzero(np.abs(band) > 1e-3) > 0.8 * band.size else ""


def thumbnail_of(pixels: np.ndarray) -> bytes:
    small = cv2.resize(pixels, (_SMALLEST_SIDE, _SMALLEST_SIDE), interpolation=cv2.INTER_AREA)
    return bytes(np.rint(_grey(small)).astype(np.uint8))


def _grey(pixels: np.ndarray) -> np.ndarray:
    levels = pixels.astype(np.float32)
    return (levels[..., 0] + levels[..., 1] + levels[..., 2]) / 3 if levels.ndim == 3 else levels


def thumbnails_agree(one: bytes, other: bytes) -> bool:
    """Two pictures with the same strong outlines can share their texture bits. Copies agree everywhere."""
    first, second = (np.frombuffer(part, np.uint8).reshape(_SMALLEST_SIDE, -1).astype(float) for part in (one, other))
    poses = (np.rot90(square, turns) for square in (second, second.T) for turns in range(4))
    return any(np.ptp(first - pose) <= _MOST_GREY_LEVELS_APART for pose in poses)


def alike_pairs(these: Sequence[str], those: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The positions of texture bits that match under some flip or quarter turn."""
    rows, signs = _unpacked(these)
    columns, other_signs = _unpacked(those)
    if not len(rows) or not len(columns):
        return
    known = _words(other_signs)
    odd = np.arange(16) % 2 == 1
    step = max(1, _PAIRS_AT_ONCE // len(known))
    first_words = np.ascontiguousarray(known[:, 0])
    for turned in (signs, signs.transpose(0, 2, 1)):
        # A flip negates the odd frequencies along its axis, so the first word is the same under all four.
        poses = np.stack([_words(turned ^ (odd & down)[:, None] ^ (odd & across)) for down, across in _FLIPS])
        for start in range(0, len(rows), step):
            apart = np.bitwise_count(poses[0, start : start + step, :1] ^ first_words)
            near, far = np.divmod(np.flatnonzero(apart <= _MOST_DIFFERING_IN_FIRST_WORD), len(known))
            alike = np.bitwise_count(poses[:, start + near] ^ known[far]).sum(axis=2).min(axis=0) <= _MOST_DIFFERING
            yield from zip(rows[start + near[alike]].tolist(), columns[far[alike]].tolist(), strict=True)


def _unpacked(bits: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    signs = np.unpackbits(np.frombuffer(bytes.fromhex("".join(bits)), np.uint8)).reshape(-1, 16, 16)
    return np.flatnonzero([bool(text) for text in bits]), signs.view(np.bool_)


def _words(signs: np.ndarray) -> np.ndarray:
    """(picture, 4): the signs of the even and of the odd frequencies along each axis."""
    by_parity = signs.reshape(-1, 8, 2, 8, 2).transpose(0, 2, 4, 1, 3).reshape(-1, 256)
    return np.ascontiguousarray(np.packbits(by_parity, axis=1)).view(np.uint64)
