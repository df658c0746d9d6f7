"""What is computed from a case's files without its labels: once, on any executor, through the cache."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pellucid.core.cases import Case, Failure, ImageFile
from pellucid.core.errors import InputError
from pellucid.reading.subject import Arrays, Subject
from pellucid.runtime.disk_array import DiskArray
from pellucid.runtime.runner import FeatureCache, Features, Runner, all_usable
from pellucid.runtime.spill import spilled


@dataclass(frozen=True, eq=False)
class Extractor:
    """`key` must name all that `extract` depends on, beside the case's files. It may be sent to a cluster."""

    key: str
    extract: Callable[[Subject], Features]
    # For a network under torch, whose results differ a little between devices: names the one that it will run on.
    device_name: Callable[[str], str] | None = None
    takes_every_core: bool = False  # so cases take turns; its results are also too large to hold
    large: bool = False  # so a run keeps its results on disk

    def fetch(self, subject: Subject, runner: Runner) -> Features:
        """From this run's memory, or the cache, or else afresh."""
        if runner.cache is not None:
            subject.store = partial(_stored, runner.cache, subject.case.image)
        if kept := runner.memory.get(_key(self, subject.case)):
            return kept
        if runner.cache is None:
            return self.extract(subject)
        key = f"{self.key} {self.device_name(subject.device)}" if self.device_name else self.key
        return runner.cache.fetch(subject.once(_fingerprint, runner.cache), key, lambda: self.extract(subject))

    def with_border_moved(self, outwards: bool) -> Extractor:
        return Extractor(f"{self.key} border {outwards}", partial(_border_moved, self.extract, outwards))


def _stored(cache: FeatureCache, image: ImageFile, key: str, find: Callable[[], Arrays]) -> Arrays:
    return cache.fetch(cache.fingerprint(image), key, lambda: Features(find())).arrays


def _fingerprint(subject: Subject, cache: FeatureCache) -> str:
    return cache.fingerprint(subject.case.image)


def _border_moved(extract: Callable[[Subject], Features], outwards: bool, subject: Subject) -> Features:
    try:
        return extract(subject.once(Subject.with_border_moved, outwards))
    except InputError:
        return extract(subject)  # too small to measure once it is shrunk


def extract(
    extractors: Sequence[Extractor], cases: Sequence[Case], runner: Runner, title: str = "Reading images"
) -> Iterator[list[Features] | Failure]:
    """For each case, what each extractor found."""
    fresh = [item for item in extractors if not all(_key(item, case) in runner.memory for case in cases)]
    # Many cases take a core each; a lone one shares its slices among the cores.
    jobs = runner.jobs if len(cases) == 1 and not runner.remote else 1
    work = partial(_extract_case, fresh, replace(runner.alone(), memory={}), jobs)
    mapper = runner.in_turn() if any(item.takes_every_core for item in fresh) else runner
    light = not any(item.device_name for item in fresh)
    results = mapper.map_cases(work, cases, title, light) if fresh else ({} for _ in cases)
    for case, found in zip(cases, results, strict=True):
        if isinstance(found, Failure):
            yield found
        else:
            yield [found.get(item.key) or runner.memory[_key(item, case)] for item in extractors]


def extract_each(
    extractor: Extractor, cases: Sequence[Case], runner: Runner, title: str = "Reading images"
) -> Iterator[Features | Failure]:
    return (found if isinstance(found, Failure) else found[0] for found in extract([extractor], cases, runner, title))


def extract_all(extractor: Extractor, cases: Sequence[Case], runner: Runner) -> Iterator[Features]:
    """For training, where a case that cannot be read stops the work."""
    return all_usable(extract_each(extractor, cases, runner))


def remember(extractors: Sequence[Extractor], cases: Sequence[Case], runner: Runner) -> None:
    """Read each case once for all these extractors, and keep the results for the rest of the run."""
    distinct = list({item.key: item for item in extractors}.values())
    disk = DiskArray(runner.work_folder) if any(item.large for item in distinct) else None
    for case, found in zip(cases, extract(distinct, cases, runner), strict=True):
        for item, part in () if isinstance(found, Failure) else zip(distinct, found, strict=True):
            if (key := _key(item, case)) not in runner.memory:
                runner.memory[key] = spilled(part, disk) if disk and item.large else part


def keep(extractor: Extractor, cases: Sequence[Case], found: Sequence[Features], runner: Runner) -> None:
    """For results that are known to be what this extractor would find."""
    runner.memory.update({_key(extractor, case): item for case, item in zip(cases, found, strict=True)})


def _key(extractor: Extractor, case: Case) -> tuple[object, ...]:
    return extractor.key, case.path, case.mask, case.image.reading


def _extract_case(extractors: Sequence[Extractor], runner: Runner, jobs: int, case: Case) -> dict[str, Features]:
    subject = Subject(case, jobs, runner.device)
    return {item.key: item.fetch(subject, runner) for item in extractors}
