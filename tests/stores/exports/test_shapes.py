"""Masks as RLE, polygons and rotated boxes, against pycocotools and OpenCV."""

import cv2
import numpy as np
import pytest
from hypothesis import example, given, settings
from pycocotools import mask as coco_mask

from fegen.stores.exports.kernels import rle_text
from fegen.stores.exports.yolo import fractions
from fegen.stores.exports.yolo_obb import corners
from fegen.stores.exports.yolo_segment import outline
from tests.stores.exports.masks import instance_of, masks


def as_read(points, size):
    """Points after a trip through a label file."""
    return np.array(fractions(points, size).split(), np.float32).reshape(-1, 2) * size


def drawn(instance):
    """The polygon as Ultralytics rasterises it."""
    points = as_read(outline(instance)[0], instance.image_size)
    plane = np.zeros(instance.image_size[::-1], np.uint8)
    return cv2.fillPoly(plane, [points.astype(np.int32)], 1).astype(bool)


@settings(max_examples=200)
@given(masks)
@example(np.ones((3, 4), bool))
@example(np.pad(np.ones((2, 2), bool), ((1500, 3), (2000, 900))))
def test_rle_is_pycocotools_to_the_byte(mask):
    expected = coco_mask.encode(np.asfortranarray(mask, np.uint8))["counts"]
    assert rle_text(instance_of(mask).runs, *mask.shape[::-1]).tobytes() == expected


@settings(max_examples=200)
@given(masks)
@example(np.eye(5, dtype=bool))
def test_a_polygon_keeps_the_whole_mask_and_its_box(mask):
    instance = instance_of(mask)
    points, pieces = outline(instance)
    assert len(points) >= 3
    assert pieces == cv2.connectedComponents(mask.astype(np.uint8))[0] - 1
    assert [*points.min(0), *np.ptp(points, axis=0)] == pytest.approx(instance.bbox, abs=0.05)
    assert drawn(instance)[mask].all()


def test_holes_stay_open_and_parts_cost_one_short_line():
    mask = np.zeros((90, 120), np.uint8)
    cv2.circle(mask, (40, 45), 35, 1, -1)
    cv2.circle(mask, (28, 40), 9, 0, -1)
    cv2.circle(mask, (55, 50), 7, 0, -1)
    assert np.array_equal(drawn(instance_of(mask > 0)), mask > 0)
    cv2.circle(mask, (100, 45), 15, 1, -1)
    assert (drawn(instance_of(mask > 0)) != mask).sum() == 9  # the gap between the discs


def bar(centre, degrees):
    points = cv2.boxPoints((centre, (90, 24), degrees)).round().astype(np.int32)
    return instance_of(cv2.fillPoly(np.zeros((120, 160), np.uint8), [points], 1) > 0)


def test_a_rotated_box_inside_the_frame_is_the_least_rectangle():
    points, cut = corners(bar((80, 60), 30))
    expected = cv2.boxPoints(((80.5, 60.5), (91, 25), 30))
    assert not cut
    assert np.linalg.norm(points[:, None] - expected, axis=2).min(axis=0).max() < 1.5


@pytest.mark.parametrize("centre", [(10, 60), (150, 60), (80, 5), (15, 12), (150, 110)])
@pytest.mark.parametrize("degrees", [20, 45, 70])
def test_a_rotated_box_cut_by_the_frame_keeps_its_angle_and_its_object(centre, degrees):
    instance = bar(centre, degrees)
    points, _ = corners(instance)
    assert points.shape == (4, 2)
    assert (points > -0.02).all() and (points < np.array([160.02, 120.02])).all()
    *_, width, height, angle = instance.rotated_box
    fitted = cv2.minAreaRect(points)  # as a trainer does
    assert abs((fitted[2] - angle + 45) % 90 - 45) < 1
    assert np.prod(fitted[1]) < 1.01 * width * height
    covered = cv2.fillPoly(np.zeros((120, 160), np.uint8), [cv2.boxPoints(fitted).astype(int)], 1)
    # Where the frame cuts both corners of one end, the box is shortened too.
    assert covered[instance.mask].mean() > (0.9 if centre == (15, 12) else 0.95)


@given(masks)
def test_any_mask_has_a_rotated_box_with_an_area(mask):
    points = as_read(corners(instance_of(mask))[0], mask.shape[::-1])
    assert points.shape == (4, 2)
    assert cv2.contourArea(points.astype(np.float32)) > 0.9


def test_fractions_are_rounded_and_never_leave_the_frame():
    text = fractions([(-0.004, 200), (300.01, 99.9)], (300, 300))
    assert text == b" 0.000000 0.666667 1.000000 0.333000"
