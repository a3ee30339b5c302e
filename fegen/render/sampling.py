"""Read eight pixels of a photograph at once, and choose how to average where it shrinks."""

import math
from typing import Any

from numba import float32, int32, uint8, uint16, uint32, uint64

from fegen.jit import inline
from fegen.render.rays import TILE
from fegen.simd import cast, gather, shuffler, view, where

ONE = 256
"""Positions are fixed-point numbers with this many steps a pixel."""

FULL_WEIGHT = 65535

# An output pixel's footprint is averaged by a grid of bilinear taps on one level of a pyramid of
# halved images. Lengths are in that level's pixels.
_LONGEST_SIDE = 6.0
_LONGEST_SHORT_SIDE = 3.0
_SHORTEST_AVERAGED = 1.5
_SIDE_A_TAP = 1.5


def _colours(first_byte: int) -> Any:
    """Widen one RGB triple in each 8 bytes to four 16-bit lanes."""
    pattern = (0, None, 1, None, 2, None, None, None)
    return shuffler(
        None if byte is None else 8 * pixel + first_byte + byte
        for pixel in range(TILE)
        for byte in pattern
    )


_top_left, _top_right, _bottom_left, _bottom_right = map(_colours, (0, 3, 2, 5))
_each_channel = shuffler(2 * pixel for pixel in range(TILE) for _ in range(4))
_high_bytes = shuffler(8 * pixel + byte for pixel in range(TILE) for byte in (1, 3, 5))


@inline
def _split(position: Any, side: int) -> Any:
    """The first of the two pixels around each position, and the second one's weight of ONE."""
    position = where(position > 0, position, 0)
    position = where(position < (side - 1) * ONE, position, (side - 1) * ONE)
    first = position >> 8
    first = where(first < side - 2, first, side - 2)
    return first, position - (first << 8)


@inline
def _scaled(values: Any, weights: Any) -> Any:
    return cast((cast(values, uint32) * cast(weights, uint32)) >> 16, uint16)


@inline
def bilinear(address: int, width: int, height: int, u: Any, v: Any, weight: int) -> Any:
    """Eight colours, times 256 and `weight` / 65536, in four 16-bit lanes each.

    The RGB image at `address` is at least 2x2. Positions past its edge take the edge's colour.
    """
    x, across = _split(u, width)
    y, down = _split(v, height)
    offsets = y * (3 * width) + (x + x + x)
    # Each read takes 8 bytes for a pair's 6. The upper one runs 2 bytes over and the lower one
    # starts 2 bytes early, so that neither leaves the image.
    top = view(gather(address, offsets, uint64), uint8)
    bottom = view(gather(address + 3 * width - 2, offsets, uint64), uint8)
    right = _each_channel(view(across, uint16))
    left = ONE - right
    upper = view(_top_left(top), uint16) * left + view(_top_right(top), uint16) * right
    lower = view(_bottom_left(bottom), uint16) * left + view(_bottom_right(bottom), uint16) * right
    below = _each_channel(view((down * weight) >> 8, uint16))
    return _scaled(upper, weight - below) + _scaled(lower, below)


@inline
def rgb_bytes(colours: Any, wanted: Any) -> Any:
    """A sum of `bilinear` results as 24 rounded bytes; black where not `wanted`."""
    return _high_bytes(view(where(wanted, view(colours + 128, uint64), 0), uint8))


@inline
def fixed(position: Any, level: int) -> Any:
    """Positions from the photograph's corner, as fixed-point pixel centres of a pyramid level."""
    return cast(position * (float32(ONE) / float32(1 << level)) + (0.5 - ONE / 2), int32)


@inline
def _taps(du: float, dv: float, side: float, shrink: float) -> tuple[int, int, int]:
    """How many taps go along one side (du, dv) of a footprint, and their fixed-point spacing."""
    # 12 x the variance that the taps must add, for the blur to equal that of a box of this side
    # over the full-size image. A pyramid level and its bilinear read already bring some.
    length = side * shrink
    lacking = length * length - float32(3) * (float32(1) - shrink * shrink)
    if lacking < float32(_SHORTEST_AVERAGED**2):
        return 1, 0, 0
    count = 2 + (length > 2 * _SIDE_A_TAP) + (length > 3 * _SIDE_A_TAP)
    spacing = float32(ONE) * math.sqrt(lacking / float32(count * count - 1)) / side
    return count, int(du * spacing), int(dv * spacing)


@inline
def footprint(u_by_x: float, v_by_x: float, u_by_y: float, v_by_y: float, levels: int) -> Any:
    """The pyramid level, and the taps across and down, for the map's derivatives at a pixel."""
    across, down = u_by_x * u_by_x + v_by_x * v_by_x, u_by_y * u_by_y + v_by_y * v_by_y
    if not max(across, down) >= float32(_SHORTEST_AVERAGED**2):
        return 0, (1, 0, 0), (1, 0, 0)
    across, down = math.sqrt(across), math.sqrt(down)
    excess = max(max(across, down) / _LONGEST_SIDE, min(across, down) / _LONGEST_SHORT_SIDE)
    level, shrink = 0, float32(1)
    while excess * shrink > 1 and level < levels - 1:
        level, shrink = level + 1, shrink * float32(0.5)
    return level, _taps(u_by_x, v_by_x, across, shrink), _taps(u_by_y, v_by_y, down, shrink)
