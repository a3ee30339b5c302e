"""The kernel that draws one photograph, and its regions, into a fisheye frame."""

import math
from typing import Any

import numpy as np
from numba import int32, uint16

from fegen.jit import inline, kernel
from fegen.render.lut import locate, rows_of
from fegen.render.rays import A_BY_X, A_BY_Y, B_BY_X, B_BY_Y, RADIUS, TILE
from fegen.render.sampling import FULL_WEIGHT, bilinear, fixed, footprint, rgb_bytes
from fegen.simd import bits, cast, count_bits, gather, load, lowest_bit, store, where

_MIDDLE = TILE * TILE // 2 + TILE // 2
_ROW_BYTES = 3 * TILE


@inline
def _unit(x: float, y: float, z: float) -> Any:
    scale = np.float32(1) / np.float32(math.sqrt(x * x + y * y + z * z))
    return x * scale, y * scale, z * scale


@inline
def _edge_normals(h: np.ndarray, axis: int, side: int) -> Any:
    """The inward normals of the planes through the camera and two opposite edges."""
    far = np.float32(side)
    return _unit(h[axis, 0], h[axis, 1], h[axis, 2]), _unit(
        far * h[2, 0] - h[axis, 0], far * h[2, 1] - h[axis, 1], far * h[2, 2] - h[axis, 2]
    )


@inline
def _height_over(normal: Any, tiles: np.ndarray, tile: int) -> float:
    return normal[0] * tiles[tile, 0] + normal[1] * tiles[tile, 1] + normal[2] * tiles[tile, 2]


@inline
def _derivative(h: Any, a: float, b: float, da: float, db: float) -> Any:
    """How the source position changes as the stereographic point moves by (da, db)."""
    u, v, scale = locate(h, a, b)
    dz = np.float32(-2) * (a * da + b * db)
    dw = da * h[2][0] + db * h[2][1] + dz * h[2][2]
    du = da * h[0][0] + db * h[0][1] + dz * h[0][2] - u * dw
    dv = da * h[1][0] + db * h[1][1] + dz * h[1][2] - v * dw
    return du * scale, dv * scale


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
) -> int:
    """Draw into those pixels that are still empty, and return how many were drawn.

    `points` and `tiles` are a RayTable's, and `source` and `levels` a Texture's. An empty pixel is
    black in `image` and 0 in `regions`; `empty` counts them by tile. The photograph's region r is
    drawn as `first_region` + r.
    """
    width, height, labels, label_x_step, label_y_step = source
    h = rows_of(homography)
    left, right = _edge_normals(homography, 0, width)
    top, bottom = _edge_normals(homography, 1, height)
    tiles, points = tiles.reshape(-1, tiles.shape[2]), points.reshape(-1)
    lut = np.empty(2 * TILE * TILE, np.float32)
    drawn = 0
    for row in range(empty.shape[0]):
        for column in range(empty.shape[1]):
            tile = row * empty.shape[1] + column
            inside = min(
                min(_height_over(left, tiles, tile), _height_over(right, tiles, tile)),
                min(_height_over(top, tiles, tile), _height_over(bottom, tiles, tile)),
            )
            if empty[row, column] == 0 or inside < -tiles[tile, RADIUS]:
                continue

            # The tile's look-up table, with u = -1 in each pixel that is not to be drawn.
            corner = row * TILE * regions.shape[1] + column * TILE
            covered = 0
            for j in range(TILE):
                at, out = (tile * TILE + j) * 2 * TILE, corner + j * regions.shape[1]
                u, v, scale = locate(h, load(points, at, TILE), load(points, at + TILE, TILE))
                before = load(regions, out, TILE)
                wanted = (scale > 0) & (u >= 0) & (u < width) & (v >= 0) & (v < height)
                wanted = wanted & (before == 0)
                u, v = where(wanted, u, 0), where(wanted, v, 0)
                nearest = cast(u, int32) * label_x_step + cast(v, int32) * label_y_step
                after = gather(labels, nearest, uint16) + first_region
                store(regions, out, where(wanted, after, before))
                store(lut, 2 * j * TILE, where(wanted, u, -1))
                store(lut, (2 * j + 1) * TILE, v)
                covered |= bits(wanted) << (j * TILE)
            if covered == 0:
                continue
            drawn += count_bits(covered)
            empty[row, column] -= count_bits(covered)

            level, across, down = 0, (1, 0, 0), (1, 0, 0)
            if average:
                pixel = _MIDDLE if covered >> _MIDDLE & 1 else lowest_bit(covered)
                at = (tile * TILE + pixel // TILE) * 2 * TILE + pixel % TILE
                a, b = points[at], points[at + TILE]
                by_x = _derivative(h, a, b, tiles[tile, A_BY_X], tiles[tile, B_BY_X])
                by_y = _derivative(h, a, b, tiles[tile, A_BY_Y], tiles[tile, B_BY_Y])
                level, across, down = footprint(by_x[0], by_x[1], by_y[0], by_y[1], len(levels))
            address, level_width, level_height = (
                levels[level, 0],
                levels[level, 1],
                levels[level, 2],
            )
            weight = FULL_WEIGHT // np.uint32(across[0] * down[0])
            first_u = -((across[0] - 1) * across[1] + (down[0] - 1) * down[1]) >> 1
            first_v = -((across[0] - 1) * across[2] + (down[0] - 1) * down[2]) >> 1

            for j in range(TILE):
                u, v = load(lut, 2 * j * TILE, TILE), load(lut, (2 * j + 1) * TILE, TILE)
                x, y = fixed(u, level) + first_u, fixed(v, level) + first_v
                total = bilinear(address, level_width, level_height, x, y, weight)
                for m in range(down[0]):
                    for n in range(m == 0, across[0]):
                        tap_x = x + (n * across[1] + m * down[1])
                        tap_y = y + (n * across[2] + m * down[2])
                        total = total + bilinear(
                            address, level_width, level_height, tap_x, tap_y, weight
                        )
                out = 3 * (corner + j * regions.shape[1])
                store(image, out, load(image, out, _ROW_BYTES) | rgb_bytes(total, u >= 0))
    return drawn
