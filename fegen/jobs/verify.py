"""Check that a store is complete, and every byte of it against its checksum."""

import io
import os
import shlex
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from fegen.errors import FegenError
from fegen.jobs import staging, store
from fegen.jobs.progress import progress, say
from fegen.jobs.wording import count, quantity
from fegen.stores.manifest import (
    MANIFEST,
    DamagedManifest,
    Manifest,
    finished_shards,
    read_manifest,
    read_marker,
)
from fegen.stores.writer import indexed_spans

Span = tuple[int, int, int]
_LISTED = 50
_RERUN = "the `fegen generate` command that made it"


def verify(root: Path, repair: bool, threads: int) -> None:
    """Raises FegenError if the store is unfinished or damaged, unless `repair` saw to it."""
    try:
        manifest = _trusted_manifest(root)
    except DamagedManifest:
        if not (repair and any((root / "shards").glob("[0-9]*.json"))):
            raise
        (root / staging.STAGING).mkdir(exist_ok=True)
        (root / MANIFEST).replace(root / staging.STAGING / "damaged.manifest.json")
        say(f"{root / MANIFEST} is damaged, and was set aside. To write it anew, run {_RERUN}.")
        return
    layout = manifest.layout
    damaged = _damaged_shards(root, manifest, threads)
    summary, done, size = store.summarise(root, manifest)
    faults = [fault for found in damaged.values() for fault in found]
    if manifest.complete and summary.complete:
        files = store.describing_files(summary)
        faults += [
            f"{name} is missing or altered"
            for name, data in files.items()
            if not store.holds(root / name, data)
        ]
    for fault in faults[:_LISTED]:
        say(f"{root}/{fault}")
    if faults[_LISTED:]:
        say(f"and {len(faults) - _LISTED:,} more")
    if faults and repair:
        store.reopen(root, manifest, damaged)
        say(f"Marked {count(len(damaged), 'shard')} to be made again. Now run {_RERUN}.")
    elif faults:
        raise FegenError(
            f"{root} has {count(len(faults), 'damaged file')}. Run "
            f"`fegen verify --repair {shlex.quote(str(root))}`, then {_RERUN}."
        )
    elif not manifest.complete:
        raise FegenError(
            f"{root} is unfinished: {done:,} of {count(layout.shards, 'shard')} are done, and "
            f"sound. To finish it, run {_RERUN}."
        )
    else:
        samples = (layout.photographs - len(manifest.skipped)) * layout.variants
        say(f"{root} is complete and sound: {count(samples, 'sample')}, {quantity(size)}.")
        if bad := sum(not each.removed for each in manifest.skipped):
            say(f"It leaves out {count(bad, 'bad record')}; see `skipped` in {MANIFEST}.")


def _trusted_manifest(root: Path) -> Manifest:
    """The markers repeat the manifest's hash, so they show a change that still parses."""
    manifest = read_manifest(root)
    shards = range(manifest.layout.shards)
    if not any(finished_shards(root, manifest)) and any(
        read_marker(root, manifest.layout, shard) for shard in shards
    ):
        raise DamagedManifest(
            f"{root / MANIFEST} does not describe the shards beside it. "
            f"Run `fegen verify --repair {shlex.quote(str(root))}`, then {_RERUN}."
        )
    return manifest


def _damaged_shards(root: Path, manifest: Manifest, threads: int) -> dict[int, list[str]]:
    damaged = {}
    shards = range(manifest.layout.shards)
    pool = ThreadPoolExecutor(threads)
    try:
        with progress(len(shards), "shards") as bar:
            for shard, faults in enumerate(pool.map(partial(_faults, root, manifest), shards)):
                bar.update(1)
                if faults:
                    damaged[shard] = faults
    finally:
        pool.shutdown(cancel_futures=True)
    return damaged


def _faults(root: Path, manifest: Manifest, shard: int) -> list[str]:
    layout = manifest.layout
    marker, name = read_marker(root, layout, shard), layout.marker_path(shard)
    if marker is None or not marker.is_of(manifest.plan, shard):
        if (root / name).exists():
            return [f"{name} is damaged"]
        return [f"{name} is missing"] if manifest.complete else []
    spans = dict(marker.spans)
    name = layout.index_path(shard)
    if fault := _fault(root, name, [spans.pop(name)]):
        return [fault]
    files: dict[str, list[Span]] = defaultdict(list)
    index = np.load(io.BytesIO((root / name).read_bytes()))
    for name, span in (*indexed_spans(layout, shard, index), *spans.items()):
        files[name].append(span)
    return [fault for name in files if (fault := _fault(root, name, files[name]))]


def _fault(root: Path, name: str, spans: Iterable[Span]) -> str | None:
    """`spans` cover the whole file."""
    end = 0
    try:
        with open(f"{root}/{name}", "rb", buffering=0) as file:  # noqa: PTH123 (a hot path)
            for offset, size, checksum in spans:
                if xxh3_64_intdigest(os.pread(file.fileno(), size, offset)) != checksum:
                    return f"{name} does not match its checksum"
                end = max(end, offset + size)
            if os.fstat(file.fileno()).st_size != end:
                return f"{name} is longer than it was written"
    except FileNotFoundError:
        return f"{name} is missing"
    except OSError as error:
        return f"{name} cannot be read: {error.strerror}"
    return None
