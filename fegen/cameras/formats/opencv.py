"""A camera matrix with a list of coefficients: OpenCV's FileStorage and ROS's camera_info.

FileStorage fixes no key names, so they are matched without case or punctuation.
"""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from fegen.cameras import models
from fegen.cameras.camera import Camera
from fegen.cameras.formats.hints import MODEL_OPTION, Found, Hints, unsupported
from fegen.cameras.lens import Lens
from fegen.cameras.values import numbers, optional, word
from fegen.errors import FegenError

_MATRIX = r"camera(?:intrinsics?)?mat(?:rix)?|cammat(?:rix)?|intrinsics?(?:mat(?:rix)?)?|mtx|k|m"
_TERMS = r"(?:camera)?dist(?:ortion)?(?:coeff?(?:icient)?s?|param(?:eter)?s)?|d"
_SIZE = r"(?:image|img|frame|camera)?(?:size|resolution|dim|dimensions?)"
_SIDE = r"left|right|l|r|\d{1,2}"  # of a stereo pair, before or after a key

_MODELS: dict[str, type[Lens]] = {
    **dict.fromkeys(("plumb_bob", "rational_polynomial", "radtan", "pinhole"), models.Pinhole),
    **dict.fromkeys(("equidistant", "fisheye", "kannala_brandt", "kb4"), models.KannalaBrandt),
    **dict.fromkeys(("omni", "omnidir", "mei"), models.Mei),
    "fov": models.FieldOfView,
}


def read(section: Mapping[str, Any]) -> Found:
    keys = {word(key): value for key, value in section.items()}
    sides: dict[str, str] = {}
    for key, value in keys.items():
        match = re.fullmatch(f"({_SIDE})?(?:{_MATRIX})({_SIDE})?", key)
        # k1 and k2 are matrices in a stereo file, and plain numbers elsewhere.
        if match and _is_list(value):
            sides.setdefault(match[1] or match[2] or "", key)
    for side, key in sides.items():
        yield key * (len(sides) > 1), partial(_camera, keys, key, side)


def read_ini(text: str) -> Found:
    """The ost.txt that ROS's calibration tool saves."""
    size = re.search(r"(?m)^\[image\]\s+width\s+(\S+)\s+height\s+(\S+)", text)
    cameras = re.findall(
        r"\[(.{1,99})\]\s+camera matrix([-+.\deE\s]+)distortion([-+.\deE\s]+)", text
    )
    for name, matrix, terms in cameras if size else ():
        keys = {"k": matrix, "d": terms, "size": size and size.groups()}
        yield name, partial(_camera, keys, "k", "")


def camera_matrix(values: Any, what: str) -> tuple[list[float], float]:
    """[fx, fy, cx, cy] and the skew in pixels."""
    fx, skew, cx, below, fy, cy, *last = numbers(values, what, 9)
    if below or last != [0, 0, 1]:
        raise FegenError(
            f"{what} should be [fx skew cx; 0 fy cy; 0 0 1]; transpose it if it came from MATLAB"
        )
    return [fx, fy, cx, cy], skew


def lens_from_coefficients(model: type[Lens], terms: list[float]) -> Lens:
    """A lens from OpenCV's list, which may be padded with zeros."""
    counts = {models.Pinhole: (4, 12), models.KannalaBrandt: (4, 4), models.FieldOfView: (1, 1)}
    if model not in counts:
        raise FegenError(f"a camera matrix and coefficients do not describe a {model.model} lens")
    least, most = counts[model]
    if model is models.Pinhole and any(terms[most:]):
        raise FegenError("fegen cannot model a tilted sensor; calibrate without CALIB_TILTED_MODEL")
    if any(terms[most:]) or (len(terms) < least and (any(terms) or model is not models.Pinhole)):
        raise FegenError(
            f"it has {len(terms)} distortion coefficients, but {model.model} takes {least}"
        )
    return model(*terms[:most])


