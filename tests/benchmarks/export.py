"""Time each export of a store, and measure the memory of exporting a million annotations.

python -m tests.benchmarks.export STORE      each format, beside a plain pycocotools script
python -m tests.benchmarks.export            generates a million annotations, and exports them
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pycocotools import mask as coco_mask

from fegen import open_store
from fegen.stores.exports import FORMATS
from tests.datasets import make_coco


def fegen(*arguments):
    """Seconds, CPU seconds and peak megabytes of one command; None if it fails."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "fegen", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    costs = time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes
    return None if status else costs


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
    for to in FORMATS:
        if costs := fegen("export", store, scratch / to, "--to", to):
            times[to], _, megabytes = costs
            print(
                f"{to:12}{times[to]:6.1f} s{samples / times[to]:8,.0f} samples/s{megabytes:6.0f} MB"
            )
    if "coco" in times and open_store(store).layout.format != "zarr":
        seconds = plain_script(store, scratch)
        print(f"pycocotools script: {seconds:.1f} s, {seconds / times['coco']:.1f}x coco's time")


def million(scratch):
    source = make_coco(scratch / "source", images=480, objects=100)
    store = scratch / "store"
    assert fegen("generate", source, store, "--camera", "gopro", "--size", "320x240")
    _, cpu, megabytes = fegen("export", store, scratch / "coco", "--to", "coco")
    written = json.loads((scratch / "coco" / "export.json").read_text())["written"]
    count = written["annotations in instances.json"]
    print(f"{count:,} annotations: {cpu:.0f} s of CPU, {megabytes:.0f} MB at the peak")


if __name__ == "__main__":
    # Beside the store, so that its images can be linked.
    with TemporaryDirectory(dir=Path(sys.argv[1]).parent if sys.argv[1:] else None) as folder:
        if sys.argv[1:]:
            compare(sys.argv[1], Path(folder))
        else:
            million(Path(folder))
