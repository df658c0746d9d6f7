"""Making lesion masks, and training a segmenter."""

import io
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from pellucid.core.cases import Case, Failure, Split
from pellucid.core.errors import InputError, UsageError
from pellucid.core.extras import require_extra
from pellucid.reading.images import read_photo
from pellucid.storage.atomic import check_not_input, check_writable, write_bytes
from pellucid.storage.model_file import check_model_target, write_model
from pellucid.storage.names import file_names
from pellucid.workflows.checking import refuse
from pellucid.workflows.options import Data, Location, take_data, take_inputs
from pellucid.workflows.problems import split_problems
from pellucid.workflows.running import running

if TYPE_CHECKING:
    from pellucid.concepts.segmentation.segmenter import Segmenter

DEFAULT_EPOCHS = 24
_HELD_OUT_SHARE = 10


def segment(
    *inputs: Data | Case, out: Location, segmenter: Location | None = None, **options: Any
) -> Sequence[Path | Failure]:
    """Write `<id>.png` for each photograph into the folder `out`."""
    require_extra("concepts", "Segmenting")
    from pellucid.concepts.segmentation.segmenter import load_segmenter

    cohort, network = take_inputs(inputs, options), load_segmenter(Path(segmenter) if segmenter else None)
    check_writable(Path(out))
    paths = [Path(out) / f"{name}.png" for name in file_names([case.id for case in cohort.cases])]
    sources = {path.resolve() for path in cohort.files}
    for path in (path for path in paths if path.resolve() in sources):
        check_not_input(path, [path])
    written: list[Path | Failure] = []
    with running(options) as runner:
        masks = runner.in_turn().map_cases(partial(_mask_file, network, runner.device), cohort.cases, "Segmenting")
        for path, mask in zip(paths, masks, strict=True):
            if not isinstance(mask, Failure):
                write_bytes(path, mask)
            written.append(mask if isinstance(mask, Failure) else path)
    return written


def _mask_file(network: "Segmenter", device: str, case: Case) -> bytes:
    from pellucid.concepts.devices import resolve_device

    mask = network.to(resolve_device(device)).segment(read_photo(case).pixels)
    if not mask.any():
        raise InputError(f"{case.path}: no lesion was found, so no mask was written. Draw this one yourself.")
    buffer = io.BytesIO()
    Image.fromarray(mask).convert("L").save(buffer, "png")
    return buffer.getvalue()


def train_segmenter(
    data: Data, out: Location, epochs: int = DEFAULT_EPOCHS, seed: int = 0, **options: Any
) -> dict[str, float]:
    """Train on a sheet's images and masks, save to `out`, and return the mean Dice by split.

    Where the sheet has no validation rows, a tenth of the training patients is held out.
    """
    require_extra("concepts", "Training a segmenter")

    from pellucid.concepts.devices import resolve_device, seeded
    from pellucid.concepts.segmentation.segmenter import Segmenter
    from pellucid.concepts.segmentation.training import fit_segmenter, mean_dice

    if epochs < 1:
        raise UsageError(f"--epochs is {epochs}. Give 1 or more.")
    cohort = take_data(data, options)
    check_model_target(Path(out))
    refuse(
        [
            *(f"{case.path}: it has no mask. Fill in the 'mask' column." for case in cohort.cases if not case.mask),
            *split_problems(cohort, {}),
        ]
    )
    training, validation = cohort.where(Split.TRAIN, None), cohort.where(Split.VALIDATION)
    if not validation.cases:
        patients = np.random.default_rng(seed).permutation(len(set(training.groups)))
        held = np.isin(training.groups, patients[: len(patients) // _HELD_OUT_SHARE])
        training, validation = training.take(np.flatnonzero(~held)), training.take(np.flatnonzero(held))
    with running(options) as runner:
        with seeded(seed):
            network = Segmenter(pretrained=True)
        network = fit_segmenter(network, training, runner, epochs, seed)
        write_model(Path(out), network.state(), {"epochs": epochs, "seed": seed, "cases": len(training)})
        scored = {"validation": validation, "test": cohort.where(Split.TEST)}
        network.to(resolve_device(runner.device))
        return {name: mean_dice(network, part, runner) for name, part in scored.items() if part.cases}
