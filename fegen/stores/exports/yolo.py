"""What the YOLO formats share: the folders, the label files and `data.yaml`."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import ArrayLike

from fegen.errors import FegenError
from fegen.sample import Instance
from fegen.stores.exports.kernels import fractions_text
from fegen.stores.exports.part import Part

Row = Callable[[Instance, Counter[str]], bytes | None]
"""Gives what follows an instance's class on its line, or counts why there is no line."""


def fractions(points: ArrayLike, size: tuple[int, int]) -> bytes:
    """Pairs of pixels as fractions of the frame, each after a space."""
    return fractions_text(np.ascontiguousarray(points, float), *size).tobytes()


def write_dataset(
    parts: Sequence[Part],
    root: Path,
    row: Row,
    labels: Sequence[int] | None = None,
    **extra: Any,
) -> None:
    """`labels` are the label values that become classes 0, 1, ...: by default, all from 1."""
    classes = parts[0].store.classes
    numbers = {label: n for n, label in enumerate(labels or range(1, len(classes)))}
    for part in parts:
        part.written["labels"] = sum(part.map(partial(_write_sample, root, row, numbers)))
    if not parts[0].written["labels"]:
        reasons = "".join(f" {n:,} {why}." for why, n in (+parts[0].notes).items())
        raise FegenError(
            f"{parts[0].store.path} has no object to train on that this format holds.{reasons} "
            "Try another --to."
        )
    # With no `path`, Ultralytics looks beside this file, so the export can be moved.
    document = {part.name: f"images/{part.name}" for part in parts} | extra
    document["names"] = {number: classes[label] for label, number in numbers.items()}
    text = yaml.safe_dump(document, sort_keys=False, allow_unicode=True)
    (root / "data.yaml").write_text(text, encoding="utf-8")


def _write_sample(root: Path, row: Row, numbers: dict[int, int], part: Part, i: int) -> int:
    stem = part.stem(i)
    part.place_image(i, f"{root}/images/{part.name}/{stem}{part.suffix}")
    lines = _lines(part.objects(i), row, numbers, part.notes)
    part.write(f"{root}/labels/{part.name}/{stem}.txt", b"".join(lines))
    return len(lines)


def _lines(
    objects: Sequence[Instance], row: Row, numbers: dict[int, int], notes: Counter[str]
) -> list[bytes]:
    lines = []
    for each in objects:
        if not each.thing:
            continue
        if each.crowd:
            notes["crowds left out: YOLO cannot mark a region as ignored"] += 1
        elif each.category not in numbers:
            notes["instances left out: their class has no keypoints"] += 1
        elif text := row(each, notes):
            lines.append(b"%d%b\n" % (numbers[each.category], text))
    distinct = list(dict.fromkeys(lines))
    notes["labels left out: identical to another in their image"] += len(lines) - len(distinct)
    return distinct
