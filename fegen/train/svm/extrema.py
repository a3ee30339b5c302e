"""Extrema of the difference of Gaussians, refined to a fraction of a pixel and of a level."""

import numpy as np
from numpy import float32 as f32

from fegen.jit import inline, kernel
from fegen.train.svm.scale_space import INTERVALS

CONTRAST = 0.04
EDGE_RATIO = 10
_LEAST_RESPONSE = 255 * CONTRAST / INTERVALS  # grey levels
_BORDER = 5
_STEPS = 5


def find_extrema(levels: np.ndarray) -> np.ndarray:
    """Rows of x, y and level, each fractional, for one octave's blurred (levels, H, W) images."""
    found = np.empty((levels[0].size // 64 + 64, 3), np.float32)
    rows = np.empty((INTERVALS + 1, 3, levels.shape[2]), np.float32)
    flags = np.zeros(levels.shape[2], np.uint8)
    while (count := _scan(levels, rows, flags, found)) > len(found):
        found = np.empty((count, 3), np.float32)
    # Two candidates can settle on one point.
    return np.unique(found[:count], axis=0)


@kernel
def _scan(levels: np.ndarray, rows: np.ndarray, flags: np.ndarray, found: np.ndarray) -> int:
    """`rows` is a ring of three rows of each difference, so that none is held whole."""
    _, height, width = levels.shape
    count = 0
    for last in range(_BORDER - 1, height - _BORDER + 1):
        for level in range(1, INTERVALS + 1):
            row, upper, lower = rows[level, last % 3], levels[level + 1, last], levels[level, last]
            for x in range(width):
                row[x] = upper[x] - lower[x]
            if last <= _BORDER:
                continue
            _flag_peaks(rows[level, (last - 2) % 3], rows[level, (last - 1) % 3], row, flags)
            for x in range(_BORDER, width - _BORDER):
                if flags[np.uint64(x)] and _beats_other_levels(levels, level, last - 1, x):
                    at_x, at_y, at_level = _refine(levels, level, last - 1, x)
                    if at_level >= 0:
                        if count < len(found):
                            found[count, 0], found[count, 1], found[count, 2] = at_x, at_y, at_level
                        count += 1
    return count


@inline
def _flag_peaks(above: np.ndarray, row: np.ndarray, below: np.ndarray, flags: np.ndarray) -> None:
    for x in range(len(row) - 2):
        sign = f32(1) if row[x + 1] > 0 else f32(-1)
        peak = sign * row[x + 1]
        flag = (peak > f32(_LEAST_RESPONSE / 2)) & (peak >= sign * row[x])
        flag &= peak >= sign * row[x + 2]
        for step in range(3):
            flag &= (peak >= sign * above[x + step]) & (peak >= sign * below[x + step])
        flags[x + 1] = flag


@inline
def _difference(levels: np.ndarray, level: int, y: int, x: int) -> float:
    return levels[level + 1, y, x] - levels[level, y, x]


@inline
def _beats_other_levels(levels: np.ndarray, level: int, y: int, x: int) -> bool:
    peak = _difference(levels, level, y, x)
    for other in range(level - 1, level + 2, 2):
        for near_y in range(y - 1, y + 2):
            for near_x in range(x - 1, x + 2):
                if (_difference(levels, other, near_y, near_x) - peak) * peak > 0:
                    return False
    return True


@inline
def _refine(levels: np.ndarray, s: int, y: int, x: int) -> tuple[float, float, float]:
    """The peak of a fitted quadratic; its level is -1 if it is faint, on an edge or adrift."""
    _, height, width = levels.shape
    d = _difference
    for _ in range(_STEPS):
        peak = d(levels, s, y, x)
        left, right = d(levels, s, y, x - 1), d(levels, s, y, x + 1)
        up, down = d(levels, s, y - 1, x), d(levels, s, y + 1, x)
        fine, coarse = d(levels, s - 1, y, x), d(levels, s + 1, y, x)
        gx, gy, gs = (right - left) / 2, (down - up) / 2, (coarse - fine) / 2
        xx, yy, ss = left + right - 2 * peak, up + down - 2 * peak, fine + coarse - 2 * peak
        xy = xs = ys = 0.0
        for i in range(-1, 2, 2):
            for j in range(-1, 2, 2):
                xy += i * j * d(levels, s, y + i, x + j) / 4
                xs += i * j * d(levels, s + i, y, x + j) / 4
                ys += i * j * d(levels, s + i, y + j, x) / 4
        # The Hessian's cofactors, for Cramer's rule.
        cxx, cyy, css = yy * ss - ys * ys, xx * ss - xs * xs, xx * yy - xy * xy
        cxy, cxs, cys = xs * ys - xy * ss, xy * ys - xs * yy, xy * xs - xx * ys
        factor = -1 / (xx * cxx + xy * cxy + xs * cxs)
        dx = factor * (cxx * gx + cxy * gy + cxs * gs)
        dy = factor * (cxy * gx + cyy * gy + cys * gs)
        ds = factor * (cxs * gx + cys * gy + css * gs)
        if abs(dx) < 0.5 and abs(dy) < 0.5 and abs(ds) < 0.5:
            strong = abs(peak + (gx * dx + gy * dy + gs * ds) / 2) >= _LEAST_RESPONSE
            round_ = (xx + yy) ** 2 * EDGE_RATIO < (EDGE_RATIO + 1) ** 2 * css
            return x + dx, y + dy, s + ds if strong and round_ else -1.0
        if not (
            _BORDER - 0.5 < x + dx < width - _BORDER - 0.5
            and _BORDER - 0.5 < y + dy < height - _BORDER - 0.5
            and 0.5 < s + ds < INTERVALS + 0.5
        ):
            break
        x, y, s = int(x + dx + 0.5), int(y + dy + 0.5), int(s + ds + 0.5)
    return 0.0, 0.0, -1.0
