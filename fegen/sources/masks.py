"""Images with mask images: Pascal VOC, parallel folders, or side by side in one folder."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from fegen.errors import BadRecord, FegenError
from fegen.images import IMAGE_SUFFIXES, check_image, is_one_channel, read_plane, read_rgb
from fegen.photograph import IGNORED, Annotation, Photograph
from fegen.regions import distinct_values
from fegen.sources.classes import map_classes
from fegen.sources.folders import child, entries, stem, suffix, walk
from fegen.sources.mask_values import NAME_FILES, class_values, read_legend
from fegen.sources.pairs import (
    IMAGE_FOLDERS,
    inner_subsets,
    listed_pairs,
    names_file,
    pair_files,
    subset_lists,
    whole_dataset,
)
from fegen.sources.segments import packed_colours, segmented_photograph
from fegen.sources.settings import SourceSettings
from fegen.sources.source import Record, Source
from fegen.sources.subsets import Subset

MASK_FOLDERS = ("SegmentationClass", "masks", "mask", "labels", "annotations", "ann_dir", "gt")

_ENDINGS = ("", "_mask", "-mask", "_label", "_labels", "_gt", "_seg", "_L")
_MASK_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".gif")


@dataclass(frozen=True, slots=True)
class MaskRecord(Record):
    mask: str
    objects: str | None
    """A second mask, which numbers the instances."""
    labels: dict[int, int]
    """Mask value -> label value."""
    colours: dict[int, int]

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(Path(file) for file in (self.image, self.mask, self.objects) if file)

    def _audit(self, notes: Counter[str]) -> None:
        size = check_image(self.mask)
        for file in (self.image, self.objects):
            if file:
                check_image(file, size)

    def _load(self, notes: Counter[str]) -> Photograph:
        planes = [read_plane(self.mask, partial(class_values, colours=self.colours))]
        size = planes[0].shape[1], planes[0].shape[0]
        if self.objects:
            check_image(self.objects, size)
            planes.append(read_plane(self.objects, _object_numbers))
        regions, values, areas = distinct_values(planes)
        del planes
        if unknown := set(values[:, 0].tolist()) - self.labels.keys():
            raise BadRecord(
                f"{self.mask} has the value {min(unknown)}, which is no class; correct it, or "
                "name every class in classes.txt"
            )
        classes = [self.labels[value] for value in values[:, 0].tolist()]
        segments = self._segments(classes, values[:, 1].tolist(), areas) if self.objects else []
        image = read_rgb(self.image, size)
        return segmented_photograph(self.source_id, image, regions, classes, segments)

    def _segments(
        self, classes: list[int], numbers: list[int], areas: np.ndarray
    ) -> list[Annotation | None]:
        """Each region's instance. An instance has the class of most of its pixels."""
        votes: dict[int, Counter[int]] = defaultdict(Counter)
        for label, number, area in zip(classes, numbers, areas, strict=True):
            if number and label != IGNORED:
                votes[number][label] += area
        found = {n: Annotation(n, tally.most_common(1)[0][0]) for n, tally in votes.items()}
        return [found.get(number) for number in numbers]


def _object_numbers(strip: Image.Image) -> np.ndarray:
    """0 where there is no instance."""
    if len(strip.getbands()) > 1:
        return packed_colours(strip)
    numbers = np.asarray(strip)
    return np.where(numbers == (255 if numbers.itemsize == 1 else 65535), 0, numbers)


@dataclass(frozen=True)
class _Layout:
    root: Path
    images: Path
    masks: Path
    listing: Path | None = None
    """A text file that names the subset's images."""


