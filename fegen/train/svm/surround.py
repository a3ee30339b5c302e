"""The black surround of a fisheye image, which costs time and whose edge is no feature."""

from functools import lru_cache

import cv2
import numpy as np

from fegen.cameras import Camera

_BLACK = 8  # grey levels; JPEG's ringing stays below this
_MARGIN = 8  # pixels of surround kept, so that blurs and windows see the edge as it is
_GRID = 8  # the crop starts on this grid, so that it samples the first octaves as the frame does


def clearance(grey: np.ndarray, camera: Camera) -> np.ndarray:
    """Each pixel's distance from the surround: no ray, or black that reaches the frame's edge."""
    lit = (grey > _BLACK) & _has_ray(camera)
    plane = np.pad(lit.view(np.uint8), 1)
    cv2.floodFill(plane, None, (0, 0), (2,))
    return cv2.distanceTransform((plane[1:-1, 1:-1] != 2).view(np.uint8), cv2.DIST_L2, 3)


def lit_box(clear: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns that hold more than surround."""
    x, y, width, height = cv2.boundingRect((clear > 0).view(np.uint8))
    top, left = (max(start - _MARGIN, 0) // _GRID * _GRID for start in (y, x))
    return slice(top, y + height + _MARGIN), slice(left, x + width + _MARGIN)


@lru_cache(maxsize=256)
def _has_ray(camera: Camera) -> np.ndarray:
    return np.isfinite(camera.rays(np.float32)[..., 2])
