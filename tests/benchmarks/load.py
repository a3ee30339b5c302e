"""Time a photograph's `load()` beside bare JPEG decoding and beside pycocotools' masks.

FEGEN_TEST_DATA=... python -m tests.benchmarks.load
"""

import os
import time
from collections import Counter
from pathlib import Path

import simplejpeg
from pycocotools.coco import COCO

from fegen.sources import open_source


def main():
    folder = Path(os.environ["FEGEN_TEST_DATA"]) / "coco"
    records = open_source(folder).records
    coco = COCO(folder / "instances.json")

    def decode(record):
        simplejpeg.decode_jpeg(record.files[0].read_bytes())

    def with_pycocotools(record):
        decode(record)
        for annotation in coco.imgToAnns[record.source_id]:
            coco.annToMask(annotation)

    steps = {
        "libjpeg-turbo alone": decode,
        "load()": lambda record: record.load(Counter()),
        "libjpeg-turbo and annToMask": with_pycocotools,
    }
    best = dict.fromkeys(steps, float("inf"))
    for _ in range(3):
        for name, step in steps.items():
            start = time.perf_counter()
            for record in records:
                step(record)
            best[name] = min(best[name], (time.perf_counter() - start) / len(records))
    for name, seconds in best.items():
        print(f"{name:28} {seconds * 1e3:5.2f} ms  {seconds / min(best.values()):4.2f}x")


if __name__ == "__main__":
    main()
