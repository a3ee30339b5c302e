"""The alternative to fisheye training: rectify the frame, segment that, and map the labels back."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from fegen.cameras import Camera
from fegen.cameras.dewarp import pixel_map, remap

REACH_DEGREES = 75
"""A pinhole's frame grows without bound towards 90 degrees, so it stops here."""
GROWTH = 1.5
"""The most by which the pinhole's frame is wider or taller than the lens's."""


def segment_dewarped(
    segment: Callable[[np.ndarray], np.ndarray], image: np.ndarray, camera: Camera
) -> np.ndarray:
    """Labels for `image`, which has `camera`'s size. What the pinhole cannot see gets label 0."""
    there, back = _maps(camera)
    return remap(segment(remap(image, there)), back, nearest=True)


@lru_cache(maxsize=32)
def _maps(camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    rays = camera.rays()
    reached = rays[rays[..., 2] > np.cos(np.radians(REACH_DEGREES))]
    extent = 2 * np.abs(reached[:, :2] / reached[:, 2:]).max(axis=0)
    focal = (GROWTH * np.array(camera.size) / extent).min()
    width, height = np.ceil(extent * focal).astype(int).tolist()
    pinhole = Camera.pinhole((width, height), focal)
    return pixel_map(camera, pinhole), pixel_map(pinhole, camera)
