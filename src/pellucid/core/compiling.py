"""Compiling kernels with Numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class _QuickCache(FunctionCache):
    """Numba's own cache readies the whole compiler before it loads anything, which takes a third of a short command.

    Finished machine code needs only the runtime. Where none is found, compiling readies the rest.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A kernel that frees the GIL, and whose machine code is kept for later runs.

    Kernels use Python's `sum`, `min` and `max`: loading one that calls an array's own imports SciPy too.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        kernel = njit(nogil=True, error_model="numpy", **options)(function)
        # Raised where neither the install nor the home folder is writable; each run then compiles afresh.
        with suppress(RuntimeError):
            kernel._cache = _QuickCache(function)
        return kernel

    return decorate
