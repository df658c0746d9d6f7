"""A function mapped over items, in order, with few results held at once."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor

# Enough to keep every worker busy, and few enough that memory does not grow with the items.
_QUEUED_PER_JOB = 4


def in_order[Item, Result](
    executor: Executor, function: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) >= _QUEUED_PER_JOB * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def through_threads[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> Iterator[Result]:
    """For the slices or views of a lone case."""
    if jobs == 1 or len(items) == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(jobs) as threads:
        yield from in_order(threads, function, items, jobs)


def in_threads[Item, Result](function: Callable[[Item], Result], items: Sequence[Item], jobs: int) -> list[Result]:
    return list(through_threads(function, items, jobs))
