"""What to render. Importable without numpy, for the command line's sake."""

import math
from dataclasses import dataclass
from numbers import Real

from fegen.errors import FegenError

Range = tuple[float, float]

AUGMENTS = ("fisheye", "similarity", "none")
INTERPOLATIONS = ("area", "bilinear")


@dataclass(frozen=True)
class RenderSettings:
    """Angles are in degrees, and each range is (least, most). None follows the camera."""

    seed: int = 0
    interpolation: str = "area"
    augment: str = "fisheye"
    """`similarity` and `none` leave the lens out: they are the baselines to compare with."""
    mount: float | None = None
    """How far the camera looks down: 0 is level, 90 a ceiling camera, -90 a sky camera."""
    fill: bool | None = None
    """Whether further photographs fill what the first leaves empty. A job settles None."""
    aim: Range = (0.0, 180.0)
    """The angle between the optical axis and the photograph's centre."""
    distance: Range | None = None
    """From the camera to the photograph's centre, in widths of a 4:3 photograph of its area."""
    pan: Range = (-15.0, 15.0)
    """The photograph's turn about its vertical axis, away from facing the camera."""
    tilt: Range = (-15.0, 15.0)
    roll: Range = (-20.0, 20.0)
    mirror: float = 0.5
    """The share of variants that are mirrored."""
    scale: Range = (0.75, 1.5)
    """For `similarity`: the photograph's size, where 1 just fits the frame."""
    shift: Range = (-0.25, 0.25)
    """For `similarity`: how far the photograph's centre moves, in frame widths and heights."""
    keep_in_view: float | None = None
    """The least share of the photograph that must be in view. None: 0.8 where the image's class
    is a label, since a view of a corner no longer shows that class; otherwise 0."""
    min_area: int = 10
    """An instance of fewer pixels is a sliver: it is counted and left out."""

    def __post_init__(self) -> None:
        for name, choices in ("interpolation", INTERPOLATIONS), ("augment", AUGMENTS):
            if getattr(self, name) not in choices:
                raise FegenError(f"{name} is {getattr(self, name)!r}; use {' or '.join(choices)}.")
        for name, (low, high) in _BOUNDS.items():
            value = getattr(self, name)
            ends = value if isinstance(value, tuple) else (value, value)
            if value is None:
                continue
            numbers = len(ends) == 2 and all(isinstance(end, Real) for end in ends)
            if not numbers or isinstance(value, tuple) != (name in _RANGES):
                kind = "a range (least, most)" if name in _RANGES else "one number"
                raise FegenError(f"{name} is {value!r}; it must be {kind}.")
            if not low <= ends[0] <= ends[1] <= high:
                raise FegenError(
                    f"{name} is {value}; it must lie within {low:g} to {high:g}, "
                    "and a range gives its least value first."
                )
        if self.fill and self.augment != "fisheye":
            raise FegenError(f"fill goes with augment fisheye, not {self.augment}.")


_RANGES = ("aim", "distance", "pan", "tilt", "roll", "scale", "shift")
_BOUNDS = {
    "mount": (-90, 90),
    "aim": (0, 180),
    "distance": (0.01, 1000),
    "pan": (-80, 80),
    "tilt": (-80, 80),
    "roll": (-180, 180),
    "mirror": (0, 1),
    "scale": (0.01, 100),
    "shift": (-1, 1),
    "keep_in_view": (0, 1),
    "min_area": (1, math.inf),
}
