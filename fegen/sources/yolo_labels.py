"""One image's YOLO label file: a line an object, with coordinates as fractions of the image."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fegen.errors import BadRecord, FegenError
from fegen.images import check_image, read_rgb
from fegen.photograph import Annotation, Photograph
from fegen.regions import labelled_photograph
from fegen.sources.folders import read_lines
from fegen.sources.shapes import Polygon, box_outline, rasterise, usable_polygons
from fegen.sources.source import Record

_FRACTIONS = -1.0, 2.0  # tools let outlines spill over the edge, but not by a whole image


@dataclass(frozen=True)
class Dialect:
    """How to read the lines of one dataset."""

    labels: dict[int, int]
    """Class number -> label value."""
    rotated: bool = False
    """Four corners are a box and not a mask."""
    keypoint_shape: tuple[int, int] = (0, 3)
    """Keypoints after each box, and numbers for each."""
    mirrored_order: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class YoloRecord(Record):
    label_file: str | None
    """None for an image with no objects."""
    dialect: Dialect

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(Path(file) for file in (self.image, self.label_file) if file)

    def _audit(self, notes: Counter[str]) -> None:
        self._objects(check_image(self.image), notes)

    def _load(self, notes: Counter[str]) -> Photograph:
        image = read_rgb(self.image)
        size = image.shape[1], image.shape[0]
        objects = self._objects(size, notes)
        masks = [rasterise(parts, size) for _, parts in objects]
        return labelled_photograph(self.source_id, image, [a for a, _ in objects], masks)

    def _objects(
        self, size: tuple[int, int], notes: Counter[str]
    ) -> list[tuple[Annotation, list[Polygon]]]:
        try:
            lines = read_lines(Path(self.label_file)) if self.label_file else []
        except (FegenError, OSError) as error:
            raise BadRecord(str(error)) from None
        objects = []
        rows = [(n, line) for n, line in enumerate(lines, 1) if line and line[0] != "#"]
        for number, (line_number, line) in enumerate(rows, 1):
            try:
                annotation, outline = self._object(number, line, size)
                parts = usable_polygons([outline], size, notes)
            except BadRecord as error:
                raise BadRecord(f"{self.label_file}, line {line_number}: {error}") from None
            if annotation.category:
                objects.append((annotation, parts))
        return objects

    def _object(self, number: int, line: str, size: tuple[int, int]) -> tuple[Annotation, Polygon]:
        dialect = self.dialect
        try:
            category, *numbers = map(float, line.split())
        except ValueError:
            raise BadRecord(f"{line[:40]!r} is not numbers between spaces") from None
        if category not in dialect.labels:
            raise BadRecord(f"class {category:g} is not among the {len(dialect.labels)} names")
        count, depth = dialect.keypoint_shape
        keypoints = None
        if count:
            if len(numbers) != 4 + count * depth:
                raise BadRecord(
                    f"it is not a class, a box and {count} keypoints of {depth} numbers"
                )
            numbers, points = numbers[:4], np.reshape(numbers[4:], (count, depth))
            visible = points[:, 2] if depth == 3 else 2.0 * (points > 0).any(axis=1)
            keypoints = np.column_stack([points[:, :2] * size, visible])
            keypoints[visible == 0] = 0
            if not np.isfinite(keypoints).all():
                raise BadRecord("a keypoint is NaN or infinite; give it visibility 0")
        if len(numbers) < 4 or len(numbers) % 2:
            raise BadRecord(
                f"{len(numbers)} numbers after the class are neither a box nor a polygon; remove "
                "any confidence, or for keypoints give kpt_shape in data.yaml"
            )
        if min(numbers) < _FRACTIONS[0] or max(numbers) > _FRACTIONS[1]:
            raise BadRecord("its coordinates are not fractions; divide them by the image's size")
        pixels = [value * size[k % 2] for k, value in enumerate(numbers)]
        has_mask = len(pixels) > 4 and not dialect.rotated
        if len(pixels) == 4:
            x, y, width, height = pixels
            pixels = box_outline([x - width / 2, y - height / 2, width, height])
        label = dialect.labels[int(category)]
        order = dialect.mirrored_order
        return Annotation(number, label, False, has_mask, True, keypoints, order), pixels
