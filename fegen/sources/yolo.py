"""Finding YOLO datasets: by their data.yaml, as images/ and labels/, or side by side."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fegen.errors import FegenError
from fegen.images import IMAGE_SUFFIXES
from fegen.photograph import IGNORED
from fegen.sources.classes import map_classes
from fegen.sources.folders import child, entries, read_lines, read_yaml, stem, suffix, walk
from fegen.sources.keypoints import mirrored_order
from fegen.sources.pairs import (
    IMAGE_FOLDERS,
    Pair,
    inner_subsets,
    listed_pairs,
    names_file,
    pair_files,
    subset_lists,
    whole_dataset,
)
from fegen.sources.settings import SourceSettings
from fegen.sources.source import Source, id_order
from fegen.sources.subsets import NoImages, Subset
from fegen.sources.yolo_labels import Dialect, YoloRecord

_CONFIGS = ("data.yaml", "data.yml", "dataset.yaml", "dataset.yml")
_NAMES = ("classes.txt", "obj.names", "classes.names", "_darknet.labels", "labels.txt")
_NOT_LABELS = re.compile(
    r"(^|/)(classes|labels|train|val|valid|test|licen[sc]e|readme.*)\.txt$", re.IGNORECASE
)

_Located = list[tuple[Path, Path, Pair]]  # the images' folder, the labels' folder, and a pair


def find(path: Path, settings: SourceSettings) -> list[Subset]:
    file = path if suffix(path.name) in (".yaml", ".yml") else _config_in(path)
    config = _config(file) if file else {}
    subsets = [name for name in ("train", "val", "valid", "test") if config.get(name)]
    if file and subsets:
        return [Subset(name, partial(_read_config, file, config, name)) for name in subsets]
    root = path.parent if file == path else path
    labels = child(root, "labels", "obj_train_data") or root
    images = settings.images or child(root, *IMAGE_FOLDERS) or labels
    if labels == root and not settings.images:  # side by side, where any text file might be
        listed = [entry.name for entry in entries(root)]
        stems = {stem(name) for name in listed if suffix(name) in IMAGE_SUFFIXES}
        if not any(f"{key}.txt" in listed for key in sorted(stems)[:50]) or settings.labels == ():
            return []
        images = root
    elif not _label_files(labels):
        return []
    read = partial(_read_folders, root, images, labels)
    if inner_subsets(labels) == [""] and (listings := subset_lists(root)):
        return [Subset(listing.stem, partial(read, "", listing)) for listing in listings]
    return [Subset(name, partial(read, name, None)) for name in inner_subsets(labels)]


def _config_in(folder: Path) -> Path | None:
    others = [Path(e.path) for e in entries(folder) if suffix(e.name) in (".yaml", ".yml")]
    if usual := child(folder, *_CONFIGS):
        return usual
    configs = [file for file in others if b"names" in file.read_bytes()]
    if len(configs) > 1:
        raise FegenError(f"{folder} has several YAML files; give the dataset's as SOURCE")
    return configs[0] if configs else None


def _config(file: Path) -> dict[str, Any]:
    config = read_yaml(file)
    if not isinstance(config, dict):
        raise FegenError(f"{file} is not a YOLO data.yaml, with train, val and names")
    return {key: value for key, value in config.items() if value not in ("", "null", "~")}


def _label_files(folder: Path, images: Iterable[str] = ()) -> list[str]:
    """Its text files, less those that describe the dataset and are no image's."""
    stems = {stem(image) for image in images}
    return [n for n in walk(folder, [".txt"]) if stem(n) in stems or not _NOT_LABELS.search(n)]


def _labels_of(images: Path) -> Path:
    """The last `images` in the path becomes `labels`. With none, labels lie beside the images."""
    head, found, tail = f"{images}/".rpartition("/images/")
    labels = Path(f"{head}/labels/{tail}")
    return labels if found and labels.is_dir() else images


def _in_folders(images: Path, labels: Path, listing: Path | None = None) -> _Located:
    names = list(walk(images, IMAGE_SUFFIXES))
    pairs = pair_files(images, names, _label_files(labels, names))
    pairs = listed_pairs(pairs, listing) if listing else pairs
    return [(images, labels, pair) for pair in pairs]


def _in_list(listing: Path, root: Path) -> _Located:
    """The images that a text file names, relative to itself or to the dataset."""
    names = sorted({line.replace("\\", "/") for line in read_lines(listing) if line})
    base = next((b for b in (listing.parent, root) if any((b / n).exists() for n in names)), None)
    if base is None:
        raise NoImages(f"no image in {listing} exists; correct it, or give a folder with --images")
    located, folders = [], {}
    for name in names:
        image = base / name
        if image.parent not in folders:
            labels = _labels_of(image.parent)
            folders[image.parent] = labels, {entry.name for entry in entries(labels)}
        labels, listed = folders[image.parent]
        label = f"{image.stem}.txt" if f"{image.stem}.txt" in listed else None
        located.append((image.parent, labels, Pair(image.stem, image.name, label, "")))
    return located


