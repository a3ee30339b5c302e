"""Folders of plain images: one folder a class, or no labels at all."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from fegen.errors import FegenError
from fegen.images import IMAGE_SUFFIXES, check_image, read_rgb
from fegen.photograph import IGNORED, Photograph
from fegen.sources.classes import map_classes
from fegen.sources.folders import entries, stem, subfolders, suffix, walk
from fegen.sources.masks import MASK_FOLDERS
from fegen.sources.pairs import whole_dataset
from fegen.sources.settings import SourceSettings
from fegen.sources.source import Record, Source
from fegen.sources.subsets import Subset

_OTHER_FILES = "files that are not images, left out"
_UNREAD_LABELS = (".xml", ".json", ".txt")


@dataclass(frozen=True, slots=True)
class ImageRecord(Record):
    label: int | None = None

    @property
    def stratum(self) -> int:
        return self.label or 0

    def _content(self) -> bytes:
        return repr(self.label).encode()

    def _audit(self, notes: Counter[str]) -> None:
        check_image(self.image)

    def _load(self, notes: Counter[str]) -> Photograph:
        image = read_rgb(self.image)
        regions = np.zeros(image.shape[:2], np.uint16)
        return Photograph(
            self.source_id, image, regions, np.zeros(1, np.uint16), image_class=self.label
        )


def find_classes(path: Path, settings: SourceSettings) -> list[Subset]:
    own = _class_names(path)
    loose = sum(suffix(entry.name) in IMAGE_SUFFIXES for entry in entries(path))
    if not own or loose > len(own) or _is_layout(own):
        return []
    names = sorted({name for folder in whole_dataset(path) for name in _class_names(folder)})
    return [Subset("", partial(_read_classes, path, names))] if len(names) > 1 else []


def find_images(path: Path, settings: SourceSettings) -> list[Subset]:
    if path.is_file():
        is_image = suffix(path.name) in IMAGE_SUFFIXES
        return [Subset("", partial(_read_images, path.parent, [path.name]))] if is_image else []
    files = list(walk(path))
    has_images = any(suffix(name) in IMAGE_SUFFIXES for name in files)
    return [Subset("", partial(_read_images, path, files))] if has_images else []


def _class_names(folder: Path) -> list[str]:
    return [f.name for f in subfolders(folder) if next(walk(f, IMAGE_SUFFIXES), None)]


def _is_layout(folders: list[str]) -> bool:
    """`images` and `depth` are parts of a dataset, not its classes."""
    return len(folders) < 10 and any(name.lower() in ("images", "jpegimages") for name in folders)


def _read_classes(path: Path, names: list[str], settings: SourceSettings) -> Source:
    class_map = map_classes(names, settings.classes, background=False)
    labels = dict(zip(names, class_map.labels, strict=True))
    records, notes = [], Counter[str]()
    for name in sorted(walk(path)):
        label = labels.get(name.partition("/")[0])
        if suffix(name) not in IMAGE_SUFFIXES:
            notes[_OTHER_FILES] += 1
        elif label is None:
            notes["images outside the class folders, left out"] += 1
        elif label == IGNORED:
            notes["images of classes that --classes does not list, left out"] += 1
        else:
            records.append(ImageRecord(name, name, f"{path}/{name}", label))
    return Source(f"class folders, {path.name}", class_map.classes, ("class",), records, {}, notes)


def _read_images(path: Path, files: list[str], settings: SourceSettings) -> Source:
    images = sorted(name for name in files if suffix(name) in IMAGE_SUFFIXES)
    if settings.labels != ():
        _refuse_unread_labels(path, files, images)
    if settings.classes:
        raise FegenError(f"{path} has no labels for --classes {settings.classes} to map")
    records = [ImageRecord(name, name, f"{path}/{name}") for name in images]
    notes = {_OTHER_FILES: len(files) - len(images)}
    return Source(f"images with no labels, {path.name}", (), (), records, {}, notes)


def _refuse_unread_labels(path: Path, files: list[str], images: list[str]) -> None:
    """Rendering a labelled dataset without its labels would waste the whole job."""
    stems = {stem(name).rpartition("/")[2] for name in images}
    folders = {name.lower() for name in MASK_FOLDERS}
    for name in files:
        beside = suffix(name) in _UNREAD_LABELS and stem(name).rpartition("/")[2] in stems
        if beside or ("/" in name and name.partition("/")[0].lower() in folders):
            raise FegenError(
                f"{path / name} looks like labels, in a form that fegen does not read; convert "
                "them to COCO, YOLO or PNG masks, or pass --labels none for the images alone"
            )
