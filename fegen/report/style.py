"""Colours and type, shared by the sheet and the report."""

import colorsys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

import numpy as np
from PIL import ImageColor, ImageFont

from fegen.sample import Sample

Colour = tuple[int, ...]

PAPER = (17, 19, 24)
EMPTY = (30, 33, 41)
HATCH = (62, 67, 80)
INK = (232, 234, 240)
FAINT = (146, 153, 168)

# Light enough to carry dark text, and far apart for as long as that is possible.
_PALETTE = (
    "#ff5d73 #35c9ff #ffd23f #4be38b #b48cff #ff9640 #ff7de9 #b6f03c "
    "#5b8cff #3ff0dc #ffb3a7 #d9a066 #a8d8ff #e8c8ff #9fb85a #fff3b0"
)
_WIDE_FONTS = ("NotoSansCJK-Regular.ttc", "Arial Unicode.ttf", "msyh.ttc", "DejaVuSans.ttf")


def class_colours(samples: Iterable[Sample]) -> dict[int, Colour]:
    """A colour for each class that `samples` show, the most prominent first."""
    area: Counter[int] = Counter()
    for sample in samples:
        for each in sample.segments or sample.instances or ():
            area[each.category] += each.area
        if sample.semantic is not None:
            counts = np.bincount(sample.semantic.ravel())[: np.iinfo(sample.semantic.dtype).max]
            area.update({int(label): int(counts[label]) for label in np.flatnonzero(counts)})
    del area[0]  # the background is left as it is
    return {label: _colour(rank) for rank, (label, _) in enumerate(area.most_common())}


def _colour(rank: int) -> Colour:
    palette = _PALETTE.split()
    if rank < len(palette):
        return ImageColor.getrgb(palette[rank])
    hue, saturation = rank * 0.618 % 1, (0.45, 0.8, 0.6)[rank % 3]
    return tuple(round(255 * value) for value in colorsys.hsv_to_rgb(hue, saturation, 0.95))


def one_line(text: object, longest: int = 32) -> str:
    """A user's name, fit to be drawn."""
    line = " ".join(str(text).split())
    return line if len(line) <= longest else f"{line[: longest - 3]}..."


def font(text: str, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font, which has only ASCII; for other text, one of the system's if it has it."""
    return _font(text.isascii(), size)


@cache
def _font(plain: bool, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in () if plain else _WIDE_FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)
