"""The descriptors of a store's images: extracted once, spread by Dask, kept outside the store."""

import json
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_digest, xxh3_128

from fegen.errors import FegenError
from fegen.stores.reader import Store
from fegen.train.svm.descriptors import LENGTH
from fegen.train.svm.features import VERSION, descriptors_of

_TASK = 64  # images, about a second's work
_CHECKSUM = 8  # bytes at the end of each file

Task = list[tuple[int, Path]]


@dataclass(frozen=True)
class Described(Sequence[np.ndarray]):
    """Each image's (N, 128) descriptors, read from the cache when asked for."""

    paths: list[Path]
    extracted: int
    """How many images were not in the cache."""
    seconds: float
    """The CPU time that they took, over all workers."""

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, i: int) -> np.ndarray:  # type: ignore[override]
        descriptors = _read(self.paths[i])
        if descriptors is None:
            raise FegenError(f"{self.paths[i]} was removed or changed. Run the command again.")
        return descriptors


def described(
    store: Store, indices: Sequence[int], cache: Path, features: str, workers: int | None = None
) -> Described:
    """An entry is named by its image's bytes and its camera, so any subset or copy shares it."""
    if cache.resolve().is_relative_to(store.path.resolve()):
        raise FegenError(f"{cache} would lie inside the store {store.path}. Choose another folder.")
    cameras = {each: json.dumps(each.to_dict(), sort_keys=True) for each in store.cameras}
    paths = []
    for i in indices:
        key = xxh3_128(f"{VERSION} {features} {cameras[store.record(i)[1]]}".encode())
        key.update(store.encoded(i, "image"))
        paths.append(cache / key.hexdigest()[:2] / f"{key.hexdigest()}.sift")
    missing = [(i, path) for i, path in zip(indices, paths, strict=True) if _read(path) is None]
    tasks = [missing[start : start + _TASK] for start in range(0, len(missing), _TASK)]
    return Described(paths, len(missing), _run(store, features, tasks, workers) if tasks else 0.0)


def _run(store: Store, features: str, tasks: list[Task], workers: int | None) -> float:
    """On the caller's Dask client if there is one; else on threads, as the kernels free the GIL."""
    from dask import compute, delayed
    from tqdm.dask import TqdmCallback

    work = [delayed(partial(_extract, store, features, task))() for task in tasks]
    with TqdmCallback(desc="descriptors", unit="batch", disable=None):
        return sum(compute(*work, num_workers=workers))


def _extract(store: Store, features: str, task: Task) -> float:
    started = time.thread_time()
    for i, path in task:
        data = descriptors_of(store.array(i, "image"), store.record(i)[1], features).tobytes()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{uuid.uuid4().hex}.part")
        draft.write_bytes(data + xxh3_64_digest(data))
        draft.replace(path)
    return time.thread_time() - started


def _read(path: Path) -> np.ndarray | None:
    """None if the entry is missing or damaged."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return None
    if xxh3_64_digest(data[:-_CHECKSUM]) != data[-_CHECKSUM:]:
        return None
    return np.frombuffer(data[:-_CHECKSUM], np.uint8).reshape(-1, LENGTH)
