"""The image circle, which no calibration format states: from an angle, a radius or an image."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from fegen.cameras.camera import Camera
from fegen.cameras.mask import Mask
from fegen.cameras.survey import seen_fraction
from fegen.errors import FegenError


def with_circle(camera: Camera, circle: str | Path) -> Camera:
    """An angle, a radius or a found circle replaces the camera's own; a mask adds to it."""
    text = str(circle).strip()
    match = re.fullmatch(r"(\d+\.?\d*)\s*(?:(px|pixels)|deg|degrees|\u00b0)", text, re.IGNORECASE)
    path = Path(circle if isinstance(circle, Path) else text).expanduser()
    if match and match[2]:
        camera = replace(camera, max_angle=None, circle=(*camera.centre, float(match[1])))
    elif match:
        camera = replace(camera, max_angle=float(match[1]), circle=None)
    elif path.is_file():
        camera = _from_image(camera, path)
    else:
        raise FegenError(
            f"the image circle {text!r} is not an image file, an angle from the axis such as "
            "92.5deg, or a radius such as 314px (--circle; in Python, circle=)"
        )
    if seen_fraction(camera) < 0.01:
        raise FegenError(f"the image circle {text} leaves less than 1% of the frame; check it")
    return camera


def _from_image(camera: Camera, path: Path) -> Camera:
    from fegen.cameras.find_circle import find_circle
    from fegen.images import read_rgb

    grey = read_rgb(path).max(axis=2)
    matched = camera.matched_to(grey, path)
    white = int(grey.max())
    # A mask has two levels, but for smoothed edges or JPEG noise.
    if np.mean((grey <= white // 16) | (grey >= white - white // 16)) > 0.98:
        return replace(camera, mask=_mask(grey > white // 2, matched, path))
    found = find_circle(grey, matched)
    if found is None:
        raise FegenError(
            f"{path}: found no image circle in it, and it is not a black and white mask. Use a "
            "bright frame with dark corners, or leave --circle out if the lens fills the frame"
        )
    circle = replace(matched, circle=found).resized(camera.size).circle
    return replace(camera, max_angle=None, circle=circle)


def _mask(seen: np.ndarray, camera: Camera, path: Path) -> Mask:
    x, y = np.clip(np.rint(camera.centre).astype(int), 0, np.subtract(camera.size, 1))
    if not seen[y, x] and seen[[0, 0, -1, -1], [0, -1, 0, -1]].any():
        raise FegenError(
            f"{path}: the mask is black at the centre and white in a corner, so it looks "
            "inverted; make it white where the camera sees the world"
        )
    return Mask.of(seen)
