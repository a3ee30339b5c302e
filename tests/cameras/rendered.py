"""Photographs of a checkerboard through a known lens."""

import cv2
import numpy as np
from PIL import Image

from fegen.cameras import models
from fegen.cameras.dewarp import turn
from tests.cameras.samples import camera_with

TRUTH = camera_with(models.Mei(1.6, -0.1, 0.12, 0, 8e-4, -5e-4), focal=(560, 562))
# Degrees right and down to the board's middle, its distance in squares, and its tilts.
PLACES = (
    (0, 0, 4.5, 0.5, 0),
    (0, 0, 5, 0, -0.5),
    (45, 0, 6, 0.2, 0.3),
    (-45, 0, 6, -0.3, -0.2),
    (0, 25, 6.5, 0.3, 0.2),
    (0, -25, 6.5, -0.3, 0.3),
    (48, 24, 8, 0, 0.3),
    (-48, 24, 8, 0.3, 0),
    (48, -24, 8, -0.3, 0),
    (-48, -24, 8, 0, -0.3),
)


def photograph_boards(folder, places=PLACES, camera=TRUTH, stem="board"):
    """8x6 inner corners, rendered at twice the size and averaged down."""
    rays = camera.resized((1280, 960)).rays(np.float32)
    paths = []
    for number, (right, down, distance, *tilts) in enumerate(places):
        aim = turn(right, down)
        axes = aim @ cv2.Rodrigues(np.array([*tilts, 0.05 * number]))[0]
        to_board = np.linalg.inv(np.column_stack([axes[:, :2], distance * aim[:, 2]]))
        x, y, w = np.moveaxis(cv2.transform(rays, to_board), -1, 0)
        x, y = x / w + 4.5, y / w + 3.5
        on_board = (w > 0) & (x > 0) & (x < 9) & (y > 0) & (y < 7)
        # A soft edge, as optics give, keeps a corner's position finer than the samples.
        dark = on_board * (
            0.5 + 0.5 * np.tanh(12 * np.sin(np.pi * x)) * np.tanh(12 * np.sin(np.pi * y))
        )
        image = cv2.resize(
            225 - 200 * np.nan_to_num(dark), (640, 480), interpolation=cv2.INTER_AREA
        )
        paths.append(folder / f"{stem}{number}.png")
        Image.fromarray(np.rint(image).astype(np.uint8)).save(paths[-1], compress_level=1)
    return paths
