"""A job with as many photographs and samples as COCO's train2017, a tenth of it, and two cores.

python -m tests.benchmarks.scale COCO_FOLDER [--only growth,workers]
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path

import fegen
from tests.benchmarks.big_coco import make_big_coco
from tests.benchmarks.processes import fegen_command, watch


def growth(coco, scratch):
    print(
        "| photographs | samples | job | first shard | coordinator | a worker, early and late "
        "| coordinator's CPU a shard | resume | open | verify |"
    )
    for images in 11_800, 118_000:
        out = scratch / str(images)
        source = make_big_coco(coco, scratch / f"coco{images}", images)
        command = fegen_command("generate", source, out)
        command += ["--camera", "gopro", "--size", "32x24", "--format", "zarr"]

        def shards(folder=out / "shards"):
            return len(os.listdir(folder)) if folder.exists() else 0  # noqa: PTH208

        job = watch(command, extra=shards)
        total = shards()
        busy = [each for each in job.moments if 0 < each.extra < total]
        cpu = (busy[-1].cpu_seconds - busy[0].cpu_seconds) / (busy[-1].extra - busy[0].extra)
        early, late = (
            max(max(each.megabytes[1:], default=0) for each in part)
            for part in (busy[: len(busy) // 5], busy[-len(busy) // 5 :])
        )
        opened = watch([sys.executable, "-c", f"import fegen; fegen.open_store({str(out)!r})[-1]"])
        print(
            f"| {images:,} | {len(fegen.open_store(out)):,} | {job.seconds:.0f} s "
            f"| {busy[0].seconds:.1f} s | {job.peak(lambda sizes: sizes[0]):.0f} MB "
            f"| {early:.0f} and {late:.0f} MB | {cpu * 1e3:.1f} ms "
            f"| {watch(command).seconds:.1f} s | {opened.seconds:.2f} s "
            f"| {watch(fegen_command('verify', out)).seconds:.1f} s |",
            flush=True,
        )
        shutil.rmtree(out)


def workers(coco, scratch):
    """Sustained rates. Two unrelated jobs at once show what the machine itself allows."""
    out, seconds, samples = scratch / "out", defaultdict(list), {}
    for _, limit in product(range(3), (2, 200)):
        job = [*fegen_command("generate", coco), "--camera", "gopro", "--limit", limit, "--workers"]
        ways = {
            "one worker": [*job, 1, out / "0"],
            "two workers": [*job, 2, out / "0"],
            "two jobs": ["sh", "-c", '"$@" "$0/0" & "$@" "$0/1" && wait $!', out, *job, 1],
        }
        for name, command in ways.items():
            seconds[name, limit].append(watch(command).seconds)
            samples[name, limit] = sum(len(fegen.open_store(each)) for each in out.iterdir())
            shutil.rmtree(out)
    median = {key: statistics.median(each) for key, each in seconds.items()}
    rates = {
        name: (samples[name, 200] - samples[name, 2]) / (median[name, 200] - median[name, 2])
        for name in ways
    }
    for name, rate in rates.items():
        print(f"| {name} | {rate:,.0f} variants/s | {rate / rates['one worker']:.2f}x |")


def main():
    parts = {each.__name__: each for each in (growth, workers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("--only", default=",".join(parts))
    args = parser.parse_args()
    for name in args.only.split(","):
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](args.coco, Path(scratch))


if __name__ == "__main__":
    main()
