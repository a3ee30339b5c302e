"""ORB-SLAM 2 and 3 settings: flat keys such as Camera1.fx, or Camera.fx in older files."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from fegen.cameras.camera import Camera
from fegen.cameras.formats.hints import Found, Hints, unsupported
from fegen.cameras.formats.opencv import unnamed_model
from fegen.cameras.lens import Lens
from fegen.cameras.models import KannalaBrandt, Pinhole
from fegen.cameras.values import named, optional, word

_MODELS = ("KannalaBrandt8", "PinHole", "Rectified")


def read(section: Mapping[str, Any]) -> Found:
    for prefix in ("Camera", "Camera1", "Camera2"):
        if f"{prefix}.fx" in section:
            yield prefix, partial(_camera, section, prefix)


def _camera(section: Mapping[str, Any], prefix: str, hints: Hints) -> Camera:
    def values(keys: str) -> list[float]:
        return named(section, " ".join(f"{prefix}.{key}" for key in keys.split()))

    kind = word(section.get("Camera.type"))
    if not kind:  # ORB-SLAM2 has pinholes only, but its fisheye forks use the same keys
        pinhole = f"{prefix}.k4" not in section or unnamed_model(hints) is Pinhole
        kind = "pinhole" if pinhole else "kannalabrandt8"
    lens: Lens
    if kind == "kannalabrandt8":
        lens = KannalaBrandt(*values("k1 k2 k3 k4"))
    elif kind == "pinhole" and f"{prefix}.k1" in section:
        lens = Pinhole(*values("k1 k2 p1 p2"), *optional(section, f"{prefix}.k3").values())
    elif kind in ("pinhole", "rectified"):
        lens = Pinhole()
    else:
        raise unsupported("Camera.type", section["Camera.type"], _MODELS)
    size = [section.get("Camera.width"), section.get("Camera.height")]
    return hints.camera(size, lens, values("fx fy cx cy"))
