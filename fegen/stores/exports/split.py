"""Keep every photograph, in all of its variants, on one side of a split."""

from array import array

import numpy as np
from xxhash import xxh3_64_intdigest

from fegen.errors import FegenError
from fegen.stores.reader import Store

_REMEDY = (
    "Generate two stores, one with `--split :90%` and one with `--split 90%:`, "
    "and give the second as --val."
)


def hold_out(store: Store, share: float) -> tuple[list[int], list[int]]:
    """The training and the validation samples, with about `share` of the photographs held out.

    A sample that shows photographs of both sides, as a filled one may, is in neither.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    ids, columns, starts = _photographs(store)
    shows = csr_array((np.ones(len(columns), np.int32), columns, starts))  # sample x photograph
    # By a hash of the id, so that stores of one source for two cameras hold out alike.
    order = np.argsort(np.array([xxh3_64_intdigest(id_.encode()) for id_ in ids], np.uint64))
    wanted = min(max(1, round(share * len(ids))), len(ids) - 1)

    # Photographs that share samples move together, which costs no sample.
    _, group_of = connected_components(shows.T @ shows, directed=False)
    sizes = np.bincount(group_of).tolist()
    groups, taken = [], 0
    for group in dict.fromkeys(group_of[order].tolist()):
        if taken < wanted and taken + sizes[group] <= min(2 * wanted, len(ids) - 1):
            groups.append(group)
            taken += sizes[group]
    held = np.isin(group_of, groups)

    if 2 * taken < wanted:  # the groups are too large: cut through them, a whole sample at a time
        for i in np.random.default_rng(0).permutation(len(store)).tolist():
            fresh = {p for p in columns[starts[i] : starts[i + 1]].tolist() if not held[p]}
            if taken + len(fresh) < len(ids):
                held[list(fresh)] = True
                taken += len(fresh)
            if taken >= wanted:
                break

    held_views = shows @ held.astype(np.int32)
    train, val = np.flatnonzero(held_views == 0), np.flatnonzero(held_views == np.diff(starts))
    if not (len(train) and len(val)):
        raise FegenError(
            f"{store.path} has too few separate photographs ({len(ids)}) to hold some out for "
            f"validation. {_REMEDY}"
        )
    return train.tolist(), val.tolist()


def check_apart(train: Store, val: Store) -> None:
    """Refuse a validation store that has other labels, or any of the training photographs."""
    for what in "classes", "labels", "keypoints":
        if getattr(train.manifest, what) != getattr(val.manifest, what):
            raise FegenError(
                f"{train.path} and {val.path} have different {what}. "
                "Generate both with the same --classes and --labels."
            )
    # Ids name the same photographs only within one dataset: many tools count each from 0.
    if train.manifest.source.get("dataset") != val.manifest.source.get("dataset"):
        return
    if shared := sorted(set(_photographs(train)[0]) & set(_photographs(val)[0])):
        raise FegenError(
            f"{val.path} shows {len(shared):,} of the photographs in {train.path}, such as "
            f"{shared[0]}, so its scores would flatter. {_REMEDY}"
        )


def _photographs(store: Store) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The source ids; each view's index into them; and where each sample's views start."""
    numbers: dict[str, int] = {}
    columns, starts = array("q"), array("q", [0])
    for i in range(len(store)):
        for view in store.record(i)[3]:
            columns.append(numbers.setdefault(str(view.source_id), len(numbers)))
        starts.append(len(columns))
    return list(numbers), np.array(columns), np.array(starts)
