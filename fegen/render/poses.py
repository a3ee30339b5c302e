"""Where a photograph stands before the camera, as a homography from ray to source pixel."""

import hashlib
import math
import struct
from collections.abc import Iterator
from itertools import count

import numpy as np

from fegen.cameras import Camera
from fegen.photograph import SourceId
from fegen.render.settings import Range, RenderSettings

Size = tuple[int, int]


class Dice:
    """A variant's random numbers: a hash of its identity, so no library's version can move them."""

    def __init__(self, seed: int, source_id: SourceId, variant: int):
        self._numbers = self._stream(f"{seed}/{variant}/{source_id}")

    @staticmethod
    def _stream(key: str) -> Iterator[int]:
        for block in count():
            text = f"{block}/{key}".encode(errors="surrogatepass")
            yield from struct.unpack("<16I", hashlib.blake2b(text).digest())

    def uniform(self, ends: Range = (0.0, 1.0)) -> float:
        return ends[0] + (ends[1] - ends[0]) * (next(self._numbers) / 2**32)

    def index(self, length: int) -> int:
        return next(self._numbers) * length >> 32


def _turn(dice: Dice, degrees: Range) -> tuple[float, float]:
    angle = math.radians(dice.uniform(degrees))
    return math.cos(angle), math.sin(angle)


def _roll_and_mirror(dice: Dice, settings: RenderSettings) -> np.ndarray:
    cos, sin = _turn(dice, settings.roll)
    flip = -1.0 if dice.uniform() < settings.mirror else 1.0
    return np.array([[flip * cos, flip * sin, 0], [-sin, cos, 0], [0, 0, 1]])


def _facing(aim: np.ndarray, mount: float) -> np.ndarray:
    """Rows right, down and forward of an upright plane that faces the camera along `aim`."""
    x, y, z = aim.tolist()
    down_y, down_z = math.cos(math.radians(mount)), math.sin(math.radians(mount))
    a, b, c = down_y * z - down_z * y, down_z * x, -down_y * x  # the world's down, cross `aim`
    length = math.hypot(a, b, c)
    # Straight up or down, no way round is more upright than another.
    a, b, c = (a / length, b / length, c / length) if length > 1e-9 else (1.0, 0.0, 0.0)
    return np.array([[a, b, c], [y * c - z * b, z * a - x * c, x * b - y * a], [x, y, z]])


def plane(
    dice: Dice, settings: RenderSettings, size: Size, aim: np.ndarray, distance: float
) -> np.ndarray:
    """Centre a photograph on the unit ray `aim`, upright and facing the camera; then turn it.

    The aim (two), the distance, and pan, tilt and roll are the paper's six degrees of freedom.
    """
    width, height = size
    distance *= math.sqrt(width * height * 4 / 3)
    cos_pan, sin_pan = _turn(dice, settings.pan)
    cos_tilt, sin_tilt = _turn(dice, settings.tilt)
    lean = np.array(
        [
            [cos_pan, 0, -sin_pan],
            [sin_tilt * sin_pan, cos_tilt, sin_tilt * cos_pan],
            [cos_tilt * sin_pan, -sin_tilt, cos_tilt * cos_pan],
        ]
    )
    plane_from_facing = _roll_and_mirror(dice, settings) @ lean
    x, y, z = (plane_from_facing[:, 2] * distance).tolist()  # the centre, in the plane's axes
    source_from_plane = np.array(
        [[z, 0, (width - 1) / 2 - x], [0, z, (height - 1) / 2 - y], [0, 0, 1]]
    )
    return source_from_plane @ plane_from_facing @ _facing(aim, settings.mount or 0.0)


def flat_camera(size: Size) -> Camera:
    """The pinhole through which a photograph is seen undistorted."""
    return Camera.pinhole(size, float(max(size)))


def similarity(dice: Dice, settings: RenderSettings, size: Size, frame: Size) -> np.ndarray:
    """Fit a photograph to the frame of `flat_camera`; then vary it, unless `augment` is none."""
    scale = min(frame[0] / size[0], frame[1] / size[1])
    turn, shift = np.eye(3), (0.0, 0.0)
    if settings.augment == "similarity":
        scale *= math.exp(dice.uniform((math.log(settings.scale[0]), math.log(settings.scale[1]))))
        shift = frame[0] * dice.uniform(settings.shift), frame[1] * dice.uniform(settings.shift)
        turn = _roll_and_mirror(dice, settings)
    focal = max(frame)
    offset_from_ray = np.array([[focal, 0, -shift[0]], [0, focal, -shift[1]], [0, 0, 1]])
    source_from_offset = np.array(
        [[1 / scale, 0, (size[0] - 1) / 2], [0, 1 / scale, (size[1] - 1) / 2], [0, 0, 1]]
    )
    return source_from_offset @ turn @ offset_from_ray
