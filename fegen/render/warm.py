"""Compile the kernels ahead of a job, so that its workers only load them."""

from collections import Counter

import numpy as np

from fegen.photograph import LABEL_KINDS, Annotation, Photograph
from fegen.render.poses import flat_camera
from fegen.render.renderer import Renderer
from fegen.render.settings import RenderSettings
from fegen.render.texture import Texture
from fegen.sample import Sample


def compile_kernels() -> Sample:
    """Render a tiny photograph that has every kind of label."""
    photograph = Photograph(
        source_id=0,
        image=np.zeros((8, 8, 3), np.uint8),
        regions=np.zeros((8, 8), np.uint16),
        region_class=np.ones(1, np.uint16),
        annotations=(Annotation(0, 1, keypoints=np.array([[4.0, 4.0, 2.0]])),),
        members=np.zeros((1, 2), np.int32),
    )
    renderer = Renderer([flat_camera((8, 8))], RenderSettings(augment="none"), LABEL_KINDS, 2)
    return renderer.render(Texture(photograph), 0, Counter())
