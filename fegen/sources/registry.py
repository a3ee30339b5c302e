"""Recognise a dataset, and cut it down to what the settings ask for."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import xxhash

from fegen.errors import FegenError
from fegen.images import IMAGE_SUFFIXES
from fegen.photograph import LABEL_KINDS
from fegen.sources import cityscapes, coco, image_folders, masks, yolo
from fegen.sources.folders import entries, subfolders, suffix
from fegen.sources.pairs import inner_subsets
from fegen.sources.settings import SourceSettings
from fegen.sources.source import Source
from fegen.sources.splits import take_first, take_split
from fegen.sources.subsets import NoImages, Subset, candidates

Reader = Callable[[Path, SourceSettings], list[Subset]]
"""Gives the subsets of the dataset at a path, or none if it is not of that reader's kind."""

READERS: tuple[Reader, ...] = (
    coco.find,
    cityscapes.find,
    yolo.find,
    masks.find,
)
"""Tried in order. Folders of plain images come last, since every dataset has some."""


def open_dataset(path: Path, settings: SourceSettings) -> Source:
    path = _absolute(path)
    settings = replace(settings, images=settings.images and _absolute(settings.images))
    if not path.exists():
        raise FegenError(f"{path} does not exist; give an annotation file or a dataset's folder")
    if settings.images and not settings.images.is_dir():
        raise FegenError(f"--images {settings.images} is not a folder")
    for kind in settings.labels or ():
        if kind not in LABEL_KINDS:
            raise FegenError(f"--labels {kind} is unknown; choose from {', '.join(LABEL_KINDS)}")
    source = _read(path, settings)
    if lacking := [kind for kind in settings.labels or () if kind not in source.labels]:
        raise FegenError(
            f"{path} ({source.description}) has no {' or '.join(lacking)} labels; "
            "leave --labels out to take all that it has"
        )
    records, description = source.records, source.description
    if not records:
        raise FegenError(f"{path} ({description}) has no photographs to read")
    if settings.split is not None:
        records = take_split(records, settings.split)
        description += f", split {settings.split}"
    if settings.limit is not None:
        records = take_first(records, settings.limit)
    return replace(
        source,
        description=description,
        labels=tuple(k for k in LABEL_KINDS if k in source.labels and settings.wants(k)),
        records=records,
        dataset=xxhash.xxh3_64_hexdigest(
            ascii([(str(record.source_id), record.name) for record in source.records]).encode()
        ),
        notes={reason: count for reason, count in sorted(source.notes.items()) if count},
    )


def _absolute(path: Path) -> Path:
    """Links are kept where they can be: a linked file's images lie beside the link."""
    path = Path(path).expanduser()
    return path.resolve() if ".." in path.parts else path.absolute()


def _subsets(path: Path, settings: SourceSettings, depth: int = 0) -> list[Subset]:
    for find in READERS:
        if found := find(path, settings):
            return found
    if depth < 4:
        # train/, valid/ and test/, each a dataset of its own.
        divided = [
            Subset(name, subset.read)
            for name in filter(None, inner_subsets(path))
            for subset in _subsets(path / name, settings, depth + 1)[:1]
        ]
        if divided:
            return divided
    if found := image_folders.find_classes(path, settings):
        return found
    # A folder that only wraps the dataset, as VOCdevkit/ and unpacked archives do.
    inner = subfolders(path)
    loose = any(suffix(entry.name) in IMAGE_SUFFIXES for entry in entries(path))
    if depth < 4 and len(inner) == 1 and not loose:
        return _subsets(inner[0], settings, depth + 1)
    return image_folders.find_images(path, settings)


def _read(path: Path, settings: SourceSettings) -> Source:
    subsets = _subsets(path, settings)
    if not subsets:
        raise FegenError(
            f"{path} is not a dataset that fegen reads; give a COCO JSON file, a YOLO data.yaml, "
            "or a folder of images with masks, YOLO labels, class folders or no labels"
        )
    failures = []
    for subset in candidates(path, subsets, settings.subset):
        try:
            source = subset.read(settings)
        except NoImages as error:
            failures.append(error)
            continue
        description = source.description + (f", subset {subset.name}" if subset.name else "")
        if others := [other.name for other in subsets if other is not subset]:
            description += f" (--subset chooses another: {', '.join(others)})"
        return replace(source, description=description)
    raise failures[0]
