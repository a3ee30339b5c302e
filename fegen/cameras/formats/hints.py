"""What a file may leave open, and the options that settle it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from reprlib import repr as brief
from typing import Any

from fegen.cameras.camera import Camera
from fegen.cameras.lens import Lens
from fegen.cameras.values import image_size
from fegen.errors import FegenError

INDEX_OPTION = "--camera-index N (in Python, index=)"
SIZE_OPTION = "--calibrated-size WxH (in Python, calibrated_size=)"
MODEL_OPTION = "--camera-model (in Python, model=)"


@dataclass(frozen=True)
class Hints:
    index: int | None = None
    calibrated_size: tuple[int, int] | None = None
    model: type[Lens] | None = None

    def choose(self, labels: Sequence[str]) -> int:
        if self.index is None and len(labels) == 1:
            return 0
        if isinstance(self.index, Integral) and 0 <= self.index < len(labels):
            return self.index
        if len(labels) == 1:
            raise FegenError(f"it holds one camera, so leave out {INDEX_OPTION}, or give 0")
        listed = ", ".join(f"{place} for {label}" for place, label in enumerate(labels[:8]))
        more = ", and so on" * (len(labels) > 8)
        raise FegenError(
            f"it holds {len(labels)} cameras; choose one with {INDEX_OPTION}: {listed}{more}"
        )

    def camera(
        self, size: Any, lens: Lens, pixels: Sequence[float], skew: float = 0, shear: float = 0
    ) -> Camera:
        """A camera from the file's size, which may be missing, and its fx, fy, cx and cy."""
        fx, fy, cx, cy = pixels
        if size is None or size in ([None, None], ["0", "0"], [0, 0]):
            size = self._given_size(cx, cy)
        return Camera("", image_size(size), lens, (fx, fy), (cx, cy), skew, shear)

    def confirmed(self, camera: Camera) -> Camera:
        """The camera, unless an option contradicts what its file says."""
        if self.calibrated_size not in (None, camera.size):
            raise FegenError(
                "it was calibrated at {}x{}, ".format(*camera.size)
                + f"so leave out {SIZE_OPTION}; --size rescales a camera"
            )
        if self.model not in (None, type(camera.lens)):
            raise FegenError(
                f"it holds a {camera.lens.model} lens, so leave out {MODEL_OPTION}; "
                "`fegen camera convert` changes a camera's model"
            )
        return camera

    def _given_size(self, cx: float, cy: float) -> tuple[int, int]:
        about = f"its centre suggests about {2 * cx:.0f}x{2 * cy:.0f}"
        if self.calibrated_size is None:
            raise FegenError(f"it states no image size ({about}); give that with {SIZE_OPTION}")
        width, height = self.calibrated_size
        if not (0.2 < cx / width < 0.8 and 0.2 < cy / height < 0.8):
            raise FegenError(
                f"it can hardly have been calibrated at {width}x{height}: {about}. Give the size "
                f"of the calibration's own images with {SIZE_OPTION}, and rescale with --size"
            )
        return width, height


Found = Iterator[tuple[str, Callable[[Hints], Camera]]]


def unsupported(what: str, name: Any, known: Any) -> FegenError:
    shown = repr(name[:60]) if isinstance(name, str) else brief(name)
    return FegenError(
        f"fegen cannot model the {what} {shown}; it reads {', '.join(known)}. "
        "`fegen camera calibrate` makes a calibration from checkerboard photographs"
    )
