"""The files that the camera commands write."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from fegen.cameras.camera import Camera
from fegen.cameras.document import VERSION_KEY, write_camera
from fegen.cameras.load import presets
from fegen.errors import FegenError

_PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp")


def refuse_inputs(output: Path, inputs: Iterable[str | Path | None]) -> None:
    """Refuse to write over anything that the command reads, under whatever name or link."""
    paths = [Path(given).expanduser() for given in inputs if given] + list(presets().values())
    if output.exists() and any(path.exists() and output.samefile(path) for path in paths):
        raise FegenError(f"{output} is one of this command's inputs; choose another -o")


def save_camera(path: Path, camera: Camera, source: str) -> None:
    """Write a camera file. It replaces an earlier one of fegen's, but no other tool's file."""
    if path.is_file():
        with path.open("rb") as earlier:
            start = earlier.read(4096)
        if start and VERSION_KEY.encode() not in start:
            raise FegenError(f"{path} exists and is not a fegen camera file; choose another -o")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(write_camera(camera, source), encoding="utf-8")


def save_picture(path: Path, rgb: np.ndarray) -> None:
    if path.suffix.lower() not in _PICTURES:
        raise FegenError(f"{path} does not name a picture; end it with .png or .jpg")
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(rgb).save(path, quality=95)
