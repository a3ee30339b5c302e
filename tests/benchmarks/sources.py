"""Loading a photograph with its labels from each kind of source, beside the plain way to do so.

python -m tests.benchmarks.sources DATA_FOLDER      the folder that FEGEN_TEST_DATA names
"""

import sys
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from pycocotools.coco import COCO

from fegen.sources import open_source
from tests.benchmarks.calls import fastest


def panoptic(record, image):
    return cv2.imread(record.files[1]) @ np.array([65536, 256, 1], np.int32)


def masks(record, image):
    return [np.asarray(Image.open(path)) for path in record.files[1:]]


def yolo(record, image):
    for line in record.files[1].read_text().splitlines():
        points = np.array(line.split()[1:], float).reshape(1, -1, 2) * image.shape[1::-1]
        cv2.fillPoly(np.zeros(image.shape[:2], np.uint8), points.astype(np.int32), 1)


def main(data):
    coco = COCO(data / "coco/instances.json")
    plain = {
        "coco": lambda record, _: list(map(coco.annToMask, coco.imgToAnns[record.source_id])),
        "coco_panoptic": panoptic,
        "exports/voc_masks": masks,
        "exports/yolo_seg": yolo,
        "caltech12": lambda record, image: None,
    }
    print("| source | fegen, ms | cv2.imread and the plain reader of its labels | ratio |")
    for name, labels in plain.items():
        records = open_source(data / name).records[-50:]
        ours, theirs = fastest(
            {
                "fegen": lambda records=records: [each.load(Counter()) for each in records],
                "plain": lambda records=records, labels=labels: [
                    labels(each, cv2.imread(each.files[0])) for each in records
                ],
            },
            len(records),
        ).values()
        print(f"| {name} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.2f}x |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
