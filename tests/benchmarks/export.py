"""Time each export of a store, and measure the memory of exporting a million annotations.

python -m tests.benchmarks.export STORE      each format, beside a plain pycocotools script
python -m tests.benchmarks.export            generates a million annotations, and exports them
"""

import json
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pycocotools import mask as coco_mask

from fegen import open_store
from tests.benchmarks.processes import fegen_command, watch
from tests.datasets import make_coco


def plain_script(path, out):
    """Seconds to link the images and write COCO JSON through pycocotools, start-up excluded."""
    store, annotations = open_store(path), []
    start = time.perf_counter()
    for i in range(len(store)):
        os.link(store.path / store.layout.path("image", store.slot(i)), out / f"{i}.png")
        for each in store.objects(i)[0]:
            rle = coco_mask.encode(np.asfortranarray(each.mask).view(np.uint8))
            rle["counts"] = rle["counts"].decode()
            annotations.append({"image_id": i, "bbox": each.bbox, "segmentation": rle})
    (out / "instances.json").write_text(json.dumps(annotations))
    return time.perf_counter() - start


def compare(store, scratch):
    samples = len(open_store(store))
    times = {}
    for to in ("coco", "yolo", "yolo-seg", "yolo-obb", "yolo-pose", "webdataset"):
        export = watch(fegen_command("export", store, scratch / to, "--to", to), 0.1)
        times[to] = export.seconds
        print(f"| {to} | {export.seconds:.1f} s | {samples / export.seconds:,.0f} samples/s |")
    if open_store(store).layout.format != "zarr":
        seconds = plain_script(store, scratch)
        print(f"pycocotools script: {seconds:.1f} s, {seconds / times['coco']:.1f}x coco's time")


def million(scratch):
    source = make_coco(scratch / "source", images=240, objects=200)
    store = scratch / "store"
    watch(fegen_command("generate", source, store, "--camera", "gopro", "--size", "320x240"))
    export = watch(fegen_command("export", store, scratch / "coco", "--to", "coco"), 0.1)
    written = json.loads((scratch / "coco" / "export.json").read_text())["written"]
    count = written["annotations in instances.json"]
    print(f"{count:,} annotations: {export.seconds:.0f} s, {export.peak(sum):.0f} MB at the peak")


if __name__ == "__main__":
    # Beside the store, so that its images can be linked.
    with TemporaryDirectory(dir=Path(sys.argv[1]).parent if sys.argv[1:] else None) as folder:
        if sys.argv[1:]:
            compare(sys.argv[1], Path(folder))
        else:
            million(Path(folder))
