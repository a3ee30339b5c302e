"""What runs inside one process, on one core, beside its plain OpenCV equivalent.

python -m tests.benchmarks.calls COCO_FOLDER [--camera gopro] [--first 200] [--only floor,...]
"""

import argparse
import tempfile
import time
from collections import Counter
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np

import fegen
from fegen.jobs.settings import CameraSettings
from fegen.machine import keep_freed_memory
from fegen.render.renderer import Renderer
from fegen.render.settings import RenderSettings
from fegen.render.texture import Texture
from fegen.sources import SourceSettings, open_source
from fegen.stores.layout import Layout
from fegen.stores.writer import ShardWriter
from tests.benchmarks.opencv_script import Warper
from tests.benchmarks.processes import fegen_command, watch

PHOTOGRAPHS, VARIANTS, REPEATS = 24, 25, 5


def fastest(steps, calls):
    """Each step's milliseconds a call. The steps take turns, so that noise falls on all alike."""
    best = dict.fromkeys(steps, np.inf)
    for _, (name, step) in product(range(REPEATS), steps.items()):
        start = time.perf_counter()
        step()
        best[name] = min(best[name], (time.perf_counter() - start) * 1e3 / calls)
    return best


def records(args, labels):
    source = open_source(args.coco, SourceSettings(labels=labels))
    return source, source.records[args.first : args.first + PHOTOGRAPHS]


def floor(args, scratch):
    """The share of a variant's time that encoding and writing take, whatever the renderer."""
    keep_freed_memory()  # as a job's workers do; it lasts, so the parts without it come first
    source, chosen = records(args, ("semantic",))
    camera = fegen.load_camera(args.camera)
    renderer = Renderer([camera], RenderSettings(), source.labels, len(source.classes))
    print("| format | load, ms | render | encode and write | the floor's share |")
    for format in "png", "jpg", "zarr":
        layout = Layout(format, camera.size, PHOTOGRAPHS, VARIANTS, PHOTOGRAPHS, "uint8")
        seconds = np.zeros((REPEATS, 3))
        for row in seconds:
            with (
                tempfile.TemporaryDirectory(dir=scratch) as folder,
                ShardWriter(layout, [camera], 0, Path(folder)) as writer,
            ):
                for position, record in enumerate(chosen):
                    start = time.perf_counter()
                    texture = Texture(record.load(Counter()))
                    row[0] += time.perf_counter() - start
                    for variant in range(VARIANTS):
                        start = time.perf_counter()
                        sample = renderer.render(texture, variant, Counter())
                        middle = time.perf_counter()
                        writer.add(position, sample)
                        row[1:] += middle - start, time.perf_counter() - middle
        load, render, write = ms = seconds.min(axis=0) * 1e3 / (PHOTOGRAPHS * VARIANTS)
        print(f"| {format} | {load:.2f} | {render:.2f} | {write:.2f} | {write / ms.sum():.0%} |")


def extras(args, scratch):
    """What further labels and further lenses add to loading, rendering and writing a PNG."""
    keep_freed_memory()

    def job(labels, jitter="none"):
        source, chosen = records(args, labels)
        camera, cameras = CameraSettings((args.camera,), jitter=jitter).load(0)
        renderer = Renderer(cameras, RenderSettings(), source.labels, len(source.classes))
        layout = Layout("png", camera.size, 1, VARIANTS, 1, "uint8")

        def step(i):
            with (
                tempfile.TemporaryDirectory(dir=scratch) as folder,
                ShardWriter(layout, cameras, 0, Path(folder)) as writer,
            ):
                texture = Texture(chosen[i].load(Counter()))
                for variant in range(VARIANTS):
                    writer.add(0, renderer.render(texture, variant, Counter()))

        return step

    steps = {
        "semantic": job(("semantic",)),
        "semantic, instances and keypoints": job(("semantic", "instances", "keypoints")),
        "semantic, --jitter default": job(("semantic",), "default"),
    }
    each = [
        fastest({name: partial(step, i) for name, step in steps.items()}, PHOTOGRAPHS * VARIANTS)
        for i in range(PHOTOGRAPHS)
    ]
    ms = {name: sum(times[name] for times in each) for name in steps}
    for name in ms:
        print(f"| {name} | {ms[name]:.2f} ms | {ms[name] / ms['semantic'] - 1:+.0%} |")


def in_memory(args, scratch):
    """Each call gets a photograph and its mask anew, as in a data loader."""
    camera = fegen.load_camera(args.camera)
    photographs = [record.load(Counter()) for record in records(args, ("semantic",))[1]]
    pairs = [(p.image, p.region_class.astype(np.uint8)[p.regions].copy()) for p in photographs] * 8

    def ours(**settings):
        for variant, (image, mask) in enumerate(pairs):
            yield fegen.render_variant(image, camera, semantic=mask, variant=variant, **settings)

    warp, poses = Warper(camera.rays()), [sample.views[0].homography for sample in ours()]
    ms = fastest(
        {
            "script's warp": lambda: all(map(lambda p, h: warp(*p, h), pairs, poses)),
            "render_variant": lambda: all(ours()),
            "render_variant, bilinear": lambda: all(ours(interpolation="bilinear")),
        },
        len(pairs),
    )
    baseline = ms["script's warp"]
    for name, each in ms.items():
        print(f"| {name} | {each:.2f} ms | {baseline / each:.2f}x |")


def reads(args, scratch):
    """An image and its mask, in random order, from the page cache."""
    steps, order = {}, np.random.default_rng(0).permutation(PHOTOGRAPHS * VARIANTS).tolist()
    for format in "png", "jpg", "zarr":
        out = scratch / format
        options = ("--camera", args.camera, "--format", format, "--limit", PHOTOGRAPHS)
        watch(fegen_command("generate", args.coco, out, *options))
        store = fegen.open_store(out, ["semantic"])
        steps[f"{format} store"] = lambda store=store: all(store[i] for i in order)
        if format == "png":
            files = [[out / store.layout.path(p, i) for p in store.layout.arrays] for i in order]
            steps["cv2.imread of the PNG pair"] = lambda files=files: all(
                cv2.imread(path, cv2.IMREAD_UNCHANGED).size for pair in files for path in pair
            )
    ms = fastest(steps, len(order))
    for name, each in ms.items():
        print(f"| {name} | {1e3 / each:,.0f}/s | {ms['cv2.imread of the PNG pair'] / each:.2f}x |")


def main():
    parts = {each.__name__: each for each in (in_memory, reads, floor, extras)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("--camera", default="gopro")
    parser.add_argument("--first", type=int, default=200, help="the first photograph to take")
    parser.add_argument("--only", default=",".join(parts))
    args = parser.parse_args()
    for name in args.only.split(","):
        print(f"\n{parts[name].__doc__}")
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](args, Path(scratch))


if __name__ == "__main__":
    main()
