"""COCO panoptic: a JSON of segments, and a PNG of their ids for each image."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from fegen.errors import BadRecord, FegenError
from fegen.images import check_image, read_plane, read_rgb
from fegen.photograph import IGNORED, Annotation, Photograph
from fegen.regions import distinct_values, labelled_photograph
from fegen.sources.classes import map_classes
from fegen.sources.coco_images import locate_images
from fegen.sources.coco_json import CocoFile, Id, id_key
from fegen.sources.folders import stem
from fegen.sources.segments import packed_colours, segmented_photograph
from fegen.sources.settings import SourceSettings
from fegen.sources.source import Record, Source


class _Segment(Struct, gc=False):
    id: int
    category_id: Id
    iscrowd: bool | float | None = None


class _Segments(Struct, gc=False):
    segments_info: list[_Segment]


class _Head(Struct, gc=False):
    file_name: object = None
    segments_info: Raw = Raw()


_decode_head = msgspec.json.Decoder(_Head).decode
_decode_segments = msgspec.json.Decoder(_Segments, strict=False).decode


@dataclass(frozen=True, slots=True)
class PanopticRecord(Record):
    size: tuple[int, int] | None
    annotation: Raw | None
    mask: str
    categories: dict[str, tuple[int, bool]]
    """Category id -> its label value, and whether it is a thing."""

    @property
    def files(self) -> tuple[Path, ...]:
        return (Path(self.image), Path(self.mask)) if self.annotation else (Path(self.image),)

    def _content(self) -> bytes:
        try:
            segments = sorted(self._segments().items())
        except BadRecord as error:
            return str(error).encode()
        return repr([self.size, *((k, s.category, s.crowd, s.thing) for k, s in segments)]).encode()

    def _audit(self, notes: Counter[str]) -> None:
        self._segments()
        check_image(self.image, check_image(self.mask, self.size) if self.annotation else self.size)

    def _load(self, notes: Counter[str]) -> Photograph:
        if not self.annotation:
            return labelled_photograph(self.source_id, read_rgb(self.image, self.size))
        segments = self._segments()
        size = check_image(self.mask, self.size)
        regions, values, _ = distinct_values([read_plane(self.mask, packed_colours)])
        ids = values[:, 0].tolist()
        if unknown := set(ids) - segments.keys() - {0}:
            raise BadRecord(f"{self.mask} has a segment, {min(unknown)}, that the JSON lacks")
        if absent := segments.keys() - set(ids):
            notes["segments with no pixel in their PNG, dropped"] += len(absent)
        found = [segments.get(segment_id) for segment_id in ids]
        classes = [segment.category if segment else IGNORED for segment in found]
        image = read_rgb(self.image, size)
        return segmented_photograph(self.source_id, image, regions, classes, found)

    def _segments(self) -> dict[int, Annotation]:
        try:
            listed = _decode_segments(self.annotation).segments_info if self.annotation else []
        except msgspec.ValidationError as error:
            raise BadRecord(f"its annotation is malformed: {error}") from None
        segments = {}
        for segment in listed:
            category = id_key(segment.category_id)
            if category not in self.categories:
                raise BadRecord(
                    f"segment {segment.id}: its category, {category}, is not among the file's"
                )
            if segment.id in segments:
                raise BadRecord(f"segment {segment.id} is listed twice; keep one")
            label, thing = self.categories[category]
            segments[segment.id] = Annotation(segment.id, label, bool(segment.iscrowd), True, thing)
        return segments


def is_panoptic(file: CocoFile) -> bool:
    first = next(file.annotations(), None)
    return first is not None and len(_decode_head(first).segments_info) > 0


def panoptic_source(file: CocoFile, settings: SourceSettings) -> Source:
    class_map = map_classes([str(c.name) for c in file.categories], settings.classes)
    categories = {
        str(category.id): (label, bool(category.isthing))
        for category, label in zip(file.categories, class_map.labels, strict=True)
    }
    masks = file.path.with_suffix("")
    if not masks.is_dir():
        raise FegenError(f"the segment PNGs of {file.path} belong in {masks}; unpack them there")
    images = locate_images(file.path, [e.name for e in file.entries], settings.images, masks)
    records = []
    for entry, image in zip(file.entries, images, strict=True):
        annotation, *others = entry.annotations or [Raw()]
        name = annotation and _decode_head(annotation).file_name
        mask = f"{masks}/{name or stem(entry.name) + '.png'}".replace("\\", "/")
        fault = entry.fault or ("it has several panoptic annotations; keep one" if others else "")
        records.append(
            PanopticRecord(
                entry.id, entry.name, image, entry.size, annotation or None, mask, categories,
                fault=fault,
            )
        )  # fmt: skip
    kinds = ("semantic", "instances", "panoptic")
    description = f"COCO panoptic, {file.path.name}"
    return Source(description, class_map.classes, kinds, records, notes=file.notes)
