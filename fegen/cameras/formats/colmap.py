"""COLMAP's cameras.txt. Its top-left pixel is centred on (0.5, 0.5)."""

import re
from functools import partial

from fegen.cameras import models
from fegen.cameras.camera import Camera
from fegen.cameras.formats.hints import Found, Hints, unsupported
from fegen.cameras.formats.syntax import data_lines
from fegen.cameras.lens import Lens
from fegen.cameras.values import numbers

# The lens, how many focal lengths there are, and how many of the lens's parameters follow.
_MODELS: dict[str, tuple[type[Lens], int, int]] = {
    "SIMPLE_PINHOLE": (models.Pinhole, 1, 0),
    "PINHOLE": (models.Pinhole, 2, 0),
    "SIMPLE_RADIAL": (models.Pinhole, 1, 1),
    "RADIAL": (models.Pinhole, 1, 2),
    "OPENCV": (models.Pinhole, 2, 4),
    "FULL_OPENCV": (models.Pinhole, 2, 8),
    "SIMPLE_FISHEYE": (models.KannalaBrandt, 1, 0),
    "FISHEYE": (models.KannalaBrandt, 2, 0),
    "SIMPLE_RADIAL_FISHEYE": (models.KannalaBrandt, 1, 1),
    "RADIAL_FISHEYE": (models.KannalaBrandt, 1, 2),
    "OPENCV_FISHEYE": (models.KannalaBrandt, 2, 4),
    "THIN_PRISM_FISHEYE": (models.ThinPrism, 2, 8),
    "RAD_TAN_THIN_PRISM_FISHEYE": (models.Fisheye624, 2, 12),
    "FOV": (models.FieldOfView, 2, 1),
    "EUCM": (models.ExtendedUnified, 2, 2),
}


def read_text(text: str) -> Found:
    lines = data_lines(text)
    if lines and re.match(r"\d+ [A-Za-z]\w+ \d+ \d+", " ".join(lines[0])):
        for words in lines:
            yield f"id {words[0]}", partial(_camera, words)


def _camera(words: list[str], hints: Hints) -> Camera:
    name = "".join(words[1:2]).upper()
    if name not in _MODELS:
        raise unsupported("COLMAP model", name, _MODELS)
    lens, focals, terms = _MODELS[name]
    values = numbers(words[4:], f"the {name} camera's list of parameters", focals + 2 + terms)
    pixels = values[0], values[focals - 1], values[focals] - 0.5, values[focals + 1] - 0.5
    return hints.camera(words[2:4], lens(*values[focals + 2 :]), pixels)
