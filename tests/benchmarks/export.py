"""Time each export of a store, and measure the memory of exporting a million annotations.

python -m tests.benchmarks.export STORE      each format, beside a plain pycocotools script
python -m tests.benchmarks.export            generates a million annotations, and exports them
"""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from pycocotools import mask as coco_mask

from fegen import open_store
from fegen.stores.exports import FORMATS
from tests.datasets import make_coco


def fegen(*arguments):
    """One command's seconds, and the peak megabytes of all its processes; None if it fails."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "fegen", *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            tree = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in tree))
        time.sleep(0.1)
    return None if process.returncode else (time.perf_counter() - start, peak / 1e6)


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
            times[to], megabytes = costs
            print(
                f"{to:12}{times[to]:6.1f} s{samples / times[to]:8,.0f} samples/s{megabytes:6.0f} MB"
            )
    if "coco" in times and open_store(store).layout.format != "zarr":
        seconds = plain_script(store, scratch)
        print(f"pycocotools script: {seconds:.1f} s, {seconds / times['coco']:.1f}x coco's time")


def million(scratch):
    source = make_coco(scratch / "source", images=240, objects=200)
    store = scratch / "store"
    assert fegen("generate", source, store, "--camera", "gopro", "--size", "320x240")
    seconds, megabytes = fegen("export", store, scratch / "coco", "--to", "coco")
    written = json.loads((scratch / "coco" / "export.json").read_text())["written"]
    count = written["annotations in instances.json"]
    print(f"{count:,} annotations: {seconds:.0f} s, {megabytes:.0f} MB at the peak")


if __name__ == "__main__":
    # Beside the store, so that its images can be linked.
    with TemporaryDirectory(dir=Path(sys.argv[1]).parent if sys.argv[1:] else None) as folder:
        if sys.argv[1:]:
            compare(sys.argv[1], Path(folder))
        else:
            million(Path(folder))
