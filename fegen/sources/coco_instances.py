"""COCO instances and keypoints. Annotations stay as JSON text until a worker loads them."""

import json
import math
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw, Struct

from fegen.errors import BadRecord, FegenError
from fegen.images import check_image, read_rgb
from fegen.photograph import IGNORED, Annotation, Photograph
from fegen.regions import labelled_photograph, rle_counts
from fegen.sources.classes import map_classes
from fegen.sources.coco_images import locate_images
from fegen.sources.coco_json import Category, CocoFile, Id, id_key, plain_id, read_coco
from fegen.sources.keypoints import mirrored_order
from fegen.sources.settings import SourceSettings
from fegen.sources.shapes import box_outline, rasterise, usable_polygons
from fegen.sources.source import Record, Source, id_order


class _Rle(Struct, gc=False):
    counts: list[int] | str | None = None
    size: list[int] | None = None


class _Object(Struct, gc=False):
    category_id: Id
    id: Id | None = None
    iscrowd: bool | float | None = None
    segmentation: list[list[float] | float] | _Rle | None = None
    bbox: list[float] | None = None
    keypoints: list[float] | None = None
    attributes: Any = None


class _Pose(Struct, gc=False):
    id: Id | None = None
    keypoints: Raw = Raw(b"null")


_decode_object = msgspec.json.Decoder(_Object, strict=False).decode
_decode_pose = msgspec.json.Decoder(_Pose).decode
_decode_numbers = msgspec.json.Decoder(list[float] | None, strict=False).decode
_pack = msgspec.msgpack.Encoder().encode

_Shape = list[Any] | dict[str, Any]  # polygons, or an RLE


@dataclass(frozen=True)
class _Catalogue:
    """What all the records of a file share, by category id."""

    labels: dict[str, int]
    mirrored: dict[str, tuple[int, ...]]
    """Only for the categories whose keypoints are carried."""


@dataclass(frozen=True, slots=True)
class CocoRecord(Record):
    size: tuple[int, int] | None
    annotations: list[Raw]
    poses: dict[str, Raw] | None
    """Keypoints from a sibling file, by annotation id."""
    catalogue: _Catalogue

    def _content(self) -> bytes:
        packed = []
        for text in self.annotations:
            try:
                item = self._parse(text)
                label = self.catalogue.labels.get(id_key(item.category_id))
                row = (str(item.id), label, bool(item.iscrowd), item.segmentation or None)
                packed.append(_pack((*row, item.bbox, item.keypoints)))
            except (BadRecord, OverflowError):
                packed.append(b"".join(bytes(text).split()))
        return b"".join([repr(self.size).encode(), *sorted(packed)])

    def _audit(self, notes: Counter[str]) -> None:
        size = check_image(self.image, self.size)
        self._labels(size, notes)

    def _load(self, notes: Counter[str]) -> Photograph:
        image = read_rgb(self.image, self.size)
        size = image.shape[1], image.shape[0]
        annotations, shapes = self._labels(size, notes, check_runs=False)
        masks = [s if isinstance(s, dict) else rasterise(s, size) for s in shapes]
        return labelled_photograph(self.source_id, image, annotations, masks)

    def _parse(self, text: Raw) -> _Object:
        try:
            item = _decode_object(text)
            item.id = None if item.id is None else plain_id(item.id)
            if item.attributes:
                item.bbox, item.attributes = _turned(item.bbox, item.attributes), None
            if id_key(item.category_id) not in self.catalogue.mirrored:
                item.keypoints = None
            elif self.poses and str(item.id) in self.poses:
                item.keypoints = _decode_numbers(self.poses[str(item.id)])
        except (msgspec.ValidationError, UnicodeDecodeError) as error:
            name = json.loads(bytes(text).decode(errors="replace")).get("id")
            raise BadRecord(f"annotation {name} is malformed: {error}") from None
        return item

    def _labels(
        self, size: tuple[int, int], notes: Counter[str], check_runs: bool = True
    ) -> tuple[list[Annotation], list[_Shape]]:
        items = [self._parse(text) for text in self.annotations]
        if len({item.id for item in items}) < len(items):
            items.sort(key=repr)  # ids alone would leave the file's order showing
        for number, item in enumerate(items, 1):
            item.id = f"{self.source_id}-{number}" if item.id is None else item.id
        items.sort(key=lambda item: id_order(str(item.id)))
        annotations, shapes = [], []
        for item in items:
            assert item.id is not None
            category = id_key(item.category_id)
            try:
                if category not in self.catalogue.labels:
                    raise BadRecord(f"its category, {category}, is not among the file's categories")
                if (label := self.catalogue.labels[category]) == 0:
                    continue
                order = self.catalogue.mirrored.get(category, ())
                keypoints = _keypoints(item.keypoints, len(order))
                shape, has_mask = _shape(item, keypoints, size, notes)
                if check_runs and isinstance(shape, dict):
                    rle_counts(shape, size[::-1])
            except BadRecord as error:
                raise BadRecord(f"annotation {item.id}: {error}") from None
            if shape is None:
                notes["annotations with neither a mask nor a box, dropped"] += 1
                continue
            crowd, order = bool(item.iscrowd), () if keypoints is None else order
            annotations.append(
                Annotation(plain_id(item.id), label, crowd, has_mask, True, keypoints, order)
            )
            shapes.append(shape)
        return annotations, shapes


