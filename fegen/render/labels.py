"""The labels of a variant, from the regions on its canvas."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from fegen.jit import kernel
from fegen.photograph import Annotation
from fegen.render.canvas import Canvas, Layer
from fegen.render.lut import corner_homography
from fegen.render.runs import paint, trace
from fegen.sample import Instance


def semantic_mask(canvas: Canvas, runs: np.ndarray, dtype: str) -> np.ndarray:
    classes = [layer.texture.photograph.region_class for layer in canvas.layers]
    mask = np.empty(canvas.rays.camera.size[::-1], dtype)
    mask.view(np.uint8).fill(255)
    paint(runs, np.concatenate(classes).astype(dtype), mask)  # 65535 narrows to 255
    return mask


def objects(
    canvas: Canvas, runs: np.ndarray, min_area: int, keypoints: bool, notes: Counter[str]
) -> Iterator[Instance]:
    """Every instance and segment in view. Slivers are left out, and counted in `notes`."""
    rays = canvas.rays
    for view, layer in enumerate(canvas.layers):
        annotations = layer.texture.photograph.annotations
        if not annotations:
            continue
        table = np.zeros((len(annotations), 5), np.int64)
        source_areas = np.zeros(len(annotations))
        traced = trace(
            runs,
            layer.regions.start,
            *layer.texture.membership,
            rays.points,
            rays.tiles,
            corner_homography(layer.homography),
            table,
            source_areas,
        )
        rows = table.tolist()
        kept = {i: annotations[i] for i, row in enumerate(rows) if row[2] >= min_area}
        if slivers := sum(0 < row[2] < min_area for row in rows):
            notes[f"instances under {min_area} pixels"] += slivers
        determinant = float(np.linalg.det(layer.homography))
        points = _keypoints(canvas, layer, kept, determinant < 0) if keypoints else {}
        shown = (source_areas * abs(determinant)).tolist()
        for i, annotation in kept.items():
            first, end, area, left, right = rows[i]
            top, bottom = traced.item(first, 0), traced.item(end - 1, 0) + 1
            yield Instance(
                category=annotation.category,
                annotation_id=annotation.id,
                view=view,
                crowd=annotation.crowd,
                has_mask=annotation.has_mask,
                thing=annotation.thing,
                bbox=(left, top, right - left, bottom - top),
                area=area,
                visible_fraction=min(1.0, shown[i] / layer.texture.annotation_areas[i]),
                keypoints=points.get(i),
                runs=traced[first:end],
                image_size=rays.camera.size,
            )


def _keypoints(
    canvas: Canvas, layer: Layer, annotations: dict[int, Annotation], mirrored: bool
) -> dict[int, np.ndarray]:
    """Project the annotations' keypoints through the lens itself, not through the table."""
    sets = {
        i: each.keypoints.take(each.mirrored_order, axis=0)
        if mirrored and each.mirrored_order
        else each.keypoints
        for i, each in annotations.items()
        if each.keypoints is not None
    }
    if not sets:
        return {}
    source = np.concatenate(list(sets.values()))
    result = np.zeros(source.shape, np.float32)
    labelled = np.flatnonzero(source[:, 2])
    if labelled.size:
        camera = canvas.rays.camera
        inverse = np.linalg.inv(layer.homography)
        # Keypoints count from the image's corner; homographies and cameras from a pixel's centre.
        rays = (source[labelled, :2] - 0.5) @ inverse[:, :2].T + inverse[:, 2]
        _place(
            camera.project(rays) + 0.5,
            source[labelled, 2].astype(np.float64),
            labelled,
            canvas.regions,
            (layer.regions.start, layer.regions.stop),
            result,
        )
    placed, start = {}, 0
    for i, points in sets.items():
        placed[i] = result[start : start + len(points)]
        start += len(points)
    return placed


@kernel
def _place(
    pixels: np.ndarray,
    visibility: np.ndarray,
    rows: np.ndarray,
    regions: np.ndarray,
    own: tuple[int, int],
    result: np.ndarray,
) -> None:
    """Keep the keypoints that land on their own photograph: in view, and under no other."""
    for i in range(len(rows)):
        x, y = pixels[i, 0], pixels[i, 1]
        inside = 0 <= x < regions.shape[1] and 0 <= y < regions.shape[0]
        if inside and own[0] <= regions[int(y), int(x)] < own[1]:
            result[rows[i], 0], result[rows[i], 1], result[rows[i], 2] = x, y, visibility[i]
