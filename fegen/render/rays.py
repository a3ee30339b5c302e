"""A camera's rays, laid out for the kernels. This is all that depends on the lens."""

import math

import numpy as np

from fegen.cameras import Camera
from fegen.jit import kernel

TILE = 8
"""The kernels work on squares of this many pixels a side; a row of one is a vector."""
PIXELS = TILE * TILE

# The columns of `RayTable.tiles`.
CENTRE_X, CENTRE_Y, CENTRE_Z, RADIUS, A_BY_X, B_BY_X, A_BY_Y, B_BY_Y = range(8)


class RayTable:
    """Each pixel's ray as a stereographic point (a, b), which stands for (2a, 2b, 1 - a² - b²).

    A homography ignores a ray's length, so two numbers do, and they stay accurate far past 90°.
    """

    def __init__(self, camera: Camera):
        self.camera = camera
        grid = tuple(-(-side // TILE) for side in camera.size[::-1])
        self.points = np.full((*grid, TILE, 2, TILE), np.nan, np.float32)
        """By tile row, tile column and pixel row: eight a, then eight b. NaN where unseen."""
        self.tiles = np.zeros((*grid, 8), np.float32)
        """By tile: a ball around its unit rays, and the mean step in (a, b) between pixels."""
        self.seen = np.zeros(grid, np.uint8)
        """By tile: how many of its pixels the lens sees."""
        rays = camera.rays(np.float32)
        self.solid_angle: float = _tabulate(rays, self.points, self.tiles, self.seen)
        self.seen_pixels = int(self.seen.sum())
        step = max(1, round(math.sqrt(self.seen_pixels / 8192)))
        some = rays[step // 2 :: step, step // 2 :: step]
        probes = some[~np.isnan(some[..., 0])].astype(np.float64)
        self.probes = probes / np.linalg.norm(probes, axis=1, keepdims=True)
        """The unit rays of a few thousand pixels, spread evenly over what the lens sees."""


@kernel
def _tabulate(rays: np.ndarray, points: np.ndarray, tiles: np.ndarray, seen: np.ndarray) -> float:
    solid_angle = 0.0
    for row in range(seen.shape[0]):
        for column in range(seen.shape[1]):
            block = rays[row * TILE : (row + 1) * TILE, column * TILE : (column + 1) * TILE]
            ab, tile = points[row, column], tiles[row, column]
            count, sum_x, sum_y, sum_z = 0, 0.0, 0.0, 0.0
            for j in range(block.shape[0]):
                for i in range(block.shape[1]):
                    x, y, z = block[j, i, 0], block[j, i, 1], block[j, i, 2]
                    # 1 + z, in a form that keeps its digits as z nears -1
                    depth = 1.0 + z if z > 0 else (x * x + y * y) / (1.0 - z)
                    if depth > 1e-9:
                        ab[j, 0, i], ab[j, 1, i] = x / depth, y / depth
                        count, sum_x, sum_y, sum_z = count + 1, sum_x + x, sum_y + y, sum_z + z
            seen[row, column] = count
            if count == 0:
                continue
            x, y, z = sum_x / count, sum_y / count, sum_z / count
            radius = 0.0
            for j in range(block.shape[0]):
                for i in range(block.shape[1]):
                    dx, dy, dz = block[j, i, 0] - x, block[j, i, 1] - y, block[j, i, 2] - z
                    if dx * dx + dy * dy + dz * dz > radius:
                        radius = dx * dx + dy * dy + dz * dz
            tile[CENTRE_X], tile[CENTRE_Y], tile[CENTRE_Z] = x, y, z
            tile[RADIUS] = math.sqrt(radius) + 1e-5
            for down in range(2):
                pairs, da, db = 0, 0.0, 0.0
                for j in range(TILE - down):
                    for i in range(TILE - 1 + down):
                        step = ab[j + down, 0, i + 1 - down] - ab[j, 0, i]
                        if not math.isnan(step):
                            pairs, da = pairs + 1, da + step
                            db += ab[j + down, 1, i + 1 - down] - ab[j, 1, i]
                tile[A_BY_X + 2 * down] = da / max(pairs, 1)
                tile[B_BY_X + 2 * down] = db / max(pairs, 1)
            area = abs(tile[A_BY_X] * tile[B_BY_Y] - tile[B_BY_X] * tile[A_BY_Y])
            solid_angle += count * area * (1 + z) ** 2
    return solid_angle
