"""The Gaussian pyramid, with each pixel's sigma shrunk as the lens shrinks the scene there."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import sqrt

import cv2
import numpy as np
from numpy import float32 as f32
from numpy import uint64 as u

from fegen.jit import inline, kernel
from fegen.simd import load, store
from fegen.train.svm.approximate import decay
from fegen.train.svm.distortion import MOST_SCALE, Distortion

SIGMA = 1.6
INTERVALS = 3
_LANES = 16  # also the least side of an octave, which by then has little room for an extremum
_TRUNCATION = 3.2  # sigmas, before rounding up
_SIGMAS = [SIGMA * 2 ** (level / INTERVALS) for level in range(INTERVALS + 3)]
# An image comes with a blur of half a pixel, which is one pixel once it is doubled.
_INCREMENTS = [sqrt(b * b - a * a) for a, b in zip([1.0, *_SIGMAS], _SIGMAS, strict=False)]


@dataclass(frozen=True, eq=False)
class Octave:
    levels: np.ndarray
    """(INTERVALS + 3, H, W) float32, each more blurred than the last."""
    origin: np.ndarray
    """Where its first pixel lies in the image."""
    pitch: float
    """Pixels of the image from one of its pixels to the next."""


def octaves(grey: np.ndarray, corner: tuple[int, int], distortion: Distortion) -> Iterator[Octave]:
    """The octaves of `grey`, the part of an image from `corner` on, starting at twice its size."""
    base = cv2.resize(grey.astype(np.float32), None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR)
    origin, pitch = np.array(corner) - 0.25, 0.5
    scales = np.empty_like(base)
    x, y = origin - distortion.centre
    _look_up(distortion.scale, distortion.entries_per_area, x, y, scales)
    while min(base.shape) >= _LANES:
        levels = np.empty((len(_SIGMAS), *base.shape), np.float32)
        if pitch < 1:
            blur(base, scales, _INCREMENTS[0], levels[0])
        else:
            levels[0] = base
        for level in range(1, len(levels)):
            blur(levels[level - 1], scales, _INCREMENTS[level], levels[level])
        yield Octave(levels, origin, pitch)
        base, scales = levels[INTERVALS, ::2, ::2], np.ascontiguousarray(scales[::2, ::2])
        pitch *= 2


def blur(image: np.ndarray, scales: np.ndarray, sigma: float, out: np.ndarray) -> None:
    """Blur down, then across, with sigma * scales[y, x] at each pixel; borders are mirrored."""
    height, width = image.shape
    # The kernel's vector loads check no bounds.
    assert width >= _LANES and image.shape == scales.shape == out.shape
    assert all(each.flags.c_contiguous for each in (image, scales, out))
    reach = int(_TRUNCATION * sigma * MOST_SCALE + 1)
    _blur(image, scales, sigma, _mirrored(height, reach), _mirrored(width, reach), out)


@lru_cache(maxsize=4096)
def _mirrored(size: int, reach: int) -> np.ndarray:
    return np.pad(np.arange(size), reach, "reflect")


@kernel
def _look_up(table: np.ndarray, per_area: float, left: float, top: float, out: np.ndarray) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            area = (left + x / 2) ** 2 + (top + y / 2) ** 2
            out[y, x] = table[np.uint32(min(area * per_area + 0.5, len(table) - 1))]


@kernel
def _blur(
    image: np.ndarray,
    scales: np.ndarray,
    sigma: float,
    rows: np.ndarray,
    columns: np.ndarray,
    out: np.ndarray,
) -> None:
    """A bank of kernels would need a gather at each tap, and would step from sigma to sigma.

    Instead, tap k weighs q^(k^2), which is two products away from tap k - 1.
    """
    height, width = image.shape
    reach = (len(columns) - width) // 2
    line, weights = np.empty(len(columns), f32), np.empty((width + _LANES) * (reach + 1), f32)
    for y in range(height):
        at = 0
        for block in range(0, width, _LANES):
            x = min(block, width - _LANES)
            scale = load(scales, y * width + x, _LANES)
            q = decay(f32(0.5 / sigma**2) / (scale * scale))
            square, step, weight, half = q * q, q, q, q * 0 + 0.5
            total = load(image, y * width + x, _LANES)
            for k in range(1, _taps(scales, y, x, sigma) + 1):
                above = load(image, rows[u(reach + y - k)] * width + x, _LANES)
                below = load(image, rows[u(reach + y + k)] * width + x, _LANES)
                total, half = total + weight * (above + below), half + weight
                store(weights, at, weight)
                at, step = at + _LANES, step * square
                weight = weight * step
            share = 0.5 / half
            store(line, reach + x, total * share)
            store(weights, at, share)
            at += _LANES
        for k in range(reach):
            line[k], line[-1 - k] = line[reach + columns[k]], line[reach + columns[-1 - k]]
        at = 0
        for block in range(0, width, _LANES):
            x = min(block, width - _LANES)
            total = load(line, reach + x, _LANES)
            for k in range(1, _taps(scales, y, x, sigma) + 1):
                pair = load(line, reach + x - k, _LANES) + load(line, reach + x + k, _LANES)
                total, at = total + load(weights, at, _LANES) * pair, at + _LANES
            store(out, y * width + x, total * load(weights, at, _LANES))
            at += _LANES


@inline
def _taps(scales: np.ndarray, y: int, x: int, sigma: float) -> int:
    widest = max(scales[y, u(x)], scales[y, u(x + _LANES // 2)], scales[y, u(x + _LANES - 1)])
    return int(_TRUNCATION * sigma * min(widest, MOST_SCALE) + 1)
