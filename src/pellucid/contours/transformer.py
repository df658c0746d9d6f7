"""The contour features as a scikit-learn transformer."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from pellucid.contours.extraction import Extraction, Region
from pellucid.contours.paper.features import Size
from pellucid.core.cases import Case
from pellucid.core.errors import InputError
from pellucid.core.images import Spacing, Volume
from pellucid.core.runner import threaded
from pellucid.reading.voxels import compact, infer_intensity


class ContourFeatures(TransformerMixin, BaseEstimator):
    """Scans in, unscaled features out.

    A sample is a path, a `Case`, a `Volume`, a 2D or 3D array, or a tuple of an image and its mask.
    `spacing` is given to every path and array. `fit` only notes the units, which `transform` then insists on.
    """

    def __init__(
        self,
        preset: str = "default",
        size: Size | None = None,
        region: str = "auto",
        spacing: Spacing | None = None,
        jobs: int | None = None,
    ) -> None:
        self.preset = preset
        self.size = size
        self.region = region
        self.spacing = spacing
        self.jobs = jobs

    def fit(self, X: Any, y: Any = None) -> "ContourFeatures":
        volume, _, region = self._load(next(iter(X)))
        self.scale_ = self._extraction.features.scale(volume)
        self.reads_whole_ = region is Region.WHOLE
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        with threaded(self.jobs) as runner:
            return np.stack(list(runner.map(self._measure, list(X), "")))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([feature.name for feature in self._extraction.features.catalogue(self.scale_)], dtype=object)

    @property
    def _extraction(self) -> Extraction:
        return Extraction(self.preset, self.size, Region(self.region))

    def _measure(self, sample: Any) -> np.ndarray:
        volume, inside, region = self._load(sample)
        features, scale = self._extraction.features, self.scale_
        if features.scale(volume) != scale:
            raise InputError(f"A sample holds {features.scale(volume)}, and the first held {scale}. Use one form.")
        if objection := self._extraction.objection(region, scale):
            raise InputError(f"For a sample, {objection}")
        if (region is Region.WHOLE) != self.reads_whole_:
            raise InputError("Only some samples have a mask or lungs. Give each a mask, or set region='whole'.")
        return features.measure(volume, inside, jobs=1)

    def _load(self, sample: Any) -> tuple[Volume, np.ndarray | None, Region]:
        image, mask = sample if isinstance(sample, tuple) else (sample, None)
        if isinstance(image, str | PathLike):
            image = Case(str(image), Path(image), mask=mask and Path(mask), spacing=self.spacing)
        if isinstance(image, Case):
            return self._extraction.load(image)
        if not isinstance(image, Volume):
            voxels = compact(np.array(image, ndmin=3), Path("An array"))
            image = Volume(voxels, infer_intensity(voxels), self.spacing)
        inside = None if mask is None else np.array(mask, ndmin=3) > 0.5
        if inside is not None and (inside.shape != image.voxels.shape or not inside.any()):
            raise InputError(f"A mask of shape {inside.shape} is empty, or does not fit {image.voxels.shape}.")
        return image, *self._extraction.choose_region(image, inside)
