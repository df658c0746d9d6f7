"""The paper's features in plain OpenCV, one contour at a time."""

import cv2
import numpy as np


def binary_images(grey):
    def above(cut):
        return cv2.threshold(grey, cut, 255, cv2.THRESH_BINARY)[1]

    def otsu(image):
        return cv2.threshold(image, 0, 255, cv2.THRESH_BINARY + cv2.THRESH_OTSU)[1]

    mean, deviation = (value.item() for value in cv2.meanStdDev(grey))
    low = mean - deviation if mean - deviation > 0 else mean + deviation / 2
    adaptive = [
        cv2.adaptiveThreshold(grey, 255, cv2.ADAPTIVE_THRESH_GAUSSIAN_C, cv2.THRESH_BINARY, block, offset)
        for block, offset in [(11, 2), (5, 2), (11, 4), (11, 1), (11, 6)]
    ]
    return [
        *map(above, [127, mean, mean + deviation, low]),
        otsu(grey),
        otsu(cv2.GaussianBlur(grey, (5, 5), 0)),
        *adaptive,
        cv2.Canny(grey, 100, 255),
    ]


def contours_of(binary):
    return cv2.findContours(binary, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]


def summarised(binary, quantities):
    """The 23 features, from a (contour, quantity) table."""
    white = cv2.countNonZero(binary) / binary.size
    statistics = np.zeros((5, 4))
    if len(quantities):
        statistics = np.stack([take(quantities, axis=0) for take in (np.mean, np.var, np.max, np.min)], axis=1)
    return np.array([white, white - white**2, len(quantities), *statistics.ravel()])


def binary_features(binary):
    rows = []
    for contour in contours_of(binary):
        x, y = contour[:, 0, 0], contour[:, 0, 1]
        gravity = (x.mean() + y.mean()) / 2
        irregularity = (((x - gravity) ** 2).mean() + ((y - gravity) ** 2).mean()) / 2
        rows.append((cv2.arcLength(contour, True), cv2.contourArea(contour), len(contour), gravity, irregularity))
    return summarised(binary, np.array(rows))


def slice_features(grey, measure=binary_features):
    return np.concatenate([measure(binary) for binary in binary_images(grey)])
