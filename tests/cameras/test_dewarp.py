import cv2
import numpy as np
import pytest

from fegen.cameras import Camera, load_camera
from fegen.cameras.dewarp import pixel_map, rectilinear_view, remap, turn
from fegen.cameras.survey import field_of_view
from tests.cameras.samples import K_ROWS, KB, KB_TERMS, camera_with


def test_the_map_is_opencvs():
    matrix = np.array([[80, 0, 79.5], [0, 80, 59.5], [0, 0, 1]])
    rotation = turn(5, -3)
    theirs = cv2.fisheye.initUndistortRectifyMap(
        np.array(K_ROWS), np.array(KB_TERMS), rotation.T, matrix, (160, 120), cv2.CV_32FC1
    )
    ours = pixel_map(camera_with(KB), Camera.pinhole((160, 120), 80), rotation)
    assert np.abs(ours - np.dstack(theirs)).max() < 1e-3


def test_turns_are_right_and_down():
    assert turn(90, 0) @ [0, 0, 1] == pytest.approx([1, 0, 0])
    assert turn(0, 90) @ [0, 0, 1] == pytest.approx([0, 1, 0])


def test_labels_go_there_and_back_and_the_rest_is_filled():
    dome = load_camera("dome", (128, 128))
    view = rectilinear_view(dome, (400, 400), field=100)
    assert field_of_view(view, (1, 0)) == pytest.approx(100, abs=0.1)
    labels = np.random.default_rng(0).integers(0, 20, (128, 128), dtype=np.uint8)
    flat = remap(labels, pixel_map(dome, view), nearest=True)
    back = remap(flat, pixel_map(view, dome), nearest=True, fill=255)
    assert (back[40:88, 40:88] == labels[40:88, 40:88]).all()
    assert (back[:10] == 255).all()


def test_the_default_view_keeps_the_scale_at_the_centre():
    gopro = load_camera("gopro")
    ray = [0.01, 0, 1]
    assert rectilinear_view(gopro).project(ray) == pytest.approx(gopro.project(ray), abs=0.01)
