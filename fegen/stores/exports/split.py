"""Keep every photograph, in all of its variants, on one side of a split.

A photograph is known by the hash of its file. Ids will not do: many tools count each subset's
from 0, and datasets hold the same file under two ids.
"""

from array import array
from collections.abc import Iterable, Iterator

import numpy as np

from fegen.errors import FegenError
from fegen.stores.manifest import finished_shards
from fegen.stores.reader import Store

_REMEDY = (
    "Generate two stores, one with `--split :90%` and one with `--split 90%:`, "
    "and give the second as --val."
)


def hold_out(store: Store, share: float) -> tuple[list[int], list[int]]:
    """The training and the validation samples of one store."""
    train, val = divide(_shown(store), share)
    if not (train and val):
        raise FegenError(
            f"{store.path} has too few separate photographs to hold some out for validation. "
            f"{_REMEDY}"
        )
    return train, val


def unseen(train: Store, val: Store) -> list[int]:
    """The samples of `val` that show none of the photographs of `train`."""
    for what in "classes", "labels", "keypoints":
        if getattr(train.manifest, what) != getattr(val.manifest, what):
            raise FegenError(
                f"{train.path} and {val.path} have different {what}. "
                "Generate both with the same --classes and --labels."
            )
    seen = set(_hashes(train).values())
    if apart := [i for i, shown in enumerate(_shown(val)) if seen.isdisjoint(shown)]:
        return apart
    raise FegenError(f"Every sample of {val.path} shows a photograph of {train.path}. {_REMEDY}")


def divide(samples: Iterable[Iterable[str]], share: float) -> tuple[list[int], list[int]]:
    """Samples, each given as its photographs' hashes, in two lists that share no photograph.

    The second has about `share` of the photographs. A sample that shows photographs of both, as a
    filled one may, is in neither.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    numbers: dict[str, int] = {}
    columns, starts = array("q"), array("q", [0])
    for shown in samples:
        columns.extend(numbers.setdefault(each, len(numbers)) for each in shown)
        starts.append(len(columns))
    shows = csr_array((np.ones(len(columns), np.int32), np.array(columns), np.array(starts)))
    most = len(numbers) - 1
    wanted = min(max(1, round(share * len(numbers))), most)

    # Photographs that share samples move together, which costs no sample. They go in the order of
    # their hashes, so that stores of one source for two cameras hold out alike.
    _, group_of = connected_components(shows.T @ shows, directed=False)
    sizes = np.bincount(group_of).tolist()
    groups, taken = [], 0
    for group in dict.fromkeys(group_of[np.argsort(list(numbers))].tolist()):
        if taken < wanted and taken + sizes[group] <= min(2 * wanted, most):
            groups.append(group)
            taken += sizes[group]
    held = np.isin(group_of, groups)

    if 2 * taken < wanted:  # the groups are too large: cut through them, a whole sample at a time
        for i in np.random.default_rng(0).permutation(len(starts) - 1).tolist():
            fresh = {p for p in columns[starts[i] : starts[i + 1]] if not held[p]}
            if taken + len(fresh) <= most:
                held[list(fresh)] = True
                taken += len(fresh)
            if taken >= wanted:
                break

    held_views = shows @ held.astype(np.int32)
    train, val = np.flatnonzero(held_views == 0), np.flatnonzero(held_views == np.diff(starts))
    return train.tolist(), val.tolist()


def _shown(store: Store) -> Iterator[list[str]]:
    hashes = _hashes(store)
    for i in range(len(store)):
        yield [hashes[str(view.source_id)] for view in store.record(i)[3]]


def _hashes(store: Store) -> dict[str, str]:
    """By source id, the hash of each photograph that the store shows."""
    hashes, shards = {}, 0
    for marker in finished_shards(store.path, store.manifest):
        shards += 1
        skipped = {each.position for each in marker.skipped}
        for position, entry in zip(
            store.layout.positions(marker.shard), marker.entries, strict=True
        ):
            if position not in skipped:
                hashes[entry.source_id] = entry.files[0].hash
    if shards < store.layout.shards:
        raise FegenError(
            f"{store.path / 'shards'} is damaged or incomplete. Run `fegen verify --repair "
            f"{store.path}`, then the command that made the store."
        )
    return hashes
