"""Datasets with one label file for each image: matching the two, and finding class names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fegen.images import IMAGE_SUFFIXES
from fegen.sources.folders import child, entries, read_lines, stem, subfolders, suffix
from fegen.sources.source import id_order
from fegen.sources.subsets import NoImages, is_subset

IMAGE_FOLDERS = ("images", "JPEGImages", "imgs", "img", "image", "img_dir", "rgb")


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


def subset_lists(root: Path) -> list[Path]:
    """The files such as train.txt and val.txt that divide a dataset by listing its images."""
    for folder in (root / "ImageSets" / "Segmentation", root / "splits", root):
        names = [entry.name for entry in entries(folder)]
        images = {stem(name) for name in names if suffix(name) in IMAGE_SUFFIXES}
        lists = [n for n in names if suffix(n) == ".txt" and stem(n) not in images]
        if lists := [name for name in lists if folder != root or is_subset(stem(name))]:
            return [folder / name for name in lists]
    return []


def listed_pairs(pairs: Sequence[Pair], listing: Path) -> list[Pair]:
    """Those that `listing` names, by id or by a path from any folder above. One absent is kept."""
    known = {key: pair for pair in pairs for key in (pair.id, pair.image)}
    found = {}
    for line in filter(None, read_lines(listing)):
        # A line may go on to name the mask.
        paths = [text.replace("\\", "/").split("/") for text in (line, line.split()[0])]
        tails = ("/".join(parts[k:]) for parts in paths for k in range(len(parts)))
        name = paths[0][-1] if suffix(line) in IMAGE_SUFFIXES else f"{paths[0][-1]}.jpg"
        pair = next((known[t] for t in tails if t in known), Pair(stem(name), name, None, ""))
        found[pair.id] = pair
    return [found[key] for key in sorted(found, key=id_order)]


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
