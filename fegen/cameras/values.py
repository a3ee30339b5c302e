"""Numbers and sizes out of parsed files, with errors that say which entry is wrong."""

from collections.abc import Mapping
from math import isfinite
from reprlib import repr as brief
from typing import Any

from fegen.errors import FegenError

MAX_PIXELS = 100_000_000
MAX_SIDE = 32_767


def entry(section: Any, key: str) -> Any:
    if not isinstance(section, Mapping) or section.get(key) is None:
        raise FegenError(f"{key} is missing")
    return section[key]


def number(value: Any, what: str) -> float:
    try:
        if not isinstance(value, bool) and isfinite(result := float(value)):
            return result
    except (TypeError, ValueError, OverflowError):
        pass
    raise FegenError(f"{what} should be a number, not {brief(value)}")


def numbers(values: Any, what: str, count: int | None = None) -> list[float]:
    """A list, a list of rows or an OpenCV or ROS matrix as one flat list."""
    if isinstance(values, Mapping):
        values = values.get("data")
    if isinstance(values, str):
        values = values.replace(",", " ").split()
    if hasattr(values, "tolist"):
        values = values.tolist()
    if isinstance(values, int | float):
        values = [values]
    if not isinstance(values, list | tuple) or len(values) > 1000:
        raise FegenError(f"{what} should be a list of numbers, not {brief(values)}")
    if any(isinstance(row, list) and len(row) > 100 for row in values):
        raise FegenError(f"{what} has far too many values")
    rows = (row if isinstance(row, list | tuple) else [row] for row in values)
    flat = [number(value, f"each value of {what}") for row in rows for value in row]
    if count is not None and len(flat) != count:
        raise FegenError(f"{what} has {len(flat)} values where {count} are needed")
    return flat


def named(section: Any, keys: str) -> list[float]:
    """The numbers under these keys, which are separated by spaces."""
    return [number(entry(section, key), key) for key in keys.split()]


def optional(section: Any, keys: str) -> dict[str, float]:
    """The numbers under those of these keys that are present."""
    present = section if isinstance(section, Mapping) else {}
    return {key: number(present[key], key) for key in keys.split() if key in present}


def word(value: Any) -> str:
    """A model's name without its case or punctuation, which tools and people vary."""
    return "".join(filter(str.isalnum, value.lower())) if isinstance(value, str) else ""


def image_size(values: Any, what: str = "the image size") -> tuple[int, int]:
    width, height = numbers(values, what, 2)
    if min(width, height) < 1 or width % 1 or height % 1:
        raise FegenError(f"{what} should be two positive whole numbers, not {width:g}x{height:g}")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise FegenError(
            f"{what} is {width:.10g}x{height:.10g}; the limits are "
            f"{MAX_PIXELS // 10**6} megapixels and {MAX_SIDE} pixels a side"
        )
    return int(width), int(height)
