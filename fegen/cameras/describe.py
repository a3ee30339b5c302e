"""A camera for people to check: in words, and as a picture of its angles."""

from dataclasses import asdict
from math import degrees

import cv2
import numpy as np

from fegen.cameras.camera import Camera
from fegen.cameras.formats.syntax import parse, read_text
from fegen.cameras.load import load_camera, presets
from fegen.cameras.survey import field_of_view, in_frame, rays_at, seen_fraction, widest_angle

_PICTURE_SIDES = (800, 1600)  # pixels: the least that labels need, and the most that is drawn
_RING, _HORIZON, _SPOKE, _UNSEEN = (255, 214, 0), (0, 230, 255), (150, 150, 150), (200, 30, 90)


def list_presets() -> str:
    rows = [("preset", "size", "model", "view", "mount", "camera")]
    for name, path in presets().items():
        camera = load_camera(name)
        view = f"{field_of_view(camera, (1, 0)):.0f} x {field_of_view(camera, (0, 1)):.0f} deg"
        mount, about = camera.to_dict()["mount"], parse(read_text(path))["description"]
        rows.append((name, "{}x{}".format(*camera.size), camera.lens.model, view, mount, about))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def describe(camera: Camera) -> str:
    terms = {key: value for key, value in asdict(camera.lens).items() if value}
    terms |= {key: getattr(camera, key) for key in ("skew", "shear") if getattr(camera, key)}
    spans = {"horizontal": (1, 0), "vertical": (0, 1), "diagonal": camera.size}
    mount = camera.to_dict()["mount"]
    rows = {
        "camera": camera.name,
        "size": "{}x{}".format(*camera.size),
        "model": camera.lens.model,
        "parameters": ", ".join(f"{key} {_listed(value)}" for key, value in terms.items()),
        "focal": f"{_listed(camera.focal)} px "
        f"({camera.focal[0] * camera.lens.scale:.1f} px per radian at the centre)",
        "centre": f"{_listed(camera.centre)} px",
        "field of view": ", ".join(
            f"{field_of_view(camera, direction):.1f} deg {name}"
            for name, direction in spans.items()
        ),
        "lens edge": _edge(camera),
        "sees": f"{seen_fraction(camera, 300):.0%} of the frame",
        "mount": mount if isinstance(mount, str) else f"{mount:g} deg down",
    }
    return "\n".join(f"{name:15}{text or 'none'}" for name, text in rows.items())


def _listed(values: float | tuple[float, ...]) -> str:
    return " ".join(f"{value:.6g}" for value in np.atleast_1d(values))


def _edge(camera: Camera) -> str:
    widest = widest_angle(camera)
    causes = []
    if widest > camera.edge - 1e-4:
        folds = camera.edge == camera.lens.edge
        causes.append("where the model stops being one-to-one" if folds else "the image circle")
    if camera.circle:
        causes.append("a circle at ({:.1f}, {:.1f}) of radius {:.1f} px".format(*camera.circle))
    if camera.mask:
        causes.append("a mask")
    cause = " and ".join(causes) or "the frame's corner; no image circle is set"
    return f"{degrees(widest):.1f} deg from the axis: {cause}"


def angle_grid(camera: Camera, frame: np.ndarray | None = None) -> np.ndarray:
    """An RGB picture: rings of equal angle, and a tint on the pixels that have no ray."""
    scale = float(np.clip(max(camera.size), *_PICTURE_SIDES)) / max(camera.size)
    size = max(1, round(camera.size[0] * scale)), max(1, round(camera.size[1] * scale))
    camera = camera.resized(size)
    if frame is None:
        picture = np.full((size[1], size[0], 3), 45, np.uint8)
    else:
        picture = np.asarray(cv2.resize(frame, size, interpolation=cv2.INTER_AREA), np.uint8)
    unseen = np.isnan(camera.rays(np.float32)[..., 0])
    picture[unseen] = 0.6 * picture[unseen] + 0.4 * np.array(_UNSEEN)
    for azimuth in np.radians(np.arange(0, 360, 30)):
        _draw(picture, camera, rays_at(np.linspace(0, camera.edge, 2000), azimuth), _SPOKE)
    # Labels run toward the top-right corner, where the most rings fit.
    corner = np.arctan2(-size[1], size[0])
    for angle in range(10, 180, 10):
        colour = _HORIZON if angle == 90 else _RING
        _draw(picture, camera, rays_at(np.radians(angle), np.linspace(0, 2 * np.pi, 1440)), colour)
        spot = camera.project(rays_at(np.radians(angle), corner))
        if in_frame(spot, size):
            x, y = int(spot[0]) - 12, int(spot[1]) + 5
            cv2.rectangle(
                picture, (x - 2, y - 13), (x + 9 * len(str(angle)) + 2, y + 3), (0, 0, 0), -1
            )
            cv2.putText(
                picture, str(angle), (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA
            )
    return picture


def _draw(picture: np.ndarray, camera: Camera, rays: np.ndarray, colour: tuple[int, ...]) -> None:
    pixels = camera.project(rays)
    shown = np.flatnonzero(in_frame(pixels, camera.size))
    runs = np.split(shown, np.flatnonzero(np.diff(shown) > 1) + 1)
    lines = [np.rint(16 * pixels[run]).astype(np.int32) for run in runs if len(run) > 1]
    cv2.polylines(picture, lines, False, colour, 1, cv2.LINE_AA, shift=4)
