"""Ask for memory before the warp needs it.

A variant touches more than a core's own cache holds, and the processor cannot foresee a gather.
"""

from typing import Any

import numpy as np
from numba import int32

from fegen.jit import inline
from fegen.render.rays import TILE
from fegen.render.sampling import OFFSETS
from fegen.simd import cast, load, prefetch, store

_AHEAD = 3
"""In tiles."""
_MOST_ROWS = 6
_PROBES = 2 * TILE
_STEPS = np.arange(TILE) - TILE // 2
_DIAGONALS = np.array([np.r_[_STEPS, -_STEPS] + _AHEAD * TILE, np.r_[_STEPS, _STEPS + 0.5]], "f4")
"""Each x, then each y, from a tile's middle. At any roll they cross every row that a tile reads."""


@inline
def read_ahead(
    points: np.ndarray,
    tile: int,
    middle: Any,
    by_x: Any,
    by_y: Any,
    source: Any,
    level: Any,
    scratch: np.ndarray,
) -> None:
    """Prefetch for a tile further right, given this one's source position and its derivatives."""
    for j in range(TILE):
        prefetch(points.ctypes.data + ((tile + _AHEAD) * TILE + j) * points.strides[2])
    x, y = load(_DIAGONALS, 0, _PROBES), load(_DIAGONALS, _PROBES, _PROBES)
    u = cast(x * by_x[0] + y * by_y[0] + middle[0], int32)
    v = cast(x * by_x[1] + y * by_y[1] + middle[1], int32)
    number, address, width, _ = level
    store(scratch, OFFSETS, ((v >> number) * width + (u >> number)) * 3)
    store(scratch, OFFSETS + _PROBES, u * source[3] + v * source[4])
    rows = min(int(max(abs(by_x[1]), abs(by_y[1]))) >> number, _MOST_ROWS)
    for row in range(max(rows, 1)):  # where the photograph shrinks, a pixel reads several
        for k in range(_PROBES):
            prefetch(address + row * 3 * width + scratch[OFFSETS + k])
    for k in range(_PROBES if rows > 1 else TILE):
        prefetch(source[2] + scratch[OFFSETS + _PROBES + k])
