"""Datasets with one label file for each image: matching the two, and finding class names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fegen.sources.folders import child, stem, subfolders, suffix
from fegen.sources.source import id_order
from fegen.sources.subsets import NoImages, is_subset

IMAGE_FOLDERS = ("images", "JPEGImages", "imgs", "img", "image", "img_dir")


@dataclass(frozen=True, slots=True)
class Pair:
    id: str
    image: str
    label: str | None
    fault: str


def pair_files(
    folder: Path, images: Sequence[str], labels: Sequence[str], ending: str = ""
) -> list[Pair]:
    """Match relative paths by stem, in order of id. A label's stem may add `ending` to its image's.

    A label with no image keeps a place, under the name that the image most likely had.
    """
    if not images:
        raise NoImages(f"{folder} holds no images; give their folder with --images")
    by_stem = {stem(label).removesuffix(ending): label for label in labels}
    stems = Counter(stem(image) for image in images)
    pairs = []
    for image in images:
        key = stem(image)
        label = by_stem.get(image) or by_stem.get(key)
        shared = stems[key] > 1 and label and image not in by_stem
        fault = f"{label} could be its labels or those of another {key}.*; rename one"
        pairs.append(Pair(key if stems[key] == 1 else image, image, label, fault if shared else ""))
    usual = Counter(image[len(stem(image)) :] for image in images).most_common(1)[0][0]
    for key in by_stem.keys() - stems.keys() - set(images):
        pairs.append(Pair(key, key if suffix(key) == usual else key + usual, by_stem[key], ""))
    return sorted(pairs, key=lambda pair: id_order(pair.id))


def inner_subsets(folder: Path) -> list[str]:
    """The folders such as `train` and `val` that divide `folder`, or else one empty name."""
    names = [path.name for path in subfolders(folder)]
    subsets = [name for name in names if is_subset(name)]
    return subsets if len(subsets) > 1 or (subsets and subsets == names) else [""]


def names_file(folder: Path, *names: str) -> Path | None:
    """The first of `names` in `folder` or, if that is one subset of a dataset, above it."""
    return child(folder, *names) or (
        child(folder.parent, *names) if is_subset(folder.name) else None
    )


def whole_dataset(folder: Path) -> list[Path]:
    """`folder` and, if it is one subset, the others: they must all number their classes alike."""
    if not is_subset(folder.name):
        return [folder]
    siblings = subfolders(folder.parent)
    return [path for path in siblings if is_subset(path.name)]
