"""Compiling kernels with Numba.

The first run after installing waits for them. Whole-array expressions and kernels that only call others are the slowest
to compile, so those stay in Python.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba

from pellucid.core.folders import cache_folder


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A kernel that frees the GIL, and whose machine code is kept for later runs."""
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

    def decorate(function: Callable[..., Any]) -> Any:
        # Numba raises this where it can write neither beside the install nor in the home folder.
        with suppress(RuntimeError):
            return numba.njit(cache=True, **options)(function)
        with suppress(RuntimeError, OSError):
            cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            numba.config.CACHE_DIR = str(cache_folder() / "kernels")  # type: ignore[attr-defined]
            return numba.njit(cache=True, **options)(function)
        return numba.njit(**options)(function)

    return decorate
