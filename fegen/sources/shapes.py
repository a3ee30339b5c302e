"""Polygons and boxes as COCO RLE, rasterised by pycocotools once they are safe for its C code."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from pycocotools import mask as coco_mask

from fegen.errors import BadRecord

Polygon = Sequence[float]
"""x, y, x, y... with (0, 0) at the corner of the top-left pixel."""

# pycocotools walks each edge in fifths of a pixel, so a wild coordinate would exhaust memory.
_REACH = 10  # times the image's longer side
_LEAST_REACH = 10_000  # pixels


def usable_polygons(
    parts: Sequence[Polygon], size: tuple[int, int], notes: Counter[str]
) -> list[Polygon]:
    """The parts that have three points or more. A malformed part makes the record bad."""
    reach = max(_REACH * max(size), _LEAST_REACH)
    usable = []
    for part in parts:
        if not math.isfinite(sum(part)):
            raise BadRecord("it has a NaN or infinite coordinate; correct or remove it")
        if len(part) < 6:
            notes["polygon parts of fewer than 3 points, dropped"] += 1
        elif len(part) % 2:
            raise BadRecord(f"a polygon has {len(part)} numbers, which are not x, y pairs")
        elif min(part) < -reach or max(part) > reach:
            raise BadRecord("it has a coordinate far outside the image; correct or remove it")
        else:
            usable.append(part)
    return usable


def rasterise(parts: Sequence[Polygon], size: tuple[int, int]) -> dict[str, Any]:
    """The union of `usable_polygons` on an image of (width, height)."""
    rles = coco_mask.frPyObjects(list(parts), size[1], size[0])
    return rles[0] if len(rles) == 1 else coco_mask.merge(rles)


def box_outline(box: Sequence[float]) -> list[float]:
    """The corners of [x, y, w, h], or of [cx, cy, w, h, degrees clockwise]."""
    if len(box) not in (4, 5):
        raise BadRecord(f"its box has {len(box)} numbers, not x, y, width, height")
    if not math.isfinite(sum(box)):
        raise BadRecord("its box has a NaN or infinite coordinate; correct or remove it")
    x, y, width, height = box[:4]
    if width < 0 or height < 0:
        raise BadRecord(f"its box {list(box)} has a negative size; correct or remove it")
    if len(box) == 4:
        return [x, y, x, y + height, x + width, y + height, x + width, y]
    cos, sin = math.cos(math.radians(box[4])), math.sin(math.radians(box[4]))
    corners = [(i * width / 2, j * height / 2) for i, j in ((-1, -1), (-1, 1), (1, 1), (1, -1))]
    return [c for u, v in corners for c in (x + u * cos - v * sin, y + u * sin + v * cos)]
