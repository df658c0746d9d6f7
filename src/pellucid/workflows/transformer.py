"""The contour features as a scikit-learn transformer."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from pellucid.anatomy.catalogue import OTHER
from pellucid.anatomy.forms import Region
from pellucid.anatomy.recognition import implied_anatomy, likeliest_anatomy
from pellucid.core.cases import Case, Cohort
from pellucid.core.errors import InputError, UsageError
from pellucid.core.geometry import Geometry, Spacing
from pellucid.core.images import Volume
from pellucid.evidence.contours.feature_set import Contours
from pellucid.reading.subject import Subject
from pellucid.reading.units import infer_intensity
from pellucid.reading.voxels import compact
from pellucid.runtime.runner import threaded
from pellucid.settings.fields import parsed
from pellucid.settings.parsers import Size
from pellucid.settings.reading import ReadOptions
from pellucid.settings.training import Training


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

    def fit(self, X: Any, y: Any = None) -> ContourFeatures:
        if isinstance(X, Iterator):
            raise UsageError("Fitting would use up a generator's samples. Give a list.")
        subject = self._subject(_samples(X)[0])
        settings = parsed(Training, vars(self))
        implied = implied_anatomy(settings)
        anatomy = implied[0] if implied else OTHER if self.preset == "paper" else likeliest_anatomy(subject)
        self.contours_ = Contours.of(settings, anatomy)
        self.form_ = self.contours_.form(self.contours_.view(subject))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        samples = _samples(X)
        return self.fit(samples).transform(samples)

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        with threaded(self.jobs) as runner:
            return np.stack(list(runner.map(self._measure, _samples(X), "")))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([variable.name for variable in self.contours_.variables(self.form_)], dtype=object)

    def _measure(self, sample: Any) -> np.ndarray:
        feature_set = self.contours_
        view = feature_set.view(self._subject(sample))
        form = feature_set.form(view)
        if form.scale != self.form_.scale:
            raise InputError(f"A sample holds {form.scale}, and the first held {self.form_.scale}. Use one form.")
        if objection := feature_set.objection(form):
            raise InputError(f"For a sample, {objection}")
        if (form.found is Region.WHOLE) != (self.form_.found is Region.WHOLE):
            raise InputError("Only some samples have a region. Give each a mask, or set region='whole'.")
        return feature_set.measure(view, jobs=1)

    def _subject(self, sample: Any) -> Subject:
        image, mask = _image_and_mask(sample)
        spacing = parsed(ReadOptions, vars(self)).spacing
        if isinstance(image, str | PathLike):
            image = Case.of_file(str(image), Path(image), spacing=spacing)
        if isinstance(image, Case):
            subject = Subject(image.changed(mask=Path(mask)) if isinstance(mask, str | PathLike) else image)
            if mask is None or isinstance(mask, str | PathLike):
                return subject
            image = subject.volume
        if not isinstance(image, Volume):
            voxels = compact(_stack(image), Path("An array"))
            image = Volume(voxels, infer_intensity(voxels), Geometry.from_spacing(spacing))
        masks = None if mask is None else {"lesion": _stack(mask) > 0.5}
        if masks and (masks["lesion"].shape != image.voxels.shape or not masks["lesion"].any()):
            raise InputError(f"A mask of shape {masks['lesion'].shape} is empty, or does not fit {image.voxels.shape}.")
        return Subject(Case.of_file("An array", Path("An array"))).as_scan(image, masks)


def _samples(given: Any) -> list[Any]:
    if isinstance(given, Cohort):
        given = given.cases
    elif hasattr(given, "itertuples"):  # a DataFrame, whose columns are the image and perhaps its mask
        given = given.itertuples(index=False)
    if isinstance(given, str) or not isinstance(given, Iterable) or not (samples := list(given)):
        raise UsageError("Give a list of one or more samples: paths, cases, arrays, or pairs of an image and its mask.")
    return samples


def _image_and_mask(sample: Any) -> tuple[Any, Any]:
    if not (isinstance(sample, tuple | list) or (isinstance(sample, np.ndarray) and sample.ndim == 1)):
        return sample, None
    if len(sample) not in (1, 2):
        raise UsageError(f"A sample has {len(sample)} parts. Give an image, or an image and its mask.")
    return sample[0], sample[1] if len(sample) == 2 else None


def _stack(values: Any) -> np.ndarray:
    array = np.asarray(values)
    if array.ndim not in (2, 3) or array.dtype.kind not in "biuf":
        raise UsageError("An array needs numbers as (slice, row, column), and its mask must be an array too.")
    return array.reshape(-1, *array.shape[-2:])