def unnamed_model(hints: Hints) -> type[Lens]:
    if hints.model is None:
        raise FegenError(
            "it has four distortion coefficients and names no model. Say which with "
            f"{MODEL_OPTION}: kannala-brandt if it came from cv2.fisheye, or pinhole if they are "
            "k1 k2 p1 p2"
        )
    return hints.model


def _is_list(value: Any) -> bool:
    if isinstance(value, Mapping):
        return "data" in value
    return isinstance(value, list) and not any(isinstance(row, Mapping) for row in value)


def _camera(keys: Mapping[str, Any], matrix_key: str, side: str, hints: Hints) -> Camera:
    def find(pattern: str) -> Any:
        """This side's own entry, or else one that both sides share."""
        for wanted in (f"{side}(?:{pattern})|(?:{pattern}){side}", pattern):
            for key, value in keys.items():
                if value is not None and re.fullmatch(wanted, key):
                    return value
        return None

    pixels, skew = camera_matrix(keys[matrix_key], "the camera matrix")
    if not any(pixels):
        raise FegenError("its camera matrix is empty: the camera has not been calibrated")
    if find(_TERMS) is None:
        raise FegenError("it has a camera matrix but no distortion_coefficients or D")
    terms = numbers(find(_TERMS), "the distortion coefficients")
    lens = _lens(keys, terms, find("xi"), hints)
    size = [find("(?:image|img|frame)?width|imagew"), find("(?:image|img|frame)?height|imageh")]
    if None in size:
        size = find(_SIZE)
    if isinstance(size, Mapping) and "data" not in size:
        size = [size.get("width", size.get("w")), size.get("height", size.get("h"))]
    camera = hints.camera(size, lens, pixels, skew=skew)
    _refuse_partial_frames(keys, camera.size)
    return camera


def _lens(keys: Mapping[str, Any], terms: list[float], xi: Any, hints: Hints) -> Lens:
    model = _stated_model(keys)
    if xi is not None:
        if len(terms) not in (4, 5):
            raise FegenError(f"it has xi and {len(terms)} coefficients, where k1 k2 p1 p2 belong")
        k1, k2, p1, p2, k3 = [*terms, 0][:5]
        return models.Mei(numbers(xi, "xi", 1)[0], k1, k2, k3, p1, p2)
    # ROS writes plumb_bob when it is told nothing else, so the user may overrule that label.
    if model is None or word(keys.get("distortionmodel")) == "plumbbob":
        model = hints.model or model
    if model is None:
        model = unnamed_model(hints) if len(terms) == 4 else models.Pinhole
    if model is models.Mei:
        raise FegenError("xi is missing, and the mei model needs it")
    return lens_from_coefficients(model, terms)


def _stated_model(keys: Mapping[str, Any]) -> type[Lens] | None:
    known = {word(name): model for name, model in _MODELS.items()}
    distortion = keys.get("distortionmodel") or keys.get("distortiontype")
    if distortion and word(distortion) not in known:
        raise unsupported("distortion_model", distortion, _MODELS)
    # These often hold a product's name, or `pinhole` in Kalibr's sense, which includes fisheyes.
    others = [known.get(word(keys.get(key))) for key in ("cameramodel", "model", "modeltype")]
    flag = keys.get("fisheyemodel", keys.get("fisheye"))
    flag = str(flag).lower() if isinstance(flag, str | int) else None
    if models.KannalaBrandt in others or flag in ("1", "true"):
        return models.KannalaBrandt
    if distortion:
        return known[word(distortion)]
    return models.Pinhole if flag in ("0", "false") else None


def _refuse_partial_frames(keys: Mapping[str, Any], size: tuple[int, int]) -> None:
    roi = optional(keys.get("roi"), "x_offset y_offset width height")
    whole = (roi.get("width", 0), roi.get("height", 0)) in ((0, 0), size)
    binned = max(optional(keys, "binningx binningy").values(), default=1) > 1
    if binned or not whole or roi.get("x_offset") or roi.get("y_offset"):
        raise FegenError(
            "its binning or roi says that the images are not the calibrated frame; "
            "use the camera_info of the full frame, and --size to rescale it"
        )
