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
def _numcodecs() -> Any:
    import numcodecs  # slow to import, and only zarr stores need it

    # With threads, Blosc orders its blocks by chance, and equal samples get unequal checksums.
    numcodecs.blosc.use_threads = False
    return numcodecs


def _decompressor(name: str) -> Callable[[bytes, Shape, str], np.ndarray]:
    def decode(data: bytes, shape: Shape, dtype: str) -> np.ndarray:
        array = np.empty(shape, dtype)
        getattr(_numcodecs(), name).decompress(data, array)
        return array

    return decode


PNG = Codec(_encode_png, _decode_png)
JPEG = Codec(_encode_jpeg, lambda data, shape, dtype: simplejpeg.decode_jpeg(data))
LZ4 = Codec(
    lambda array, _: _numcodecs().blosc.compress(array, b"lz4", 5, 0),
    _decompressor("blosc"),
    {
        "name": "blosc",
        "configuration": {
            "cname": "lz4",
            "clevel": 5,
            "shuffle": "noshuffle",
            "typesize": 1,
            "blocksize": 0,
        },
    },
)
ZSTD = Codec(
    lambda array, _: _numcodecs().zstd.compress(array, 1),
    _decompressor("zstd"),
    {"name": "zstd", "configuration": {"level": 1, "checksum": False}},
)

FORMATS = {
    "png": {"image": PNG, "semantic": PNG},
    "jpg": {"image": JPEG, "semantic": PNG},
    "zarr": {"image": LZ4, "semantic": ZSTD},
}
