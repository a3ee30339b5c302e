"""Finding COCO annotation files, and telling their kinds apart."""

import mmap
from collections import defaultdict
from functools import partial
from pathlib import Path

from fegen.errors import FegenError
from fegen.sources.coco_instances import instances_source, keypoints_sibling, read_poses
from fegen.sources.coco_json import read_coco
from fegen.sources.coco_panoptic import is_panoptic, panoptic_source
from fegen.sources.folders import child, entries, suffix
from fegen.sources.settings import SourceSettings
from fegen.sources.source import Source
from fegen.sources.subsets import Subset, subset_in

# COCO's own download holds all of these side by side. Any other name ranks with the first.
_KINDS = ("instances", "panoptic", "person_keypoints", "stuff", "image_info")


def find(path: Path, settings: SourceSettings) -> list[Subset]:
    if path.is_file():
        files = [path] if suffix(path.name) == ".json" else []
    else:
        folders = [path, *filter(None, [child(path, "annotations", "annotation")])]
        listed = [Path(entry.path) for folder in folders for entry in entries(folder)]
        files = [file for file in listed if suffix(file.name) == ".json" and _is_coco(file)]
    by_subset = defaultdict(list)
    for file in files:
        by_subset[subset_in(file.stem)].append(file)
    if len(by_subset) > 1:  # a file of no subset, beside others, goes by its own name
        by_subset.update({file.stem: [file] for file in by_subset.pop("", [])})
    return [Subset(name, partial(_read, found)) for name, found in by_subset.items()]


def _is_coco(file: Path) -> bool:
    """Judged without parsing, since a dataset's folder may hold gigabytes of JSON."""
    if file.name.startswith("captions"):
        return False
    if file.name.lower().startswith((*_KINDS, "annotations", "_annotations")):
        return True  # even if damaged: reading it says how
    if not file.is_file() or not file.stat().st_size:
        return False
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as text:
        return text.find(b'"file_name"') >= 0 and text.find(b'"images"') >= 0


def _read(files: list[Path], settings: SourceSettings) -> Source:
    def rank(file: Path) -> int:
        kind = next((k for k in _KINDS if file.name.startswith(k)), _KINDS[0])
        return -1 if kind == "panoptic" and kind in (settings.labels or ()) else _KINDS.index(kind)

    path, *others = sorted(files, key=rank)
    if others and rank(others[0]) == rank(path):
        raise FegenError(
            f"{path.parent} has several annotation files ({', '.join(f.name for f in files)}); "
            "give one of them as SOURCE"
        )
    sibling = keypoints_sibling(path) if settings.wants("keypoints") else None
    poses = read_poses(sibling) if sibling else None
    file = read_coco(path)
    if is_panoptic(file):
        return panoptic_source(file, settings)
    return instances_source(file, poses, settings)
