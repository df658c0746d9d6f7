"""The twelve filters, each as a plane of bytes and a cut, so that filters share their blurs."""

from typing import NamedTuple

import cv2
import numpy as np

_GREY, _BLURRED, _ABOVE_11, _ABOVE_5, _EDGES = range(5)
# A pixel's excess over its neighbourhood is stored around this value.
_ZERO = 128


class Filter(NamedTuple):
    name: str
    meaning: str
    plane: int


FILTERS = (
    Filter("fixed", "brighter than grey level 127", _GREY),
    Filter("mean", "brighter than the slice's mean", _GREY),
    Filter("mean_high", "brighter than the slice's mean plus a deviation", _GREY),
    Filter("mean_low", "brighter than the slice's mean less a deviation", _GREY),
    Filter("otsu", "above Otsu's threshold", _GREY),
    Filter("otsu_blurred", "above Otsu's threshold after a blur", _BLURRED),
    Filter("adaptive_11_2", "above their 11-pixel surroundings less 2 grey levels", _ABOVE_11),
    Filter("adaptive_5_2", "above their 5-pixel surroundings less 2 grey levels", _ABOVE_5),
    Filter("adaptive_11_4", "above their 11-pixel surroundings less 4 grey levels", _ABOVE_11),
    Filter("adaptive_11_1", "above their 11-pixel surroundings less 1 grey level", _ABOVE_11),
    Filter("adaptive_11_6", "above their 11-pixel surroundings less 6 grey levels", _ABOVE_11),
    Filter("canny", "on a Canny edge", _EDGES),
)
SOURCES = np.array([entry.plane for entry in FILTERS])


def planes_and_cuts(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Filter f's binary image is `planes[SOURCES[f]] > cuts[f]`."""
    planes = np.empty((5, *grey.shape), np.uint8)
    planes[_GREY] = grey
    grey = planes[_GREY]
    cv2.GaussianBlur(grey, (5, 5), 0, dst=planes[_BLURRED])
    # In floating point and then rounded, as cv2.adaptiveThreshold does it.
    for block, plane in ((11, _ABOVE_11), (5, _ABOVE_5)):
        bell = cv2.getGaussianKernel(block, 0, cv2.CV_32F)
        local = cv2.sepFilter2D(grey, cv2.CV_32F, bell, bell, borderType=cv2.BORDER_REPLICATE)
        cv2.addWeighted(grey, 1, cv2.convertScaleAbs(local), -1, _ZERO, dst=planes[plane])
    # The edges' plane is scratch space until its turn comes.
    otsu, otsu_blurred = (
        cv2.threshold(planes[plane], 0, 1, cv2.THRESH_OTSU, dst=planes[_EDGES])[0] for plane in (_GREY, _BLURRED)
    )
    across, down = cv2.spatialGradient(grey, borderType=cv2.BORDER_REPLICATE)
    cv2.Canny(across, down, 100, 255, edges=planes[_EDGES])
    mean, deviation = (float(value[0, 0]) for value in cv2.meanStdDev(grey))
    low = mean - deviation if mean > deviation else mean + deviation / 2
    adaptive = [_ZERO - offset for offset in (2, 2, 4, 1, 6)]
    cuts = [127, mean, min(mean + deviation, 255), low, otsu, otsu_blurred, *adaptive, 0]
    return planes, np.array(cuts).astype(np.uint8)
