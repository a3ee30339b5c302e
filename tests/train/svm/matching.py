"""Features of a photograph against those of its fisheye image, by OpenCV's warp and matcher."""

from dataclasses import dataclass
from math import hypot, radians, tan

import cv2
import numpy as np
from scipy.spatial import KDTree

from fegen.cameras import Camera
from fegen.cameras.models import Equidistant
from fegen.train.svm import Features

SUPERSAMPLING = 3


def opencv_sift(grey):
    keypoints, descriptors = cv2.SIFT_create().detectAndCompute(grey, None)
    # OpenCV doubles the image and halves the coordinates, which leaves them 0.25 too large.
    rows = np.array([(k.pt[0] - 0.25, k.pt[1] - 0.25, k.size / 2, k.angle) for k in keypoints])
    return Features(rows[:, :2], rows[:, 2], rows[:, 3], descriptors)


@dataclass(frozen=True)
class FisheyeView:
    """A photograph through an equidistant lens that keeps the scale of its centre."""

    image: np.ndarray
    camera: Camera
    pinhole: Camera

    @classmethod
    def of(cls, photograph, corner_degrees):
        size = photograph.shape[1::-1]
        pinhole = Camera.pinhole(size, hypot(*size) / 2 / tan(radians(corner_degrees)))
        camera = Camera("fisheye", size, Equidistant(), pinhole.focal, pinhole.centre)
        at = np.nan_to_num(pinhole.project(camera.rays()), nan=-9).clip(-9, 2 * max(size))
        at = cv2.resize(at.astype(np.float32), None, fx=SUPERSAMPLING, fy=SUPERSAMPLING)
        fine = cv2.remap(photograph, at, None, cv2.INTER_CUBIC)
        return cls(cv2.resize(fine, size, interpolation=cv2.INTER_AREA), camera, pinhole)

    def rectified(self):
        at = self.camera.project(self.pinhole.rays()).astype(np.float32)
        return cv2.remap(self.image, at, None, cv2.INTER_CUBIC)

    def undone(self, features):
        """Features of the fisheye image, moved and scaled to where they lie in the photograph."""
        at, right, down = (
            self.pinhole.project(self.camera.unproject(features.points + step))
            for step in ((0, 0), (0.1, 0), (0, 0.1))
        )
        area = abs(np.linalg.det(np.nan_to_num(np.stack([right - at, down - at], axis=1)))) * 100
        sigmas = features.sigmas * np.sqrt(area)
        return Features(np.nan_to_num(at, nan=-99), sigmas, features.angles, features.descriptors)


def _two_nearest(one, other):
    pairs = cv2.BFMatcher().knnMatch(*(f.descriptors.astype(np.float32) for f in (one, other)), k=2)
    nearest = np.array([first.trainIdx for first, _ in pairs])
    clear = np.array([first.distance < 0.8 * second.distance for first, second in pairs])
    return nearest, clear


def agreement(one, other):
    """The share of each within 1 px of the other, and of `one` whose best match is that near."""
    nearest, _ = _two_nearest(one, other)
    return (
        np.mean(KDTree(other.points).query(one.points)[0] < 1),
        np.mean(KDTree(one.points).query(other.points)[0] < 1),
        np.mean(np.hypot(*(other.points[nearest] - one.points).T) < 1),
    )


def score(reference, found):
    """Counts of: reference features found again, all of them, right matches, and all matches.

    Found again means within one sigma and a factor of root 2 in scale. A match passes Lowe's
    ratio test at 0.8, and is right within 3 px or one sigma.
    """
    near = KDTree(found.points).query_ball_point(reference.points, reference.sigmas)
    repeated = sum(
        (abs(np.log2(found.sigmas[each] / sigma)) < 0.5).any()
        for each, sigma in zip(near, reference.sigmas, strict=True)
    )
    nearest, clear = _two_nearest(found, reference)
    error = np.hypot(*(reference.points[nearest] - found.points).T)
    right = clear & (error < np.maximum(3, reference.sigmas[nearest]))
    return np.array([repeated, len(near), right.sum(), clear.sum()])
