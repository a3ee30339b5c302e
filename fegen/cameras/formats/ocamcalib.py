"""Scaramuzza's toolbox (calib_results.txt), and the JSON of py-OCamCalib."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from fegen.cameras.camera import Camera
from fegen.cameras.formats.hints import Found, Hints
from fegen.cameras.formats.syntax import data_lines
from fegen.cameras.models import Scaramuzza
from fegen.cameras.values import entry, number, numbers
from fegen.errors import FegenError


def read_text(text: str) -> Found:
    lines = data_lines(text)
    if lines and len(lines[0]) > 2 and re.match(r"\d+ [-+]?\d", " ".join(lines[0])):
        yield "", partial(_from_toolbox, lines)


def read(section: Mapping[str, Any]) -> Found:
    if "taylor_coefficient" in section:
        yield "", partial(_from_python, section)


def _from_toolbox(lines: list[list[str]], hints: Hints) -> Camera:
    if len(lines) not in (4, 5):
        raise FegenError(
            f"an OCamCalib file has five lines of numbers and this has {len(lines)}: the direct "
            "and inverse polynomials, the centre, the affine terms and the image size"
        )
    count = int(number(lines[0][0], "the direct polynomial's length"))
    direct = numbers(lines[0][1:], "the direct polynomial", count)
    # The toolbox's first axis runs down the rows, and it looks along negative z.
    row, column = numbers(lines[2], "the centre", 2)
    c, d, e = numbers(lines[3], "the line of affine parameters", 3)
    size = numbers(lines[4], "the image size", 2)[::-1] if len(lines) == 5 else None
    return _camera([-term for term in direct], (1, e, d, c), (column, row), size, hints)


def _from_python(section: Mapping[str, Any], hints: Hints) -> Camera:
    return _camera(
        numbers(section["taylor_coefficient"], "taylor_coefficient"),
        numbers(entry(section, "stretch_matrix"), "stretch_matrix", 4),
        numbers(entry(section, "distortion_center"), "distortion_center", 2),
        None,
        hints,
    )


def _camera(
    depth: list[float], affine: Sequence[float], centre: Sequence[float], size: Any, hints: Hints
) -> Camera:
    """`depth` is the ray's z as a polynomial of the radius in pixels."""
    if len(depth) < 2 or depth[0] <= 0:
        raise FegenError("the direct polynomial is too short, or its first term has the wrong sign")
    focal = depth[0]
    with np.errstate(all="ignore"):
        terms = [*(depth[1:] * focal ** np.arange(len(depth) - 1)), 0, 0, 0]
    lens = Scaramuzza(terms[0], terms[1], terms[2], terms[3], tuple(terms[4:-3]))
    fx, skew, shear, fy = (focal * value for value in affine)
    return hints.camera(size, lens, (fx, fy, *centre), skew=skew, shear=shear)
