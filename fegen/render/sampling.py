"""Bilinear reads of a photograph for one tile, in 16-bit fixed point.

Each step is a short loop of its own over the tile. One long loop has the same instructions, but
their chain of dependencies is longer than the processor can overlap.
"""

from typing import Any

import numpy as np
from numba import uint8, uint16, uint32, uint64

from fegen.jit import inline
from fegen.render.rays import PIXELS, TILE
from fegen.simd import cast, gather, load, shuffler, store, view, where

ONE = 256
"""Positions are fixed-point numbers with this many steps a pixel."""

# The parts of a tile's scratch array, which has PIXELS 32-bit values for each.
U, V, OFFSETS, WEIGHTS, SCRATCH = range(0, 5 * PIXELS, PIXELS)

# A row is blended at once. Each pixel takes four 16-bit lanes: red, green, blue and a spare.
_ROW_LANES, _ROW_BYTES = 4 * TILE, 3 * TILE


def _colours(first_byte: int) -> Any:
    """Widen one RGB triple in each 8 bytes to four 16-bit lanes."""
    pattern = (0, None, 1, None, 2, None, None, None)
    return shuffler(
        None if byte is None else 8 * pixel + first_byte + byte
        for pixel in range(TILE)
        for byte in pattern
    )


_top_left, _top_right, _bottom_left, _bottom_right = map(_colours, (0, 3, 2, 5))
_low_halves, _high_halves = (
    shuffler(2 * pixel + half for pixel in range(TILE) for _ in range(4)) for half in (0, 1)
)
_high_bytes = shuffler(8 * pixel + byte for pixel in range(TILE) for byte in (1, 3, 5))


@inline
def _split(position: Any, side: int, clamp: bool) -> Any:
    """The first of the two pixels around each position, and the second one's weight of ONE."""
    if not clamp:
        return position >> 8, position & (ONE - 1)
    position = where(position > 0, position, 0)
    position = where(position < (side - 1) * ONE, position, (side - 1) * ONE)
    first = where(position >> 8 < side - 2, position >> 8, side - 2)
    return first, position - (first << 8)


@inline
def _scaled(values: Any, weights: Any) -> Any:
    return cast((cast(values, uint32) * cast(weights, uint32)) >> 16, uint16)


@inline
def add_tap(
    scratch: np.ndarray, level: Any, shift: Any, weight: int, clamp: bool, sums: np.ndarray
) -> None:
    """Add the colours at the tile's positions, moved by `shift`, times 256 and `weight` / 65536.

    `level` is the (number, address, width, height) of an RGB image of at least 2x2. With `clamp`,
    positions past its edge take the edge's colour; without, there must be none.
    """
    number, address, width, height = level
    for i in range(0, PIXELS, TILE):
        x, right = _split((load(scratch, U + i, TILE) >> number) + shift[0], width, clamp)
        y, below = _split((load(scratch, V + i, TILE) >> number) + shift[1], height, clamp)
        store(scratch, OFFSETS + i, y * (3 * width) + (x + x + x))
        store(scratch, WEIGHTS + i, right | ((below * weight) >> 8 << 16))
    for i in range(0, PIXELS, TILE):
        # Each read takes 8 bytes for a pair's 6. The upper one runs 2 bytes over and the lower one
        # starts 2 bytes early, so that neither leaves the image.
        top = view(gather(address, scratch, OFFSETS + i, TILE, uint64), uint8)
        bottom = view(gather(address + 3 * width - 2, scratch, OFFSETS + i, TILE, uint64), uint8)
        weights = view(load(scratch, WEIGHTS + i, TILE), uint16)
        across, down = _low_halves(weights), _high_halves(weights)
        upper = view(_top_left(top), uint16) * (ONE - across)
        upper = upper + view(_top_right(top), uint16) * across
        lower = view(_bottom_left(bottom), uint16) * (ONE - across)
        lower = lower + view(_bottom_right(bottom), uint16) * across
        colours = _scaled(upper, weight - down) + _scaled(lower, down)
        store(sums, 4 * i, load(sums, 4 * i, _ROW_LANES) + colours)


@inline
def write_colours(
    sums: np.ndarray, scratch: np.ndarray, whole: bool, image: np.ndarray, corner: int, stride: int
) -> None:
    """Round the sums into the tile whose first pixel is number `corner`, and zero them again.

    Unless the tile is drawn `whole`, pixels whose U is negative keep their colour.
    """
    for j in range(TILE):
        out = 3 * (corner + j * stride)
        total = load(sums, j * _ROW_LANES, _ROW_LANES)
        store(sums, j * _ROW_LANES, total & 0)
        if whole:
            store(image, out, _high_bytes(view(total + 128, uint8)))
        else:
            kept = where(load(scratch, U + j * TILE, TILE) >= 0, view(total + 128, uint64), 0)
            store(image, out, load(image, out, _ROW_BYTES) | _high_bytes(view(kept, uint8)))