def _read_config(
    file: Path, config: dict[str, Any], subset: str, settings: SourceSettings
) -> Source:
    root, located = file.parent, []
    for place in config[subset] if isinstance(config[subset], list) else [config[subset]]:
        place = str(place).replace("\\", "/")
        # Roboflow writes ../train/images for ./train/images, and `path` is often another machine's.
        tried = [root / place.removeprefix("../"), root / str(config.get("path", "")) / place]
        tried = tried[::-1] if "path" in config else tried
        parts = Path(place).parts
        tried += [root / place, *(root.joinpath(*parts[k:]) for k in range(1, len(parts) - 1))]
        found = Path(os.path.normpath(next((p for p in tried if p.exists()), tried[0])))
        if found.is_file():
            located += _in_list(found, root)
            continue
        found = child(found, "images") or found
        labels = _labels_of(found)
        located += _in_folders(settings.images or found, labels)
    return _source(file, config, located, settings)


def _read_folders(
    root: Path,
    images: Path,
    labels: Path,
    subset: str,
    listing: Path | None,
    settings: SourceSettings,
) -> Source:
    if (images / subset).is_dir() or not settings.images:
        images = images / subset
    file = names_file(root, *_CONFIGS) or _config_in(root)
    config = _config(file) if file else {}
    if "names" not in config and "nc" not in config:
        names = names_file(root, *_NAMES) or child(labels, *_NAMES)
        if names := names or child(labels / subset, *_NAMES):
            file, config["names"] = names, read_lines(names)
        else:
            folders = [other / labels.relative_to(root) for other in whole_dataset(root)]
            config["nc"] = _class_count(f / name for f in folders for name in _label_files(f))
    return _source(file or root, config, _in_folders(images, labels / subset, listing), settings)


def _class_count(files: Iterable[Path]) -> int:
    numbers = (re.findall(rb"(?m)^\W*(\d{1,4})\b", file.read_bytes()) for file in files)
    return 1 + max((int(number) for found in numbers for number in found), default=0)


def _names(file: Path, config: dict[str, Any]) -> dict[int, str]:
    try:
        names = config.get("names") or [
            f"class {k}" for k in range(min(int(config["nc"]), IGNORED))
        ]
        numbered = dict(enumerate(names)) if isinstance(names, list) else names
        found = dict(sorted((int(number), name.strip()) for number, name in numbered.items()))
    except (KeyError, ValueError, TypeError, AttributeError):
        raise FegenError(f"{file} must list its classes, as in `names: [cat, dog]`") from None
    if not all(found.values()):
        raise FegenError(f"{file} has an empty class name; give one on each line, from class 0 up")
    return found


def _with_keypoints(
    file: Path, config: dict[str, Any], dialect: Dialect
) -> tuple[Dialect, list[str]]:
    try:
        count, depth = map(int, config["kpt_shape"])
        names = next(iter(config.get("kpt_names", {}).values()), None)
        names = names or [f"point {k}" for k in range(count)]
        order = tuple(map(int, config.get("flip_idx", ()))) or mirrored_order(names)
        if depth not in (2, 3) or len(names) != count or sorted(order) != list(range(count)):
            raise ValueError
    except (ValueError, TypeError, AttributeError):
        raise FegenError(
            f"{file}: kpt_shape must be [keypoints, 2 or 3], and flip_idx and kpt_names must "
            "list each keypoint once"
        ) from None
    return replace(dialect, keypoint_shape=(count, depth), mirrored_order=order), names


def _source(
    file: Path, config: dict[str, Any], located: _Located, settings: SourceSettings
) -> Source:
    if not any(pair.label for _, _, pair in located):
        where = f" in {located[0][1]}" if located else ""
        raise FegenError(f"{file}: no label files were found{where}; restore them")
    names = _names(file, config)
    class_map = map_classes(list(names.values()), settings.classes)
    rotated = config.get("task") == "obb"
    dialect = Dialect(dict(zip(names, class_map.labels, strict=True)), rotated)
    keypoints: dict[int, dict[str, Any]] = {}
    if "kpt_shape" in config:
        dialect, points = _with_keypoints(file, config, dialect)
        posed = set(class_map.labels) - {0, IGNORED} if settings.wants("keypoints") else ()
        keypoints = {label: {"names": points, "skeleton": []} for label in sorted(posed)}

    folders = {images for images, _, _ in located}
    top = Path(os.path.commonpath(folders))
    prefixes = {f: "".join(f"{part}/" for part in f.relative_to(top).parts) for f in folders}
    records: dict[str, YoloRecord] = {}
    for images, labels, pair in located:
        key, name = prefixes[images] + pair.id, prefixes[images] + pair.image
        key = name if key in records and records[key].name != name else key
        label = pair.label and f"{labels}/{pair.label}"
        records[key] = YoloRecord(key, name, f"{top}/{name}", label, dialect, fault=pair.fault)
    unlabelled = sum(not record.label_file for record in records.values())
    return Source(
        f"YOLO{' rotated boxes' if rotated else ''}, {file.name}",
        class_map.classes,
        ("semantic", "instances", "keypoints") if keypoints else ("semantic", "instances"),
        [records[key] for key in sorted(records, key=id_order)],
        keypoints,
        {"images with no label file, read as background": unlabelled},
    )
