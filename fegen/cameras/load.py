"""From what a user types after --camera to a Camera."""

import re
from dataclasses import replace
from math import hypot, radians
from pathlib import Path

import numpy as np

from fegen.cameras.camera import Camera
from fegen.cameras.circle import with_circle
from fegen.cameras.formats import read_calibration
from fegen.cameras.formats.hints import Hints
from fegen.cameras.lens import Lens
from fegen.cameras.models import IDEAL, Equidistant, KannalaBrandt, Pinhole, lens_model
from fegen.cameras.survey import refuse_implausible
from fegen.cameras.values import image_size, number
from fegen.errors import FegenError

_IDEAL_SIZE = (640, 640)


def load_camera(
    name_or_path: str | Path,
    size: tuple[int, int] | None = None,
    *,
    index: int | None = None,
    calibrated_size: tuple[int, int] | None = None,
    model: str | None = None,
    circle: str | Path | None = None,
) -> Camera:
    """A preset (`gopro`), an ideal lens (`equidistant:190`) or a calibration file of any tool.

    `size` rescales it. `index` (from 0), `calibrated_size` and `model` settle what a file leaves
    open. `circle` is the image circle: `92.5deg`, `314px`, a mask image or a real frame.
    """
    text = str(name_or_path)
    hints = Hints(
        index,
        None if calibrated_size is None else image_size(calibrated_size, "the calibrated size"),
        None if model is None else _hinted_model(model),
    )
    path = presets().get(text.lower()) if isinstance(name_or_path, str) else None
    path = path or Path(name_or_path).expanduser()
    ideal = re.fullmatch(r"([A-Za-z][\w-]+)\s*:\s*([^:/\\]*)(?::\s*(\w+))?", text)
    if not (ideal or path.exists()):
        raise FegenError(
            f"the camera {text!r} is not a file, a preset ({', '.join(presets())}) "
            "or an ideal lens such as equidistant:190"
        )
    try:
        if ideal and not path.exists():
            hints.choose([text])
            frame = hints.calibrated_size or size or _IDEAL_SIZE
            camera = hints.confirmed(_ideal(ideal[1], ideal[2], ideal[3], frame))
        else:
            camera = read_calibration(path, hints)
        camera = replace(camera, name=camera.name or path.stem)
        refuse_implausible(camera)
    except FegenError as error:
        raise FegenError(f"{text}: {error}") from error
    if circle is not None:
        camera = with_circle(camera, circle)
    return camera if size is None else camera.resized(size)


def presets() -> dict[str, Path]:
    """The installed camera files, by name."""
    folder = Path(__file__).parent.parent / "calib"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def _hinted_model(name: str) -> type[Lens]:
    """With coefficients, `equidistant` is ROS's and Kalibr's name for Kannala-Brandt."""
    model = lens_model(name)
    return KannalaBrandt if model is Equidistant else model


def _ideal(model: str, degrees: str, across: str | None, size: tuple[int, int]) -> Camera:
    kind = next((lens for lens in IDEAL if lens.model == model.lower()), None)
    if kind is None:
        raise FegenError(f"the ideal lenses are {', '.join(lens.model for lens in IDEAL)}")
    lens, (width, height) = kind(), image_size(size)
    field = number(re.sub(r"deg$|\u00b0$", "", degrees.strip()), "the field of view in degrees")
    if not 0 < radians(field / 2) <= lens.edge + 1e-5:
        limit = np.degrees(2 * lens.edge)
        raise FegenError(f"the field of view of this lens lies between 0 and {limit:.4g} degrees")
    spans = {"circle": min(width, height), "width": width, "diagonal": hypot(width, height)}
    usual = "width" if kind is Pinhole else "circle"
    across = (across or usual).lower()
    if across not in spans:
        raise FegenError(f"the field of view is across one of {', '.join(spans)}, not {across!r}")
    focal = spans[across] / 2 / float(lens.radius(np.radians(field / 2)))
    return replace(
        Camera.pinhole((width, height), focal),
        name=f"{kind.model}:{field:g}" + f":{across}" * (across != usual),
        lens=lens,
        max_angle=field / 2 if across == "circle" else None,
    )
