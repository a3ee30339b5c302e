"""The lens models. A new one is a class here and an entry in MODELS."""

from dataclasses import dataclass
from functools import cached_property
from math import pi, tan
from typing import ClassVar

import numpy as np

from fegen.cameras.curve import Inverse, end_of_rise, nodes_to, series
from fegen.cameras.distortion import Distortion
from fegen.cameras.lens import Lens
from fegen.errors import FegenError


@dataclass(frozen=True)
class Mei(Lens):
    """The unified sphere of Mei and Rives (2007). Its focal length is their gamma."""

    model = "mei"
    fitted: ClassVar = {"xi": 1.0, "k1": 0, "k2": 0, "k3": 0, "p1": 0, "p2": 0}
    bounds: ClassVar = {"xi": (-0.5, 1000)}

    xi: float
    k1: float = 0
    k2: float = 0
    k3: float = 0
    p1: float = 0
    p2: float = 0

    def radius(self, angle: np.ndarray) -> np.ndarray:
        return np.sin(angle) / (np.cos(angle) + self.xi)

    def angle(self, radius: np.ndarray) -> np.ndarray:
        root = np.sqrt(np.maximum(1 + (1 - self.xi**2) * radius * radius, 0))
        return 2 * np.arctan((1 + self.xi) * radius / (1 + root))

    def distortion(self) -> Distortion:
        return Distortion((self.k1, self.k2, self.k3), tangential=(self.p1, self.p2))


@dataclass(frozen=True)
class Pinhole(Lens):
    """OpenCV's radial, tangential, rational and thin-prism terms, in OpenCV's order."""

    model = "pinhole"
    fitted: ClassVar = dict.fromkeys(("k1", "k2", "k3", "p1", "p2"), 0.0)

    k1: float = 0
    k2: float = 0
    p1: float = 0
    p2: float = 0
    k3: float = 0
    k4: float = 0
    k5: float = 0
    k6: float = 0
    s1: float = 0
    s2: float = 0
    s3: float = 0
    s4: float = 0

    def radius(self, angle: np.ndarray) -> np.ndarray:
        return np.tan(angle)

    def angle(self, radius: np.ndarray) -> np.ndarray:
        return np.arctan(radius)

    def distortion(self) -> Distortion:
        return Distortion(
            (self.k1, self.k2, self.k3),
            (self.k4, self.k5, self.k6),
            (self.p1, self.p2),
            (self.s1, self.s2, self.s3, self.s4),
        )


@dataclass(frozen=True)
class KannalaBrandt(Lens):
    """An odd polynomial of the angle: OpenCV's fisheye, Kalibr's and ROS's equidistant."""

    model = "kannala-brandt"
    fitted: ClassVar = dict.fromkeys(("k1", "k2", "k3", "k4"), 0.0)

    k1: float = 0
    k2: float = 0
    k3: float = 0
    k4: float = 0

    def radius(self, angle: np.ndarray) -> np.ndarray:
        return angle * series(angle * angle, 1.0, self.k1, self.k2, self.k3, self.k4)


@dataclass(frozen=True)
class DoubleSphere(Lens):
    """Usenko, Demmel and Cremers (2018). Its xi is not Mei's."""

    model = "double-sphere"
    fitted: ClassVar = {"xi": -0.2, "alpha": 0.6}
    bounds: ClassVar = {"xi": (-0.99, 10), "alpha": (0, 1)}

    xi: float
    alpha: float

    def radius(self, angle: np.ndarray) -> np.ndarray:
        return _unified(np.sin(angle), np.cos(angle) + self.xi, self.alpha, 1.0)


@dataclass(frozen=True)
class ExtendedUnified(Lens):
    """Khomutenko, Garcia and Martinet (2016)."""

    model = "eucm"
    fitted: ClassVar = {"alpha": 0.6, "beta": 1.0}
    bounds: ClassVar = {"alpha": (0, 1), "beta": (1e-3, 100)}

    alpha: float
    beta: float

    def radius(self, angle: np.ndarray) -> np.ndarray:
        return _unified(np.sin(angle), np.cos(angle), self.alpha, self.beta)


