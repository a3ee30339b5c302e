"""Cityscapes: leftImg8bit/ beside gtFine/ or gtCoarse/."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from fegen.errors import FegenError
from fegen.images import IMAGE_SUFFIXES
from fegen.photograph import IGNORED, Annotation
from fegen.sources.classes import map_classes
from fegen.sources.folders import child, walk
from fegen.sources.masks import MaskRecord
from fegen.sources.pairs import inner_subsets, pair_files
from fegen.sources.settings import SourceSettings
from fegen.sources.source import Source
from fegen.sources.subsets import Subset

# By label id, the 19 classes that the benchmark scores. It ignores the other ids up to 33.
_CLASSES = {
    7: "road", 8: "sidewalk", 11: "building", 12: "wall", 13: "fence", 17: "pole",
    19: "traffic light", 20: "traffic sign", 21: "vegetation", 22: "terrain", 23: "sky",
    24: "person", 25: "rider", 26: "car", 27: "truck", 28: "bus", 31: "train", 32: "motorcycle",
    33: "bicycle",
}  # fmt: skip
_FIRST_THING = 24
_PER_CLASS = 1000  # an instance is 1000 x its label id + its number; a crowd is the bare label id


@dataclass(frozen=True, slots=True)
class CityscapesRecord(MaskRecord):
    def _segments(
        self, classes: list[int], numbers: list[int], areas: np.ndarray
    ) -> list[Annotation | None]:
        return [
            Annotation(n, label, crowd=_FIRST_THING <= n < _PER_CLASS, thing=n >= _FIRST_THING)
            for label, n in zip(classes, numbers, strict=True)
        ]


def find(path: Path, settings: SourceSettings) -> list[Subset]:
    truth = path if path.name in ("gtFine", "gtCoarse") else child(path, "gtFine", "gtCoarse")
    if not truth:
        return []
    return [Subset(name, partial(_read, truth, name)) for name in inner_subsets(truth)]


def _read(truth: Path, subset: str, settings: SourceSettings) -> Source:
    images = settings.images or truth.with_name("leftImg8bit")
    images = images / subset if (images / subset).is_dir() or not settings.images else images
    ending = f"_{truth.name}_labelIds.png"
    files = set(walk(truth / subset, [".png"]))
    # Each mask under its image's name, for pairing.
    masks = [name.replace(ending, "_leftImg8bit.png") for name in files if name.endswith(ending)]
    if not masks:
        raise FegenError(f"{truth / subset} holds no *{ending}; unpack {truth.name} whole")
    class_map = map_classes(list(_CLASSES.values()), settings.classes)
    labels = dict.fromkeys([*range(34), 255], IGNORED)
    labels.update(zip(_CLASSES, class_map.labels, strict=True))
    segmented = settings.wants("instances") or settings.wants("panoptic")
    segmented &= any(name.endswith("_instanceIds.png") for name in files)
    records = []
    for pair in pair_files(images, list(walk(images, IMAGE_SUFFIXES)), masks):
        frame = pair.id.removesuffix("_leftImg8bit")
        base = f"{truth / subset}/{frame}_{truth.name}"
        planes = f"{base}_labelIds.png", f"{base}_instanceIds.png" if segmented else None
        image = f"{images}/{pair.image}"
        records.append(
            CityscapesRecord(frame, pair.image, image, *planes, labels, {}, fault=pair.fault)
        )
    kinds = ("semantic", "instances", "panoptic") if segmented else ("semantic",)
    return Source(f"Cityscapes, {truth.name}", class_map.classes, kinds, records)
