"""WebDataset shards: tar files in which a sample's files share a stem."""

import tarfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path

import numpy as np

from fegen.sample import OBJECT_KINDS
from fegen.stores.exports.coco import annotation, panoptic, to_json
from fegen.stores.exports.part import Part

_SHARD_BYTES = 256 * 2**20
_SHARD_SAMPLES = 1000


def write(parts: Sequence[Part], root: Path) -> None:
    for part in parts:
        _write_part(part, root / part.name)


def _write_part(part: Part, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    # A loader shuffles only within a buffer, and the store has each photograph's variants, and
    # often each class, side by side.
    order = np.random.default_rng(0).permutation(part.indices).tolist()
    with closing(part.map(_members, order)) as samples:
        shards = _write_shards(samples, folder)
    part.written["shards"] += len(shards)
    manifest = part.store.manifest
    index = {"__kind__": "wids-shard-index-v1", "wids_version": 1, "shardlist": shards}
    about = {name: getattr(manifest, name) for name in ("classes", "keypoints", "cameras")}
    (folder / "shards.json").write_text(to_json(index | about), encoding="ascii")


def _write_shards(samples: Iterator[bytes], folder: Path) -> list[dict[str, object]]:
    shards: list[dict[str, object]] = []
    for first in samples:
        path = folder / f"{len(shards):06d}.tar"
        count = 0
        with path.open("wb") as file:
            for members in chain([first], samples):
                file.write(members)
                count += 1
                if count == _SHARD_SAMPLES or file.tell() >= _SHARD_BYTES:
                    break
            file.write(bytes(2 * tarfile.BLOCKSIZE))  # the end of an archive
        shards.append({"url": path.name, "nsamples": count, "filesize": path.stat().st_size})
    return shards


def _members(part: Part, i: int) -> bytes:
    """A sample's stretch of a tar file."""
    pieces = []
    for suffix, data in _files(part, i).items():
        member = tarfile.TarInfo(part.stem(i).rpartition("/")[2] + suffix)
        member.size = len(data)
        pieces += [member.tobuf(tarfile.USTAR_FORMAT), data, bytes(-len(data) % tarfile.BLOCKSIZE)]
    return b"".join(pieces)


def _files(part: Part, i: int) -> dict[str, bytes]:
    """A sample's files, by suffix."""
    store = part.store
    variant, camera, image_class, views = store.record(i)
    files = {part.suffix: part.file(i, "image")}
    labels = {
        "variant": variant,
        "camera": store.cameras.index(camera),
        "views": [
            {"source_id": view.source_id, "homography": view.homography.tolist()} for view in views
        ],
    }
    if "semantic" in store.labels:
        files[".mask.png"] = part.file(i, "semantic")
    if "class" in store.labels and image_class is not None:
        files[".cls"] = b"%d" % image_class
    if not OBJECT_KINDS.isdisjoint(store.labels):
        objects = part.objects(i)
        labels["annotations"] = [annotation(each, views) for each in objects if each.thing]
        if "panoptic" in store.labels:
            picture, labels["segments_info"] = panoptic(objects, views, store.layout.size)
            files[".panoptic.png"] = picture
    return files | {".json": to_json(labels).encode()}
