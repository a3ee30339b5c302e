"""Recognise a dataset, and cut it down to what the settings ask for."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from fegen.errors import FegenError
from fegen.photograph import LABEL_KINDS
from fegen.sources import coco
from fegen.sources.settings import SourceSettings
from fegen.sources.source import Source
from fegen.sources.splits import take_first, take_split
from fegen.sources.subsets import NoImages, Subset, candidates

READERS: tuple[Callable[[Path], list[Subset]], ...] = (coco.find,)
"""Each gives the subsets of the dataset at a path, or none if it is not of that reader's kind."""


def open_dataset(path: Path, settings: SourceSettings) -> Source:
    if not path.exists():
        raise FegenError(f"{path} does not exist; give an annotation file or a dataset's folder")
    if settings.images and not settings.images.expanduser().is_dir():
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
        notes={reason: count for reason, count in sorted(source.notes.items()) if count},
    )


def _subsets(path: Path) -> list[Subset]:
    return next(filter(None, (find(path) for find in READERS)), [])


def _read(path: Path, settings: SourceSettings) -> Source:
    subsets = _subsets(path)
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
