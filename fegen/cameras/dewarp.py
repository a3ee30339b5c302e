"""Maps between two cameras at one place, such as a fisheye and a rectilinear view.

```
view = Camera.pinhole((640, 480), focal=300)
flat = remap(frame, pixel_map(fisheye, view))
labels = remap(flat_labels, pixel_map(view, fisheye), nearest=True, fill=255)
```
"""

from math import radians, tan

import cv2
import numpy as np

from fegen.cameras.camera import Camera
from fegen.cameras.survey import in_frame
from fegen.errors import FegenError

_ROWS = 64  # at a time, to bound the temporaries


def pixel_map(source: Camera, target: Camera, rotation: np.ndarray | None = None) -> np.ndarray:
    """For each pixel of `target`, where it lies in `source`'s frame: (H, W, 2) float32, or NaN.

    `rotation` turns the target's rays into the source's; its transpose serves the map back.
    """
    width, height = target.size
    positions = np.empty((height, width, 2), np.float32)
    for top in range(0, height, _ROWS):
        pixels = np.stack(np.meshgrid(range(width), range(top, min(top + _ROWS, height))), axis=-1)
        rays = target.unproject(pixels)
        found = source.project(rays if rotation is None else rays @ rotation.T)
        inside = in_frame(found, source.size)[..., None]
        positions[top : top + _ROWS] = np.where(inside, found, np.nan)
    return positions


def remap(
    image: np.ndarray, positions: np.ndarray, *, nearest: bool = False, fill: float = 0
) -> np.ndarray:
    """Sample `image` at a `pixel_map`: bilinear for pictures, `nearest` for labels."""
    unseen = np.isnan(positions[..., 0])
    known = np.nan_to_num(positions)
    method = cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR
    result = cv2.remap(image, known[..., 0], known[..., 1], method, None, cv2.BORDER_REPLICATE)
    result[unseen] = fill
    return result


def turn(right: float, down: float) -> np.ndarray:
    """The `rotation` of a view that is turned by these degrees from the optical axis."""
    yaw = cv2.Rodrigues(np.radians([0.0, right, 0.0]))[0]
    return np.asarray(yaw @ cv2.Rodrigues(np.radians([-down, 0.0, 0.0]))[0])


def rectilinear_view(
    camera: Camera,
    size: tuple[int, int] | None = None,
    focal: float | None = None,
    field: float | None = None,
) -> Camera:
    """A pinhole of this focal length (pixels) or horizontal field of view (degrees).

    With neither, it has the camera's own scale at the centre.
    """
    size = size or camera.size
    if focal is not None and field is not None:
        raise FegenError("give the focal length or the field of view, not both")
    if field is not None:
        if not 0 < field < 180:
            raise FegenError("a rectilinear view spans between 0 and 180 degrees")
        focal = size[0] / 2 / tan(radians(field / 2))
    return Camera.pinhole(size, camera.focal[0] * camera.lens.scale if focal is None else focal)
