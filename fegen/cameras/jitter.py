"""Lens variety: cameras drawn from around one calibration."""

import re
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from fegen.cameras.camera import Camera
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
    """Of the image radius at the rim of the view, while the scale at the centre stays."""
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
    return [
        replace(_varied(camera, jitter, draw), name=f"{camera.name}~{number}")
        for number, draw in enumerate(draws)
    ]


def _varied(camera: Camera, jitter: Jitter, draw: np.ndarray) -> Camera:
    zoom = 1 + jitter.focal * draw[0]
    centre = camera.centre + jitter.centre * draw[1:3] * camera.size
    return replace(camera, focal=(camera.focal[0] * zoom, camera.focal[1] * zoom), centre=centre)
