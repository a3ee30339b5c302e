"""YOLO poses: class, box, then x, y and visibility of each keypoint."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from fegen.errors import FegenError
from fegen.sample import Instance
from fegen.sources.keypoints import mirrored_order
from fegen.stores.exports.part import Part
from fegen.stores.exports.yolo import fractions, write_dataset
from fegen.stores.exports.yolo_detect import box


def write(parts: Sequence[Part], root: Path) -> None:
    store = parts[0].store
    schemes = {tuple(scheme["names"]) for scheme in store.manifest.keypoints.values()}
    if len(schemes) != 1:
        raise FegenError(
            f"{store.path} has {len(schemes)} sets of keypoints, and YOLO holds one. "
            "Generate it with --classes that share their keypoints, or export it as coco."
        )
    (names,) = schemes
    row, labels = partial(_row, len(names)), sorted(store.manifest.keypoints)
    flipped = list(mirrored_order(names))
    write_dataset(parts, root, row, labels, kpt_shape=[len(names), 3], flip_idx=flipped)


def _row(count: int, instance: Instance, notes: Counter[str]) -> bytes:
    if instance.keypoints is None:
        return box(instance, notes) + b" 0 0 0" * count
    places = fractions(instance.keypoints[:, :2], instance.image_size).split()
    points = zip(places[::2], places[1::2], instance.keypoints[:, 2].tolist(), strict=True)
    return box(instance, notes) + b"".join(b" %b %b %d" % point for point in points)
