"""Compiling kernels with Numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A kernel that frees the GIL, and whose machine code is kept for later runs."""

    def decorate(function: Callable[..., Any]) -> Any:
        kernel = njit(nogil=True, error_model="numpy", **options)(function)
        # Raised where neither the install nor the home folder is writable; each run then compiles afresh.
        with suppress(RuntimeError):
            kernel.enable_caching()
        return kernel

    return decorate
