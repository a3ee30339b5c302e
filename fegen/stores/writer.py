"""Write one shard under a name of its own, then move it into the store."""

import errno
import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np
from xxhash import xxh3_64, xxh3_64_intdigest

from fegen.cameras import Camera
from fegen.sample import Sample
from fegen.stores import zarr_format
from fegen.stores.codecs import FORMATS
from fegen.stores.layout import INDEX_ROW, PARTS, Layout
from fegen.stores.records import pack_objects, pack_record


def encode(sample: Sample, layout: Layout, cameras: Sequence[Camera]) -> dict[str, bytes]:
    """The bytes of each part that a sample has."""
    codecs = FORMATS[layout.format]
    parts = {
        part: codecs[part].encode(getattr(sample, part), layout.quality) for part in layout.arrays
    }
    parts["record"] = pack_record(sample, cameras)
    objects = sample.instances if sample.segments is None else sample.segments
    if objects is not None:
        parts["objects"] = pack_objects(objects)
    return parts


class ShardWriter(ExitStack):
    """Use it in a `with` block: `add` every sample, then `publish`.

    `staging` is an empty folder on the store's file system that no other writer uses. Two writers
    of one shard may publish at once, since they write the same bytes.
    """

    def __init__(self, layout: Layout, cameras: Sequence[Camera], shard: int, staging: Path):
        super().__init__()
        self._layout, self._cameras, self._shard, self._staging = layout, cameras, shard, staging
        self._first_slot = shard * layout.slots_per_shard
        self._index = np.zeros(layout.slots_per_shard, INDEX_ROW)
        self._shared: dict[str, BinaryIO] = {}
        self._folders = [
            Path(layout.path(part, self._first_slot)).parent
            for part in layout.arrays
            if layout.has_own_file(part)
        ]
        self.bytes_written = 0

    def __enter__(self) -> Self:
        for folder in self._folders:
            (self._staging / folder).mkdir(parents=True)
        return self

    def add(self, position: int, sample: Sample) -> None:
        """Write a variant of the photograph at `position`. The sample is not kept."""
        slot = position * self._layout.variants + sample.variant
        row = dict.fromkeys(PARTS, (0, 0, 0))
        for part, data in encode(sample, self._layout, self._cameras).items():
            path = self._layout.path(part, slot)
            if self._layout.has_own_file(part):
                offset = 0
                with open(f"{self._staging}/{path}", "wb") as file:  # noqa: PTH123 (a hot path)
                    file.write(data)
            else:
                offset = self._append(path, data)
            row[part] = (offset, len(data), xxh3_64_intdigest(data))
            self.bytes_written += len(data)
        self._index[slot - self._first_slot] = tuple(row.values())

    def publish(self, root: Path) -> dict[str, tuple[int, int, int]]:
        """Move the shard into the store at `root`.

        Returns, by path, the (offset, size, checksum) of the bytes that the shard's index does not
        vouch for: the index itself, and the ends of zarr's files.
        """
        index = io.BytesIO()
        np.save(index, self._index)
        endings = {self._layout.index_path(self._shard): index.getvalue()}
        if self._layout.format == "zarr":
            endings |= zarr_format.shard_endings(self._layout, self._shard, self._index)
        spans = {
            path: (self._append(path, data), len(data), xxh3_64(data).intdigest())
            for path, data in endings.items()
        }
        self.close()
        for path in [*self._folders, *map(Path, self._shared)]:
            (root / path).parent.mkdir(exist_ok=True)
            _move(self._staging / path, root / path)
        return spans

    def _append(self, path: str, data: bytes) -> int:
        if path not in self._shared:
            (self._staging / path).parent.mkdir(exist_ok=True)
            self._shared[path] = self.enter_context((self._staging / path).open("wb"))
        file = self._shared[path]
        offset = file.tell()
        file.write(data)
        return offset


def _move(source: Path, target: Path) -> None:
    try:
        source.replace(target)
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
            raise
        # The folder of an earlier attempt, which a reader may be using: never take it away whole.
        names = {file.name for file in source.iterdir()}
        for name in names:
            (source / name).replace(target / name)
        source.rmdir()  # fails if the staging folder was swept, when `names` may be too few
        for file in target.iterdir():
            if file.name not in names and file.match("[0-9]*_[0-9]*.*"):
                file.unlink(missing_ok=True)


def indexed_spans(
    layout: Layout, shard: int, index: np.ndarray
) -> Iterator[tuple[str, tuple[int, int, int]]]:
    """The path and (offset, size, checksum) of every part of every sample in a shard's index."""
    for slot, row in enumerate(index.tolist(), shard * layout.slots_per_shard):
        for part, span in zip(PARTS, row, strict=True):
            if span[1]:
                yield layout.path(part, slot), span
