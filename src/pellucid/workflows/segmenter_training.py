"""Training a segmenter of skin lesions."""

from dataclasses import asdict, replace
from typing import Unpack

import numpy as np

from pellucid.core.cases import Cohort, Split
from pellucid.core.extras import require_extra
from pellucid.runtime.running import running
from pellucid.settings.commands import SegmenterTraining
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.validation.identity import Identities
from pellucid.validation.inspection import inspect_cases, readable
from pellucid.validation.problems import refuse, split_problems
from pellucid.workflows.arguments import as_path, cohort_from, public
from pellucid.workflows.keywords import Data, Location, SegmenterKeywords
from pellucid.writing.container import claim_container, packed

_HELD_OUT_SHARE = 10


@public(SegmenterTraining, ReadOptions, Writing, Running)
def train_segmenter(data: Data, out: Location, **options: Unpack[SegmenterKeywords]) -> dict[str, float]:
    """Train on the images and masks of `data`, save to the file `out`, and return the mean Dice by split.

    Where the sheet has no validation rows, a tenth of the training patients is held out.
    """
    require_extra("concepts", "Training a segmenter")
    from pellucid.networks.devices import resolve_device, seeded
    from pellucid.networks.segmentation.segmenter import Segmenter
    from pellucid.networks.segmentation.training import fit_segmenter, mean_dice

    settings = parsed(SegmenterTraining, options)
    cohort = cohort_from(data, options, labelled=False)
    write = claim_container(as_path(out), "segmenter", cohort.files, parsed(Writing, options).overwrite)
    refuse([f"{case.path}: it has no mask. Fill in the 'mask' column." for case in cohort.cases if not case.mask])
    with running(parsed(Running, options)) as runner:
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
    training = cohort.where(Split.TRAIN, None)
    validation = cohort.where(Split.VALIDATION)
    if validation.cases:
        return training, validation
    patients = np.random.default_rng(seed).permutation(len(set(training.groups)))
    held = np.isin(training.groups, patients[: len(patients) // _HELD_OUT_SHARE])
    return training.take(np.flatnonzero(~held)), training.take(np.flatnonzero(held))
