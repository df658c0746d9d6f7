"""Making lesion masks, and training a segmenter."""

import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from pellucid.core.cases import Case, Cohort, Failure, Split
from pellucid.core.errors import InputError
from pellucid.core.extras import require_extra
from pellucid.reading.images import read_photo
from pellucid.runtime.running import running
from pellucid.settings.commands import SegmenterTraining
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training
from pellucid.validation.identity import Identities
from pellucid.validation.inspection import inspect_cases, readable
from pellucid.validation.problems import refuse, split_problems
from pellucid.workflows.arguments import Data, Input, Location, Names, as_path, cohort_from, cohort_from_inputs, public
from pellucid.writing.container import claim_container, packed
from pellucid.writing.names import file_names
from pellucid.writing.ownership import Outputs

if TYPE_CHECKING:
    from pellucid.networks.segmentation.segmenter import Segmenter

_HELD_OUT_SHARE = 10


@public(Training, ReadOptions, Writing, Running)
def segment(
    *inputs: Input | Iterable[Input],
    out: Location,
    segmenter: Location | None = None,
    columns: Mapping[str, str] | None = None,
    class_map: Mapping[str, str] | None = None,
    classes: Names = (),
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
    """Write `<id>.png` for each photograph of `inputs` into the folder `out`."""
    given = locals()
    require_extra("concepts", "Segmenting")
    from pellucid.networks.segmentation.segmenter import load_segmenter

    cohort, network = cohort_from_inputs(inputs, given), load_segmenter(parsed(Training, given).segmenter)
    names = [f"{name}.png" for name in file_names([case.id for case in cohort.cases])]
    outputs = Outputs(as_path(out), "mask", cohort.files, overwrite)
    outputs.claim(*names)
    with running(parsed(Running, given)) as runner:
        masks = runner.in_turn().map_cases(partial(_mask_file, network, runner.device), cohort.cases, "Segmenting")
        return [
            mask if isinstance(mask, Failure) else outputs.write(name, mask)
            for name, mask in zip(names, masks, strict=True)
        ]


def _mask_file(network: "Segmenter", device: str, case: Case) -> bytes:
    from pellucid.networks.devices import resolve_device

    mask = network.to(resolve_device(device)).segment(read_photo(case).pixels)
    if not mask.any():
        raise InputError(f"{case.path}: no lesion was found, so no mask was written. Draw this one yourself.")
    buffer = io.BytesIO()
    Image.fromarray(mask).convert("L").save(buffer, "png")
    return buffer.getvalue()


@public(SegmenterTraining, ReadOptions, Writing, Running)
def train_segmenter(
    data: Data,
    out: Location,
    epochs: int = 24,
    seed: int = 0,
    *,
    columns: Mapping[str, str] | None = None,
    class_map: Mapping[str, str] | None = None,
    classes: Names = (),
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
) -> dict[str, float]:
    """Train on the images and masks of `data`, save to the file `out`, and return the mean Dice by split.

    Where the sheet has no validation rows, a tenth of the training patients is held out.
    """
    given = locals()
    require_extra("concepts", "Training a segmenter")
    from pellucid.networks.devices import resolve_device, seeded
    from pellucid.networks.segmentation.segmenter import Segmenter
    from pellucid.networks.segmentation.training import fit_segmenter, mean_dice

    settings, cohort = parsed(SegmenterTraining, given), cohort_from(data, given, labelled=False)
    write = claim_container(as_path(out), "segmenter", cohort.files, overwrite)
    refuse([f"{case.path}: it has no mask. Fill in the 'mask' column." for case in cohort.cases if not case.mask])
    with running(parsed(Running, given)) as runner:
        identities = Identities.of(cohort, readable(inspect_cases(cohort.cases, runner)))
        refuse(list(split_problems(cohort, identities)))
        training, validation = _held_out(identities.joined(cohort), settings.seed)
        with seeded(settings.seed):
            network = Segmenter(pretrained=True)
        network = fit_segmenter(network, training, runner, settings.epochs, settings.seed)
        write(packed(replace(network.state(), provenance={**asdict(settings), "cases": len(training)})))
        scored = {"validation": validation, "test": cohort.where(Split.TEST)}
        network.to(resolve_device(runner.device))
        return {name: mean_dice(network, part, runner) for name, part in scored.items() if part.cases}


def _held_out(cohort: Cohort, seed: int) -> tuple[Cohort, Cohort]:
    training, validation = cohort.where(Split.TRAIN, None), cohort.where(Split.VALIDATION)
    if validation.cases:
        return training, validation
    patients = np.random.default_rng(seed).permutation(len(set(training.groups)))
    held = np.isin(training.groups, patients[: len(patients) // _HELD_OUT_SHARE])
    return training.take(np.flatnonzero(~held)), training.take(np.flatnonzero(held))
