"""One sample with its labels drawn over it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageDraw

from fegen.report.angles import field_angles
from fegen.report.style import EMPTY, HATCH, INK, PAPER, Colour, font, one_line
from fegen.sample import Instance, Sample
from fegen.stores.manifest import Manifest

_FINE = 2  # Pillow draws jagged lines, so everything is drawn this much larger, then shrunk
_TINT = 0.36
_MOST_TAGS = 8


@dataclass(frozen=True)
class Painter:
    manifest: Manifest
    colours: Mapping[int, Colour]
    width: int
    """Of the pictures that it makes."""
    boxes: bool = True

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.manifest.layout.size
        return self.width, max(1, round(self.width * height / width))

    @property
    def _fine_size(self) -> tuple[int, int]:
        return _FINE * self.size[0], _FINE * self.size[1]

    def plain(self, sample: Sample) -> Image.Image:
        return Image.fromarray(sample.image).resize(self.size, Image.Resampling.LANCZOS)

    def overlaid(self, sample: Sample) -> Image.Image:
        fine = Image.fromarray(sample.image).resize(self._fine_size, Image.Resampling.BICUBIC)
        pixels = np.array(fine)
        objects = [each for each in sample.segments or sample.instances or () if each.category]
        objects.sort(key=lambda each: -each.area)
        self._tint(pixels, sample, objects)
        picture = Image.fromarray(pixels)
        draw = ImageDraw.Draw(picture)
        scale = np.array(self._fine_size) / self.manifest.layout.size
        things = [each for each in objects if each.thing]
        boxed = [each for each in things if self.boxes or not each.has_mask]
        boxes = [_corners(each.bbox, scale) for each in boxed]
        for each, box in zip(boxed, boxes, strict=True):
            draw.rectangle(box, outline=self.colours[each.category], width=_FINE)
        for each in things:
            self._draw_pose(draw, each, scale)
        self._draw_tags(draw, boxed, boxes)
        return picture.reduce(_FINE)

    def _tint(self, pixels: np.ndarray, sample: Sample, objects: Sequence[Instance]) -> None:
        """Colour and outline each class and object, and hatch what is ignored."""
        regions = np.zeros(sample.image.shape[:2], np.int32)
        if sample.semantic is not None:
            regions[:] = sample.semantic
        classes = len(self.manifest.classes)
        ignored = self._fitted(regions) >= classes
        regions[regions >= classes] = 0
        table = np.zeros((classes + len(objects), 3), np.uint8)
        for label, colour in self.colours.items():
            table[label] = colour
        for number, each in enumerate(objects, classes):
            table[number] = self.colours[each.category]
            for y, first, last in each.runs.tolist() if each.has_mask else ():
                regions[y, first:last] = number
        regions = self._fitted(regions)

        inside = regions > 0
        colours = table[regions[inside]]
        pixels[inside] = pixels[inside] * (1 - _TINT) + colours * _TINT
        around = cv2.morphologyEx(regions.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((5, 5)))
        edge = inside & (around > 0)
        pixels[edge] = table[regions[edge]]

        # What the lens does not see stays black. The rest keeps its picture under the hatching.
        angles = field_angles(sample.camera, self._fine_size)
        ignored &= np.isfinite(angles)
        pixels[ignored] = np.maximum(pixels[ignored], np.array(EMPTY, np.uint8))
        pixels[ignored & hatching(self._fine_size, 8 * _FINE)] = HATCH

    def _fitted(self, plane: np.ndarray) -> np.ndarray:
        return np.asarray(Image.fromarray(plane).resize(self._fine_size, Image.Resampling.NEAREST))

    def _draw_pose(self, draw: ImageDraw.ImageDraw, each: Instance, scale: np.ndarray) -> None:
        if each.keypoints is None:
            return
        shown = {
            number: tuple(point[:2] * scale)
            for number, point in enumerate(each.keypoints, 1)
            if point[2]
        }
        for bone in self.manifest.keypoints.get(each.category, {}).get("skeleton", ()):
            if all(end in shown for end in bone):
                draw.line([shown[end] for end in bone], INK, _FINE)
        radius = float(np.clip(np.sqrt(each.area) * scale[0] / 30, 1.5 * _FINE, 3 * _FINE))
        for point in shown.values():
            draw.circle(point, radius, INK, PAPER)

    def _draw_tags(
        self, draw: ImageDraw.ImageDraw, things: Sequence[Instance], boxes: Sequence[list[float]]
    ) -> None:
        """Name the larger objects, where a name hides no other."""
        height = _FINE * max(14, self.width // 26)
        placed: list[tuple[float, float, float, float]] = []
        for each, (left, top, right, bottom) in zip(things, boxes, strict=True):
            text = one_line(self.manifest.classes[each.category], 20) + " (crowd)" * each.crowd
            face = font(text, round(height * 0.76))
            width = face.getlength(text) + height / 2
            x = max(0, min(left, self._fine_size[0] - width))
            # Above the box; at the top of the frame, inside it, or below if that would hide it.
            y = top - height if top >= height else top if bottom - top > 3 * height else bottom
            tag = (x, y, x + width, y + height)
            if len(placed) == _MOST_TAGS or (len(placed) > 2 and right - left < width / 2):
                continue
            if not any(x < r and le < tag[2] and y < b and t < tag[3] for le, t, r, b in placed):
                placed.append(tag)
                draw.rectangle(tag, self.colours[each.category])
                draw.text(
                    (x + width / 2, y + height / 2), text, PAPER, face, "mm", stroke_width=0.3
                )


def hatching(size: tuple[int, int], period: int) -> np.ndarray:
    """(H, W) bool: diagonal stripes."""
    return np.add.outer(np.arange(size[1]), np.arange(size[0])) % period < period // 5 + 1


def caption(sample: Sample, classes: Sequence[str]) -> tuple[str, str]:
    """What a sample shows, and which variant it is."""
    others = len(sample.views) - 1
    name = str(sample.views[0].source_id) + f" +{others}" * bool(others)
    if sample.image_class is not None and not name.startswith(classes[sample.image_class]):
        name = f"{classes[sample.image_class]}: {name}"
    return name, f"variant {sample.variant}"


def _corners(bbox: tuple[int, int, int, int], scale: np.ndarray) -> list[float]:
    x, y, width, height = bbox
    near = np.array([x, y]) * scale
    return [*near, *np.maximum(near, np.array([x + width, y + height]) * scale - 1)]
