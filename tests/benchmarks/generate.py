"""Whole `fegen generate` commands beside the OpenCV script: same photographs, poses, cores, disk.

    python -m tests.benchmarks.generate COCO_FOLDER [--formats png] [--limit 200] [-- OPTIONS]

A sustained rate leaves out the time of a two-image job. OPTIONS go to `fegen generate`.
"""

import argparse
import json
import os
import pickle
import select
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil

import fegen
from fegen.sources import SourceSettings, open_source


def timed(command):
    """Seconds, and the most memory in MB that any one of the command's processes was seen with."""
    os.sync()
    start, peak = time.perf_counter(), 0
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    ended = os.pidfd_open(process.pid)
    while not select.select([ended], [], [], 0.5)[0]:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            peak = max(peak, *(p.memory_info().rss for p in [parent, *parent.children(True)]))
    seconds = time.perf_counter() - start
    os.close(ended)
    if process.wait():
        sys.exit(f"{command} failed:\n{process.stderr.read().decode()}")
    return seconds, peak / 1e6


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


def compare(args, format, scratch):
    out, job = scratch / "out", scratch / "job.pickle"
    workers = len(os.sched_getaffinity(0))
    ours = [sys.executable, "-m", "fegen", "generate", args.coco, out, "--camera", args.camera]
    ours += ["--labels", "semantic", "--format", format, *args.options]
    script = [sys.executable, Path(__file__).with_name("opencv_script.py"), job, out, format]
    seconds, megabytes, samples, peak = defaultdict(list), {}, {}, 0
    for limit in [2, *[2, args.limit] * args.repeats]:  # the first run warms the caches
        for name, command in ("fegen", [*ours, "--limit", limit]), ("script", [*script, workers]):
            taken, memory = timed(command)
            seconds[name, limit].append(taken)
            megabytes[name] = sum(p.stat().st_size for p in out.rglob("*") if p.is_file()) / 1e6
            if name == "fegen":
                store = fegen.open_store(out)
                samples[limit], peak = len(store), max(peak, memory)
                job.write_bytes(pickle.dumps(script_job(store, args.coco)))
            shutil.rmtree(out)
    median = {key: statistics.median(each[-args.repeats :]) for key, each in seconds.items()}
    rate = {
        name: (samples[args.limit] - samples[2]) / (median[name, args.limit] - median[name, 2])
        for name in megabytes
    }
    print(
        f"| {format} | {rate['fegen']:.0f} | {rate['script']:.0f} "
        f"| {rate['fegen'] / rate['script']:.2f}x "
        f"| {megabytes['fegen'] / megabytes['script'] - 1:+.1%} "
        f"| {median['fegen', 2]:.1f} s | {peak:.0f} MB |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco")
    parser.add_argument("--camera", default="gopro")
    parser.add_argument("--formats", default="png,jpg,zarr")
    parser.add_argument("--limit", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=3)
    args, options = parser.parse_known_args()
    args.options = [option for option in options if option != "--"]
    print("| format | fegen, variants/s | script | ratio | bytes | two-image job | process |")
    print("|---|---|---|---|---|---|---|")
    for format in args.formats.split(","):
        with tempfile.TemporaryDirectory() as scratch:
            compare(args, format, Path(scratch))


if __name__ == "__main__":
    main()
