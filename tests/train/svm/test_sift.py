from math import radians

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from fegen.cameras import Camera, load_camera
from fegen.errors import FegenError
from fegen.train.svm import extract
from fegen.train.svm.descriptors import describe
from fegen.train.svm.distortion import LEAST_SCALE, distortion_of
from fegen.train.svm.scale_space import blur
from tests.train.svm.matching import FisheyeView, agreement, opencv_sift, score


def texture(size=(320, 240), seed=0):
    """Noise with detail at every scale, and nothing near black."""
    random = np.random.default_rng(seed)
    total = sum(s * gaussian_filter(random.normal(size=size[::-1]), s) for s in (1.5, 3, 6, 12))
    return (140 + 45 * total / total.std()).clip(30, 255).astype(np.uint8)


def test_without_distortion_it_is_opencvs_sift():
    image = texture()
    ours, theirs = extract(image), opencv_sift(image)
    assert len(ours.points) > 500
    assert min(agreement(ours, theirs)) > 0.9
    distance, nearest = KDTree(theirs.descriptors).query(ours.descriptors)
    assert np.median(distance) < 0.1 * 512
    assert np.median(abs(ours.points - theirs.points[nearest])) < 0.02
    assert np.median(abs(ours.angles - theirs.angles[nearest])) < 2
    assert np.median(abs(ours.sigmas / theirs.sigmas[nearest] - 1)) < 0.01


def test_it_agrees_with_opencv_on_real_photographs(real_data):
    for path in sorted((real_data / "coco").rglob("*.jpg"))[:3]:
        image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        assert min(agreement(extract(image), opencv_sift(image))) > 0.85


def test_it_beats_plain_sift_under_strong_distortion():
    image = texture()
    reference, view = extract(image), FisheyeView.of(image, 60)
    adapted, plain = (
        score(reference, view.undone(extract(view.image, view.camera, adapt=adapt)))
        for adapt in (True, False)
    )
    assert adapted[0] > 1.1 * plain[0]
    assert adapted[2] > 1.1 * plain[2]


def test_a_pinhole_camera_changes_nothing_away_from_the_frame():
    image = texture((160, 120))
    plain, seen = extract(image), extract(image, Camera.pinhole((160, 120), 100))
    assert agreement(seen, plain)[2] > 0.99


@given(st.integers(1, 40), st.integers(16, 70), st.floats(1.2, 3.1), st.floats(LEAST_SCALE, 1))
def test_an_even_blur_is_scipys(height, width, sigma, scale):
    image = np.random.default_rng(0).uniform(0, 255, (height, width)).astype(np.float32)
    out = np.empty_like(image)
    blur(image, np.full_like(image, scale), sigma, out)
    np.testing.assert_allclose(out, gaussian_filter(image, sigma * scale, mode="mirror"), atol=0.3)


def test_each_pixel_is_blurred_by_its_own_sigma():
    image = np.random.default_rng(0).uniform(0, 255, (30, 90)).astype(np.float32)
    scales, out = np.ones_like(image), np.empty_like(image)
    scales[10:, 45:] = 0.5
    blur(image, scales, 2, out)
    for part, sigma in (np.s_[:10], 2), (np.s_[:, :36], 2), (np.s_[10:, 52:], 1):
        expected = gaussian_filter(image, sigma, mode="mirror")
        np.testing.assert_allclose(out[part], expected[part], atol=0.3)


@pytest.mark.parametrize("name", ["equidistant:185", "equisolid:180", "stereographic:200"])
def test_the_jacobian_is_the_cameras_own(name):
    camera = load_camera(name)
    flat = np.random.default_rng(0).uniform(-1.2, 1.2, (50, 2))

    def pixels(step):
        return camera.project(np.c_[flat + np.array(step) / camera.focal[0], np.ones(50)])

    steps = [(pixels(step) - pixels((0, 0))) * 100 for step in ((0.01, 0), (0, 0.01))]
    jacobians = distortion_of(camera).jacobians(pixels((0, 0)))
    np.testing.assert_allclose(jacobians, np.stack(steps, axis=2), atol=2e-3)


def test_the_scale_is_floored_past_ninety_degrees():
    camera = load_camera("equidistant:220")
    angles = np.radians([30, 60, 85, 105])
    points = camera.project(np.stack([np.sin(angles), 0 * angles, np.cos(angles)], axis=1))
    expected = np.maximum(angles / np.tan(angles), LEAST_SCALE)
    np.testing.assert_allclose(distortion_of(camera).scales(points), expected, atol=3e-3)


@pytest.mark.parametrize("degrees", [20, 110, 250])
def test_orientation_is_that_of_the_undistorted_gradient(degrees):
    jacobian = np.array([[0.8, -0.2], [-0.2, 0.4]], np.float32)
    gx, gy = np.linalg.solve(jacobian, [np.cos(radians(degrees)), np.sin(radians(degrees))])
    y, x = np.mgrid[:60, :60]
    ramp = (gx * x + gy * y).astype(np.float32)[None]
    _, turns, _ = describe(ramp, np.float32([[30, 30, 0]]), np.float32([2]), jacobian[None])
    assert turns * 360 == pytest.approx([degrees], abs=1)


def test_the_edge_of_the_surround_makes_no_features():
    camera = load_camera("equidistant:185", size=(200, 200))
    image = np.zeros((200, 200), np.uint8)
    cv2.fillPoly(image, [np.array([[60, 50], [150, 65], [140, 150], [70, 130]])], 200)
    assert len(extract(image).points) > 1
    cv2.circle(image, (104, 98), 4, 0, -1)  # black, but no part of the surround
    found = extract(image, camera).points
    assert (np.hypot(*(found - (104, 98)).T) < 0.3).any()
    assert (np.hypot(*(found - (104, 98)).T) < 25).all()


def test_noise_outside_the_image_circle_makes_no_features():
    found = extract(texture((200, 200)), load_camera("equidistant:185", size=(200, 200))).points
    assert 90 < np.hypot(*(found - 99.5).T).max() < 100


@pytest.mark.parametrize("shape", [(1, 1), (3, 500, 3), (64, 64)])
@pytest.mark.parametrize("level", [0, 200])
def test_a_blank_or_tiny_image_has_no_features(shape, level):
    image = np.full(shape, level, np.uint8)
    for camera in None, Camera.pinhole(shape[1::-1], 50):
        assert extract(image, camera).descriptors.shape == (0, 128)


def test_wrong_images_are_refused():
    with pytest.raises(FegenError, match="float64"):
        extract(np.zeros((20, 20)))
    with pytest.raises(FegenError, match="its camera is 30x30"):
        extract(np.zeros((20, 20), np.uint8), Camera.pinhole((30, 30), 20))
