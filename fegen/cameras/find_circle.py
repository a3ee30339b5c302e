"""Where the lit disc of a fisheye ends in one of its frames."""

import cv2
import numpy as np

from fegen.cameras.camera import Camera

_WORKING_SIDE = 800  # pixels; larger frames are shrunk to this
_DIRECTIONS = 720
_TOLERANCE = 2.0  # working pixels between an edge point and a circle that it supports


def find_circle(grey: np.ndarray, camera: Camera) -> tuple[float, float, float] | None:
    """The circle's x, y and radius in the frame's pixels, or None if the frame shows none."""
    squash = camera.focal[0] / camera.focal[1]
    shrink = min(1.0, _WORKING_SIDE / max(camera.size))
    size = max(8, round(camera.size[0] * shrink)), max(8, round(camera.size[1] * shrink * squash))
    scale = np.divide(size, camera.size)
    small = cv2.medianBlur(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), 5)
    axis = np.add(camera.centre, 0.5) * scale - 0.5
    circle = _consensus(_outline(small, axis), axis, min(size))
    if circle is None:
        return None
    x, y = (circle[:2] + 0.5) / scale - 0.5
    # Outline points are the last lit pixels, half a pixel inside the edge.
    return round(float(x), 2), round(float(y), 2), round(float((circle[2] + 0.5) / scale[0]), 2)


def _outline(grey: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """The largest lit area's outermost point in each direction, unless the frame cuts it off."""
    patch = max(2, min(grey.shape) // 40)
    ends = (slice(patch), slice(-patch, None))
    # The second darkest corner, since a timestamp or flare may light one or two.
    dark = sorted(float(np.median(grey[rows, columns])) for rows in ends for columns in ends)[1]
    bright = float(np.percentile(grey, 90))
    if dark > bright / 3:
        return np.empty((0, 2))
    lit = (grey > dark + max(4, 0.2 * (bright - dark))).astype(np.uint8)
    contours, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return np.empty((0, 2))
    points = max(contours, key=cv2.contourArea).reshape(-1, 2).astype(float)
    x, y = (points - axis).T
    farthest_first = np.argsort(-np.hypot(x, y))
    direction = np.floor(np.arctan2(y, x) * _DIRECTIONS / (2 * np.pi))
    points = points[farthest_first[np.unique(direction[farthest_first], return_index=True)[1]]]
    return points[((points > 1) & (points < np.subtract(grey.shape[::-1], 2))).all(axis=1)]


def _consensus(points: np.ndarray, axis: np.ndarray, side: int) -> np.ndarray | None:
    """RANSAC, where points outside a circle count against it: dark scenery only ever bites in."""
    if len(points) < _DIRECTIONS / 16:
        return None
    best, best_score = None, _DIRECTIONS / 16
    for triple in np.random.default_rng(0).integers(len(points), size=(1000, 3)):
        circle = _through(points[triple])
        if np.hypot(*(circle[:2] - axis)) < 0.1 * side and circle[2] > 0.15 * side:
            miss = _miss(points, circle)
            score = np.sum(np.abs(miss) < _TOLERANCE) - 0.5 * np.sum(miss > 4 * _TOLERANCE)
            if score > best_score:
                best, best_score = circle, score
    if best is None:
        return None
    for _ in range(3):
        support = points[np.abs(_miss(points, best)) < _TOLERANCE]
        best = _through(support)
    # One short arc, or scattered crossings, is scenery: a real circle is supported all round.
    directions = (support - best[:2]) / best[2]
    one_sided = np.hypot(*directions.mean(axis=0)) > 0.85
    return None if one_sided or len(support) < 0.3 * len(points) else best


def _through(points: np.ndarray) -> np.ndarray:
    """The least-squares circle: x, y and radius."""
    design = np.column_stack([2 * points, np.ones(len(points))])
    x, y, offset = np.linalg.lstsq(design, (points**2).sum(axis=1))[0]
    return np.array([x, y, np.sqrt(max(offset + x * x + y * y, 0))])


def _miss(points: np.ndarray, circle: np.ndarray) -> np.ndarray:
    return np.hypot(*(points - circle[:2]).T) - circle[2]
