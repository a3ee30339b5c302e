"""How to average the part of a photograph that one output pixel covers.

The footprint is read by a grid of bilinear taps on one level of a pyramid of halved images.
Taps are never much denser than that level's pixels, so the photograph's area bounds their cost.
"""

import math
from typing import Any

from numba import float32

from fegen.jit import inline
from fegen.render.sampling import ONE

# Lengths are in pixels of the chosen level.
_SHORTEST_AVERAGED = 1.5
_SHORTEST_SECOND_SIDE = 1.2
_SIDE_A_TAP = 1.4
_LONGEST_SHORT_SIDE = 6.0
_LONGEST_SIDE = 12.0

SINGLE_TAP = (1, 0, 0)


@inline
def _taps(du: float, dv: float, side: float, shrink: float) -> tuple[int, int, int]:
    """How many taps go along one side (du, dv) of a footprint, and their fixed-point spacing."""
    # The taps spread evenly over a box of side sqrt(lacking). That is less than the footprint on
    # a halved level, which has blur of its own; variances add, and a box's is side² / 12.
    length = side * shrink
    lacking = length * length - float32(3) * (float32(1) - shrink * shrink)
    if not float32(_SHORTEST_SECOND_SIDE**2) <= lacking <= float32(2 * _LONGEST_SIDE**2):
        return SINGLE_TAP  # the upper bound is passed only where the pyramid has run out
    count = max(2, 1 + int(length * float32(1 / _SIDE_A_TAP)))
    spacing = float32(ONE) * math.sqrt(lacking) / (float32(count) * side)
    return count, int(du * spacing), int(dv * spacing)


@inline
def footprint(by_x: Any, by_y: Any, levels: int) -> Any:
    """The level, and the taps across and down, from the source position's two derivatives."""
    across, down = by_x[0] * by_x[0] + by_x[1] * by_x[1], by_y[0] * by_y[0] + by_y[1] * by_y[1]
    if not max(across, down) >= float32(_SHORTEST_AVERAGED**2):
        return 0, SINGLE_TAP, SINGLE_TAP
    across, down = math.sqrt(across), math.sqrt(down)
    excess = max(max(across, down) / _LONGEST_SIDE, min(across, down) / _LONGEST_SHORT_SIDE)
    level, shrink = 0, float32(1)
    while excess * shrink > 1 and level < levels - 1:
        level, shrink = level + 1, shrink * float32(0.5)
    return level, _taps(by_x[0], by_x[1], across, shrink), _taps(by_y[0], by_y[1], down, shrink)
