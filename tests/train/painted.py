"""Small stores that a network with random weights learns in a few steps: colour gives the class."""

import cv2
import msgspec
import numpy as np
from click.testing import CliRunner

from fegen import load_camera
from fegen.sample import Sample, View, semantic_dtype
from fegen.stores.layout import Layout
from fegen.stores.manifest import MANIFEST, Manifest
from fegen.stores.writer import ShardWriter
from fegen.train.cli import main

CLASSES = ("background", "red", "green")
COLOURS = {"background": (90, 90, 160), "red": (230, 40, 40), "green": (40, 230, 40)}
TINY = ("--no-pretrained", "--batch", 4)


def train(*arguments):
    """Run `fegen-train`. An exception that the user would see as a traceback fails the test."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def succeeds(*arguments):
    result = train(*arguments)
    assert result.exit_code == 0, result.output
    return result.output


def refusal(*arguments):
    result = train(*arguments)
    assert result.exit_code != 0, result.output
    return result.output


def discs(rng, size, classes=CLASSES):
    """An image with one disc of each colour, and its mask."""
    mask = np.zeros(size[::-1], semantic_dtype(len(classes)))
    image = np.full((*mask.shape, 3), COLOURS["background"], np.uint8)
    for name in ("red", "green"):
        centre = tuple(int(length * rng.uniform(0.2, 0.8)) for length in size)
        cv2.circle(image, centre, min(size) // 5, COLOURS[name], -1)
        cv2.circle(mask, centre, min(size) // 5, classes.index(name) if name in classes else 0, -1)
    return image, mask


def write_store(root, samples, classes, camera):
    """`samples` holds (image, label) pairs; a label is a mask or a class's value."""
    semantic = isinstance(samples[0][1], np.ndarray)
    dtype = semantic_dtype(len(classes)) if semantic else None
    layout = Layout("png", camera.size, len(samples), 1, len(samples), dtype)
    staging = root / "staging"
    staging.mkdir(parents=True)
    with ShardWriter(layout, [camera], 0, staging) as writer:
        for position, (image, label) in enumerate(samples):
            labels = {"semantic" if semantic else "image_class": label}
            writer.add(position, Sample(image, 0, camera, (View(position, np.eye(3)),), **labels))
        writer.publish(root)
    manifest = Manifest(
        complete=True,
        layout=layout,
        labels=("semantic" if semantic else "class",),
        classes=tuple(classes),
        camera=camera.to_dict(),
        cameras=[camera.to_dict()],
        settings={"name": root.name},
    )
    (root / MANIFEST).write_bytes(msgspec.json.encode(manifest))
    return root


def disc_store(root, count=12, seed=0, classes=CLASSES, camera="dome", size=(64, 64)):
    """Pixels outside the image circle are black and ignored."""
    rng, camera = np.random.default_rng(seed), load_camera(camera, size)
    outside = np.isnan(camera.rays()[..., 0])
    samples = [discs(rng, size, classes) for _ in range(count)]
    for image, mask in samples:
        image[outside], mask[outside] = 0, np.iinfo(mask.dtype).max
    return write_store(root, samples, classes, camera)


def swatch(rng, name, size):
    noise = rng.integers(-15, 15, (size[1], size[0], 3))
    return (COLOURS[name] + noise).astype(np.uint8)


def swatch_store(root, count=12, seed=0):
    rng, camera = np.random.default_rng(seed), load_camera("gopro", (64, 48))
    samples = [(swatch(rng, CLASSES[n % 3], camera.size), n % 3) for n in range(count)]
    return write_store(root, samples, CLASSES, camera)


def write_video(path, frames):
    size = frames[0].shape[1::-1]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 24, size)
    for frame in frames:
        writer.write(frame[..., ::-1].copy())
    writer.release()


class ByColour:
    """A segmenter that is right about `discs`, whatever is done to their geometry."""

    def __init__(self, classes=CLASSES):
        self.classes = list(classes)

    def segment(self, image, size=None):
        colours = np.array([COLOURS[name] for name in self.classes])
        return np.abs(image[:, :, None] - colours).sum(-1).argmin(-1).astype(np.uint8)
