"""Which parts of the frame see the world, as a small value that can be hashed and stored."""

import base64
import zlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Mask:
    """One bit a pixel. It keeps its own size and is stretched over whatever frame it is used in."""

    size: tuple[int, int]
    bits: bytes = field(repr=False)
    """Row-major, first pixel in the highest bit."""

    @classmethod
    def of(cls, seen: np.ndarray) -> Self:
        return cls((seen.shape[1], seen.shape[0]), np.packbits(seen).tobytes())

    @classmethod
    def from_text(cls, size: tuple[int, int], text: str) -> Self:
        length = -(-size[0] * size[1] // 8)
        bits = zlib.decompressobj().decompress(base64.b64decode(text), length + 1)
        if len(bits) != length:
            raise ValueError("the mask's bits do not match its size")
        return cls(size, bits)

    def to_text(self) -> str:
        return base64.b64encode(zlib.compress(self.bits, 9)).decode()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.size, self.bits)  # without the unpacked copy

    def sees(self, u: np.ndarray, v: np.ndarray, frame: tuple[int, int]) -> np.ndarray:
        """Whether the points (u, v) of a frame of this size fall on a set pixel."""
        width, height = self.size
        # The nudge keeps points that lie on a boundary on one side of it despite rounding.
        x = (u + 0.5) * (width / frame[0]) + 1e-4
        y = (v + 0.5) * (height / frame[1]) + 1e-4
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        inside[inside] = self._seen[y[inside].astype(np.intp), x[inside].astype(np.intp)]
        return inside

    @cached_property
    def _seen(self) -> np.ndarray:
        width, height = self.size
        bits = np.unpackbits(np.frombuffer(self.bits, np.uint8), count=width * height)
        return bits.view(bool).reshape(height, width)
