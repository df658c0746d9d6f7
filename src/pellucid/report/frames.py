"""A picture's frames as data addresses that a page can hold, within a budget."""

import base64
from collections.abc import Mapping

import cv2
import numpy as np

_BUDGET_BYTES = 4_200_000
_LOSSLESS_PIXELS = 1_500_000
_LONGEST_SIDE = 1024
LONGEST_DETAIL = 4096
# Tried in turn: a frame's share of its own size, and JPEG's quality.
_SQUEEZES = ((1, 92), (1, 82), (1, 70), (0.8, 70), (0.65, 70), (0.5, 65), (0.35, 60), (0.25, 50))


def address_of(pixels: np.ndarray, zoom: float = 1, quality: int | None = None, longest: int = _LONGEST_SIDE) -> str:
    """Lossless without a quality."""
    if (zoom := min(zoom, longest / max(pixels.shape[:2]))) < 1:
        size = [max(1, round(side * zoom)) for side in pixels.shape[1::-1]]
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    kind, options = ("png", []) if quality is None else ("jpeg", [cv2.IMWRITE_JPEG_QUALITY, quality])
    _, content = cv2.imencode(f".{kind}", pixels[..., ::-1] if pixels.ndim == 3 else pixels, options)
    return f"data:image/{kind};base64,{base64.b64encode(content.tobytes()).decode()}"


def frame_addresses(frames: Mapping[int, np.ndarray]) -> tuple[dict[int, str], str]:
    """With a sentence on what was lost, where a scan lost anything."""
    stack = list(frames.values())
    if stack[0].ndim == 3:
        return {at: address_of(frame, quality=92) for at, frame in frames.items()}, ""
    if len(stack) * stack[0].size <= _LOSSLESS_PIXELS and max(stack[0].shape) <= _LONGEST_SIDE:
        return {at: address_of(frame) for at, frame in frames.items()}, ""
    sample = stack[:: 1 + len(stack) // 8]
    for zoom, quality in _SQUEEZES:
        if np.mean([len(address_of(frame, zoom, quality)) for frame in sample]) * len(stack) * 0.75 <= _BUDGET_BYTES:
            break
    shrunk = f", at {zoom:.0%} of their size," if zoom < 1 else ""
    addresses = {at: address_of(frame, zoom, quality) for at, frame in frames.items()}
    return addresses, f"The slices are compressed{shrunk} to keep this page small. They were measured as they are."
