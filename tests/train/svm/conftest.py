import subprocess
import sys

import cv2
import numpy as np
import pytest

CLASSES = ("crosses", "dots", "rings")


def picture(kind, random):
    """Marks of one shape, strewn at random over a grey ground."""
    image = np.full((120, 160, 3), 128, np.uint8)
    for x, y in np.mgrid[14:160:26, 12:120:24].reshape(2, -1).T + random.integers(-3, 4, (30, 2)):
        at, colour = (int(x), int(y)), [int(random.choice([30, 235]))] * 3
        if kind == "crosses":
            cv2.drawMarker(image, at, colour, cv2.MARKER_CROSS, 16, 2)
        else:
            cv2.circle(image, at, *((4, colour, -1) if kind == "dots" else (7, colour, 2)))
    return image


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    root, random = tmp_path_factory.mktemp("folders"), np.random.default_rng(0)
    for kind in CLASSES:
        (root / kind).mkdir()
        for number in range(10):
            cv2.imwrite(str(root / kind / f"{number}.png"), picture(kind, random))
    return root


@pytest.fixture(scope="session")
def store_path(folders, tmp_path_factory):
    path = tmp_path_factory.mktemp("stores") / "train"
    options = "--camera equidistant:160 --size 192x192 --variants 3 --aim 0:20 --distance 0.3:0.4"
    command = [sys.executable, "-m", "fegen", "generate", folders, path, "--workers", "1"]
    subprocess.run([*command, *options.split()], check=True)
    return path
