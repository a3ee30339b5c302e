"""How much a lens shrinks the rectilinear image, at each distance from its centre."""

from dataclasses import dataclass
from functools import lru_cache
from math import hypot, radians, sqrt

import numpy as np

from fegen.cameras import Camera

LEAST_SCALE = 0.4
"""The scale falls to 0 at 90 degrees, but a blur of less than 0.4 sigma is finer than a pixel."""
MOST_SCALE = 1.5
"""Only pincushion distortion passes 1."""
_LEAST_SQUEEZE = 0.1
_ENTRIES = 4096


@dataclass(frozen=True, eq=False)
class Distortion:
    """Tables by squared radius. A lens's tangential terms are left out."""

    centre: tuple[float, float]
    entries_per_area: float
    """Entries for each squared pixel of radius."""
    scale: np.ndarray
    """The magnification around the centre: s = 1 + lambda r^2 in the division model."""
    squeeze: np.ndarray
    """The magnification along the radius, as a share of `scale`."""

    def scales(self, points: np.ndarray) -> np.ndarray:
        return self.scale[self._entries(points)]

    def jacobians(self, points: np.ndarray) -> np.ndarray:
        """(N, 2, 2): how (N, 2) image points move with their rectilinear positions."""
        entries = self._entries(points)
        outward = points - self.centre
        outward /= np.maximum(np.hypot(*outward.T), 1e-9)[:, None]
        along = outward[:, :, None] * outward[:, None, :]
        shape = np.eye(2) + (self.squeeze[entries, None, None] - 1) * along
        return (self.scale[entries, None, None] * shape).astype(np.float32)

    def _entries(self, points: np.ndarray) -> np.ndarray:
        entries = np.square(points - self.centre).sum(axis=1) * self.entries_per_area
        return np.minimum(entries + 0.5, len(self.scale) - 1).astype(np.intp)


@lru_cache(maxsize=256)
def distortion_of(camera: Camera | None) -> Distortion:
    """None stands for an image without distortion."""
    if camera is None:
        return Distortion((0, 0), 0.0, np.ones(1, np.float32), np.ones(1, np.float32))
    angles = np.linspace(1e-4, min(camera.edge, radians(89)), 2048)
    radii = sqrt(camera.focal[0] * camera.focal[1]) * camera.lens.image_radius(angles)
    rectilinear = np.tan(angles) * radii[0] / np.tan(angles[0])
    scale = radii / rectilinear
    squeeze = np.maximum(np.gradient(radii, rectilinear) / scale, _LEAST_SQUEEZE)
    # Past either bound, the lens is taken to stay as it is there.
    kept = np.logical_and.accumulate((scale >= LEAST_SCALE) & (scale <= MOST_SCALE))
    (width, height), (x, y) = camera.size, camera.centre
    reach = min(hypot(max(x, width - x), max(y, height - y)), radii[kept][-1])
    at = reach * np.sqrt(np.linspace(0, 1, _ENTRIES))
    scale, squeeze = (np.interp(at, radii[kept], each[kept]) for each in (scale, squeeze))
    return Distortion(
        (x, y), (_ENTRIES - 1) / reach**2, scale.astype(np.float32), squeeze.astype(np.float32)
    )
