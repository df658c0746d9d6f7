"""Training a segmenter of skin lesions."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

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
from pellucid.workflows.arguments import Data, Location, Names, as_path, cohort_from, public
from pellucid.writing.container import claim_container, packed

_HELD_OUT_SHARE = 10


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
