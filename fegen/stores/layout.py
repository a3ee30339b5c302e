"""Where each part of each sample lies in a store."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

PARTS = ("image", "semantic", "record", "objects")

INDEX_ROW = np.dtype(
    [(part, [("offset", "<u8"), ("size", "<u8"), ("checksum", "<u8")]) for part in PARTS]
)
"""A shard's index has one row a slot. A part of size 0 is absent. Checksums are XXH3-64."""

ZARR_ARRAYS = {"image": "images", "semantic": "semantic"}


@dataclass(frozen=True)
class Layout:
    """Variant v of the photograph at position p has the slot p * variants + v.

    A photograph that was skipped leaves its slots empty, so that it can be added later without
    moving any other sample.
    """

    format: str
    size: tuple[int, int]
    photographs: int
    variants: int
    per_shard: int
    """Photographs in each shard but the last."""
    semantic: str | None
    """The dtype of the semantic masks, if there are any."""
    quality: int = 95

    @property
    def shards(self) -> int:
        return -(-self.photographs // self.per_shard)

    @property
    def slots_per_shard(self) -> int:
        return self.per_shard * self.variants

    def positions(self, shard: int) -> range:
        """The photographs of one shard."""
        return range(self.photographs)[shard * self.per_shard : (shard + 1) * self.per_shard]

    @cached_property
    def arrays(self) -> dict[str, tuple[tuple[int, ...], str]]:
        """The shape and dtype of each part that is an array."""
        width, height = self.size
        image = {"image": ((height, width, 3), "uint8")}
        mask = {"semantic": ((height, width), self.semantic)} if self.semantic else {}
        return {**image, **mask}

    def has_own_file(self, part: str) -> bool:
        """Whether each sample's `part` is a file, or shares one with the rest of its shard."""
        return self.format != "zarr" and part in ZARR_ARRAYS

    def path(self, part: str, slot: int) -> str:
        """The file that holds one part of one sample, relative to the store."""
        shard = slot // self.slots_per_shard
        if part not in ZARR_ARRAYS:
            return f"records/{shard:05d}.msgpack"
        if self.format == "zarr":
            return f"{ZARR_ARRAYS[part]}/c.{shard}" + ".0" * len(self.arrays[part][0])
        folder, suffix = ("images", self.format) if part == "image" else ("masks", "png")
        return f"{folder}/{shard:05d}/{self.stem(slot)}.{suffix}"

    def stem(self, slot: int) -> str:
        position, variant = divmod(slot, self.variants)
        return f"{position:07d}_{variant:02d}"

    def index_path(self, shard: int) -> str:
        return f"records/{shard:05d}.index.npy"

    def marker_path(self, shard: int) -> str:
        """The file that says that a shard is done."""
        return f"shards/{shard:05d}.json"

    @property
    def files(self) -> int:
        """About how many files a finished store has."""
        if self.format == "zarr":
            return self.shards * (4 + len(self.arrays)) + 3 + len(self.arrays)
        return self.shards * 3 + self.photographs * self.variants * len(self.arrays) + 1
