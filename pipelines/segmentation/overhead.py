"""Score person masks on real ceiling frames whose people are labelled with rotated boxes.

The labels are in the form of the CEPDOF and RAPiD datasets (Duan et al.): COCO, with each `bbox`
as centre x, centre y, width, height and degrees clockwise. The ellipse inside stands for the mask.
"""

from pathlib import Path
from typing import Any

import cv2
import msgspec
import numpy as np

from fegen.errors import FegenError
from fegen.images import read_rgb
from fegen.train.confusion import count
from fegen.train.predict import segment_frame
from fegen.train.segmentation import SegmentReport, Segments

RotatedBox = tuple[float, float, float, float, float]


class _Frame(msgspec.Struct):
    id: str | int
    file_name: str


class _Person(msgspec.Struct):
    image_id: str | int
    bbox: RotatedBox


class _Labels(msgspec.Struct):
    images: list[_Frame]
    annotations: list[_Person]


def read_frames(path: Path) -> dict[Path, list[RotatedBox]]:
    try:
        labels = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=_Labels)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise FegenError(f"{path} is not COCO JSON with rotated boxes: {error}") from error
    people: dict[str, list[RotatedBox]] = {str(frame.id): [] for frame in labels.images}
    for person in labels.annotations:
        if str(person.image_id) not in people:
            raise FegenError(f"{path} has a box on {person.image_id}, an image that it lacks.")
        people[str(person.image_id)].append(person.bbox)
    if not labels.annotations:
        raise FegenError(f"{path} has no person to score against.")
    return {path.parent / frame.file_name: people[str(frame.id)] for frame in labels.images}


def ellipses(boxes: list[RotatedBox], shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape[:2], np.uint8)
    for x, y, width, height, degrees in boxes:
        cv2.ellipse(mask, ((x - 0.5, y - 0.5), (width, height), degrees), (1,), cv2.FILLED)
    return mask


def score_frames(
    model: Segments, frames: dict[Path, list[RotatedBox]], short_side: int
) -> dict[str, Any]:
    """Person against all else, over every pixel of every frame, as `fegen-train predict` sees."""
    confusion = np.zeros((2, 2), np.int64)
    for path, boxes in frames.items():
        image = read_rgb(path)
        found = segment_frame(model, image, short_side) == model.classes.index("person")
        confusion += count(ellipses(boxes, image.shape), found, 2)
    report = SegmentReport(["background", "person"], len(frames), {0: confusion})
    return report.to_dict() | {"by_field_angle": []}
