"""Arrays to bytes and back, in the fastest way that was measured for each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import kornia_rs
import numpy as np
import simplejpeg

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Codec:
    encode: Callable[[np.ndarray, int], bytes]
    """Takes a contiguous array, and a quality that only JPEG heeds."""
    decode: Callable[[bytes, Shape, str], np.ndarray]
    """Takes the bytes, the shape and the dtype, and gives a writable array."""
    zarr: dict[str, Any] | None = None
    """The same codec in zarr's metadata."""


def _encode_png(array: np.ndarray, _: int) -> bytes:
    from fegen.stores.png import encode_png  # needs numba, which readers should not wait for

    return encode_png(array)


def _decode_png(data: bytes, shape: Shape, dtype: str) -> np.ndarray:
    io = kornia_rs.io
    decode = io.decode_image_png_u8 if dtype == "uint8" else io.decode_image_png_u16
    return decode(data, shape[:2], "rgb" if len(shape) == 3 else "mono").reshape(shape)


def _encode_jpeg(array: np.ndarray, quality: int) -> bytes:
    return simplejpeg.encode_jpeg(array, quality, colorsubsampling="420", fastdct=False)


@cache
def _blosc() -> Any:
    from numcodecs import blosc  # slow to import, and only zarr stores need it

    # With threads, Blosc orders its blocks by chance, and equal samples get unequal checksums.
    blosc.use_threads = False
    return blosc


def _decode_lz4(data: bytes, shape: Shape, dtype: str) -> np.ndarray:
    array = np.empty(shape, dtype)
    _blosc().decompress(data, array)
    return array


PNG = Codec(_encode_png, _decode_png)
JPEG = Codec(_encode_jpeg, lambda data, shape, dtype: simplejpeg.decode_jpeg(data))
LZ4 = Codec(
    lambda array, _: _blosc().compress(array, b"lz4", 1, 0),
    _decode_lz4,
    {
        "name": "blosc",
        "configuration": {
            "cname": "lz4",
            "clevel": 1,
            "shuffle": "noshuffle",
            "typesize": 1,
            "blocksize": 0,
        },
    },
)

FORMATS = {
    "png": {"image": PNG, "semantic": PNG},
    "jpg": {"image": JPEG, "semantic": PNG},
    "zarr": {"image": LZ4, "semantic": LZ4},
}
