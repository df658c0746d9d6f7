"""A dask.distributed cluster as a runner's executor."""

import logging
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from typing import Any

from distributed import Client, KilledWorker
from distributed.client import ClosedClientError
from distributed.comm import CommClosedError

from pellucid.core.errors import UsageError
from pellucid.runtime.runner import Runner

_CONNECT_SECONDS = 20
# Workers may still be in a batch queue, so enough tasks are kept waiting for those that join later.
_FEWEST_JOBS = 64


@contextmanager
def on_cluster(address: str) -> Iterator[Runner]:
    # Dask logs a traceback for every task that a lost scheduler takes with it; one message says it all.
    logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL + 1)
    warnings.filterwarnings("ignore", "Sending large graph")  # a network, which is sent once
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(
            f"--cluster {address}: no scheduler answers ({error}). Start one, or correct the address."
        ) from error
    with client:
        try:
            threads = sum(client.nthreads().values())
            if not threads:
                logging.getLogger("pellucid").warning(f"Waiting for workers: the scheduler at {address} has none yet.")
            yield Runner(_SharingExecutor(client), max(threads, _FEWEST_JOBS), remote=True)
        except KilledWorker as error:
            raise UsageError(
                f"--cluster {address}: workers kept dying on one task. Give them more memory, and run "
                "again; finished cases are cached."
            ) from error
        except (CancelledError, CommClosedError, ClosedClientError) as error:
            raise UsageError(
                f"--cluster {address}: the scheduler stopped answering. Start it again, and repeat the command; "
                "finished cases are cached."
            ) from error


class _SharingExecutor(Executor):
    """Sends each mapped function once, since one may hold a whole network.

    It travels as a task rather than as scattered data, so that it outlives the worker that held it.
    """

    def __init__(self, client: Client) -> None:
        self._client = client
        self._executor = client.get_executor(pure=False)
        self._function: object = None
        self._shared: object = None

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        if function is not self._function:
            self._function = function
            self._shared = self._client.submit(_Parcel(function), pure=False)
        future: Future[Any] = self._executor.submit(_call, self._shared, _Parcel(arguments))
        return future


class _Parcel:
    """Hides its content from Dask, which would take tuples and dataclasses apart."""

    def __init__(self, content: Any) -> None:
        self._content = content

    def __call__(self) -> Any:
        return self._content


def _call(function: Callable[..., Any], arguments: _Parcel) -> Any:
    return function(*arguments())