def find(path: Path, settings: SourceSettings) -> list[Subset]:
    images = settings.images or child(path, *IMAGE_FOLDERS)
    folders = filter(None, (child(path, name) for name in MASK_FOLDERS))
    masks = next((f for f in folders if next(walk(f, _MASK_SUFFIXES), None)), None)
    if not masks and settings.images and next(walk(path, _MASK_SUFFIXES), None):
        masks = path  # SOURCE is the masks' own folder
    if not images or not masks:
        if not _side_by_side(path):
            return []
        images = masks = path
    folders_of_subsets = [""] if masks == images else inner_subsets(masks)
    if folders_of_subsets == [""] and (listings := subset_lists(path)):
        return [
            Subset(file.stem, partial(_read, _Layout(path, images, masks, file), ""))
            for file in listings
        ]
    layout = _Layout(path, images, masks)
    return [Subset(name, partial(_read, layout, name)) for name in folders_of_subsets]


def _side_by_side(folder: Path) -> tuple[list[str], list[str], str] | None:
    """The images, masks and masks' name ending in a folder where most images have a mask."""
    files = [entry.name for entry in entries(folder) if suffix(entry.name) in IMAGE_SUFFIXES]
    for ending in _ENDINGS:
        masks = {name for name in files if name.lower().endswith(f"{ending.lower()}.png")}
        images = [name for name in files if name not in masks]
        paired = {stem(name) + ending for name in images} & {stem(name) for name in masks}
        if 2 * len(paired) > len(images) and (ending or is_one_channel(folder / min(masks))):
            return images, sorted(masks), ending
    return None


def _files(layout: _Layout, images: Path, subset: str) -> tuple[list[str], list[str], str]:
    if layout.images == layout.masks:
        return _side_by_side(layout.masks) or ([], [], "")
    names = list(walk(images, IMAGE_SUFFIXES))
    masks = list(walk(layout.masks / subset, _MASK_SUFFIXES))
    stems = {stem(mask) for mask in masks}
    return names, masks, max(_ENDINGS, key=lambda e: sum(stem(n) + e in stems for n in names))


def _read(layout: _Layout, subset: str, settings: SourceSettings) -> Source:
    images = layout.images / subset if (layout.images / subset).is_dir() else layout.images
    names, masks, ending = _files(layout, images, subset)
    pairs = pair_files(images, names, masks, ending)
    if set(names).isdisjoint(pair.image for pair in pairs if pair.label):
        raise FegenError(
            f"no mask in {layout.masks / subset} has the name of an image in {images}; give each "
            "its image's stem, or give the right folder with --images"
        )
    notes = {}
    if layout.listing:
        pairs = listed_pairs(pairs, layout.listing)
    elif layout.masks.name == MASK_FOLDERS[0]:  # most of VOC's images serve its other tasks
        notes["images with no mask, left out"] = sum(not pair.label for pair in pairs)
        pairs = [pair for pair in pairs if pair.label]

    legend = read_legend(
        names_file(layout.root, *NAME_FILES) or child(layout.masks, *NAME_FILES), _all_masks(layout)
    )
    class_map = map_classes(list(legend.names.values()), settings.classes)
    labels = dict(zip(legend.names, class_map.labels, strict=True))
    objects = child(layout.root, "SegmentationObject") if settings.wants("instances") else None
    records = []
    for pair in pairs:
        mask = pair.label or f"{pair.id}{ending}.png"
        files = str(layout.masks / subset / mask), str(objects / subset / mask) if objects else None
        image = f"{images}/{pair.image}"
        records.append(
            MaskRecord(pair.id, pair.image, image, *files, labels, legend.colours, fault=pair.fault)
        )
    kinds = ("semantic", "instances") if objects else ("semantic",)
    description = f"images and masks, {layout.root.name}, {legend.origin}"
    return Source(description, class_map.classes, kinds, records, notes=notes)


def _all_masks(layout: _Layout) -> list[Path]:
    """Those of every subset."""
    masks = []
    for root in whole_dataset(layout.root):
        folder = root / layout.masks.relative_to(layout.root)
        if layout.images == layout.masks:
            masks += [folder / name for name in (_side_by_side(folder) or ([], []))[1]]
        else:
            masks += [folder / name for name in walk(folder, _MASK_SUFFIXES)]
    return masks
