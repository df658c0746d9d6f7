"""Writing the regions that an anatomy finds, as masks."""

import io
from collections.abc import Iterable
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack
from uuid import uuid4

import numpy as np
from PIL import Image

from pellucid.anatomy.anatomy import Anatomy
from pellucid.anatomy.catalogue import ANATOMIES, anatomy_named
from pellucid.anatomy.recognition import likeliest_anatomy, shared_anatomy
from pellucid.core.cases import Case, Failure, Point
from pellucid.core.errors import InputError
from pellucid.core.extras import require_extra
from pellucid.core.images import Photo
from pellucid.core.tables import Results, Table
from pellucid.reading.paths import PICTURE_ENDINGS, ends_with
from pellucid.reading.subject import Subject
from pellucid.runtime.running import running
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training
from pellucid.workflows.arguments import as_path, cohort_from_inputs, public
from pellucid.workflows.keywords import Input, Location, SegmentKeywords
from pellucid.writing.names import file_names
from pellucid.writing.nifti import label_map_bytes
from pellucid.writing.ownership import Outputs

if TYPE_CHECKING:
    from pellucid.networks.segmentation.segmenter import Segmenter


@public(Training, ReadOptions, Writing, Running)
def segment(
    *inputs: Input | Iterable[Input], out: Location, **options: Unpack[SegmentKeywords]
) -> Results[Path | Failure]:
    """Write into the folder `out` the lungs of each chest of `inputs` as `<id>.nii.gz`, and each lesion as `<id>.png`.

    In a chest's mask, 1 is the right lung and 2 the left. A case with a point gets its nodule's mask instead.
    """
    cohort = cohort_from_inputs(inputs, options).image_by_image()
    settings = parsed(Training, options)
    names = file_names([case.id for case in cohort.cases])
    outputs = Outputs(as_path(out), "mask", cohort.files, parsed(Writing, options).overwrite)
    for name, case in zip(names, cohort.cases, strict=True):
        outputs.claim(f"{name}.png" if ends_with(case.path, PICTURE_ENDINGS) else f"{name}.nii.gz")
    with running(parsed(Running, options)) as runner, outputs:
        anatomy = anatomy_named(settings.anatomy) if settings.anatomy else None
        if (
            anatomy is None
            and len(inputs) < len(cohort)
            and not (settings.segmenter or any(map(_has_point, cohort.cases)))
        ):
            anatomy = shared_anatomy(cohort.cases, runner)
        own = (settings.segmenter, uuid4()) if settings.segmenter else None
        work = partial(_mask_file, anatomy, own, 1 if runner.remote else runner.jobs, runner.device)
        masks: list[Path | Failure] = [
            mask if isinstance(mask, Failure) else outputs.write(name + mask[0], mask[1])
            for name, mask in zip(names, runner.in_turn().map_cases(work, cohort.cases, "Segmenting"), strict=True)
        ]
    rows = tuple(
        (case.id, None, mask.reason) if isinstance(mask, Failure) else (case.id, str(mask), "")
        for case, mask in zip(cohort.cases, masks, strict=True)
    )
    return Results(masks, Table("Masks", ("id", "mask", "note"), rows))


def _has_point(case: Case) -> bool:
    return isinstance(case.mask, Point)


@lru_cache(maxsize=1)
def _segmenter(path: Path, run: object) -> Segmenter:
    """Loaded once in a `run`."""
    require_extra("concepts", "--segmenter")
    from pellucid.networks.segmentation.segmenter import load_segmenter

    return load_segmenter(path)


def _mask_file(
    anatomy: Anatomy | None, segmenter: tuple[Path, object] | None, jobs: int, device: str, case: Case
) -> tuple[str, bytes]:
    """Its ending and its content."""
    subject = Subject(case if _has_point(case) else case.changed(mask=None), jobs, device)
    if _has_point(case) and subject.regions:
        return ".nii.gz", label_map_bytes(subject.regions.union, subject.volume.geometry)
    if segmenter and (isinstance(subject.image, Photo) or ends_with(case.path, PICTURE_ENDINGS)):
        network = _segmenter(*segmenter)
        from pellucid.networks.devices import resolve_device

        mask = network.to(resolve_device(device)).segment(subject.photo.pixels)
        return _picture_file(mask if mask.any() else None, case)
    anatomy = anatomy or likeliest_anatomy(subject)
    found = anatomy.segment(subject)
    if anatomy.photographic:
        return _picture_file(found, case)
    if found is None:
        if anatomy.region_name:
            raise InputError(f"{case.path}: no {anatomy.region_name} were found, so no mask was written.")
        findable = " and ".join(item.shows for item in ANATOMIES.values() if item.region_name or item.photographic)
        raise InputError(
            f"{case.path}: no mask was written, as Pellucid finds regions only in {findable}. If it is one of those, "
            "say so with --anatomy."
        )
    return ".nii.gz", label_map_bytes(found, subject.volume.geometry)


def _picture_file(mask: np.ndarray | None, case: Case) -> tuple[str, bytes]:
    if mask is None:
        raise InputError(f"{case.path}: no lesion was found, so no mask was written. Draw this one yourself.")
    buffer = io.BytesIO()
    Image.fromarray(mask).convert("L").save(buffer, "png")
    return ".png", buffer.getvalue()
