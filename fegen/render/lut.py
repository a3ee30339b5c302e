"""The look-up table: where each output pixel's ray meets the photograph."""

from typing import Any

import numpy as np

from fegen.jit import inline, kernel
from fegen.render.rays import TILE, RayTable
from fegen.simd import load, store, where


def corner_homography(homography: np.ndarray) -> np.ndarray:
    """The kernels count source positions from the photograph's corner, so that flooring rounds."""
    return (_HALF_PIXEL @ homography).astype(np.float32)


_HALF_PIXEL = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])


@inline
def rows_of(h: np.ndarray) -> Any:
    """A homography as scalars, which stay in registers, with the 2 of (2a, 2b, ...) folded in."""
    return (
        (h[0, 0] + h[0, 0], h[0, 1] + h[0, 1], h[0, 2]),
        (h[1, 0] + h[1, 0], h[1, 1] + h[1, 1], h[1, 2]),
        (h[2, 0] + h[2, 0], h[2, 1] + h[2, 1], h[2, 2]),
    )


@inline
def locate(h: Any, a: Any, b: Any) -> Any:
    """The source position (u, v) of stereographic points, and 1 / w, which is positive in front."""
    z = np.float32(1) - a * a - b * b
    scale = np.float32(1) / (a * h[2][0] + b * h[2][1] + z * h[2][2])
    u = (a * h[0][0] + b * h[0][1] + z * h[0][2]) * scale
    v = (a * h[1][0] + b * h[1][1] + z * h[1][2]) * scale
    return u, v, scale


@inline
def derivative(h: Any, a: float, b: float, da: float, db: float) -> Any:
    """How the source position changes as the stereographic point moves by (da, db)."""
    u, v, scale = locate(h, a, b)
    dz = np.float32(-2) * (a * da + b * db)
    dw = da * h[2][0] + db * h[2][1] + dz * h[2][2]
    du = da * h[0][0] + db * h[0][1] + dz * h[0][2] - u * dw
    dv = da * h[1][0] + db * h[1][1] + dz * h[1][2] - v * dw
    return du * scale, dv * scale


def lookup_table(rays: RayTable, homography: np.ndarray) -> np.ndarray:
    """(H, W, 2) float32 source pixels, as `cv2.remap` takes them; NaN where there is none.

    The renderer makes the same table a tile at a time, so that it never leaves the cache. This
    whole one is for warping further layers, such as depth, with a sample's homography.
    """
    planes = np.empty((2, *(side * TILE for side in rays.seen.shape)), np.float32)
    _fill(rays.points, corner_homography(homography), planes[0], planes[1])
    width, height = rays.camera.size
    return np.stack(tuple(planes[:, :height, :width]), axis=-1)


@kernel
def _fill(points: np.ndarray, homography: np.ndarray, us: np.ndarray, vs: np.ndarray) -> None:
    h = rows_of(homography)
    columns = points.shape[1]
    for y in range(us.shape[0]):
        for column in range(columns):
            at = ((y // TILE * columns + column) * TILE + y % TILE) * 2 * TILE
            u, v, scale = locate(h, load(points, at, TILE), load(points, at + TILE, TILE))
            store(us, (y * columns + column) * TILE, where(scale > 0, u - 0.5, np.nan))
            store(vs, (y * columns + column) * TILE, where(scale > 0, v - 0.5, np.nan))
