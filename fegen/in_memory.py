"""Render one variant of arrays that are already in memory, by the same code as a store's."""

import secrets
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from threading import get_ident
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fegen.cameras import Camera, load_camera
from fegen.errors import FegenError
from fegen.mounts import MOUNTS
from fegen.photograph import IGNORED, Annotation, Photograph, SourceId
from fegen.regions import Mask, labelled_photograph
from fegen.render.renderer import Renderer
from fegen.render.settings import RenderSettings
from fegen.render.texture import Texture
from fegen.sample import Sample
from fegen.sources.keypoints import mirrored_order
from fegen.sources.shapes import box_outline, rasterise, usable_polygons

_named_camera = lru_cache(maxsize=8)(load_camera)
_BYTE_CLASSES = np.append(np.arange(255), IGNORED).astype(np.uint16)


def render_variant(
    image: ArrayLike,
    camera: Camera | str | Path,
    *,
    semantic: ArrayLike | None = None,
    masks: Sequence[Mask] | np.ndarray | None = None,
    boxes: ArrayLike | None = None,
    categories: Sequence[int] | None = None,
    keypoints: ArrayLike | None = None,
    keypoint_names: Sequence[str] | None = None,
    variant: int | None = None,
    source_id: SourceId = 0,
    **settings: Any,
) -> Sample:
    """Render a fisheye variant of an (H, W, 3) uint8 image, with whichever labels are given.

        sample = fegen.render_variant(image, "gopro", semantic=mask)

    `semantic` is (H, W): uint16 with 65535 ignored, or else values up to 255, which is ignored.
    Objects come as `masks` (boolean arrays or COCO RLE) or as `boxes` (x, y, w, h), with optional
    `categories` and (N, K, 3) `keypoints`. An instance's `annotation_id` is its index here.

    Each call draws a new pose. Give `variant` for a repeatable one: with a store's `seed` and
    `source_id` it is that store's sample, if unfilled. Other keywords are RenderSettings'.
    """
    pixels = np.asarray(image)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise FegenError(f"image is {pixels.shape} {pixels.dtype}; give (H, W, 3) uint8.")
    if not isinstance(camera, Camera):
        camera = _named_camera(camera)
    if isinstance(settings.get("mount"), str):
        settings["mount"] = MOUNTS.get(settings["mount"], settings["mount"])
    chosen = RenderSettings(**settings)
    if chosen.fill:
        raise FegenError("fill takes further photographs, so it is for `fegen generate` alone.")
    if masks is not None and boxes is not None:
        raise FegenError("Give masks or boxes, not both: a mask's box is taken from the mask.")
    if keypoints is not None and keypoint_names is None and chosen.mirror:
        raise FegenError(
            "Give keypoint_names, so that mirroring swaps left and right; or mirror=0."
        )

    plane = None if semantic is None else _semantic(semantic, pixels.shape[:2])
    shapes = masks if boxes is None else _box_masks(boxes, (pixels.shape[1], pixels.shape[0]))
    labels: tuple[str, ...] = () if plane is None else ("semantic",)
    if shapes is not None:
        annotations = _annotations(
            len(shapes), boxes is None, categories, keypoints, keypoint_names
        )
        wide = _BYTE_CLASSES[plane] if plane is not None and plane.dtype == np.uint8 else plane
        photograph = labelled_photograph(source_id, pixels, annotations, list(shapes), wide)
        labels += ("instances", "keypoints")
    elif categories is not None or keypoints is not None:
        raise FegenError("categories and keypoints belong to objects: give their masks or boxes.")
    elif plane is None or plane.dtype == np.uint8:  # the classes can serve as the regions
        regions = np.zeros(pixels.shape[:2], np.uint16) if plane is None else plane
        photograph = Photograph(source_id, pixels, regions.astype(np.uint16), _BYTE_CLASSES)
    else:
        photograph = labelled_photograph(source_id, pixels, semantic=plane)

    n_classes = IGNORED if plane is not None and plane.dtype == np.uint16 else 255
    renderer = _renderer(camera, chosen, labels, n_classes, get_ident())
    # Not numpy's generator: forked loader workers would share its state, and so their poses.
    number = secrets.randbits(62) if variant is None else variant
    return renderer.render(Texture(photograph), number, Counter())


@lru_cache(maxsize=16)
def _renderer(
    camera: Camera, settings: RenderSettings, labels: tuple[str, ...], n_classes: int, thread: int
) -> Renderer:
    return Renderer([camera], settings, labels, n_classes)


def _semantic(semantic: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    plane = np.asarray(semantic)
    if plane.shape != shape or plane.dtype.kind not in "biu":
        raise FegenError(f"semantic is {plane.shape} {plane.dtype}; give {shape} integers.")
    if plane.dtype in (np.uint8, np.uint16):
        return plane
    if plane.min() < 0 or plane.max() > 255:
        raise FegenError(
            f"semantic holds {plane.min()} to {plane.max()}, so its ignored value is unclear. "
            "Give uint8 with 255 ignored, or uint16 with 65535 ignored."
        )
    return plane.astype(np.uint8)


def _box_masks(boxes: ArrayLike, size: tuple[int, int]) -> list[Mask]:
    outlines = [box_outline(box) for box in np.atleast_2d(boxes).tolist() if box]
    return [rasterise(usable_polygons([each], size, Counter()), size) for each in outlines]


def _annotations(
    count: int,
    has_mask: bool,
    categories: Sequence[int] | None,
    keypoints: ArrayLike | None,
    names: Sequence[str] | None,
) -> list[Annotation]:
    values = [1] * count if categories is None else [int(each) for each in categories]
    if len(values) != count or not all(0 <= each < IGNORED for each in values):
        raise FegenError(f"categories must be {count} label values from 0 to {IGNORED - 1}.")
    points: Any = [None] * count
    if keypoints is not None and count:
        points = np.asarray(keypoints, np.float64)
        if points.ndim != 3 or points.shape != (count, len(names or points[0]), 3):
            raise FegenError(
                f"keypoints is {points.shape}; give ({count}, K, 3) rows of x, y, visibility, "
                "with one of keypoint_names for each of the K."
            )
    order = mirrored_order(names) if names else ()
    return [
        Annotation(i, values[i], has_mask=has_mask, keypoints=points[i], mirrored_order=order)
        for i in range(count)
    ]
