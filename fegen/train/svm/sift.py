"""sRD-SIFT (Lourenço, Barreto and Vasconcelos, 2012): SIFT on a distorted image, unresampled."""

from dataclasses import dataclass

import cv2
import numpy as np

from fegen.cameras import Camera
from fegen.errors import FegenError
from fegen.train.svm.descriptors import LENGTH, describe
from fegen.train.svm.distortion import distortion_of
from fegen.train.svm.extrema import find_extrema
from fegen.train.svm.scale_space import INTERVALS, SIGMA, octaves
from fegen.train.svm.surround import clearance, lit_box

_CLEARANCE = 3  # sigmas from the surround; nearer than this, its edge makes the extremum


@dataclass(frozen=True, eq=False)
class Features:
    """A point with several orientations has a row for each."""

    points: np.ndarray
    """(N, 2) x and y; the centre of the top-left pixel is (0, 0)."""
    sigmas: np.ndarray
    """(N,) scales, in pixels of the image."""
    angles: np.ndarray
    """(N,) degrees clockwise from the x axis, with the distortion undone."""
    descriptors: np.ndarray
    """(N, 128) uint8, laid out as OpenCV's."""


def extract(image: np.ndarray, camera: Camera | None = None, *, adapt: bool = True) -> Features:
    """The features of an RGB or grey uint8 image; with no camera, this is plain SIFT.

    With a camera, the black surround is left out. `adapt=False` does only that.
    """
    grey = _grey(image, camera)
    distortion = distortion_of(camera if adapt else None)
    clear, corner = None, (0, 0)
    if camera is not None:
        clear = clearance(grey, camera)
        rows, columns = lit_box(clear)
        grey, corner = grey[rows, columns], (columns.start, rows.start)
    parts = [(np.empty((0, 2)), np.empty(0), np.empty(0), np.empty((0, LENGTH), np.uint8))]
    for octave in octaves(grey, corner, distortion):
        found = find_extrema(octave.levels)
        points = found[:, :2] * octave.pitch + octave.origin
        sigmas = SIGMA * 2 ** (found[:, 2] / INTERVALS) * distortion.scales(points)
        if clear is not None:
            x, y = np.rint(points).astype(np.intp).T
            kept = clear[y, x] > _CLEARANCE * sigmas * octave.pitch
            found, points, sigmas = found[kept], points[kept], sigmas[kept]
        if len(found):
            owners, turns, values = describe(
                octave.levels, found, sigmas, distortion.jacobians(points)
            )
            parts.append((points[owners], sigmas[owners] * octave.pitch, turns * 360, values))
    return Features(*map(np.concatenate, zip(*parts, strict=True)))


def _grey(image: np.ndarray, camera: Camera | None) -> np.ndarray:
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
        raise FegenError(
            f"the image is {image.dtype} of shape {image.shape}; give uint8, (H, W, 3) or (H, W)."
        )
    height, width = image.shape[:2]
    if camera is not None and camera.size != (width, height):
        raise FegenError(
            f"the image is {width}x{height}, but its camera is {camera.size[0]}x{camera.size[1]}; "
            "use camera.resized(size)."
        )
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
