"""The one policy for compiling kernels with numba."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use and keep the machine code on disk."""
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})(function)


def inline(function: Callable[..., Any]) -> Any:
    """Compile a helper into the kernels that call it."""
    return numba.njit(error_model="numpy", forceinline=True, fastmath={"contract"})(function)
