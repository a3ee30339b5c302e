"""YOLO oriented boxes: class, then four corners."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from fegen.sample import Instance
from fegen.stores.exports.part import Part
from fegen.stores.exports.yolo import fractions, write_dataset

_SLACK = 0.01  # pixels by which rounding may put a corner outside the frame


def write(parts: Sequence[Part], root: Path) -> None:
    write_dataset(parts, root, _row)


def corners(instance: Instance) -> tuple[np.ndarray, bool]:
    """Four corners in the frame, and whether the frame cut the rotated box.

    Ultralytics drops an image with a corner outside it, and fits a rectangle to the corners that
    it reads. Clamping them would turn that rectangle. So a cut box becomes the four corners, of its
    part inside the frame, that best give back the true rectangle and cover that part.
    """
    x, y, width, height, degrees = instance.rotated_box
    box = ((x, y), (width, height), degrees)
    whole = cv2.boxPoints(box)
    right, bottom = instance.image_size
    xs, ys = whole.T.tolist()
    if min(*xs, *ys, right - max(xs), bottom - max(ys)) >= -_SLACK:
        return whole, False

    frame = ((right / 2, bottom / 2), (right, bottom), 0)
    inside = cv2.convexHull(cv2.rotatedRectangleIntersection(box, frame)[1])[:, 0]
    inside_area = cv2.contourArea(inside)

    def merit(quad: np.ndarray) -> float:
        fitted = cv2.minAreaRect(quad)
        common = cv2.intersectConvexConvex(cv2.boxPoints(fitted), whole)[0]
        overlap = common / (width * height + fitted[1][0] * fitted[1][1] - common)
        return overlap + cv2.intersectConvexConvex(quad, inside)[0] / inside_area

    choices = [inside[list(chosen)] for chosen in combinations(range(len(inside)), 4)]
    choices.append(whole.clip(0, np.array([right, bottom], np.float32)))
    return max(choices, key=merit), True


def _row(instance: Instance, notes: Counter[str]) -> bytes:
    points, cut = corners(instance)
    notes["rotated boxes cut by the frame: their corners are moved inside it"] += cut
    return fractions(points, instance.image_size)
