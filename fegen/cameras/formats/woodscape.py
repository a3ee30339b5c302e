"""WoodScape's JSON: a polynomial in pixels, with the centre as an offset from the middle."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from fegen.cameras.camera import Camera
from fegen.cameras.formats.hints import Found, Hints, unsupported
from fegen.cameras.models import Polynomial
from fegen.cameras.values import named
from fegen.errors import FegenError


def read(section: Mapping[str, Any]) -> Found:
    if "cx_offset" in section:
        yield "", partial(_camera, section)


def _camera(section: Mapping[str, Any], hints: Hints) -> Camera:
    if section.get("model", "radial_poly") != "radial_poly":
        raise unsupported("WoodScape model", section["model"], ["radial_poly"])
    if "k5" in section:
        raise FegenError("its polynomial has more than WoodScape's four terms")
    width, height, dx, dy, aspect = named(section, "width height cx_offset cy_offset aspect_ratio")
    focal, *terms = named(section, "k1 k2 k3 k4")
    if focal <= 0:
        raise FegenError(f"k1 is {focal:g}, but it is the focal length and must be positive")
    pixels = focal, focal * aspect, (width - 1) / 2 + dx, (height - 1) / 2 + dy
    return hints.camera((width, height), Polynomial(*(term / focal for term in terms)), pixels)
