"""A dataset's own parts, such as train2017 and val2017. One job reads exactly one of them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fegen.errors import FegenError
from fegen.sources.settings import SourceSettings
from fegen.sources.source import Source

_SUBSET = re.compile(
    r"(?P<role>trainval|train|val|test)(?:ing|id|idation)?"
    r"(?P<rest>[_-]?(?:\d+|set|extra|aug|dev\d*))?",
    re.IGNORECASE,
)


class NoImages(FegenError):
    """The labels were found, but none of their photographs."""


@dataclass(frozen=True)
class Subset:
    name: str
    """Empty for a dataset that is not divided."""
    read: Callable[[SourceSettings], Source]


def is_subset(name: str) -> bool:
    return bool(_SUBSET.fullmatch(name))


def subset_in(name: str) -> str:
    """The subset that a file's name mentions, as `instances_val2017` does; else empty."""
    found = re.findall(rf"(?<![a-z])({_SUBSET.pattern})(?![a-z])", name, re.IGNORECASE)
    return found[-1][0] if found else ""


def role(name: str) -> str:
    """`valid`, `Validation` and `val2017` are all `val`."""
    match = _SUBSET.fullmatch(name)
    return match["role"].lower() if match else name.lower()


def candidates(path: Path, subsets: Sequence[Subset], wanted: str | None) -> list[Subset]:
    """The subsets to try, best first. A later one serves only if the earlier have no images."""
    names = ", ".join(subset.name for subset in subsets if subset.name)
    if wanted is None:
        roles = ("train", "val")
        chosen = [s for r in roles for s in _newest_first(subsets) if role(s.name) == r]
        chosen = list(subsets) if len(subsets) == 1 else chosen
        if not chosen:
            raise FegenError(f"{path} has several subsets ({names}); choose one with --subset")
        return chosen
    chosen = [subset for subset in subsets if subset.name.lower() == wanted.lower()]
    if not chosen and wanted.isalpha():
        chosen = [s for s in _newest_first(subsets) if s.name and role(s.name) == role(wanted)]
    if not chosen:
        remedy = f"it has {names}" if names else "it is not divided, so cut it with --split"
        raise FegenError(f"{path} has no subset {wanted!r}; {remedy}")
    return chosen


def _newest_first(subsets: Sequence[Subset]) -> list[Subset]:
    """train before train_extra, and train2017 before train2014."""

    def order(subset: Subset) -> tuple[int, int]:
        year = re.search(r"\d+$", subset.name)
        return len(subset.name), -int(year[0]) if year else 0

    return sorted(subsets, key=order)
