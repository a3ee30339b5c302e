"""What every lens model shares: rays to the normalised image plane and back, and where it ends."""

from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from math import pi
from typing import Any, ClassVar

import numpy as np

from fegen.cameras.curve import Inverse, end_of_rise, nodes_to
from fegen.cameras.distortion import Distortion, Points
from fegen.cameras.values import number, numbers
from fegen.errors import FegenError


def bent(angle: np.ndarray, bend: float) -> np.ndarray:
    """The angle that the model is given for a ray's angle. The opposite `bend` undoes it."""
    if not bend:
        return angle
    with np.errstate(all="ignore"):
        return angle / np.sqrt(1 - bend * angle * angle)


@dataclass(frozen=True)
class Lens:
    """A model declares its parameters, `radius` and perhaps a `distortion`; the rest follows.

    Angles are in radians from the optical axis, and lengths are in focal lengths.
    """

    model: ClassVar[str]
    fitted: ClassVar[dict[str, float]] = {}
    """The parameters that a fit varies, with their starting values."""
    bounds: ClassVar[dict[str, tuple[float, float]]] = {}

    bend: float = field(default=0.0, kw_only=True)
    """Jitter's change of distortion, the same for every model: see `bent`. Calibrations have 0."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            name, given = declared.name, getattr(self, declared.name)
            if declared.default == ():
                object.__setattr__(self, name, tuple(numbers(given, name)))
                continue
            value = number(given, name)
            low, high = self.bounds.get(name, (-1e12, 1e12))
            if not low <= value <= high:
                raise FegenError(
                    f"{name} is {value:g}, but the {self.model} model needs it between "
                    f"{low:g} and {high:g}; check the order of the numbers"
                )
            object.__setattr__(self, name, value)

    def __getstate__(self) -> dict[str, Any]:
        return asdict(self)  # without the cached tables

    def radius(self, angle: np.ndarray) -> np.ndarray:
        """How far from the centre a ray lands, before `distortion`."""
        raise NotImplementedError

    def angle(self, radius: np.ndarray) -> np.ndarray:
        """The inverse of `radius`. A model with a closed form overrides it."""
        return self._inverse(radius)

    def distortion(self) -> Distortion:
        return Distortion()

    @cached_property
    def edge(self) -> float:
        """The largest angle that the lens takes in."""
        return float(np.fmin(bent(np.array(self.fold), -self.bend), pi - 1e-6))

    @cached_property
    def fold(self) -> float:
        """The angle at which `radius` and `distortion` stop being one-to-one."""
        end = end_of_rise(self.radius, pi - 1e-6)
        if not self._distortion:
            return end

        def least_radius(angle: np.ndarray) -> np.ndarray:
            radius = self.radius(angle)
            return self._distortion.stretch(radius) - self._distortion.slack(radius)

        return end_of_rise(least_radius, end)

    def image_radius(self, angle: np.ndarray) -> np.ndarray:
        """`radius` with the radial part of the distortion."""
        return self._distortion.stretch(self.radius(bent(angle, self.bend)))

    @property
    def scale(self) -> float:
        """Focal lengths per radian near the axis. It is not 1 for Mei and some others."""
        near = self.image_radius(np.array([0.01, 0.02]))
        return float(near[1] - near[0]) / 0.01

    def project(self, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The image points of (N, 3) rays, and their angles. It does not check `edge`."""
        x, y, z = rays.T
        off_axis = np.hypot(x, y)
        angle = np.arctan2(off_axis, z)
        radius = self.radius(bent(angle, self.bend))
        scale = radius / np.where(off_axis > 0, off_axis, np.where(z > 0, 1, np.nan))
        a, b = x * scale, y * scale
        if self._distortion:
            a, b = self._distortion.apply(a, b)
        return a, b, angle

    def unproject(self, a: np.ndarray, b: np.ndarray, edge: float) -> np.ndarray:
        """The (N, 3) unit rays of flat image points; NaN where the angle would pass `edge`."""
        x, y = self._undistort(a, b)
        radius = np.sqrt(x * x + y * y)
        seen = radius <= self.radius(bent(np.array(edge), self.bend))
        angle = bent(np.where(seen, self.angle(radius), np.nan), -self.bend)
        # One tangent costs less than a sine and a cosine.
        half = np.tan(0.5 * angle)
        twice_cos2 = 2 / (1 + half * half)
        scale = half * twice_cos2 / np.maximum(radius, 1e-300)
        return np.stack([x * scale, y * scale, twice_cos2 - 1], axis=-1)

    def _undistort(self, a: np.ndarray, b: np.ndarray) -> Points:
        if not self._distortion:
            return a, b
        return self._distortion.undo(a, b, self._unstretch, float(self.radius(np.array(self.fold))))

    @cached_property
    def _distortion(self) -> Distortion:
        return self.distortion()

    @cached_property
    def _inverse(self) -> Inverse:
        return Inverse(self.radius, nodes_to(self.fold))

    @cached_property
    def _unstretch(self) -> Inverse:
        return Inverse(self._distortion.stretch, self.radius(nodes_to(self.fold)))
