"""Making masks of lungs and of skin lesions."""

import io
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from PIL import Image

from pellucid.core.cases import Case, Failure
from pellucid.core.errors import InputError
from pellucid.core.extras import require_extra
from pellucid.core.images import Photo, Volume
from pellucid.evidence.scans.forms import INVERTED
from pellucid.evidence.scans.lungs.finding import find_lungs
from pellucid.evidence.scans.lungs.survey import is_inverted
from pellucid.reading.images import read_image, read_photo
from pellucid.reading.paths import PICTURE_ENDINGS, ends_with
from pellucid.runtime.running import running
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training
from pellucid.workflows.arguments import Input, Location, Names, as_path, cohort_from_inputs, public
from pellucid.writing.names import file_names
from pellucid.writing.nifti import label_map_bytes
from pellucid.writing.ownership import Outputs

if TYPE_CHECKING:
    from pellucid.networks.segmentation.segmenter import Segmenter


@public(Training, ReadOptions, Writing, Running)
def segment(
    *inputs: Input | Iterable[Input],
    out: Location,
    segmenter: Location | None = None,
    columns: Mapping[str, str] | None = None,
    class_map: Mapping[str, str] | None = None,
    classes: Names = (),
    missing: Mapping[str, object] | None = None,
    real: Mapping[str, object] | None = None,
    series: str | int | None = None,
    spacing: str | float | Sequence[float] | None = None,
    override_spacing: bool = False,
    intensity: str | None = None,
    rois: Names | Mapping[str | int, str] = (),
    paper_split: bool = False,
    overwrite: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    device: str = "auto",
    cache: bool = True,
    progress: bool = False,
) -> Sequence[Path | Failure]:
    """Write into the folder `out` the lungs of each chest of `inputs` as `<id>.nii.gz`, and each lesion as `<id>.png`.

    In a chest's mask, 1 is the right lung and 2 the left.
    """
    given = locals()
    cohort, own = cohort_from_inputs(inputs, given), (parsed(Training, given).segmenter, uuid4())
    names = file_names([case.id for case in cohort.cases])
    outputs = Outputs(as_path(out), "mask", cohort.files, overwrite)
    for name, case in zip(names, cohort.cases, strict=True):
        outputs.claim(f"{name}.png" if ends_with(case.path, PICTURE_ENDINGS) else f"{name}.nii.gz")
    with running(parsed(Running, given)) as runner, outputs:
        work = partial(_mask_file, own, 1 if runner.remote else runner.jobs, runner.device)
        return [
            mask if isinstance(mask, Failure) else outputs.write(name + mask[0], mask[1])
            for name, mask in zip(names, runner.in_turn().map_cases(work, cohort.cases, "Segmenting"), strict=True)
        ]


@lru_cache(maxsize=1)
def _segmenter(path: Path | None, run: object) -> "Segmenter":
    """Loaded once in a `run`, and only if a photograph comes."""
    require_extra("concepts", "Segmenting photographs")
    from pellucid.networks.segmentation.segmenter import load_segmenter

    return load_segmenter(path)


def _mask_file(segmenter: tuple[Path | None, object], jobs: int, device: str, case: Case) -> tuple[str, bytes]:
    """Its ending and its content."""
    image = read_image(case)
    if isinstance(image, Volume):
        if is_inverted(image):
            raise InputError(f"{case.path}: {INVERTED}")
        if lungs := find_lungs(image, jobs):
            return ".nii.gz", label_map_bytes(lungs.labels, image.geometry)
        if not ends_with(case.path, PICTURE_ENDINGS):
            raise InputError(f"{case.path}: no lungs were found, so no mask was written. Give a CT of the chest.")
    network = _segmenter(*segmenter)
    from pellucid.networks.devices import resolve_device

    mask = network.to(resolve_device(device)).segment((image if isinstance(image, Photo) else read_photo(case)).pixels)
    if not mask.any():
        raise InputError(f"{case.path}: no lesion was found, so no mask was written. Draw this one yourself.")
    buffer = io.BytesIO()
    Image.fromarray(mask).convert("L").save(buffer, "png")
    return ".png", buffer.getvalue()
