"""Whole `fegen generate` commands beside the OpenCV script: same photographs, poses, cores, disk.

    python -m tests.benchmarks.generate COCO_FOLDER [--formats png] [--limit 200] [-- OPTIONS]

A sustained rate leaves out the time of a two-image job. OPTIONS go to `fegen generate`.
"""

import argparse
import json
import os
import pickle
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import fegen
from fegen.sources import SourceSettings, open_source
from tests.benchmarks.processes import fegen_command, watch

COLUMNS = "fegen, variants/s | script | ratio | bytes | small job | largest process"

# Every library that would otherwise use AVX-512.
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
    "OPENCV_CPU_DISABLE": "AVX512-SKX",
    "OPENCV_IPP": "avx2",
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW",
}


def script_job(store, folder):
    """What the baseline needs to render the samples of `store`."""
    path = next(Path(folder).rglob("instances*.json"))
    document = json.loads(path.read_bytes())
    names = {each["id"]: each["name"] for each in document["categories"]}
    shapes = defaultdict(list)
    for each in sorted(document["annotations"], key=lambda each: -each["area"]):
        label = store.classes.index(names[each["category_id"]])
        shapes[each["image_id"]].append((label, each["segmentation"]))
    poses = defaultdict(list)
    for i in range(len(store)):
        views = store.record(i)[3]
        poses[views[0].source_id].append([(view.source_id, view.homography) for view in views])
    records = open_source(path, SourceSettings(labels=("semantic",))).records
    return {
        "rays": store.camera.rays("float32"),
        "poses": list(poses.values()),
        "photographs": {
            each.source_id: (str(each.files[0]), shapes[each.source_id])
            for each in records
            if each.source_id in poses
        },
    }


def compare(coco, options, limit, repeats, scratch, environment=None):
    """The cells of a row under COLUMNS. `options` go to `fegen generate`."""
    out, job = scratch / "out", scratch / "job.pickle"
    format = options[options.index("--format") + 1]
    workers = len(os.sched_getaffinity(0))
    ours = fegen_command("generate", coco, out, "--labels", "semantic", *options)
    script = [sys.executable, Path(__file__).with_name("opencv_script.py"), job, out, format]
    seconds, size, samples, peak = defaultdict(list), {}, {}, 0
    # The small job must start the workers too, and a filled shard has eight photographs.
    few = 16 if "--fill" in options else 2
    for count in [few, *[few, limit] * repeats]:  # the first run warms the caches
        for name, command in ("fegen", [*ours, "--limit", count]), ("script", [*script, workers]):
            watched = watch(command, environment=environment)
            seconds[name, count].append(watched.seconds)
            size[name] = sum(p.stat().st_size for p in out.rglob("*") if p.is_file())
            if name == "fegen":
                store = fegen.open_store(out)
                samples[count], peak = len(store), max(peak, watched.peak())
                job.write_bytes(pickle.dumps(script_job(store, coco)))
            shutil.rmtree(out)
    median = {key: statistics.median(each[-repeats:]) for key, each in seconds.items()}
    rate = {
        name: (samples[limit] - samples[few]) / (median[name, limit] - median[name, few])
        for name in size
    }
    return (
        f"{rate['fegen']:,.0f} | {rate['script']:,.0f} | {rate['fegen'] / rate['script']:.2f}x "
        f"| {size['fegen'] / size['script'] - 1:+.1%} | {median['fegen', few]:.1f} s "
        f"| {peak:.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco")
    parser.add_argument("--camera", default="gopro")
    parser.add_argument("--formats", default="png,jpg,zarr")
    parser.add_argument("--limit", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--avx2", action="store_true", help="keep both sides off AVX-512")
    args, options = parser.parse_known_args()
    options = ["--camera", args.camera, *(option for option in options if option != "--")]
    print(f"| format | {COLUMNS} |")
    for format in args.formats.split(","):
        with tempfile.TemporaryDirectory() as scratch:
            job = args.coco, [*options, "--format", format], args.limit, args.repeats
            row = compare(*job, Path(scratch), AVX2 if args.avx2 else None)
        print(f"| {format} | {row} |", flush=True)


if __name__ == "__main__":
    main()
