"""Calibration files, recognised by content. A new format is a module here and an entry in READERS.

A reader takes one mapping of a parsed file and yields the cameras that it recognises there, each
as a label and a function that builds it, so that one unusable camera does not hide the others.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from fegen.cameras.camera import Camera
from fegen.cameras.document import VERSION_KEY, from_document
from fegen.cameras.formats import (
    basalt,
    camodocal,
    colmap,
    gyroflow,
    kalibr,
    ocamcalib,
    opencv,
    orbslam,
    woodscape,
)
from fegen.cameras.formats.hints import Found, Hints
from fegen.cameras.formats.syntax import parse, read_text
from fegen.errors import FegenError


def _own(section: Mapping[str, Any]) -> Found:
    if VERSION_KEY in section:
        yield "", lambda hints: from_document({"name": "", **section})


READERS = (
    _own,
    gyroflow.read,
    basalt.read,
    woodscape.read,
    camodocal.read,
    kalibr.read,
    orbslam.read,
    ocamcalib.read,
    opencv.read,
)
TEXT_READERS = (colmap.read_text, ocamcalib.read_text, opencv.read_ini)


def read_calibration(path: Path, hints: Hints) -> Camera:
    """The camera in a file. Its name is empty unless the file is fegen's own."""
    text = read_text(path)
    found = [camera for reader in TEXT_READERS for camera in reader(text)]
    found = found or list(_search(parse(text), "", set()))
    if not found:
        raise FegenError(
            "found no calibration in it. fegen reads its own camera files and those of Kalibr, "
            "OpenCV, ROS, CamOdoCal, VINS, KITTI-360, OCamCalib, WoodScape, Gyroflow, Basalt, "
            "COLMAP and ORB-SLAM"
        )
    build = found[hints.choose([label for label, _ in found])][1]
    return hints.confirmed(build(hints))


def _search(node: Any, label: str, visited: set[int], depth: int = 0) -> Found:
    """Cameras at any level, since projects wrap them in `cam0:`, `cameras:` and so on."""
    if not isinstance(node, dict | list) or id(node) in visited or depth > 6:
        return
    visited.add(id(node))  # YAML aliases can make a small file a huge tree
    if isinstance(node, dict):
        for reader in READERS:
            if cameras := list(reader(node)):
                yield from ((f"{label} {own}".strip(), build) for own, build in cameras)
                return
    children: Iterator[Any] = iter(node.items()) if isinstance(node, dict) else enumerate(node)
    for key, child in children:
        yield from _search(child, f"{label} {key}".strip(), visited, depth + 1)
