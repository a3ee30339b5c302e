"""The zarr v3 side of a store: its metadata, and the index at the end of each shard file.

Shards are written directly, one chunk after another, because zarr-python holds a whole shard in
memory and takes longer than the codec does.
"""

from typing import Any

import google_crc32c
import numpy as np

from fegen.stores.codecs import FORMATS
from fegen.stores.layout import ZARR_ARRAYS, Layout

_BYTES = {"name": "bytes", "configuration": {"endian": "little"}}


def metadata(layout: Layout) -> dict[str, dict[str, Any]]:
    """The content of every `zarr.json`, by its path in the store."""
    documents = {
        "zarr.json": {"zarr_format": 3, "node_type": "group", "attributes": {}},
        "valid/zarr.json": _array(layout, (), "bool", False, [_BYTES]),
    }
    for part, (shape, dtype) in layout.arrays.items():
        sharding = {
            "name": "sharding_indexed",
            "configuration": {
                "chunk_shape": [1, *shape],
                "codecs": [_BYTES, FORMATS["zarr"][part].zarr],
                "index_codecs": [_BYTES, {"name": "crc32c"}],
                "index_location": "end",
            },
        }
        # An empty slot reads as a black image whose every pixel is ignored.
        fill = 0 if part == "image" else int(np.iinfo(dtype).max)
        documents[f"{ZARR_ARRAYS[part]}/zarr.json"] = _array(layout, shape, dtype, fill, [sharding])
    return documents


def _array(
    layout: Layout, shape: tuple[int, ...], dtype: str, fill: int, codecs: list[Any]
) -> dict[str, Any]:
    return {
        "zarr_format": 3,
        "node_type": "array",
        "shape": [layout.photographs * layout.variants, *shape],
        "data_type": dtype,
        "chunk_grid": {
            "name": "regular",
            "configuration": {"chunk_shape": [layout.slots_per_shard, *shape]},
        },
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
        "fill_value": fill,
        "codecs": codecs,
        "attributes": {},
        "dimension_names": ["sample", "y", "x", "channel"][: 1 + len(shape)],
    }


def shard_endings(layout: Layout, shard: int, index: np.ndarray) -> dict[str, bytes]:
    """What ends each of a shard's zarr files, by path, given our own index of its chunks."""
    present = index["image"]["size"] > 0
    endings = {f"valid/c.{shard}": present.tobytes()}
    for part in layout.arrays:
        table = np.stack([index[part]["offset"], index[part]["size"]], axis=1).astype("<u8")
        table[~present] = 2**64 - 1
        data = table.tobytes()
        path = layout.path(part, shard * layout.slots_per_shard)
        endings[path] = data + google_crc32c.value(data).to_bytes(4, "little")
    return endings
