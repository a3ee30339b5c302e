"""The field angle, from the optical axis, across a camera's frame."""

from functools import lru_cache

import numpy as np

from fegen.cameras import Camera
from fegen.cameras.survey import angles_of


def angles_at(camera: Camera, pixels: np.ndarray) -> np.ndarray:
    """Degrees at (..., 2) pixels; NaN where the lens sees nothing."""
    return np.degrees(angles_of(camera.unproject(pixels)))


@lru_cache(maxsize=64)
def field_angles(camera: Camera, size: tuple[int, int]) -> np.ndarray:
    """Degrees at each pixel of the frame, were it scaled to `size`."""
    axes = [
        (np.arange(n) + 0.5) * full / n - 0.5 for n, full in zip(size, camera.size, strict=True)
    ]
    return angles_at(camera, np.stack(np.meshgrid(*axes), axis=-1)).astype(np.float32)