@dataclass(frozen=True)
class Unified(Lens):
    """Basalt's form of the unified sphere: Mei's xi is alpha / (1 - alpha)."""

    model = "ucm"
    fitted: ClassVar = {"alpha": 0.6}
    bounds: ClassVar = {"alpha": (0, 1)}

    alpha: float

    def radius(self, angle: np.ndarray) -> np.ndarray:
        return _unified(np.sin(angle), np.cos(angle), self.alpha, 1.0)


def _unified(r: np.ndarray, z: np.ndarray, alpha: float, beta: float) -> np.ndarray:
    return r / (alpha * np.sqrt(beta * r * r + z * z) + (1 - alpha) * z)


@dataclass(frozen=True)
class FieldOfView(Lens):
    """Devernay and Faugeras (2001). An omega of 0 is a pinhole."""

    model = "fov"
    fitted: ClassVar = {"omega": 0.9}
    bounds: ClassVar = {"omega": (-3.1, 3.1)}

    omega: float

    def radius(self, angle: np.ndarray) -> np.ndarray:
        if abs(self.omega) < 1e-8:
            return np.tan(angle)
        return np.arctan2(2 * tan(self.omega / 2) * np.sin(angle), np.cos(angle)) / self.omega


@dataclass(frozen=True)
class Scaramuzza(Lens):
    """OCamCalib's direct polynomial over its first term, which becomes the focal length.

    The ray of a point at radius r is (x, y, 1 + a1 r + a2 r^2 + ...).
    """

    model = "scaramuzza"
    fitted: ClassVar = {"a2": -0.33, "a3": 0, "a4": 0}

    a1: float = 0
    a2: float = 0
    a3: float = 0
    a4: float = 0
    higher: tuple[float, ...] = ()

    def radius(self, angle: np.ndarray) -> np.ndarray:
        return self._inverse(angle)

    def angle(self, radius: np.ndarray) -> np.ndarray:
        return np.arctan2(
            radius, series(radius, 1.0, self.a1, self.a2, self.a3, self.a4, *self.higher)
        )

    @cached_property
    def fold(self) -> float:
        return float(self.angle(self._radii[-1:])[0])

    @cached_property
    def _radii(self) -> np.ndarray:
        # Spaced by arctangent, since the radius has no bound; 1.55 is 48 focal lengths.
        return np.tan(nodes_to(end_of_rise(lambda t: self.angle(np.tan(t)), 1.55)))

    @cached_property
    def _inverse(self) -> Inverse:
        return Inverse(self.angle, self._radii)


@dataclass(frozen=True)
class ScaramuzzaInverse(Lens):
    """The radius as a polynomial of (angle - 90 degrees), which is what CamOdoCal optimises."""

    model = "scaramuzza-inverse"

    terms: tuple[float, ...] = ()

    def radius(self, angle: np.ndarray) -> np.ndarray:
        terms = self.terms or (pi / 2, 1.0)
        # Nothing makes such a fit pass through the centre, so its miss of a fraction of a pixel
        # is faded out over the nearest pixels, and the lens stays one-to-one.
        miss = float(series(np.array(-pi / 2), *terms))
        fade = 1 - np.tanh(angle / max(4 * abs(miss), 2e-3))
        return series(angle - pi / 2, *terms) - miss * fade


@dataclass(frozen=True)
class Polynomial(Lens):
    """WoodScape's polynomial of the angle over its first term, which becomes the focal length."""

    model = "polynomial"
    fitted: ClassVar = dict.fromkeys(("k2", "k3", "k4"), 0.0)

    k2: float = 0
    k3: float = 0
    k4: float = 0

    def radius(self, angle: np.ndarray) -> np.ndarray:
        return angle * series(angle, 1.0, self.k2, self.k3, self.k4)


