"""YOLO boxes: class, centre x, centre y, width, height."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fegen.sample import Instance
from fegen.stores.exports.part import Part
from fegen.stores.exports.yolo import fractions, write_dataset


def write(parts: Sequence[Part], root: Path) -> None:
    write_dataset(parts, root, box)


def box(instance: Instance, _: Counter[str]) -> bytes:
    x, y, width, height = instance.bbox
    return fractions([(x + width / 2, y + height / 2), (width, height)], instance.image_size)
