"""Work over many cases: a pure function mapped over an executor, with progress and a cache."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np

from pellucid.core.cases import Case, Failure
from pellucid.core.errors import InputError, UsageError
from pellucid.core.threads import in_order

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]
"""Wraps an iterable, given a title and its length, and shows how far it has been consumed."""


@dataclass(frozen=True, eq=False)
class Measurement:
    """What was computed from one case without its labels."""

    arrays: Mapping[str, np.ndarray]
    notes: tuple[str, ...] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)  # plain JSON, and bytes


class MeasurementCache(Protocol):
    @property
    def work_folder(self) -> Path | None:
        """For checkpoints and spilled features: private, and on a real disk. None where it cannot be written."""
        ...

    def fetch(self, case: Case, settings: str, measure: Callable[[Case], Measurement]) -> Measurement: ...


@dataclass(frozen=True)
class Runner:
    """Where and how work runs. With no executor it runs in the calling thread.

    A function given to `map` may be sent to a cluster, so it must be importable (a module's function, or a
    `partial` of one), and it must use `alone()` rather than this runner.
    """

    executor: Executor | None = None
    jobs: int = 1
    cache: MeasurementCache | None = None
    progress: Progress | None = None
    device: str = "cpu"  # or "auto", or any device that torch names
    remote: bool = False  # the executor's workers are other processes
    memory: dict[Any, Measurement] = field(default_factory=dict)  # small results that this run needs many times

    @property
    def work_folder(self) -> Path | None:
        return self.cache.work_folder if self.cache else None

    def alone(self) -> "Runner":
        """The runner for work inside a mapped function."""
        memory = {} if self.remote else self.memory
        return replace(self, executor=None, jobs=1, progress=None, remote=False, memory=memory)

    def in_turn(self) -> "Runner":
        """For work that shares itself among the cores: on one machine, its items take turns."""
        return self if self.remote else replace(self, executor=None)

    def track(self, items: Iterable[Item], title: str, total: int) -> Iterable[Item]:
        return self.progress(items, title, total) if self.progress else items

    def map(self, function: Callable[[Item], Result], items: Sequence[Item], title: str) -> Iterator[Result]:
        """Results in the order of the items."""
        return iter(self.track(self._results(function, items), title, len(items)))

    def map_cases(
        self, function: Callable[[Case], Result], cases: Sequence[Case], title: str
    ) -> Iterator[Result | Failure]:
        """As `map`, but an unusable case gives a `Failure` and the rest go on."""
        return self.map(partial(_attempt, function), cases, title)

    def measure(
        self, function: Callable[[Case], Measurement], cases: Sequence[Case], settings: str, title: str
    ) -> Iterator[Measurement | Failure]:
        """As `map_cases`, through the cache. `settings` must name all that the function depends on."""
        if self.cache is not None:
            function = partial(self.cache.fetch, settings=settings, measure=function)
        return self.map_cases(function, cases, title)

    def _results(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        if self.executor is None:
            yield from map(function, items)
        else:
            yield from in_order(self.executor, function, items, self.jobs)


def core_count() -> int:
    """The cores that this process may use, which under a batch system is fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def threaded(jobs: int | None) -> Iterator[Runner]:
    """A runner on `jobs` threads; None or -1 takes every core."""
    jobs = core_count() if jobs is None or jobs == -1 else jobs
    if jobs < 1:
        raise UsageError(f"--jobs is {jobs}. Give 1 or more, or leave it out to use every core.")
    threads = ThreadPoolExecutor(jobs) if jobs > 1 else None
    try:
        yield Runner(threads, jobs)
    finally:
        if threads is not None:
            threads.shutdown(wait=False, cancel_futures=True)


def _attempt(function: Callable[[Case], Result], case: Case) -> Result | Failure:
    try:
        return function(case)
    except InputError as error:
        return Failure.of(case, error)


def all_usable(outcomes: Iterable[Result | Failure]) -> Iterator[Result]:
    """Pass the results on, then raise one error that lists every failure."""
    failures = []
    for outcome in outcomes:
        if isinstance(outcome, Failure):
            failures.append(f"  {outcome.id}: {outcome.reason}")
        else:
            yield outcome
    if failures:
        raise InputError("\n".join([f"{len(failures)} of the cases cannot be used:", *failures]))