@dataclass(frozen=True)
class Equidistant(Lens):
    model = "equidistant"

    def radius(self, angle: np.ndarray) -> np.ndarray:
        return angle

    def angle(self, radius: np.ndarray) -> np.ndarray:
        return radius


@dataclass(frozen=True)
class Equisolid(Lens):
    model = "equisolid"

    def radius(self, angle: np.ndarray) -> np.ndarray:
        return 2 * np.sin(angle / 2)


@dataclass(frozen=True)
class Stereographic(Lens):
    model = "stereographic"

    def radius(self, angle: np.ndarray) -> np.ndarray:
        return 2 * np.tan(angle / 2)


@dataclass(frozen=True)
class Orthographic(Lens):
    model = "orthographic"
    fold = pi / 2

    def radius(self, angle: np.ndarray) -> np.ndarray:
        return np.sin(angle)


@dataclass(frozen=True)
class ThinPrism(Equidistant):
    """COLMAP's THIN_PRISM_FISHEYE, in its order: Kannala-Brandt with off-centre terms."""

    model = "thin-prism"
    fitted: ClassVar = dict.fromkeys(("k1", "k2", "p1", "p2", "k3", "k4"), 0.0)

    k1: float = 0
    k2: float = 0
    p1: float = 0
    p2: float = 0
    k3: float = 0
    k4: float = 0
    sx1: float = 0
    sy1: float = 0

    def distortion(self) -> Distortion:
        radial = (self.k1, self.k2, self.k3, self.k4)
        return Distortion(radial, (), (self.p1, self.p2), (self.sx1, 0.0, self.sy1, 0.0))


@dataclass(frozen=True)
class Fisheye624(Lens):
    """Project Aria's model, which is COLMAP's RAD_TAN_THIN_PRISM_FISHEYE, in its order."""

    model = "fisheye624"
    fitted: ClassVar = dict.fromkeys(("k0", "k1", "k2", "k3", "k4", "k5", "p0", "p1"), 0.0)

    k0: float = 0
    k1: float = 0
    k2: float = 0
    k3: float = 0
    k4: float = 0
    k5: float = 0
    p0: float = 0
    p1: float = 0
    s0: float = 0
    s1: float = 0
    s2: float = 0
    s3: float = 0

    def radius(self, angle: np.ndarray) -> np.ndarray:
        return angle * series(angle**2, 1.0, self.k0, self.k1, self.k2, self.k3, self.k4, self.k5)

    def distortion(self) -> Distortion:
        return Distortion((), (), (self.p1, self.p0), (self.s0, self.s1, self.s2, self.s3))


IDEAL = (Equidistant, Equisolid, Stereographic, Orthographic, Pinhole)

MODELS: dict[str, type[Lens]] = {
    lens.model: lens
    for lens in (
        Mei,
        KannalaBrandt,
        DoubleSphere,
        ExtendedUnified,
        Unified,
        FieldOfView,
        Scaramuzza,
        ScaramuzzaInverse,
        Polynomial,
        ThinPrism,
        Fisheye624,
        Pinhole,
        Equidistant,
        Equisolid,
        Stereographic,
        Orthographic,
    )
}

_OTHER_NAMES = {
    **dict.fromkeys(("kb", "kb4", "kannalabrandt", "fisheye", "opencv-fisheye"), "kannala-brandt"),
    **dict.fromkeys(("radtan", "pinhole-radtan", "plumb-bob", "rectilinear"), "pinhole"),
    **dict.fromkeys(("omni", "omnidir"), "mei"),
    **dict.fromkeys(("ocam", "ocamcalib"), "scaramuzza"),
    "ds": "double-sphere",
    "woodscape": "polynomial",
}


def lens_model(name: str) -> type[Lens]:
    """The model of this name, or of a name that another tool has for it."""
    key = str(name).strip().lower().replace("_", "-").replace(" ", "-")
    key = _OTHER_NAMES.get(key, key)
    if key not in MODELS:
        raise FegenError(f"there is no lens model {name!r}; choose from {', '.join(MODELS)}")
    return MODELS[key]
