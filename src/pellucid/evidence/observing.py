"""What is computed from a case's files without its labels: once, on any executor, through the cache."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from pellucid.core.cases import Case, Failure
from pellucid.core.errors import InputError
from pellucid.evidence.subject import Subject
from pellucid.runtime.runner import Measurement, MeasurementCache, Runner, all_usable


@dataclass(frozen=True, eq=False)
class Observer:
    """`key` must name all that `observe` depends on, beside the case's files. It may be sent to a cluster."""

    key: str
    observe: Callable[[Subject], Measurement]
    # For a network under torch, whose results differ a little between devices: names the one that it will run on.
    device_name: Callable[[str], str] | None = None
    takes_every_core: bool = False  # so cases take turns; its results are also too large to hold

    def fetch(self, subject: Subject, cache: MeasurementCache | None) -> Measurement:
        if cache is None:
            return self.observe(subject)
        key = f"{self.key} {self.device_name(subject.device)}" if self.device_name else self.key
        return cache.fetch(subject.case, key, lambda _: self.observe(subject))

    def with_border_moved(self, outwards: bool) -> "Observer":
        return Observer(f"{self.key} border {outwards}", partial(_border_moved, self.observe, outwards))


def _border_moved(observe: Callable[[Subject], Measurement], outwards: bool, subject: Subject) -> Measurement:
    try:
        return observe(subject.once(Subject.with_border_moved, outwards))
    except InputError:
        return observe(subject)  # too small to measure once it is shrunk


def observe(
    observers: Sequence[Observer], cases: Sequence[Case], runner: Runner
) -> Iterator[list[Measurement] | Failure]:
    """For each case, what each observer found."""
    fresh = [item for item in observers if not all(_key(item, case) in runner.memory for case in cases)]
    # Many cases take a core each; a lone one shares its slices among the cores.
    jobs = runner.jobs if len(cases) == 1 and not runner.remote else 1
    work = partial(_observe_case, fresh, runner.cache, jobs, runner.device)
    mapper = runner.in_turn() if any(item.takes_every_core for item in fresh) else runner
    results = mapper.map_cases(work, cases, "Reading images") if fresh else ({} for _ in cases)
    for case, found in zip(cases, results, strict=True):
        if isinstance(found, Failure):
            yield found
        else:
            yield [found.get(item.key) or runner.memory[_key(item, case)] for item in observers]


def observe_all(observer: Observer, cases: Sequence[Case], runner: Runner) -> Iterator[Measurement]:
    """For training, where a case that cannot be read stops the work."""
    return (found for (found,) in all_usable(observe([observer], cases, runner)))


def remember(observers: Sequence[Observer], cases: Sequence[Case], runner: Runner) -> None:
    """Read each case once for all these observers, and keep the results for the rest of the run."""
    for case, found in zip(cases, observe(observers, cases, runner), strict=True):
        if not isinstance(found, Failure):
            runner.memory.update({_key(item, case): part for item, part in zip(observers, found, strict=True)})


def recall(observer: Observer, subject: Subject, runner: Runner) -> Measurement:
    return runner.memory.get(_key(observer, subject.case)) or observer.fetch(subject, runner.cache)


def keep(observer: Observer, cases: Sequence[Case], found: Sequence[Measurement], runner: Runner) -> None:
    """For results that are known to be what this observer would find."""
    runner.memory.update({_key(observer, case): item for case, item in zip(cases, found, strict=True)})


def _key(observer: Observer, case: Case) -> tuple[object, ...]:
    return observer.key, case.path, case.mask, case.reading


def _observe_case(
    observers: Sequence[Observer], cache: MeasurementCache | None, jobs: int, device: str, case: Case
) -> dict[str, Measurement]:
    subject = Subject(case, jobs, device)
    return {item.key: item.fetch(subject, cache) for item in observers}
