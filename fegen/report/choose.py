"""Which samples to look at."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from fegen.errors import FegenError
from fegen.stores.reader import Store, open_store


def open_for_viewing(path: Path) -> Store:
    """The store, or as much of it as is finished."""
    store = open_store(path, partial=True)
    if not store:
        cause = "every photograph was skipped" if store.manifest.complete else "it is unfinished"
        raise FegenError(f"{path} has no samples to show: {cause}. Rerun `fegen generate`.")
    return store


def spread(store: Store, count: int, seed: int) -> list[int]:
    """Up to `count` samples, one drawn from each equal stretch of the store.

    No photograph comes twice while there are enough of them.
    """
    count, variants = min(count, len(store)), store.layout.variants
    unit = variants if count * variants <= len(store) else 1
    edges = [k * (len(store) // unit) // count * unit for k in range(count + 1)]
    rng = np.random.default_rng(seed)
    return [int(rng.integers(start, stop)) for start, stop in pairwise(edges)]


def variants_of(store: Store, source_id: str) -> range:
    """The samples whose main photograph has this id."""
    variants = store.layout.variants
    for first in range(0, len(store), variants):
        found = str(store.record(first)[3][0].source_id)
        # COCO's file names are its ids with leading zeros.
        if found == source_id or (source_id.isdecimal() and found == source_id.lstrip("0")):
            return range(first, first + variants)
    raise FegenError(
        f"{store.path} has no photograph with the id {source_id!r}. Ids look like {found!r}; "
        "`fegen preview` prints each under its picture."
    )
