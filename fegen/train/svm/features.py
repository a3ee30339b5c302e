"""Which descriptors a classifier takes from an image."""

import numpy as np

from fegen.cameras import Camera
from fegen.train.svm.sift import extract

FEATURES = ("srd-sift", "sift")
"""`sift` ignores the distortion: it is the control."""
VERSION = 1
"""Part of each cache key. Raise it when descriptors change."""


def descriptors_of(image: np.ndarray, camera: Camera | None, features: str) -> np.ndarray:
    return extract(image, camera, adapt=features == "srd-sift").descriptors
