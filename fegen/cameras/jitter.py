"""Lens variety: cameras drawn from around one calibration."""

import re
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from fegen.cameras.camera import Camera
from fegen.cameras.lens import bent
from fegen.cameras.survey import widest_angle
from fegen.cameras.values import number
from fegen.errors import FegenError

_DEFAULT = {"focal": 0.1, "centre": 0.02, "aspect": 0.01, "distortion": 0.05}
_LARGEST = {"focal": 0.9, "centre": 0.25, "aspect": 0.5, "distortion": 0.3, "skew": 0.1}


@dataclass(frozen=True)
class Jitter:
    """Half-widths of uniform ranges, as fractions. The default varies nothing."""

    focal: float = 0.0
    """Of the focal length. Alone, it is zoom augmentation."""
    centre: float = 0.0
    """Of the frame's width and height."""
    aspect: float = 0.0
    """Of the ratio of the two focal lengths."""
    distortion: float = 0.0
    """Of the angle seen at the rim of the view, while the scale at the centre stays."""
    skew: float = 0.0
    """Of the focal length."""

    def __post_init__(self) -> None:
        for name, largest in _LARGEST.items():
            value = number(getattr(self, name), f"the jitter of {name}")
            if not 0 <= value <= largest:
                raise FegenError(
                    f"the jitter of {name} is {value:g}, but is a fraction from 0 to {largest}"
                )
            object.__setattr__(self, name, value)

    def __bool__(self) -> bool:
        return any(getattr(self, field.name) for field in fields(self))

    def __str__(self) -> str:
        """The text that `parse` reads back."""
        ranges = {field.name: getattr(self, field.name) for field in fields(self)}
        return ",".join(f"{name}={value}" for name, value in ranges.items() if value) or "none"

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads `focal=0.1,centre=2%`, `default`, `default,focal=0.3` or `none`."""
        ranges: dict[str, float] = {}
        for item in re.findall(r"[^,\s]+", re.sub(r"\s*=\s*", "=", text.lower())):
            name, equals, value = item.replace("center", "centre").partition("=")
            if item == "default":
                ranges = _DEFAULT | ranges
            elif equals and name in _LARGEST:
                scale = 100 if value.endswith("%") else 1
                ranges[name] = number(value.removesuffix("%"), f"the jitter of {name}") / scale
            elif item != "none":
                raise FegenError(
                    f"cannot read the jitter {item!r}; write `default`, or ranges such as "
                    f"focal=0.1,centre=0.02 for any of {', '.join(_LARGEST)}"
                )
        return cls(**ranges)


def jittered(camera: Camera, jitter: Jitter, count: int, seed: int) -> list[Camera]:
    """`count` cameras of the same size and mount. The same arguments give the same cameras."""
    draws = np.random.default_rng(seed % 2**64).uniform(-1, 1, (count, 6))
    rim = round(widest_angle(camera), 6)  # rounded, so that every machine draws the same bits
    return [
        replace(_varied(camera, jitter, draw, rim), name=f"{camera.name}~{place}")
        for place, draw in enumerate(draws)
    ]


def _varied(camera: Camera, jitter: Jitter, draw: np.ndarray, rim: float) -> Camera:
    zoom = 1 + jitter.focal * draw[0]
    shift = jitter.centre * draw[1:3] * camera.size
    stretch = np.sqrt(1 + jitter.aspect * draw[3])
    sx, sy = zoom * stretch, zoom / stretch
    # What the rim's pixels saw at the angle `rim`, they now see at `rim * widening`.
    widening = 1 + jitter.distortion * draw[4]
    bend = (widening**-2 - 1) / rim**2
    max_angle, circle = camera.max_angle, camera.circle
    if max_angle and bend:
        max_angle = np.fmin(np.degrees(bent(np.radians(max_angle), -bend)), 180)
    if circle:
        x, y = camera.centre + shift + np.subtract(circle[:2], camera.centre) * (sx, sy)
        circle = (x, y, circle[2] * sx)
    return replace(
        camera,
        lens=replace(camera.lens, bend=camera.lens.bend + bend),
        focal=(camera.focal[0] * sx, camera.focal[1] * sy),
        centre=camera.centre + shift,
        skew=(camera.skew + jitter.skew * draw[5] * camera.focal[0]) * sx,
        shear=camera.shear * sy,
        max_angle=max_angle,
        circle=circle,
    )
