"""Read a store of any format as a sequence of samples."""

import operator
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, overload

import numpy as np
from xxhash import xxh3_64_intdigest

from fegen.cameras import Camera
from fegen.errors import FegenError
from fegen.sample import OBJECT_KINDS, Instance, Sample, View, object_labels
from fegen.stores.batches import teach_torch
from fegen.stores.codecs import FORMATS
from fegen.stores.layout import INDEX_ROW, PARTS
from fegen.stores.manifest import finished_positions, read_manifest
from fegen.stores.records import unpack_objects, unpack_record


def open_store(
    path: str | os.PathLike[str], labels: Iterable[str] | None = None, *, partial: bool = False
) -> "Store":
    """Open a store as a sequence of samples, which is also a map-style dataset.

    `labels` names the kinds to read, such as ["semantic"]; the default is all that the store has.
    `partial=True` opens the finished part of an unfinished store.
    """
    return Store(Path(path).absolute(), labels, partial)


class Store(Sequence[Sample]):
    """It holds no open file, so it can be pickled or forked at any time.

    Every read is checked against its checksum: damage raises FegenError.
    """

    def __init__(self, path: Path, labels: Iterable[str] | None, partial: bool):
        self.path = path
        self.manifest = read_manifest(path)
        self.layout = self.manifest.layout
        self.classes = list(self.manifest.classes)
        self.labels = self._chosen(labels)
        self._positions = np.array(finished_positions(path, self.manifest), np.int64)
        self._indexes: dict[int, np.ndarray] = {}
        if not (self.manifest.complete or partial):
            raise FegenError(
                f"{path} is unfinished: {len(self._positions):,} of {self.layout.photographs:,} "
                "photographs are done. Run the same `fegen generate` command to finish it, or "
                "open the finished part with open_store(path, partial=True)."
            )

    def _chosen(self, labels: Iterable[str] | None) -> tuple[str, ...]:
        present = self.manifest.labels
        if labels is None:
            return present
        chosen = (labels,) if isinstance(labels, str) else tuple(labels)
        if missing := [kind for kind in chosen if kind not in present]:
            raise FegenError(
                f"{self.path} has no {', '.join(missing)} labels. "
                f"It has: {', '.join(present) or 'none'}."
            )
        return chosen

    @cached_property
    def camera(self) -> Camera:
        """The camera that the store was made for. Each sample also names its own."""
        return Camera.from_dict(self.manifest.camera)

    @cached_property
    def cameras(self) -> tuple[Camera, ...]:
        return tuple(map(Camera.from_dict, self.manifest.cameras))

    def __repr__(self) -> str:
        return f"<Store {self.path}: {len(self):,} samples, {self.layout.format}>"

    def __len__(self) -> int:
        return len(self._positions) * self.layout.variants

    @overload
    def __getitem__(self, i: int) -> Sample: ...
    @overload
    def __getitem__(self, i: slice) -> list[Sample]: ...
    def __getitem__(self, i: int | slice) -> Sample | list[Sample]:
        if isinstance(i, slice):
            return [self[each] for each in range(len(self))[i]]
        teach_torch()
        variant, camera, image_class, views = self.record(i)
        instances, segments = self.objects(i)
        return Sample(
            image=self.array(i, "image"),
            variant=variant,
            camera=camera,
            views=views,
            semantic=self.array(i, "semantic") if "semantic" in self.labels else None,
            instances=instances,
            segments=segments,
            image_class=image_class if "class" in self.labels else None,
        )

    def slot(self, i: int) -> int:
        """Where sample `i` lies: its row in a zarr store. It is `i` unless records were skipped."""
        i = operator.index(i)
        if not -len(self) <= i < len(self):
            raise IndexError(f"sample {i} of a store of {len(self)}")
        photograph, variant = divmod(i, self.layout.variants)
        return int(self._positions[photograph]) * self.layout.variants + variant

    def array(self, i: int, part: str) -> np.ndarray:
        """The `image` or `semantic` of sample `i`, with nothing else read."""
        codec = FORMATS[self.layout.format][part]
        return codec.decode(self.encoded(i, part), *self.layout.arrays[part])

    def record(self, i: int) -> tuple[int, Camera, int | None, tuple[View, ...]]:
        """The variant, camera, image class and views of sample `i`, with no pixel read."""
        variant, camera, image_class, views = unpack_record(self.encoded(i, "record"))
        return variant, self.cameras[camera], image_class, views

    def objects(self, i: int) -> tuple[tuple[Instance, ...] | None, tuple[Instance, ...] | None]:
        """The instances and the panoptic segments of sample `i`, with no pixel read."""
        if OBJECT_KINDS.isdisjoint(self.labels):
            return None, None
        objects = unpack_objects(self.encoded(i, "objects"), self.layout.size)
        return object_labels(objects, self.labels)

    def encoded(self, i: int, part: str) -> bytes:
        """The stored bytes of one part of sample `i`."""
        slot = self.slot(i)
        shard, row = divmod(slot, self.layout.slots_per_shard)
        offset, size, checksum = self._index(shard)[row].item()[PARTS.index(part)]
        path = self.layout.path(part, slot)
        try:
            with open(f"{self.path}/{path}", "rb", buffering=0) as file:  # noqa: PTH123 (hot path)
                # The bounds keep a damaged index from asking for more than there is.
                length = os.fstat(file.fileno()).st_size
                file.seek(min(offset, length))
                data = file.read(min(size, length))
        except FileNotFoundError:
            raise self._damage(path, "is missing") from None
        if xxh3_64_intdigest(data) != checksum:
            raise self._damage(path, "does not match its checksum")
        return data

    def _index(self, shard: int) -> np.ndarray:
        if shard not in self._indexes:
            path = self.layout.index_path(shard)
            rows = self.layout.slots_per_shard
            try:
                data = (self.path / path).read_bytes()
                # The rows end the file; parsing its header would take longer than a whole read.
                index = np.frombuffer(data, INDEX_ROW, rows, len(data) - rows * INDEX_ROW.itemsize)
            except (FileNotFoundError, ValueError):
                raise self._damage(path, "is missing or cut short") from None
            self._indexes[shard] = index
        return self._indexes[shard]

    def _damage(self, path: str, fault: str) -> FegenError:
        return FegenError(
            f"{self.path / path} {fault}. Run `fegen verify --repair {self.path}`, "
            "then the command that made the store."
        )

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_indexes": {}}
