"""CamOdoCal's YAML, which VINS and KITTI-360 also use."""

from collections.abc import Mapping
from functools import partial
from math import pi
from typing import Any

from numpy.polynomial import Polynomial

from fegen.cameras import models
from fegen.cameras.camera import Camera
from fegen.cameras.formats.hints import Found, Hints, unsupported
from fegen.cameras.values import entry, named, optional, word
from fegen.errors import FegenError

_MODELS = ("MEI", "KANNALA_BRANDT", "SCARAMUZZA", "PINHOLE", "PINHOLE_FULL")


def read(section: Mapping[str, Any]) -> Found:
    if "projection_parameters" in section or "inv_poly_parameters" in section:
        yield "", partial(_camera, section)
    elif "cam0_calib" in section:
        raise FegenError("it is a VINS configuration; give the file that its cam0_calib names")


def _camera(section: Mapping[str, Any], hints: Hints) -> Camera:
    model = word(entry(section, "model_type"))
    size = [section.get("image_width"), section.get("image_height")]
    if model not in map(word, _MODELS):
        raise unsupported("model_type", section["model_type"], _MODELS)
    if model == "scaramuzza":
        return _scaramuzza(section, size, hints)
    projection = entry(section, "projection_parameters")
    if model == "kannalabrandt":  # its k2 to k5 are OpenCV's k1 to k4
        fisheye = models.KannalaBrandt(*named(projection, "k2 k3 k4 k5"))
        return hints.camera(size, fisheye, named(projection, "mu mv u0 v0"))
    distortion = entry(section, "distortion_parameters")
    k1, k2, p1, p2 = named(distortion, "k1 k2 p1 p2")
    if model == "mei":
        (xi,) = named(entry(section, "mirror_parameters"), "xi")
        mei = models.Mei(xi, k1, k2, p1=p1, p2=p2, **optional(distortion, "k3"))
        return hints.camera(size, mei, named(projection, "gamma1 gamma2 u0 v0"))
    pinhole = models.Pinhole(k1, k2, p1, p2, **optional(distortion, "k3 k4 k5 k6"))
    return hints.camera(size, pinhole, named(projection, "fx fy cx cy"))


def _scaramuzza(section: Mapping[str, Any], size: Any, hints: Hints) -> Camera:
    # Only the inverse polynomial is refined: a real file's direct one is 200 px from it.
    inverse = entry(section, "inv_poly_parameters")
    count = len(inverse) if isinstance(inverse, Mapping) else 0
    terms = named(inverse, " ".join(f"p{power}" for power in range(max(count, 2))))
    focal = float(Polynomial(terms).deriv()(-pi / 2))
    if not focal > 0:
        raise FegenError("inv_poly_parameters do not grow away from the optical axis")
    c, d, e, cx, cy = named(entry(section, "affine_parameters"), "ac ad ae cx cy")
    lens = models.ScaramuzzaInverse(tuple(term / focal for term in terms))
    return hints.camera(size, lens, (c * focal, focal, cx, cy), skew=d * focal, shear=e * focal)
