"""A lens, a sensor and a mount: everything that rendering needs to know of a camera."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import radians
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fegen.cameras.lens import Lens
from fegen.cameras.mask import Mask
from fegen.cameras.models import Pinhole
from fegen.cameras.values import image_size, number, numbers
from fegen.errors import FegenError

_BLOCK = 8192  # points at a time, so that temporaries stay in the processor's cache


@dataclass(frozen=True)
class Camera:
    """Axes are x right, y down, z forward; the centre of the top-left pixel is (0, 0).

    The lens maps a ray to (a, b); then u = fx a + skew b + cx and v = shear a + fy b + cy.
    """

    name: str
    size: tuple[int, int]
    """Width and height."""
    lens: Lens
    focal: tuple[float, float]
    centre: tuple[float, float]
    skew: float = 0.0
    shear: float = 0.0
    max_angle: float | None = None
    """The image circle in degrees from the optical axis."""
    circle: tuple[float, float, float] | None = None
    """The image circle in pixels: its centre's x and y, and its radius along x."""
    mask: Mask | None = None
    pitch: float = 0.0
    """Degrees by which the camera looks down: 0 when level, 90 on a ceiling."""

    def __post_init__(self) -> None:
        # Plain floats and tuples, so that equal cameras hash and serialise alike.
        plain: dict[str, Any] = {
            "size": image_size(self.size),
            "focal": tuple(numbers(self.focal, "focal", 2)),
            "centre": tuple(numbers(self.centre, "centre", 2)),
            **{key: number(getattr(self, key), key) for key in ("skew", "shear", "pitch")},
        }
        if self.max_angle is not None:
            plain["max_angle"] = number(self.max_angle, "max_angle")
        if self.circle is not None:
            plain["circle"] = tuple(numbers(self.circle, "circle", 3))
        for key, value in plain.items():
            object.__setattr__(self, key, value)
        fx, fy = self.focal
        if min(fx, fy) <= 0:
            raise FegenError(f"the focal lengths are {fx:g} and {fy:g}, but must be positive")
        if abs(self.skew) > fx / 2 or abs(self.shear) > fy / 2:
            raise FegenError("the skew is over half the focal length; check the camera matrix")
        if self.max_angle is not None and not 0 < self.max_angle <= 180:
            raise FegenError(
                f"the image circle's angle is {self.max_angle:g} degrees, but it counts from the "
                "optical axis and lies between 0 and 180: give half the field of view"
            )
        if self.circle is not None and self.circle[2] <= 0:
            raise FegenError("the image circle's radius must be positive")
        if abs(self.pitch) > 90:
            raise FegenError(f"the mount is {self.pitch:g} degrees, but lies between -90 and 90")

    @classmethod
    def pinhole(cls, size: tuple[int, int], focal: float) -> Self:
        """An ideal rectilinear camera, centred in its frame."""
        width, height = image_size(size)
        return cls("pinhole", size, Pinhole(), (focal, focal), ((width - 1) / 2, (height - 1) / 2))

    @property
    def edge(self) -> float:
        """Radians from the axis at which the lens ends: `max_angle`, or where the model folds."""
        return min(self.lens.edge, radians(self.max_angle or 180))

    def project(self, rays: ArrayLike) -> np.ndarray:
        """(..., 3) rays of any length to (..., 2) pixels; NaN where the lens does not see.

        The frame is no limit: a ray that the lens passes may land outside it.
        """
        rays = _points(rays, 3, "rays")
        with np.errstate(all="ignore"):
            u, v, angle = self.project_unchecked(rays.reshape(-1, 3))
            # The margins let every ray that `unproject` returns come back, rounding and all.
            seen = (angle <= self.edge + 1e-9) & self._uncovered(u, v, margin=1e-4)
        pixels = np.stack([u, v], axis=-1)
        pixels[~seen] = np.nan
        return pixels.reshape(*rays.shape[:-1], 2)

    def project_unchecked(self, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """u, v and the angle of (N, 3) rays by the bare formula, even past the edge. For fits."""
        a, b, angle = self.lens.project(rays)
        (fx, fy), (cx, cy) = self.focal, self.centre
        return fx * a + self.skew * b + cx, self.shear * a + fy * b + cy, angle

    def unproject(self, pixels: ArrayLike) -> np.ndarray:
        """(..., 2) pixels to (..., 3) unit rays; NaN where the pixel has no ray."""
        pixels = _points(pixels, 2, "pixels")
        flat = pixels.reshape(-1, 2)
        rays = np.empty((len(flat), 3))
        for start in range(0, len(flat), _BLOCK):
            rays[start : start + _BLOCK] = self._rays_at(*flat[start : start + _BLOCK].T)
        return rays.reshape(*pixels.shape[:-1], 3)

    def rays(self, dtype: DTypeLike = np.float64) -> np.ndarray:
        """The (H, W, 3) unit rays of every pixel; NaN where a pixel has none."""
        width, height = self.size
        rays = np.empty((height, width, 3), dtype)
        rows = max(1, _BLOCK // width)
        v, u = np.divmod(np.arange(rows * width, dtype=float), width)
        for top in range(0, height, rows):
            block = rays[top : top + rows].reshape(-1, 3)
            block[:] = self._rays_at(u[: len(block)], v[: len(block)] + top)
        return rays

    def resized(self, size: tuple[int, int]) -> Self:
        """The same view on a frame of the same shape and another size."""
        size = image_size(size, "the size")
        if size == self.size:
            return self
        if not same_shape(size, self.size):
            raise FegenError(
                f"{size[0]}x{size[1]} is not the shape of {self.name}, which is calibrated at "
                f"{self.size[0]}x{self.size[1]}; choose a size such as {_fitting(size, self.size)}"
            )
        sx, sy = size[0] / self.size[0], size[1] / self.size[1]

        def moved(x: float, y: float) -> tuple[float, float]:
            return sx * (x + 0.5) - 0.5, sy * (y + 0.5) - 0.5

        return replace(
            self,
            size=size,
            focal=(sx * self.focal[0], sy * self.focal[1]),
            centre=moved(*self.centre),
            skew=sx * self.skew,
            shear=sy * self.shear,
            circle=self.circle and (*moved(*self.circle[:2]), sx * self.circle[2]),
        )

    def matched_to(self, image: np.ndarray, what: object = "the image") -> Self:
        """This camera at the size of one of its own frames."""
        height, width = image.shape[:2]
        if not same_shape((width, height), self.size):
            raise FegenError(
                f"{what} is {width}x{height}, which is not the shape of {self.name}'s "
                f"{self.size[0]}x{self.size[1]} frames; use an uncropped, unrotated frame"
            )
        return self.resized((width, height))

    def to_dict(self) -> dict[str, Any]:
        """The camera as plain JSON values, in the form of fegen's camera files."""
        from fegen.cameras.document import to_document

        return to_document(self)

    @staticmethod
    def from_dict(document: Mapping[str, Any]) -> "Camera":
        from fegen.cameras.document import from_document

        return from_document(document)

    def _rays_at(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        (fx, fy), (cx, cy) = self.focal, self.centre
        det = fx * fy - self.skew * self.shear
        with np.errstate(all="ignore"):
            x, y = u - cx, v - cy
            a = x * (fy / det) - y * (self.skew / det)
            b = y * (fx / det) - x * (self.shear / det)
            rays = self.lens.unproject(a, b, self.edge)
            if self.circle or self.mask:
                rays[~self._uncovered(u, v, margin=0)] = np.nan
        return rays

    def _uncovered(self, u: np.ndarray, v: np.ndarray, margin: float) -> np.ndarray:
        seen = np.isfinite(u)
        if self.circle:
            x, y, radius = self.circle
            squash = self.focal[0] / self.focal[1]  # pixels need not be square
            seen &= (u - x) ** 2 + ((v - y) * squash) ** 2 <= (radius + margin) ** 2
        if self.mask:
            seen &= self.mask.sees(u, v, self.size)
        return seen


def same_shape(one: tuple[int, int], other: tuple[int, int]) -> bool:
    """Whether the smaller frame is the larger one scaled, but for rounding one side."""
    (width, height), (big_width, big_height) = sorted((one, other))
    return abs(width * big_height - height * big_width) < max(big_width, big_height)


def _fitting(wanted: tuple[int, int], shape: tuple[int, int]) -> str:
    scales = sorted({wanted[0] / shape[0], wanted[1] / shape[1]})
    return " or ".join(
        f"{max(1, round(shape[0] * s))}x{max(1, round(shape[1] * s))}" for s in scales
    )


def _points(values: ArrayLike, length: int, what: str) -> np.ndarray:
    points = np.asarray(values, dtype=np.float64)
    if points.shape[-1:] != (length,):
        raise FegenError(f"{what} must have the shape (..., {length}), not {points.shape}")
    return points
