"""What the values in a dataset's mask images mean."""

import csv
import re
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from fegen.errors import BadRecord, FegenError
from fegen.images import read_plane
from fegen.regions import distinct_values
from fegen.sources.folders import read_lines
from fegen.sources.segments import packed_colours

NAME_FILES = ("class_names.txt", "classes.txt", "labelmap.txt", "labels.txt", "_classes.csv")

_VOC = (
    "background aeroplane bicycle bird boat bottle bus car cat chair cow diningtable dog horse "
    "motorbike person pottedplant sheep sofa train tvmonitor"
)
_VOC_NAME = re.compile(r"20(0[7-9]|1[0-2])_\d{6}")
_BACKGROUND = re.compile(r"_*(back_?ground|bg|unlabell?ed)_*", re.IGNORECASE)
_VOID = (255, 65535)
_BATCH = 16


@dataclass(frozen=True)
class Legend:
    names: dict[int, str]
    """Mask value -> category name, which is `ignore` for void."""
    colours: dict[int, int]
    """Packed colour -> mask value, for masks saved in RGB."""
    origin: str
    """For the screen: where the names are from."""


def class_values(strip: Image.Image, colours: dict[int, int]) -> np.ndarray:
    """A mask's values: its indices or grey levels, or the values that its colours stand for."""
    if strip.mode == "LA":
        strip = strip.getchannel(0)
    if len(strip.getbands()) == 1:
        values = np.asarray(strip)
        return (values != 0).astype(np.uint8) if values.dtype == bool else values
    packed = packed_colours(strip)
    grey = (packed & 255).astype(np.uint8)
    if not colours and np.array_equal(packed, grey * np.uint32(0x010101)):
        return grey
    regions, found, _ = distinct_values([packed])
    if unknown := set(found[:, 0].tolist()) - colours.keys():
        red, green, blue = max(unknown).to_bytes(3, "little")
        raise BadRecord(
            f"a mask has the colour {red},{green},{blue}, which no labelmap.txt names; add "
            f"one with lines like `road:{red},{green},{blue}`, or save masks as class numbers"
        )
    return np.array([colours[colour] for colour in found[:, 0].tolist()], np.uint16)[regions]


def read_legend(file: Path | None, masks: Sequence[Path]) -> Legend:
    """The legend in `file`, completed from `masks` where it is absent or could mean two things."""
    names, colours = _read_names(file) if file else ({}, {})
    origin = f"classes from {file.name}" if file else "classes numbered as in the masks"
    if not file and all(_VOC_NAME.fullmatch(mask.stem) for mask in masks):
        names, origin = dict(enumerate(_VOC.split())), "Pascal VOC's classes"
    settled = bool(colours) or bool(_BACKGROUND.fullmatch(names.get(0, "")))
    seen: set[int] = set()
    for values in _scan(masks, colours) if not (settled and len(names) > 2) else ():
        seen |= values
        if settled and seen - {0, 255}:
            break
    if names and not settled and 0 in names and len(names) in seen - set(_VOID):
        names = {value + 1: name for value, name in names.items()}  # the list omits background
    if seen - {0} == {255} and len(names) <= 2:  # black and white: white is the object
        names = {0: names[0] if len(names) == 2 and 0 in names else "background"} | {
            255: names[max(names)] if names else "foreground"
        }
    elif not names:
        if not seen:
            try:
                read_plane(masks[0], partial(class_values, colours={}))
            except BadRecord as error:
                raise FegenError(f"no mask in {masks[0].parent} can be read: {error}") from None
        last = max(seen - set(_VOID), default=0)
        names = {value: f"class {value}" for value in range(1, last + 1)}
    if _BACKGROUND.fullmatch(names.get(0, "background")):
        names[0] = "background"
    else:
        origin += f" (mask value 0 is {names[0]})"
    names = {v: "ignore" if name.lower() == "void" else name for v, name in sorted(names.items())}
    return Legend(names | {v: "ignore" for v in _VOID if v not in names}, colours, origin)


def _scan(masks: Sequence[Path], colours: dict[int, int]) -> Iterator[set[int]]:
    def values(mask: Path) -> set[int]:
        try:
            plane = read_plane(mask, partial(class_values, colours=colours))
            return {v for v in distinct_values([plane])[1][:, 0].tolist() if 0 <= v <= 65535}
        except BadRecord:
            return set()  # loading its record reports it

    # Reading an image saves and restores the warning filters, which threads do out of turn.
    with warnings.catch_warnings(), ThreadPoolExecutor(4) as pool:
        for start in range(0, len(masks), _BATCH):
            yield from pool.map(values, masks[start : start + _BATCH])


def _read_names(file: Path) -> tuple[dict[int, str], dict[int, int]]:
    """A name a line; CVAT's `name:r,g,b::`; or Roboflow's `value, name` under a heading."""
    lines = [line for line in read_lines(file) if not line.startswith("#")]
    if file.suffix == ".csv":
        rows = [row for row in csv.reader(lines, skipinitialspace=True) if len(row) > 1]
        return {int(row[0]): row[1].strip() for row in rows if row[0].strip().isdecimal()}, {}
    if lines[:1] == ["__ignore__"]:  # labelme numbers this one -1
        lines = lines[1:]
    if not lines or not all(lines):
        raise FegenError(f"{file} has an empty line; give one class name on each, from value 0 up")
    coloured = [re.match(r"([^:]+):\s*(\d+),\s*(\d+),\s*(\d+)", line) for line in lines]
    matches = [match for match in coloured if match]
    if len(matches) < len(lines):
        return dict(enumerate(lines)), {}
    colours = {int(m[2]) | int(m[3]) << 8 | int(m[4]) << 16: k for k, m in enumerate(matches)}
    if len(colours) < len(matches):
        raise FegenError(f"{file} gives one colour to two classes; change one")
    return {value: match[1].strip() for value, match in enumerate(matches)}, colours
