"""Kernels that read labels off the warped regions. They work on runs, not on pixels."""

import numpy as np
from numba import int64

from fegen.jit import kernel
from fegen.render.lut import locate, rows_of
from fegen.render.rays import A_BY_X, A_BY_Y, B_BY_X, B_BY_Y, TILE
from fegen.simd import bits, load, lowest_bit, prefetch

SCAN = 32
"""`find_runs` reads up to this many values past the end of its plane."""

# The columns of `trace`'s table, which has a row for each annotation.
FIRST_RUN, END_RUN, AREA, LEFT, RIGHT = range(5)


@kernel
def find_runs(regions: np.ndarray, width: int, height: int, runs: np.ndarray) -> int:
    """Fill `runs` with (y, first x, last x + 1, region) wherever something is drawn; count them."""
    count = 0
    for y in range(height):
        row, start = y * regions.shape[1], 0
        for x in range(0, width, SCAN):
            ends = bits(load(regions, row + x, SCAN) != load(regions, row + x + 1, SCAN))
            if width - x <= SCAN:
                last = 1 << (width - x - 1)
                ends = ends & (last - 1) | last
            while ends:
                stop = x + lowest_bit(ends) + 1
                runs[count, 0], runs[count, 1], runs[count, 2] = y, start, stop
                runs[count, 3] = regions[y, start]
                count += regions[y, start] != 0
                start = stop
                ends &= ends - 1
    return count


@kernel
def paint(runs: np.ndarray, values: np.ndarray, plane: np.ndarray) -> None:
    """Give each run of region r the value `values[r - 1]`."""
    for i in range(len(runs)):
        plane[runs[i, 0], runs[i, 1] : runs[i, 2]] = values[runs[i, 3] - 1]


@kernel
def trace(
    runs: np.ndarray,
    first_region: int,
    starts: np.ndarray,
    annotations: np.ndarray,
    points: np.ndarray,
    tiles: np.ndarray,
    homography: np.ndarray,
    table: np.ndarray,
    source_areas: np.ndarray,
) -> np.ndarray:
    """Gather the runs of each annotation of one view, joining those that touch.

    `table` and `source_areas` start as zeros. The latter gets each annotation's drawn area as
    measured in the photograph, divided by the homography's determinant.
    """
    h = rows_of(homography)
    for i in range(len(runs)):
        region = runs[i, 3] - first_region
        if 0 <= region < len(starts) - 1:
            for k in range(starts[region], starts[region + 1]):
                table[annotations[k], END_RUN] += 1
    total = 0
    for each in range(len(table)):
        room = table[each, END_RUN]
        table[each, FIRST_RUN], table[each, END_RUN], table[each, LEFT] = total, total, 1 << 30
        total += room
    traced = np.empty((total, 3), np.uint16)
    for i in range(len(runs)):
        region = runs[i, 3] - first_region
        if not 0 <= region < len(starts) - 1 or starts[region] == starts[region + 1]:
            continue
        y, start, stop = int64(runs[i, 0]), int64(runs[i, 1]), int64(runs[i, 2])
        source_area, row = 0.0, y // TILE
        for column in range(start // TILE, (stop - 1) // TILE + 1):
            # The map's Jacobian, at the middle of the run's part in this tile.
            low, high = max(start - column * TILE, 0), min(stop - column * TILE, TILE)
            middle = (low + high - (y & 1)) // 2
            a, b = (
                points[row, column, y % TILE, 0, middle],
                points[row, column, y % TILE, 1, middle],
            )
            below = (row * points.shape[1] + column) * TILE + y % TILE + 1
            prefetch(points.ctypes.data + below * points.strides[2])
            scale = locate(h, a, b)[2]
            patch = tiles[row, column, A_BY_X] * tiles[row, column, B_BY_Y]
            patch -= tiles[row, column, B_BY_X] * tiles[row, column, A_BY_Y]
            source_area += (
                (high - low) * 4 * (1 + a * a + b * b) * abs(patch) * scale * scale * scale
            )
        for k in range(starts[region], starts[region + 1]):
            each = annotations[k]
            end = table[each, END_RUN]
            if table[each, AREA] and traced[end - 1, 0] == y and traced[end - 1, 2] == start:
                traced[end - 1, 2] = stop
            else:
                traced[end, 0], traced[end, 1], traced[end, 2] = y, start, stop
                table[each, END_RUN] += 1
            table[each, AREA] += stop - start
            table[each, LEFT] = min(table[each, LEFT], start)
            table[each, RIGHT] = max(table[each, RIGHT], stop)
            source_areas[each] += source_area
    return traced
