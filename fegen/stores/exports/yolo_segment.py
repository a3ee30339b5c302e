"""YOLO polygons: class, then the corners of one outline."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from fegen.sample import Instance
from fegen.stores.exports.kernels import closest_pair, paint
from fegen.stores.exports.part import Part
from fegen.stores.exports.yolo import fractions, write_dataset

_INSET = 0.02  # pixels; more than the rounding of a fraction to six places


def write(parts: Sequence[Part], root: Path) -> None:
    write_dataset(parts, root, _row)


def outline(instance: Instance) -> tuple[np.ndarray, int]:
    """One polygon through the mask's border pixels, and the number of separate parts in it.

    Holes and further parts hang on a cut of no width, there and back. Ultralytics draws a polygon
    through the pixels that its corners lie in, which gives this mask exactly, but for a line
    between the parts.
    """
    left, top, width, height = instance.bbox
    crop = np.zeros((height, width), np.uint8)
    paint(crop, instance.runs, left, top, 1)
    contours, tree = cv2.findContours(crop, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    rings: list[np.ndarray] = [contour[:, 0] for contour in contours]
    parents = tree[0, :, 3].tolist()
    for hole, parent in enumerate(parents):
        if parent >= 0:
            rings[parent] = _joined(rings[parent], rings[hole])
    pieces = [ring for ring, parent in zip(rings, parents, strict=True) if parent < 0]
    path, *others = sorted(pieces, key=len, reverse=True)
    for piece in others:
        path = _joined(path, piece)

    # The trainer takes the box from the polygon, so the outermost corners move out within their
    # pixels. A mask one pixel thick has no room for that, and is its own box.
    if min(width, height) == 1:
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * [
            width - 2 * _INSET,
            height - 2 * _INSET,
        ]
        return corners + np.array([left + _INSET, top + _INSET]), len(pieces)
    path = path if len(path) > 2 else path.repeat(2, axis=0)
    corners = np.empty(path.shape)
    for axis, (start, length) in enumerate([(left, width), (top, height)]):
        places = np.arange(start + 0.5, start + length)
        places[0], places[-1] = start + _INSET, start + length - _INSET
        corners[:, axis] = places[path[:, axis]]
    return corners, len(pieces)


def _joined(path: np.ndarray, ring: np.ndarray) -> np.ndarray:
    i, j = closest_pair(path, ring)
    return np.concatenate([path[: i + 1], ring[j:], ring[: j + 1], path[i:]])


def _row(instance: Instance, notes: Counter[str]) -> bytes | None:
    if not instance.has_mask:
        notes["instances left out: the source has only their box, which --to yolo keeps"] += 1
        return None
    corners, pieces = outline(instance)
    notes["masks in several parts, joined by a line: a label is one polygon"] += pieces > 1
    return fractions(corners, instance.image_size)
