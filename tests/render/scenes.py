"""Small labelled photographs, and renderers for them."""

from collections import Counter

import numpy as np

import fegen
from fegen.photograph import Annotation
from fegen.regions import labelled_photograph
from fegen.render.renderer import Renderer
from fegen.render.settings import RenderSettings
from fegen.render.texture import Texture
from tests.datasets import texture

SMALL = {"gopro": (160, 120), "dome": (150, 150)}


def small_camera(name):
    return fegen.load_camera(name, SMALL[name])


def noise(size, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8)


def discs(size, count, seed=0):
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[: size[1], : size[0]]
    centres = rng.uniform(0.1, 0.9, (count, 2)) * size
    radii = rng.uniform(0.05, 0.3, count) * min(size)
    return [np.hypot(x - cx, y - cy) < r for (cx, cy), r in zip(centres, radii, strict=True)]


def scene(source_id, size=(160, 120), objects=5):
    """A texture, and its annotations' masks. Annotation i has the id i and the class i + 1."""
    masks = discs(size, objects, source_id)
    annotations = [Annotation(i, i + 1) for i in range(objects)]
    image = texture(np.random.default_rng(source_id), size)
    return Texture(labelled_photograph(source_id, image, annotations, masks)), masks


def variants(camera, main, count, fillers=(), labels=("semantic", "instances"), **settings):
    renderer = Renderer([camera], RenderSettings(**settings), labels, 81)
    for variant in range(count):
        yield renderer.render(main, variant, Counter(), fillers)
