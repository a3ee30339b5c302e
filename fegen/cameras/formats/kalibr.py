"""Kalibr camchains, and EuRoC's sensor.yaml. Shape parameters come before fx, fy, cx and cy."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from fegen.cameras import models
from fegen.cameras.camera import Camera
from fegen.cameras.formats.hints import Found, Hints, unsupported
from fegen.cameras.lens import Lens
from fegen.cameras.values import entry, numbers, word
from fegen.errors import FegenError

# (camera_model, distortion_model): the lens, its shape parameters and its coefficients.
_MODELS: dict[tuple[str, str], tuple[type[Lens], str, str]] = {
    ("pinhole", "none"): (models.Pinhole, "", ""),
    ("pinhole", "radtan"): (models.Pinhole, "", "k1 k2 p1 p2 k3"),
    ("pinhole", "equidistant"): (models.KannalaBrandt, "", "k1 k2 k3 k4"),
    ("pinhole", "fov"): (models.FieldOfView, "", "omega"),
    ("omni", "none"): (models.Mei, "xi", ""),
    ("omni", "radtan"): (models.Mei, "xi", "k1 k2 p1 p2 k3"),
    ("ds", "none"): (models.DoubleSphere, "xi alpha", ""),
    ("eucm", "none"): (models.ExtendedUnified, "alpha beta", ""),
}
_SPELLINGS = {
    **dict.fromkeys(("radialtangential", "plumbbob"), "radtan"),
    **dict.fromkeys(("equi", "fisheye"), "equidistant"),
}


def read(section: Mapping[str, Any]) -> Found:
    if isinstance(section.get("intrinsics"), list) and (
        "camera_model" in section or "distortion_model" in section
    ):
        yield "", partial(_camera, section)


def _camera(section: Mapping[str, Any], hints: Hints) -> Camera:
    projection = word(section.get("camera_model", "pinhole"))
    distortion = word(section.get("distortion_model")) or "none"
    key = projection, _SPELLINGS.get(distortion, distortion)
    if key not in _MODELS:
        raise unsupported("Kalibr model", "-".join(key), map("-".join, _MODELS))
    lens, shape, terms = _MODELS[key]
    intrinsics = numbers(entry(section, "intrinsics"), "intrinsics", len(shape.split()) + 4)
    listed = section.get("distortion_coeffs", section.get("distortion_coefficients")) or []
    given, names = numbers(listed, "distortion_coeffs"), terms.split()
    # Kalibr has no k3, but other writers of its layout add one, or pad with zeros.
    if len(given) < min(len(names), 4) or any(given[len(names) :]):
        raise FegenError(
            f"distortion_coeffs has {len(given)} values, but the distortion_model "
            f"{distortion} takes {min(len(names), 4)}"
        )
    parameters = dict(zip(shape.split() + names, intrinsics[:-4] + given, strict=False))
    return hints.camera(section.get("resolution"), lens(**parameters), intrinsics[-4:])
