"""Gyroflow's lens profiles."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from reprlib import repr as brief
from typing import Any

from fegen.cameras import models
from fegen.cameras.camera import Camera
from fegen.cameras.formats.hints import Found, Hints, unsupported
from fegen.cameras.formats.opencv import camera_matrix, lens_from_coefficients
from fegen.cameras.lens import Lens
from fegen.cameras.values import entry, named, number, numbers
from fegen.errors import FegenError

_MODELS = ("opencv_fisheye", "opencv_standard", "insta360")


def read(section: Mapping[str, Any]) -> Found:
    if "fisheye_params" in section:
        yield "", partial(_camera, section)


def _camera(profile: Mapping[str, Any], hints: Hints) -> Camera:
    if digital := profile.get("digital_lens") or (profile.get("is_superview") is True):
        name = "gopro_superview" if digital is True else digital
        raise FegenError(
            f"it has the digital lens {brief(name)}, a warp that no lens model follows. "
            "Record in the camera's Wide mode, and use the profile for that"
        )
    fisheye = entry(profile, "fisheye_params")
    (fx, fy, cx, cy), _ = camera_matrix(entry(fisheye, "camera_matrix"), "camera_matrix")
    crop = _factor(profile, "crop")
    size = named(entry(profile, "calib_dimension"), "w h")
    camera = hints.camera(size, _lens(profile), (fx / crop, fy / crop, cx, cy))
    if hints.calibrated_size == camera.size:
        return camera
    # An anamorphic profile is calibrated on stretched frames; the camera records squeezed ones.
    sx = _factor(profile, "input_horizontal_stretch")
    sy = _factor(profile, "input_vertical_stretch")
    return replace(
        camera,
        size=(round(size[0] / sx), round(size[1] / sy)),
        focal=(camera.focal[0] / sx, camera.focal[1] / sy),
        centre=(cx / sx, cy / sy),
    )


def _lens(profile: Mapping[str, Any]) -> Lens:
    model = profile.get("distortion_model") or profile.get("distortion_model_id") or _MODELS[0]
    if model not in _MODELS:
        raise unsupported("Gyroflow distortion_model", model, _MODELS)
    terms = numbers(entry(profile["fisheye_params"], "distortion_coeffs"), "distortion_coeffs")
    if model == "insta360":
        k1, k2, k3, p1, p2, xi = numbers(terms[:6], "distortion_coeffs", 6)
        return models.Mei(xi, k1, k2, k3, p1, p2)
    # To Gyroflow, all zeros mean no distortion, not an equidistant lens.
    fisheye = model == "opencv_fisheye" and any(terms)
    return lens_from_coefficients(models.KannalaBrandt if fisheye else models.Pinhole, terms)


def _factor(profile: Mapping[str, Any], key: str) -> float:
    factor = number(profile.get(key) or 1, key)
    return factor if factor > 0.01 else 1.0
