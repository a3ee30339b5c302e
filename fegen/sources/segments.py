"""Photographs whose labels come as planes, so that no two segments overlap."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from fegen.photograph import IGNORED, Annotation, Photograph, SourceId


def segmented_photograph(
    source_id: SourceId,
    image: np.ndarray,
    regions: np.ndarray,
    region_class: Sequence[int] | np.ndarray,
    segments: Sequence[Annotation | None],
) -> Photograph:
    """`segments` gives each region's annotation. Background and ignored ones are left out."""
    owned = [(r, s) for r, s in enumerate(segments) if s and s.category not in (0, IGNORED)]
    by_id = {segment.id: segment for _, segment in owned}
    index = {segment_id: k for k, segment_id in enumerate(by_id)}
    members = np.array([(r, index[s.id]) for r, s in owned], np.int32).reshape(-1, 2)
    classes = np.asarray(region_class, np.uint16)
    return Photograph(source_id, image, regions, classes, tuple(by_id.values()), members)


def packed_colours(strip: Image.Image) -> np.ndarray:
    """R + 256 G + 65536 B, which is also how COCO's panoptic PNGs hold a segment's id."""
    return np.asarray(strip.convert("RGB").convert("RGBX")).view("<u4")[..., 0] & 0xFFFFFF
