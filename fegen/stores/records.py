"""The parts of a sample that are not arrays, as MessagePack."""

from collections.abc import Sequence
from typing import Any

import msgpack
import numpy as np

from fegen.cameras import Camera
from fegen.photograph import SourceId
from fegen.sample import Instance, Sample, View

_BIG_INTEGER = 0
"""The extension type, holding decimal digits, of an id that does not fit 64 bits."""


def _pack(value: Any) -> bytes:
    return msgpack.packb(value, default=_big_integer)


def _big_integer(value: SourceId) -> msgpack.ExtType:
    return msgpack.ExtType(_BIG_INTEGER, b"%d" % int(value))


def _unpack(data: bytes) -> Any:
    return msgpack.unpackb(data, use_list=False, ext_hook=lambda _, digits: int(digits))


def pack_record(sample: Sample, cameras: Sequence[Camera]) -> bytes:
    views = [(view.source_id, view.homography.tolist()) for view in sample.views]
    return _pack((sample.variant, cameras.index(sample.camera), sample.image_class, views))


def unpack_record(data: bytes) -> tuple[int, int, int | None, tuple[View, ...]]:
    """The variant, the camera's index, the image's class and the views."""
    variant, camera, image_class, views = _unpack(data)
    return variant, camera, image_class, tuple(View(id_, np.array(rows)) for id_, rows in views)


def pack_objects(objects: Sequence[Instance]) -> bytes:
    return _pack(
        [
            (
                each.category,
                each.annotation_id,
                each.view,
                each.crowd,
                each.has_mask,
                each.thing,
                each.bbox,
                each.area,
                each.visible_fraction,
                None if each.keypoints is None else each.keypoints.astype("<f4").tobytes(),
                each.runs.astype("<u2", copy=False).tobytes(),
            )
            for each in objects
        ]
    )


def unpack_objects(data: bytes, size: tuple[int, int]) -> tuple[Instance, ...]:
    objects = []
    for *fields, points, runs in _unpack(data):
        keypoints = None if points is None else np.frombuffer(points, "<f4").reshape(-1, 3).copy()
        fields += [keypoints, np.frombuffer(runs, "<u2").reshape(-1, 3), size]
        objects.append(Instance(*fields))
    return tuple(objects)
