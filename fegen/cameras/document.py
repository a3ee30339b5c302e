"""fegen's own camera format: what presets, `Camera.to_dict` and store manifests hold."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, asdict, fields
from typing import Any

import yaml

from fegen.cameras.camera import Camera
from fegen.cameras.mask import Mask
from fegen.cameras.models import lens_model
from fegen.cameras.values import entry, image_size, number
from fegen.errors import FegenError
from fegen.mounts import MOUNTS

VERSION_KEY = "fegen_camera"
VERSION = 1

_OPTIONAL = ("skew", "shear", "max_angle", "circle")
_KEYS = (
    *(VERSION_KEY, "name", "description", "source", "size", "model", "parameters"),
    *("focal", "centre", *_OPTIONAL, "mask", "mount"),
)


def to_document(camera: Camera) -> dict[str, Any]:
    required = {field.name for field in fields(camera.lens) if field.default is MISSING}
    document: dict[str, Any] = {
        VERSION_KEY: VERSION,
        "name": camera.name,
        "size": list(camera.size),
        "model": camera.lens.model,
        "parameters": {
            key: _plain(value)
            for key, value in asdict(camera.lens).items()
            if value or key in required
        },
        "focal": list(camera.focal),
        "centre": list(camera.centre),
    }
    for key in _OPTIONAL:
        if value := getattr(camera, key):
            document[key] = _plain(value)
    document["mount"] = {pitch: name for name, pitch in MOUNTS.items()}.get(
        camera.pitch, camera.pitch
    )
    if camera.mask:
        document["mask"] = {"size": list(camera.mask.size), "bits": camera.mask.to_text()}
    return document


def from_document(document: Mapping[str, Any]) -> Camera:
    version = number(entry(document, VERSION_KEY), VERSION_KEY)
    if version > VERSION:
        raise FegenError(
            f"the camera is in format {version:g}, and this fegen reads {VERSION}; upgrade fegen"
        )
    _refuse_others(document, _KEYS, "a camera file")
    model = lens_model(entry(document, "model"))
    parameters = document.get("parameters") or {}
    if not isinstance(parameters, Mapping):
        raise FegenError("parameters should name each number, as in {xi: 1.2, k1: -0.02}")
    _refuse_others(parameters, [field.name for field in fields(model)], f"the {model.model} model")
    for field in fields(model):
        if field.default is MISSING:
            entry(parameters, field.name)
    return Camera(
        name=str(document.get("name", "camera")),
        size=entry(document, "size"),
        lens=model(**parameters),
        focal=entry(document, "focal"),
        centre=entry(document, "centre"),
        mask=_mask(document["mask"]) if document.get("mask") else None,
        pitch=_pitch(document.get("mount", "level")),
        **{key: document[key] for key in _OPTIONAL if document.get(key) is not None},
    )


def write_camera(camera: Camera, source: str) -> str:
    """The text of a camera file; `source` says where its numbers came from."""
    document = to_document(camera) | {"source": source}
    return yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=100)


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


def _refuse_others(given: Iterable[Any], known: Iterable[str], owner: str) -> None:
    known = list(known)
    for key in given:
        if key not in known:
            raise FegenError(f"{owner} has no {key!r}; it has {', '.join(known) or 'none'}")


def _pitch(mount: Any) -> float:
    if isinstance(mount, str) and mount.lower() in MOUNTS:
        return MOUNTS[mount.lower()]
    return number(mount, "mount, unless it is level or ceiling,")


def _mask(section: Any) -> Mask:
    try:
        return Mask.from_text(image_size(entry(section, "size")), entry(section, "bits"))
    except (ValueError, TypeError, zlib.error) as error:
        raise FegenError(
            f"the embedded mask is damaged ({error}); remove it and give the image with --circle"
        ) from error
