"""Basalt's JSON: parallel lists of intrinsics and resolutions."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from fegen.cameras import models
from fegen.cameras.camera import Camera
from fegen.cameras.formats.hints import Found, Hints, unsupported
from fegen.cameras.lens import Lens
from fegen.cameras.values import entry, named

_MODELS: dict[str, tuple[type[Lens], str]] = {
    "ds": (models.DoubleSphere, "xi alpha"),
    "eucm": (models.ExtendedUnified, "alpha beta"),
    "ucm": (models.Unified, "alpha"),
    "kb4": (models.KannalaBrandt, "k1 k2 k3 k4"),
    "fov": (models.FieldOfView, "w"),
    "pinhole": (models.Pinhole, ""),
    "pinhole-radtan8": (models.Pinhole, "k1 k2 p1 p2 k3 k4 k5 k6"),
}


def read(section: Mapping[str, Any]) -> Found:
    cameras, sizes = section.get("intrinsics"), section.get("resolution")
    for place, camera in enumerate(cameras if isinstance(cameras, list) else []):
        if isinstance(camera, Mapping) and "camera_type" in camera:
            size = sizes[place] if isinstance(sizes, list) and place < len(sizes) else None
            yield f"camera {place}", partial(_camera, camera, size)


def _camera(camera: Mapping[str, Any], size: Any, hints: Hints) -> Camera:
    kind = camera["camera_type"]
    if not isinstance(kind, str) or kind not in _MODELS:
        raise unsupported("Basalt camera_type", kind, _MODELS)
    lens, keys = _MODELS[kind]
    values = entry(camera, "intrinsics")
    return hints.camera(size, lens(*named(values, keys)), named(values, "fx fy cx cy"))
