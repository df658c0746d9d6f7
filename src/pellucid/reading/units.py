"""What a scan's numbers mean, from its header, its values and the user's word."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pellucid.core.errors import InputError
from pellucid.core.images import Intensity

_SAMPLE_SIZE = 200_000
_SMALLEST_SHARE = 0.002
_FEWEST_LEVELS = 16


@dataclass(frozen=True)
class Stated:
    """What a header says of the units, and in which words."""

    intensity: Intensity
    words: str


class _Values:
    """A sorted sample of a scan. Shares leave out the lowest value, which may be padding."""

    def __init__(self, voxels: np.ndarray) -> None:
        stride = max(1, round((voxels.size / _SAMPLE_SIZE) ** 0.5))
        self.all = voxels[:, ::stride, ::stride].astype(np.float32, order="C").ravel()
        self.all.sort()
        self.lowest = float(self.all[0])
        self.highest = float(self.all[-1])
        self.measured = self.all[self.all.searchsorted(self.all[0], "right") :]

    def share(self, low: float, high: float = np.inf) -> float:
        start, end = self.measured.searchsorted(np.array([low, high], np.float32)).tolist()
        return (end - start) / max(self.measured.size, 1)

    @property
    def shows_air(self) -> bool:
        """Air ends near -1000, and gathers there or outweighs bone. Noise and blurred padding do neither."""
        air = self.share(-1100, -700)
        dark = self.share(-1100, -200)
        if dark <= _SMALLEST_SHARE or self.share(-1450, -1250) > 0.15 * air or self.share(700) > max(0.1, 5 * dark):
            return False
        return air > 0.75 * self.share(-500, -150) or dark > 1.5 * self.share(200)

    @property
    def shows_tissue(self) -> bool:
        """Soft tissue with fat below it, or cut out on a background of air. Noise about zero is not."""
        if -1100 <= self.lowest <= -500 and self.share(-1100, -200) <= _SMALLEST_SHARE:
            return self.share(700) < 0.1
        if self.share(-200, -19) < 0.05 or self.share(-200, 300) < 0.7 or self.share(700) >= 0.1:
            return False
        off_centre = self.share(20, 100) > 1.25 * self.share(-99, -19) or (
            self.share(-100, -50) > 0.85 * self.share(-50, 0)
        )
        return off_centre and self.share(-400, -200) < 0.1 * self.share(-200, 0)

    @property
    def is_windowed(self) -> bool:
        """Cut off above air, with values piled up at an end."""
        if self.lowest <= -500 or (self.lowest >= 0 and np.count_nonzero(np.diff(self.all)) < _FEWEST_LEVELS):
            return False
        for end in (self.lowest, self.highest):
            piled, near = (int(np.count_nonzero(abs(self.all - end) <= reach)) for reach in (0, 5))
            if piled > max(10, _SMALLEST_SHARE * self.all.size, near - piled):
                return True
        return False

    @property
    def is_shifted(self) -> bool:
        """Soft tissue lies near 1024, where bone alone would leave no peak."""
        flanks = max(self.share(450, 700), self.share(1250, 1500))
        return self.share(900, 1150) > max(_SMALLEST_SHARE, 3 * flanks) and not self.shows_air

    @property
    def is_normalised(self) -> bool:
        """Fractions near zero, or z-scores times a power of ten, with or without a background of zero."""
        if (self.all == np.rint(self.all)).all():
            return False
        if self.lowest > -20 and self.highest < 20:
            return True
        for values in (self.all, self.all[self.all != 0]):
            mean = values.mean(dtype=float)
            spread = values.std(dtype=float)
            if abs(mean) < 0.02 * spread and abs(np.log10(spread) - np.rint(np.log10(spread))) < 0.01:
                return True
        return False


def infer_intensity(voxels: np.ndarray) -> Intensity:
    """The units that the values show, where nothing else speaks."""
    if voxels.dtype == np.uint8:
        return Intensity.GREY
    values = _Values(voxels)
    like_ct = (values.shows_air or values.shows_tissue) and not values.is_windowed and not values.is_normalised
    return Intensity.HOUNSFIELD if like_ct else Intensity.ARBITRARY


def decide_intensity(
    voxels: np.ndarray, stated: Stated | None, given: Intensity | None, path: Path
) -> tuple[Intensity, tuple[str, ...]]:
    """The units, with a note where they are not the header's."""
    if given is Intensity.HOUNSFIELD:
        contrary = f"its header gives {stated.words}" if stated and stated.intensity is not given else ""
        if contrary := contrary or _against_hounsfield(_Values(voxels)):
            raise InputError(
                f"{path}: --intensity says hounsfield, but {contrary}. Convert it to Hounsfield units, or leave "
                "--intensity out."
            )
    if given is not None or stated is None:
        return given or infer_intensity(voxels), ()
    if stated.intensity is Intensity.HOUNSFIELD:
        values = _Values(voxels)
        contrary = _against_hounsfield(values)
        if not contrary and values.is_windowed:
            contrary = f"its values are clipped to a window, {values.lowest:g} to {values.highest:g}"
        if not contrary and values.share(-np.inf, -100) <= _SMALLEST_SHARE and values.share(70) > 0.5:
            contrary = "its values show no air or fat, and most are denser than muscle"
        if contrary:
            return Intensity.ARBITRARY, (f"Not taken as Hounsfield units: its header gives CT, but {contrary}.",)
    return stated.intensity, ()


def _against_hounsfield(values: _Values) -> str:
    if values.is_shifted:
        return "its soft tissue lies near 1024 and nothing lies where air does, as in HU + 1024"
    return f"its values are normalised, {values.lowest:.3g} to {values.highest:.3g}" if values.is_normalised else ""
