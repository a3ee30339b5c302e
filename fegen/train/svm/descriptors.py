"""Orientations and 128-value descriptors, from gradients corrected for the distortion."""

import numpy as np
from numpy import float32 as f32
from numpy import uint64 as u

from fegen.jit import inline, kernel
from fegen.train.svm.approximate import decay, turns

LENGTH = 128
_CELLS, _BINS = 4, 8
_CELL_WIDTH = 3  # sigmas, as are the two reaches
_REACH = _CELL_WIDTH * (_CELLS + 1) / 2 * 2**0.5
_ORIENTATION_REACH = 4.5
# Each window is weighted by exp(-fall * offset^2).
_CELL_FALL = 0.5 / (_CELL_WIDTH * _CELLS / 2) ** 2
_ORIENTATION_FALL = 0.5 / 1.5**2
_DIRECTIONS = 36
_PEAK_SHARE = 0.8
_CLIP = 0.2
# The histogram has a spare cell on each side and spare bins, so that no vote needs a check.
_BIN_STRIDE = _BINS + 2
_ROW_STRIDE = (_CELLS + 2) * _BIN_STRIDE


def describe(
    levels: np.ndarray, points: np.ndarray, sigmas: np.ndarray, jacobians: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each orientation found: its row in `points`, its angle in turns and its descriptor.

    `points` are rows of x, y and level. `sigmas` are in this octave's pixels, shrunk by the lens.
    """
    side = 2 * int(_REACH * sigmas.max(initial=0) + 1) + 1
    window = np.empty((8, side * side), np.float32)
    histogram = np.empty((_CELLS + 2) * _ROW_STRIDE, np.float32)
    count, room = 2 * len(points), -1
    while count > room:
        room = count
        owners, angles = np.empty(room, np.intp), np.empty(room, np.float32)
        votes = np.empty((room, len(histogram)), np.float32)
        count = _describe(
            levels, points, sigmas, jacobians, window, histogram, owners, angles, votes
        )
    return owners[:count], angles[:count], _normalised(votes[:count])


def _normalised(votes: np.ndarray) -> np.ndarray:
    cells = votes.reshape(-1, _CELLS + 2, _CELLS + 2, _BIN_STRIDE)[:, 1:-1, 1:-1]
    cells[..., :2] += cells[..., _BINS:]
    values = cells[..., :_BINS].reshape(-1, LENGTH)
    values = np.minimum(values, _CLIP * np.linalg.norm(values, axis=1, keepdims=True))
    values *= 512 / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-12)
    return np.minimum(values + 0.5, 255).astype(np.uint8)


@kernel
def _describe(
    levels: np.ndarray,
    points: np.ndarray,
    sigmas: np.ndarray,
    jacobians: np.ndarray,
    window: np.ndarray,
    histogram: np.ndarray,
    owners: np.ndarray,
    angles: np.ndarray,
    votes: np.ndarray,
) -> int:
    count = 0
    for i in range(len(points)):
        size = _gather(
            levels[int(points[i, 2] + 0.5)], points[i, 0], points[i, 1], sigmas[i], window
        )
        _to_polar(window, size, jacobians[i])
        best = _vote_directions(window, size, histogram)
        for k in range(_DIRECTIONS):
            before, peak = histogram[(k - 1) % _DIRECTIONS], histogram[k]
            after = histogram[(k + 1) % _DIRECTIONS]
            if peak > before and peak > after and peak >= _PEAK_SHARE * best:
                if count < len(owners):
                    shift = 0.5 * (before - after) / (before - 2 * peak + after)
                    owners[count], angles[count] = i, (k + shift) / _DIRECTIONS % 1
                    _vote_cells(window, size, angles[count], votes[count])
                count += 1
    return count


@inline
def _gather(image: np.ndarray, x: f32, y: f32, sigma: f32, window: np.ndarray) -> int:
    """Fill `window` with the x and y offset, in sigmas, and gradient of each pixel in reach."""
    height, width = image.shape
    reach, unit = _REACH * sigma, f32(1) / sigma
    size = 0
    for row in range(max(1, int(y - reach) + 1), min(height - 1, int(y + reach) + 1)):
        half = np.sqrt(abs(reach * reach - (row - y) ** 2))
        first, end = max(1, int(x - half) + 1), min(width - 1, int(x + half) + 1)
        down = (f32(row) - y) * unit
        for k in range(end - first):
            at, column = u(size + k), first + k
            window[0, at], window[1, at] = (f32(np.int32(column)) - x) * unit, down
            window[2, at] = image[row, u(column + 1)] - image[row, u(column - 1)]
            window[3, at] = image[row + 1, u(column)] - image[row - 1, u(column)]
        size += max(end - first, 0)
    return size


@inline
def _to_polar(window: np.ndarray, size: int, jacobian: np.ndarray) -> None:
    """Turn the gradients into rectilinear ones, then into weighted lengths and angles in turns."""
    xx, xy, yy = jacobian[0, 0], jacobian[0, 1], jacobian[1, 1]
    xs, ys, first, second = window[0], window[1], window[2], window[3]
    for k in range(size):
        gx, gy = xx * first[k] + xy * second[k], xy * first[k] + yy * second[k]
        square = xs[k] * xs[k] + ys[k] * ys[k]
        first[k] = np.sqrt(gx * gx + gy * gy) * decay(square * f32(_CELL_FALL))
        second[k] = turns(gy, gx)


@inline
def _vote_directions(window: np.ndarray, size: int, histogram: np.ndarray) -> float:
    """Leave the smoothed histogram of directions at the start of `histogram`; return its peak."""
    raw = histogram[_DIRECTIONS:]
    for k in range(_DIRECTIONS + 1):
        raw[k] = 0
    xs, ys, lengths, angles = window[0], window[1], window[2], window[3]
    for k in range(size):
        square = xs[k] * xs[k] + ys[k] * ys[k]
        if square < f32(_ORIENTATION_REACH**2):
            weight = decay(square * f32(_ORIENTATION_FALL - _CELL_FALL))
            raw[np.uint32(angles[k] * f32(_DIRECTIONS) + f32(0.5))] += weight * lengths[k]
    raw[0] += raw[_DIRECTIONS]
    best = 0.0
    for k in range(_DIRECTIONS):
        near = raw[(k - 1) % _DIRECTIONS] + raw[(k + 1) % _DIRECTIONS]
        far = raw[(k - 2) % _DIRECTIONS] + raw[(k + 2) % _DIRECTIONS]
        histogram[k] = 6 * raw[k] + 4 * near + far
        best = max(best, histogram[k])
    return best


@inline
def _vote_cells(window: np.ndarray, size: int, angle: f32, votes: np.ndarray) -> None:
    """Share each gradient among the two nearest rows, columns and bins."""
    for k in range(len(votes)):
        votes[k] = 0
    cos = f32(np.cos(2 * np.pi * angle) / _CELL_WIDTH)
    sin = f32(np.sin(2 * np.pi * angle) / _CELL_WIDTH)
    middle = f32((_CELLS + 1) / 2)
    # The first loop vectorises, and leaves only the scattering to the second.
    for k in range(size):
        column = window[0, k] * cos + window[1, k] * sin + middle
        row = window[1, k] * cos - window[0, k] * sin + middle
        inside = (column > 0) & (column < f32(_CELLS + 1)) & (row > 0) & (row < f32(_CELLS + 1))
        # Bins run anticlockwise, as in other SIFTs, so that descriptors can be exchanged.
        turn = angle - window[3, k]
        bin_ = (turn - np.floor(turn)) * f32(_BINS)
        c, r, b = np.floor(column), np.floor(row), np.floor(bin_)
        window[4, k] = r * f32(_ROW_STRIDE) + c * f32(_BIN_STRIDE) + b if inside else f32(-1)
        window[5, k], window[6, k], window[7, k] = window[2, k] * (row - r), column - c, bin_ - b
    for k in range(size):
        if window[4, k] >= 0:
            at, lower, rightward, onward = (
                u(np.int32(window[4, k])),
                window[5, k],
                window[6, k],
                window[7, k],
            )
            _vote_row(votes, at, window[2, k] - lower, rightward, onward)
            _vote_row(votes, at + u(_ROW_STRIDE), lower, rightward, onward)


@inline
def _vote_row(votes: np.ndarray, at: u, vote: f32, rightward: f32, onward: f32) -> None:
    right = vote * rightward
    left = vote - right
    votes[at] += left - left * onward
    votes[at + u(1)] += left * onward
    votes[at + u(_BIN_STRIDE)] += right - right * onward
    votes[at + u(_BIN_STRIDE + 1)] += right * onward
