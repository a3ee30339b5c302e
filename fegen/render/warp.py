"""The kernel that draws one photograph, and its regions, into a fisheye frame."""

import math
from typing import Any

import numpy as np
from numba import int32, uint16

from fegen.jit import inline, kernel
from fegen.render.footprint import SINGLE_TAP, footprint
from fegen.render.lut import derivative, locate, rows_of
from fegen.render.rays import A_BY_X, A_BY_Y, B_BY_X, B_BY_Y, PIXELS, RADIUS, TILE
from fegen.render.read_ahead import read_ahead
from fegen.render.sampling import OFFSETS, ONE, SCRATCH, U, V, add_tap, write_colours
from fegen.simd import bits, cast, count_bits, gather, load, lowest_bit, store, where

_MIDDLE = PIXELS // 2 + TILE // 2
_MARGIN = 8
"""A tile that lies this many source pixels inside the photograph needs no test by pixel."""


@inline
def _edge_normals(h: np.ndarray, width: int, height: int) -> Any:
    """Lanes of x, y and z: the inward unit normals of planes through the camera.

    Four hold the photograph's edges, and four the edges of its margin.
    """
    normals = np.empty((3, 8), np.float32)
    for i in range(8):
        axis, far, inset = i & 1, i >> 1 & 1, _MARGIN * (i >> 2)
        edge = (height if axis else width) - inset if far else inset
        x, y, z = (
            h[axis, 0] - edge * h[2, 0],
            h[axis, 1] - edge * h[2, 1],
            h[axis, 2] - edge * h[2, 2],
        )
        scale = (1 - 2 * far) / math.sqrt(x * x + y * y + z * z)
        normals[0, i], normals[1, i], normals[2, i] = x * scale, y * scale, z * scale
    return load(normals, 0, 8), load(normals, 8, 8), load(normals, 16, 8)


@inline
def _look_up(
    h: Any,
    points: np.ndarray,
    tile: int,
    source: Any,
    whole: bool,
    regions: np.ndarray,
    corner: int,
    scratch: np.ndarray,
) -> int:
    """Put the tile's look-up table in `scratch`, and return a bit for each pixel to draw.

    U is -1 in the others. OFFSETS gets the place of each pixel's nearest region.
    """
    width, height, _, x_step, y_step = source
    covered = -1 if whole else 0
    for j in range(TILE):
        at = (tile * TILE + j) * 2 * TILE
        u, v, scale = locate(h, load(points, at, TILE), load(points, at + TILE, TILE))
        if whole:
            x, y = cast(u * ONE + 0.5, int32), cast(v * ONE + 0.5, int32)
        else:
            wanted = (scale > 0) & (u >= 0) & (u < width) & (v >= 0) & (v < height)
            wanted = wanted & (load(regions, corner + j * regions.shape[1], TILE) == 0)
            covered |= bits(wanted) << (j * TILE)
            u, v = where(wanted, u, 0), where(wanted, v, 0)
            x, y = where(wanted, cast(u * ONE + 0.5, int32), -1), cast(v * ONE + 0.5, int32)
        store(scratch, U + j * TILE, x)
        store(scratch, V + j * TILE, y)
        store(scratch, OFFSETS + j * TILE, cast(u, int32) * x_step + cast(v, int32) * y_step)
    return covered


@inline
def _write_regions(
    scratch: np.ndarray, address: int, first: int, whole: bool, regions: np.ndarray, corner: int
) -> None:
    for j in range(TILE):
        out = corner + j * regions.shape[1]
        drawn = gather(address, scratch, OFFSETS + j * TILE, TILE, uint16) + first
        if not whole:
            drawn = where(load(scratch, U + j * TILE, TILE) >= 0, drawn, load(regions, out, TILE))
        store(regions, out, drawn)


@kernel
def warp(
    points: np.ndarray,
    tiles: np.ndarray,
    homography: np.ndarray,
    source: tuple[int, int, int, int, int],
    levels: np.ndarray,
    average: bool,
    first_region: int,
    image: np.ndarray,
    regions: np.ndarray,
    empty: np.ndarray,
) -> tuple[int, int]:
    """Draw into those pixels that are still empty.

    Returns how many were drawn, and the deepest level that a tile needed and that is not yet made,
    or 0. Such tiles are left empty, for another call.

    `points` and `tiles` are a RayTable's, and `source` and `levels` a Texture's. An empty pixel is
    black in `image` and 0 in `regions`; `empty` counts them by tile. The photograph's region r is
    drawn as `first_region` + r.
    """
    h = rows_of(homography)
    normal_x, normal_y, normal_z = _edge_normals(homography, source[0], source[1])
    scratch, sums = np.empty(SCRATCH, np.int32), np.zeros(4 * PIXELS, np.uint16)
    drawn = lacking = 0
    for row in range(empty.shape[0]):
        for column in range(empty.shape[1]):
            heights = normal_x * tiles[row, column, 0] + normal_y * tiles[row, column, 1]
            heights = heights + normal_z * tiles[row, column, 2]
            radius = tiles[row, column, RADIUS]
            if bits(heights < -radius) & 15 or empty[row, column] == 0:
                continue
            whole = bits(heights > radius) == 255 and empty[row, column] == PIXELS
            tile, corner = row * empty.shape[1] + column, (row * regions.shape[1] + column) * TILE
            covered = _look_up(h, points, tile, source, whole, regions, corner, scratch)
            if covered == 0:
                continue
            j, i = divmod(_MIDDLE if covered >> _MIDDLE & 1 else lowest_bit(covered), TILE)
            a, b = points[row, column, j, 0, i], points[row, column, j, 1, i]
            by_x = derivative(h, a, b, tiles[row, column, A_BY_X], tiles[row, column, B_BY_X])
            by_y = derivative(h, a, b, tiles[row, column, A_BY_Y], tiles[row, column, B_BY_Y])
            number, across, down = 0, SINGLE_TAP, SINGLE_TAP
            if average:
                number, across, down = footprint(by_x, by_y, len(levels))
            level = (number, levels[number, 0], levels[number, 1], levels[number, 2])
            if level[1] == 0:
                lacking = max(lacking, number)
                continue
            drawn += count_bits(covered)
            empty[row, column] -= count_bits(covered)
            _write_regions(scratch, source[2], first_region, whole, regions, corner)
            read_ahead(points, tile, locate(h, a, b), by_x, by_y, source, level, scratch)

            # Up to three taps each way stay well within the margin.
            clamp = not whole or number > 0 or across[0] > 3 or down[0] > 3
            # From the first tap to the last is twice the way from the centre to either; and a
            # pixel's centre is half a pixel from its corner.
            u = -((across[0] - 1) * across[1] + (down[0] - 1) * down[1] + ONE) >> 1
            v = -((across[0] - 1) * across[2] + (down[0] - 1) * down[2] + ONE) >> 1
            weight = 65535 // np.uint32(across[0] * down[0])
            for m in range(down[0]):
                for n in range(across[0]):
                    shift = (u + n * across[1] + m * down[1], v + n * across[2] + m * down[2])
                    add_tap(scratch, level, shift, weight, clamp, sums)
            write_colours(sums, scratch, whole, image, corner, regions.shape[1])
    return drawn, lacking
