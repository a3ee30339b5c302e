"""From what a user types after --camera to a Camera."""

from pathlib import Path

import yaml

from fegen.cameras.camera import Camera
from fegen.errors import FegenError


def load_camera(
    name_or_path: str | Path,
    size: tuple[int, int] | None = None,
    *,
    index: int | None = None,
    calibrated_size: tuple[int, int] | None = None,
    model: str | None = None,
    circle: str | Path | None = None,
) -> Camera:
    """A preset or a camera file, rescaled to `size` if that is given."""
    path = Path(__file__).parent.parent / "calib" / f"{name_or_path}.yaml"
    path = path if path.is_file() else Path(name_or_path)
    if not path.is_file():
        raise FegenError(f"{name_or_path} is neither a preset nor a file")
    camera = Camera.from_dict(yaml.safe_load(path.read_text(encoding="utf-8-sig")))
    return camera if size is None else camera.resized(size)