def _turned(box: list[float] | None, attributes: Any) -> list[float] | None:
    """CVAT keeps a box's angle apart from it, in degrees clockwise about its centre."""
    angle = attributes.get("rotation") if isinstance(attributes, dict) else None
    if not (angle and isinstance(angle, int | float) and box and len(box) == 4):
        return box
    return [box[0] + box[2] / 2, box[1] + box[3] / 2, box[2], box[3], angle]


def _shape(
    item: _Object, keypoints: np.ndarray | None, size: tuple[int, int], notes: Counter[str]
) -> tuple[_Shape | None, bool]:
    """The annotation's mask or, failing that, its box; and whether it is a mask."""
    outline: Any = item.segmentation
    if isinstance(outline, _Rle):
        if outline.counts:
            return {"counts": outline.counts, "size": outline.size}, True
    elif outline:
        if all(isinstance(part, float) for part in outline):  # one polygon, not in a list
            outline = [outline]
        if not all(isinstance(part, list) for part in outline):
            raise BadRecord("its segmentation mixes numbers and polygons")
        if parts := usable_polygons(outline, size, notes):
            return parts, True
    box = item.bbox
    if not box and keypoints is not None and keypoints[:, 2].any():
        placed = keypoints[keypoints[:, 2] > 0, :2]
        box = [*(placed.min(axis=0) - 0.5), *(np.ptp(placed, axis=0) + 1)]
    return (usable_polygons([box_outline(box)], size, notes) if box else None), False


def _keypoints(numbers: list[float] | None, count: int) -> np.ndarray | None:
    if not numbers:
        return None
    if len(numbers) != 3 * count:
        raise BadRecord(f"it has {len(numbers)} keypoint numbers, not 3 for each of {count} names")
    keypoints = np.array(numbers).reshape(count, 3)
    keypoints[keypoints[:, 2] == 0] = 0  # whatever stands for "not labelled", NaN included
    if not math.isfinite(keypoints.sum()):
        raise BadRecord("a keypoint is NaN or infinite; give it visibility 0")
    return keypoints


def keypoints_sibling(path: Path) -> Path | None:
    """person_keypoints_val2017.json, for instances_val2017.json."""
    sibling = path.with_name(re.sub("^instances", "person_keypoints", path.name))
    return sibling if sibling != path and sibling.is_file() else None


@dataclass(frozen=True)
class Poses:
    """A keypoints file, cut down to what joins the instances."""

    name: str
    categories: list[Category]
    by_image: dict[str, dict[str, Raw]]


def read_poses(path: Path) -> Poses:
    file = read_coco(path)
    by_image = {}
    for entry in file.entries:
        if poses := [_decode_pose(text) for text in entry.annotations]:
            # Copies, so that the file's text is freed before the instances are read.
            by_image[str(entry.id)] = {
                id_key(pose.id): pose.keypoints.copy() for pose in poses if pose.id is not None
            }
    return Poses(path.name, file.categories, by_image)


def instances_source(file: CocoFile, poses: Poses | None, settings: SourceSettings) -> Source:
    class_map = map_classes([str(c.name) for c in file.categories], settings.classes)
    labels = {str(c.id): label for c, label in zip(file.categories, class_map.labels, strict=True)}
    described = (*file.categories, *(poses.categories if poses else ()))
    posed = {category.name: category for category in described if category.keypoints}
    schemes: dict[int, dict[str, Any]] = {}
    mirrored = {}
    for category in file.categories if settings.wants("keypoints") else ():
        label = labels[str(category.id)]
        pose = category if category.keypoints else posed.get(category.name, category)
        if pose.keypoints and label not in (0, IGNORED):
            names = [str(name) for name in pose.keypoints]
            scheme = {"names": names, "skeleton": pose.skeleton or []}
            if schemes.setdefault(label, scheme)["names"] != names:
                raise FegenError(
                    f"{file.path}: the class {class_map.classes[label]!r} joins categories with "
                    "different keypoints; keep them apart, or leave keypoints out of --labels"
                )
            mirrored[str(category.id)] = mirrored_order(names)

    by_image = poses.by_image if poses and schemes else {}
    catalogue = _Catalogue(labels, mirrored)
    images = locate_images(file.path, [entry.name for entry in file.entries], settings.images)
    records = [
        CocoRecord(
            e.id, e.name, image, e.size, e.annotations, by_image.get(str(e.id)), catalogue,
            fault=e.fault,
        )
        for e, image in zip(file.entries, images, strict=True)
    ]  # fmt: skip
    joined = sum(
        len(r.poses.keys() & {id_key(_decode_pose(text).id or 0) for text in r.annotations})
        for r in records
        if r.poses
    )
    notes = file.notes.copy()
    notes["keypoint annotations that match no instance, dropped"] = (
        sum(map(len, by_image.values())) - joined
    )
    kinds = ("semantic", "instances", "keypoints") if schemes else ("semantic", "instances")
    return Source(
        f"COCO instances, {file.path.name}" + (f" with {poses.name}" if poses and by_image else ""),
        class_map.classes,
        kinds if file.annotated else (),
        records,
        schemes,
        notes,
    )
