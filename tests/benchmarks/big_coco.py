"""Time opening annotations the size of COCO's train2017.

FEGEN_TEST_DATA=... python -m tests.benchmarks.big_coco [images]
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

_ANNOTATIONS_AN_IMAGE = 860_000 / 118_000  # as in train2017


def make_big_coco(data_dir, out_json, images=118_000):
    """Repeat the real records of `data_dir`/coco under new ids, and return `out_json`.

    Its file names are the real ones, so read it with `--images data_dir/coco/images`. Crowded
    images are thinned until annotations number as in train2017.
    """
    folder = (
        Path(data_dir) if (Path(data_dir) / "instances.json").exists() else Path(data_dir, "coco")
    )
    real = json.loads((folder / "instances.json").read_bytes())
    bodies = defaultdict(list)
    for annotation in real["annotations"]:
        del annotation["id"]
        bodies[annotation.pop("image_id")].append(json.dumps(annotation)[:-1])
    chosen = [real["images"][k % len(real["images"])] for k in range(images)]
    with Path(out_json).open("w", encoding="utf-8") as out:
        listed = [{**image, "id": k} for k, image in enumerate(chosen, 1)]
        out.write(f'{{"categories": {json.dumps(real["categories"])}, ')
        out.write(f'"images": {json.dumps(listed)}, "annotations": [')
        count = 0
        for k, image in enumerate(chosen, 1):
            room = round((k + 4) * _ANNOTATIONS_AN_IMAGE) - count
            for body in bodies[image["id"]][:room]:
                count += 1
                out.write(f'{", " if count > 1 else ""}{body}, "image_id": {k}, "id": {count}}}')
        out.write("]}")
    return Path(out_json)


def _measure(path, images):
    start = time.perf_counter()
    from fegen.sources import SourceSettings, open_source

    source = open_source(path, SourceSettings(images=Path(images)))
    opened = time.perf_counter()
    for record in source.records:
        record.digest()
    annotations = sum(len(record.annotations) for record in source.records)
    print(
        f"{len(source.records):,} images, {annotations:,} annotations, "
        f"{Path(path).stat().st_size / 1e6:.0f} MB: open {opened - start:.1f} s, "
        f"every digest {time.perf_counter() - opened:.1f} s, "
        f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"
    )


def main(images=118_000):
    data = Path(os.environ["FEGEN_TEST_DATA"])
    folder = Path(tempfile.mkdtemp())
    try:
        path = make_big_coco(data, folder / "big.json", images)
        # A process of its own, so that the peak is the reader's alone.
        code = "import sys; from tests.benchmarks.big_coco import _measure; _measure(*sys.argv[1:])"
        subprocess.run([sys.executable, "-c", code, path, data / "coco" / "images"], check=True)
    finally:
        shutil.rmtree(folder)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
