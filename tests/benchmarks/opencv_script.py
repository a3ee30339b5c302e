"""The baseline: the script that a careful engineer would write with OpenCV. It uses no fegen.

    python opencv_script.py JOB.pickle OUT png|jpg|zarr WORKERS

The job holds the lens's rays, each photograph's annotations and the poses, all prepared ahead and
off the clock. The script has float32 planar rays, reused buffers and one thread a process.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import multiprocessing
import pickle
import sys
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from pycocotools import mask as coco_mask

cv2.setNumThreads(1)


class Warper:
    def __init__(self, rays):
        self.shape = rays.shape[:2]
        self.rays = np.ascontiguousarray(np.nan_to_num(rays).reshape(-1, 3).T, np.float32)
        self.points = np.empty_like(self.rays)
        self.behind = np.empty(self.rays.shape[1], bool)

    def __call__(self, image, mask, homography):
        u, v, w = np.matmul(homography.astype(np.float32), self.rays, out=self.points)
        np.less_equal(w, 0, out=self.behind)
        with np.errstate(all="ignore"):
            u /= w
            v /= w
        np.copyto(u, -10, where=self.behind)
        np.copyto(v, -10, where=self.behind)
        u, v = u.reshape(self.shape), v.reshape(self.shape)
        return (
            cv2.remap(image, u, v, cv2.INTER_LINEAR),
            cv2.remap(mask, u, v, cv2.INTER_NEAREST, borderValue=255),
        )


@lru_cache(16)
def load(source_id):
    path, annotations = JOB["photographs"][source_id]
    image = cv2.imread(path, cv2.IMREAD_COLOR_RGB if FORMAT == "zarr" else cv2.IMREAD_COLOR)
    height, width = image.shape[:2]
    mask = np.zeros((height, width), np.uint8, order="F")
    for label, shape in annotations:  # largest first
        rle = coco_mask.frPyObjects(shape, height, width)
        rle = coco_mask.merge(rle) if isinstance(shape, list) else rle
        np.copyto(mask, label, where=coco_mask.decode(rle).view(bool))
    return image, np.ascontiguousarray(mask)


def render(views):
    image, mask = WARP(*load(views[0][0]), views[0][1])
    for source_id, homography in views[1:]:
        more, labels = WARP(*load(source_id), homography)
        empty = (mask == 255).view(np.uint8)
        cv2.copyTo(more, empty, image)
        cv2.copyTo(labels, empty, mask)
    return image, mask


def work(number):
    variants = JOB["poses"][number]
    if FORMAT == "zarr":
        rows = slice(number * len(variants), (number + 1) * len(variants))
        for array, stack in zip(ARRAYS, zip(*map(render, variants), strict=True), strict=True):
            array[rows] = np.stack(stack)
        return
    for variant, views in enumerate(variants):
        image, mask = render(views)
        cv2.imwrite(f"{OUT}/images/{number}_{variant}.{FORMAT}", image)
        cv2.imwrite(f"{OUT}/masks/{number}_{variant}.png", mask)


def zarr_arrays():
    import zarr

    variants = len(JOB["poses"][0])
    return [
        zarr.create_array(
            f"{OUT}/{name}",
            shape=(len(JOB["poses"]) * variants, *shape),
            chunks=(1, *shape),
            shards=(variants, *shape),
            dtype="uint8",
            compressors=zarr.codecs.ZstdCodec(level=1),
            config={"write_empty_chunks": True},  # spares it a scan of every chunk
        )
        for name, shape in (("images", (*WARP.shape, 3)), ("semantic", WARP.shape))
    ]


if __name__ == "__main__":
    JOB = pickle.loads(Path(sys.argv[1]).read_bytes())
    OUT, FORMAT = sys.argv[2:4]
    WARP = Warper(JOB["rays"])
    if FORMAT == "zarr":
        ARRAYS = zarr_arrays()
    else:
        for folder in "images", "masks":
            Path(OUT, folder).mkdir(parents=True)
    together = 8 if len(JOB["poses"][0][0]) > 1 else 1  # neighbours share their fillers
    with multiprocessing.get_context("fork").Pool(int(sys.argv[4])) as pool:
        for _ in pool.imap_unordered(work, range(len(JOB["poses"])), together):
            pass
