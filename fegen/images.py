"""Image files as arrays. A damaged file is an error, never a partly grey picture."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import simplejpeg
from PIL import ExifTags, Image, UnidentifiedImageError

from fegen.errors import BadRecord

MAX_PIXELS = 120_000_000
"""The largest image that is decoded. Phones' and medium-format cameras' stay below it."""

IMAGE_SUFFIXES = frozenset(
    (".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".avif")
) | {".ppm", ".pgm", ".jp2"}

_STRIP_PIXELS = 1 << 20
# libjpeg's complaints about files whose pixels are all there. Pillow decodes past them.
_HARMLESS = ("extraneous bytes", "JFIF", "SOS parameters", "Adobe", "ICC", "subsampling")
# EXIF orientation -> (transpose, then cv2.flip's code or None).
_TO_UPRIGHT = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}


def read_rgb(path: Path | str, size: tuple[int, int] | None = None) -> np.ndarray:
    """The (H, W, 3) uint8 RGB pixels of an image file, upright as viewers show it.

    `size` is the (width, height) that its labels were made for. Where that fits only the pixels
    as stored, the EXIF rotation is not applied; where it fits neither, the record is bad.
    """
    with _opened(path) as (picture, stream):
        is_jpeg = picture.format in ("JPEG", "MPO") and picture.mode in ("RGB", "L")
        if not is_jpeg:
            picture.load()  # a PNG's EXIF may follow its pixels
        orientation = _orientation(path, picture, size)
        pixels = _decode_jpeg(stream) if is_jpeg else None
        if pixels is None:
            pixels = _in_strips(picture, _rgb)
    return _upright(pixels, orientation)


def read_plane(
    path: Path | str, convert: Callable[[Image.Image], np.ndarray] = np.asarray
) -> np.ndarray:
    """A label image's stored values (a palette's indices), passed through `convert` in strips."""
    with _opened(path) as (picture, _):
        if picture.format in ("JPEG", "MPO"):
            raise BadRecord(f"{path} is a JPEG, which blurs labels; save masks as PNG")
        return _in_strips(picture, convert)


def check_image(path: Path | str, size: tuple[int, int] | None = None) -> tuple[int, int]:
    """The (width, height) that `read_rgb` would give, after every check that needs no decoding."""
    with _opened(path) as (picture, _):
        width, height = picture.size
        transposed = _orientation(path, picture, size) >= 5
    return (height, width) if transposed else (width, height)


def is_one_channel(path: Path | str) -> bool:
    """Whether the file holds palette indices or grey levels, as a mask does."""
    try:
        with _opened(path) as (picture, _):
            return len(picture.getbands()) == 1
    except BadRecord:
        return False


@contextmanager
def _opened(path: Path | str) -> Iterator[tuple[Image.Image, io.BufferedReader]]:
    too_large = f"over the limit of {MAX_PIXELS // 10**6} megapixels; scale it down"
    try:
        with Path(path).open("rb") as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # odd EXIF, and Pillow's own, lower size limit
            if not stream.peek(1):
                raise BadRecord(f"{path} is empty; restore the file")
            picture = Image.open(stream)
            try:
                if picture.width * picture.height > MAX_PIXELS:
                    raise BadRecord(f"{path} is {picture.width}x{picture.height}, {too_large}")
                yield picture, stream
            finally:
                picture.close()  # frees Pillow's copy before the caller makes another
    except BadRecord:
        raise
    except FileNotFoundError:
        raise BadRecord(f"{path} is missing; restore the file") from None
    except UnidentifiedImageError:
        raise BadRecord(f"{path} is not an image in a known format; replace the file") from None
    except Image.DecompressionBombError:
        raise BadRecord(f"{path} is {too_large}") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        if isinstance(error, OSError) and error.strerror:
            raise BadRecord(f"{path} cannot be read: {error.strerror}") from error
        raise BadRecord(f"{path} is truncated or damaged ({error}); replace the file") from error


def _orientation(path: Path | str, picture: Image.Image, size: tuple[int, int] | None) -> int:
    # The base class's method: a PNG's own would decode the file to look behind its pixels.
    try:
        orientation = Image.Image.getexif(picture).get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, OSError, ValueError):  # viewers show such a file as it is stored
        orientation = 1
    if orientation not in _TO_UPRIGHT or picture.format == "TIFF":  # Pillow turns those itself
        orientation = 1
    width, height = picture.size[::-1] if orientation >= 5 else picture.size
    if size is None or size == (width, height):
        return orientation
    if size == picture.size:
        return 1
    raise BadRecord(
        f"{path} is {width}x{height} but its labels are for {size[0]}x{size[1]}; "
        "restore the image that was labelled"
    )


def _decode_jpeg(stream: io.BufferedReader) -> np.ndarray | None:
    stream.seek(0)
    try:
        return simplejpeg.decode_jpeg(stream.read(), strict=True)
    except ValueError as error:
        if any(words in str(error) for words in _HARMLESS):
            return None
        raise


def _in_strips(picture: Image.Image, convert: Callable[[Image.Image], np.ndarray]) -> np.ndarray:
    """Converting a whole picture would hold three more copies of it."""
    width, height = picture.size
    rows = max(1, _STRIP_PIXELS // width)
    pixels = np.empty(0)
    for top in range(0, height, rows):
        strip = convert(picture.crop((0, top, width, min(top + rows, height))))
        if top == 0:
            pixels = np.empty((height, *strip.shape[1:]), strip.dtype)
        pixels[top : top + rows] = strip
    return pixels


def _rgb(strip: Image.Image) -> np.ndarray:
    if strip.mode == "F":
        raise BadRecord("its pixels are floats, which have no fixed white; save it as 8 or 16 bits")
    if strip.mode.startswith("I"):  # 16-bit grey, which Pillow's conversion would clip at 255
        strip = Image.fromarray((np.asarray(strip).clip(0, 65535) >> 8).astype(np.uint8))
    return np.asarray(strip.convert("RGB"))


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    if orientation == 1:
        return pixels
    import cv2  # slow to import, and most datasets never need it

    transpose, flip = _TO_UPRIGHT[orientation]
    if transpose:
        pixels = cv2.transpose(pixels)
    return pixels if flip is None else cv2.flip(pixels, flip, dst=pixels)
