"""Going through many samples."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], doing: str) -> Iterable[T]:
    """A bar on a terminal, and nothing in a log file."""
    return tqdm(items, doing, leave=False, disable=None)


def spread(length: int, most: int | None) -> list[int]:
    """Up to `most` indices, evenly apart."""
    taken = min(length, most or length)
    return [number * length // taken for number in range(taken)]
