"""Work over many cases: a pure function mapped over an executor, with progress and a cache."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from threadpoolctl import threadpool_limits

from pellucid.core.cases import Case, Failure, ImageFile
from pellucid.core.errors import InputError, UsageError
from pellucid.core.threads import in_order

# Small cases spend their time in Python, where threads take turns. Processes do not, but take a second to start.
_FEWEST_FOR_PROCESSES = 200
_TRIED = 12
_SLOWEST_FOR_PROCESSES = 0.025  # seconds a case; slower ones are mostly in libraries, which threads do share
_WORTH_PROCESSES = 4.0  # seconds
_MOST_PROCESSES = 8

Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]
"""Wraps an iterable, given a title and its length, and shows how far it has been consumed."""


@dataclass(frozen=True, eq=False)
class Features:
    """What was computed from one case without its labels."""

    arrays: Mapping[str, np.ndarray]
    notes: tuple[str, ...] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)  # plain JSON, and bytes


class FeatureCache(Protocol):
    @property
    def work_folder(self) -> Path | None:
        """For checkpoints and spilled features: private, and on a real disk. None where it cannot be written."""
        ...

    def fingerprint(self, image: ImageFile) -> str: ...

    def fetch(self, fingerprint: str, settings: str, extract: Callable[[], Features]) -> Features: ...


@dataclass(frozen=True)
class Runner:
    """Where and how work runs. With no executor it runs in the calling thread.

    A function given to `map` may be sent to a cluster, so it must be importable (a module's function, or a
    `partial` of one), and it must use `alone()` rather than this runner.
    """

    executor: Executor | None = None
    jobs: int = 1
    cache: FeatureCache | None = None
    progress: Progress | None = None
    device: str = "cpu"  # or "auto", or any device that torch names
    remote: bool = False  # the executor's workers are other processes
    memory: dict[Any, Features] = field(default_factory=dict)  # small results that this run needs many times

    @property
    def work_folder(self) -> Path | None:
        return self.cache.work_folder if self.cache else None

    def cached(self, digest: str, settings: str, work: Callable[[], Features]) -> Features:
        """For what depends on no file. `digest` stands for the input."""
        return self.cache.fetch(digest, settings, work) if self.cache else work()

    def alone(self) -> Runner:
        """The runner for work inside a mapped function."""
        memory = {} if self.remote else self.memory
        return replace(self, executor=None, jobs=1, progress=None, remote=False, memory=memory)

    def in_turn(self) -> Runner:
        """For work that shares itself among the cores: on one machine, its items take turns."""
        return self if self.remote else replace(self, executor=None)

    def track[Item](self, items: Iterable[Item], title: str, total: int) -> Iterable[Item]:
        return self.progress(items, title, total) if self.progress else items

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Sequence[Item], title: str, light: bool = False
    ) -> Iterator[Result]:
        """Results in the order of the items. A `light` function holds no large network, so processes may share it."""
        return iter(self.track(self._results(function, items, light), title, len(items)))

    def map_cases[Result](
        self, function: Callable[[Case], Result], cases: Sequence[Case], title: str, light: bool = False
    ) -> Iterator[Result | Failure]:
        """As `map`, but an unusable case gives a `Failure` and the rest go on."""
        return self.map(partial(_attempt, function), cases, title, light)

    def _results[Item, Result](
        self, function: Callable[[Item], Result], items: Sequence[Item], light: bool
    ) -> Iterator[Result]:
        if self.executor is None:
            yield from map(function, items)
            return
        if light and not self.remote and len(items) >= _FEWEST_FOR_PROCESSES:
            yield from in_order(self.executor, function, items[:_TRIED], self.jobs)  # these load the libraries
            started = time.perf_counter()
            timed = list(in_order(self.executor, function, items[_TRIED : 2 * _TRIED], self.jobs))
            seconds_each = (time.perf_counter() - started) / _TRIED
            yield from timed
            items = items[2 * _TRIED :]
            if seconds_each < _SLOWEST_FOR_PROCESSES and seconds_each * len(items) > _WORTH_PROCESSES:
                yield from _in_processes(function, items, self.jobs)
                return
        yield from in_order(self.executor, function, items, self.jobs)


def _in_processes[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> Iterator[Result]:
    from joblib import Parallel, delayed

    parallel = Parallel(min(jobs, _MOST_PROCESSES), return_as="generator", max_nbytes=None, initializer=_on_one_core)
    yield from parallel(delayed(function)(item) for item in items)


def _on_one_core() -> None:
    import cv2

    cv2.setNumThreads(1)


@contextmanager
def threaded(jobs: int | None) -> Iterator[Runner]:
    """A runner on `jobs` threads; None or -1 takes every core."""
    jobs = (os.process_cpu_count() or 1) if jobs is None or jobs == -1 else jobs
    if jobs < 1:
        raise UsageError(f"--jobs is {jobs}. Give 1 or more, or leave it out to use every core.")
    threads = ThreadPoolExecutor(jobs) if jobs > 1 else None
    try:
        # Cases already share the cores, so a matrix product's own threads would only wait for each other.
        with threadpool_limits(1, "blas"):
            yield Runner(threads, jobs)
    finally:
        if threads is not None:
            threads.shutdown(wait=False, cancel_futures=True)


def _attempt[Result](function: Callable[[Case], Result], case: Case) -> Result | Failure:
    try:
        return function(case)
    except InputError as error:
        return Failure.of(case, error)


def all_usable[Result](results: Iterable[Result | Failure]) -> Iterator[Result]:
    """Pass the results on, then raise one error that lists every failure."""
    failures = []
    for result in results:
        if isinstance(result, Failure):
            failures.append(f"  {result.id}: {result.reason}")
        else:
            yield result
    if failures:
        raise InputError("\n".join([f"{len(failures)} of the cases cannot be used:", *failures]))
