"""COCO JSON, written as it is read, so that memory does not grow with the store."""

import json
import shutil
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple, TextIO

import cv2
import numpy as np

from fegen.sample import Instance, View
from fegen.stores.codecs import PNG
from fegen.stores.exports.kernels import paint, rle_text
from fegen.stores.exports.part import Part
from fegen.stores.manifest import Manifest

Json = dict[str, Any]

# ASCII only, since pycocotools opens its files in the locale's encoding.
to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def write(parts: Sequence[Part], root: Path) -> None:
    stuff: set[int] = set()
    with ExitStack() as stack:
        documents = [_write_part(part, root / part.name, stuff, stack) for part in parts]
        # Only now is it known which classes are stuff, and all parts must agree.
        for files in documents:
            for kind, file in files.items():
                categories = _categories(parts[0].store.manifest, kind, stuff)
                file.write(f'"categories":{to_json(categories)}}}\n')


def annotation(instance: Instance, views: Sequence[View]) -> Json:
    """An instance's fields, but for the ids that a document gives it."""
    width, height = instance.image_size
    fields = _common(instance, views)
    if instance.has_mask:
        counts = rle_text(instance.runs, width, height).tobytes().decode()
        fields["segmentation"] = {"size": (height, width), "counts": counts}
    else:
        fields["segmentation"] = []
    if instance.keypoints is not None:
        points = instance.keypoints.astype(float).round(3).ravel().tolist()
        points[2::3] = map(int, points[2::3])
        fields |= {"keypoints": points, "num_keypoints": len(points) // 3 - points[2::3].count(0)}
    return fields


def panoptic(
    segments: Sequence[Instance], views: Sequence[View], size: tuple[int, int]
) -> tuple[bytes, list[Json]]:
    """A PNG whose R + 256 G + 65536 B is the segment's id, or 0; and its `segments_info`."""
    width, height = size
    plane = np.zeros((height, width), "<u4")
    for number, segment in enumerate(segments, 1):
        paint(plane, segment.runs, 0, 0, number)
    colours = cv2.cvtColor(plane.view(np.uint8).reshape(height, width, 4), cv2.COLOR_RGBA2RGB)
    described = [{"id": n, **_common(each, views)} for n, each in enumerate(segments, 1)]
    return PNG.encode(colours, 0), described


def _common(instance: Instance, views: Sequence[View]) -> Json:
    return {
        "category_id": instance.category,
        "iscrowd": int(instance.crowd),
        "bbox": instance.bbox,
        "area": instance.area,
        "visible_fraction": round(instance.visible_fraction, 4),
        "source_image_id": views[instance.view].source_id,
        "source_annotation_id": instance.annotation_id,
    }


class _Described(NamedTuple):
    """One sample as JSON objects that still lack their ids."""

    image: str
    instances: list[str]
    posed: list[int]
    """The indices of the instances whose class has keypoints."""
    panoptic: str
    stuff: set[int]


class _Array:
    """The objects of a JSON array, written as they come."""

    def __init__(self, file: TextIO):
        self.file, self.length = file, 0

    def add(self, ids: str, rest: str) -> None:
        """Write the object `rest`, with the fields `ids` first."""
        self.file.write(f"{',' if self.length else ''}\n{{{ids},{rest[1:]}")
        self.length += 1


def _describe(folder: Path, part: Part, i: int) -> _Described:
    """Write a sample's pictures, and give its entries."""
    store = part.store
    width, height = store.layout.size
    variant, _, _, views = store.record(i)
    stem, objects = part.stem(i), part.objects(i)
    part.place_image(i, f"{folder}/images/{stem}{part.suffix}")
    image = {"file_name": stem + part.suffix, "width": width, "height": height}
    image |= {"source_image_id": views[0].source_id, "variant": variant}

    found = [annotation(each, views) for each in objects if each.thing]
    schemes = store.manifest.keypoints if "keypoints" in store.labels else {}
    posed = []
    for k, each in enumerate(found):
        part.written["instances as a box alone, as in the source"] += not each["segmentation"]
        if scheme := schemes.get(each["category_id"]):
            # pycocotools wants these on every instance of such a class.
            each.setdefault("keypoints", [0, 0, 0] * len(scheme["names"]))
            each.setdefault("num_keypoints", 0)
            posed.append(k)
    entry = ""
    if "panoptic" in store.labels:
        picture, segments = panoptic(objects, views, store.layout.size)
        part.write(f"{folder}/panoptic/{stem}.png", picture)
        entry = to_json({"file_name": f"{stem}.png", "segments_info": segments})
    stuff = {each.category for each in objects if not each.thing}
    return _Described(to_json(image), list(map(to_json, found)), posed, entry, stuff)


def _write_part(part: Part, folder: Path, stuff: set[int], stack: ExitStack) -> dict[str, TextIO]:
    """Write each document but for its categories, adding the classes of stuff to `stuff`."""
    store = part.store
    folder.mkdir(exist_ok=True)
    kinds = ["instances", *(kind for kind in ("keypoints", "panoptic") if kind in store.labels)]
    arrays = {}
    for kind in kinds:
        file = stack.enter_context((folder / f"{kind}.json").open("w", encoding="ascii"))
        info = {"description": f"Rendered by fegen for the camera {store.camera.name}"}
        file.write(f'{{"info":{to_json(info)},"licenses":[],"annotations":[')
        arrays[kind] = _Array(file)
    spool = TemporaryFile("w+", encoding="ascii", dir=folder)  # noqa: SIM115 (the stack closes it)
    images = _Array(stack.enter_context(spool))

    samples = stack.enter_context(closing(part.map(partial(_describe, folder))))
    for image_id, sample in enumerate(samples, 1):
        images.add(f'"id":{image_id}', sample.image)
        first = arrays["instances"].length + 1
        for kind, chosen in (
            ("instances", range(len(sample.instances))),
            ("keypoints", sample.posed),
        ):
            for k in chosen:
                arrays[kind].add(f'"id":{first + k},"image_id":{image_id}', sample.instances[k])
        if sample.panoptic:
            arrays["panoptic"].add(f'"image_id":{image_id}', sample.panoptic)
        stuff |= sample.stuff

    for kind, array in arrays.items():
        part.written[f"annotations in {kind}.json"] += array.length
        array.file.write('],\n"images":[')
        images.file.seek(0)
        shutil.copyfileobj(images.file, array.file)
        array.file.write("],\n")
    images.file.close()
    return {kind: array.file for kind, array in arrays.items()}


def _categories(manifest: Manifest, kind: str, stuff: set[int]) -> list[Json]:
    categories = []
    for label, name in list(enumerate(manifest.classes))[1:]:
        category: Json = {"id": label, "name": name, "supercategory": name}
        scheme = manifest.keypoints.get(label) if "keypoints" in manifest.labels else None
        if scheme:
            category |= {"keypoints": scheme["names"], "skeleton": scheme["skeleton"]}
        if kind == "panoptic":
            categories.append(category | {"isthing": int(label not in stuff)})
        elif kind == "instances" or scheme:
            categories.append(category)
    return categories
