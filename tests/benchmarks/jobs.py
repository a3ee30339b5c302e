"""Other jobs than the main one, each measured as `generate.py` measures that.

python -m tests.benchmarks.jobs COCO_FOLDER [--only dome,fill] [--formats png,zarr]
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.big_coco import make_big_coco, make_enlarged_coco
from tests.benchmarks.generate import COLUMNS, compare

_LONG = partial(make_big_coco, images=3000)
_LARGE = partial(make_enlarged_coco, images=40, megapixels=12)

# Each has its options, its count of photographs, and what makes its source from the COCO folder.
JOBS = {
    "dome": ("--camera dome --no-fill", 120, None),
    "fill": ("--camera dome --fill", 64, None),
    "kitti360": ("--camera kitti360", 26, None),
    "320x240": ("--camera gopro --size 320x240", 400, None),
    "3840x2160": ("--camera equisolid:170:diagonal --size 3840x2160 --variants 8", 18, None),
    "1-variant": ("--camera gopro --variants 1", 1500, _LONG),
    "12-megapixels": ("--camera gopro", 40, _LARGE),
    "12-megapixels-fill": ("--camera dome --fill --variants 5", 40, _LARGE),
    "12-megapixels-1-variant": ("--camera gopro --variants 1", 40, _LARGE),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("--only", default=",".join(JOBS))
    parser.add_argument("--formats", default="png,zarr")
    parser.add_argument("--repeats", type=int, default=1)
    args = parser.parse_args()
    print(f"| job | format | {COLUMNS} |")
    with tempfile.TemporaryDirectory() as folder:
        scratch, sources = Path(folder), {None: args.coco}
        for name in args.only.split(","):
            options, limit, make = JOBS[name]
            if make not in sources:
                sources[make] = make(args.coco, scratch / name)
            for format in args.formats.split(","):
                job = sources[make], [*options.split(), "--format", format], limit, args.repeats
                print(f"| {name} | {format} | {compare(*job, scratch)} |", flush=True)


if __name__ == "__main__":
    main()
