"""Cut the black border from around a fisheye's image circle."""

from functools import lru_cache

import cv2
import numpy as np

from fegen.cameras import Camera

_BLACK = 24
"""A real border is never quite 0: it has sensor noise and compression ringing."""
_LIT_SHARE = 0.05
"""Of a row or column. Less is a hot pixel or a stray highlight."""

Box = tuple[slice, slice]


def crop_border(image: np.ndarray) -> np.ndarray:
    """The rows and columns of a real frame that are lit; all of a frame that is dark."""
    return image[_box(_lit(image), _LIT_SHARE)]


def border_of(image: np.ndarray) -> np.ndarray:
    """The pixels outside the convex hull of all that is lit, so that dark objects stay inside."""
    outside = np.ones(image.shape[:2], np.uint8)
    outlines, _ = cv2.findContours(
        _lit(image).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    if outlines:
        cv2.fillConvexPoly(outside, cv2.convexHull(np.concatenate(outlines)), (0,))
    return outside.view(bool)


def classifier_input(image: np.ndarray, camera: Camera | None, side: int) -> np.ndarray:
    """The box around the camera's image circle, or else the whole image, as a square."""
    inside = image if camera is None else image[_lens_box(camera)]
    return resized(inside, (side, side))


def resized(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    shrinks = size[0] * size[1] < image.shape[0] * image.shape[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def _lit(image: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(image)
    return cv2.max(cv2.max(red, green), blue) > _BLACK


@lru_cache(maxsize=1024)
def _lens_box(camera: Camera) -> Box:
    return _box(np.isfinite(camera.rays(np.float32)[..., 2]), 0)


def _box(lit: np.ndarray, share: float) -> Box:
    rows, columns = (np.flatnonzero(lit.mean(axis) > share) for axis in (1, 0))
    if not (len(rows) and len(columns)):
        return np.s_[:, :]
    return np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
