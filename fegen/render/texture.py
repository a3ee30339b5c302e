"""A photograph made ready for the kernels, once for all of its variants."""

import math
from collections import Counter
from functools import cached_property

import cv2
import numpy as np

from fegen.errors import BadRecord
from fegen.jit import kernel
from fegen.photograph import IGNORED, MAX_REGIONS, Photograph

# The kernels hold positions in float32, and byte offsets in int32.
_LONGEST_SIDE = 100_000
_MOST_PIXELS = 500_000_000


class Texture:
    """The kernels read through bare addresses, so this checks the arrays and keeps them alive."""

    def __init__(self, photograph: Photograph):
        self.photograph = photograph
        height, width = photograph.image.shape[:2]
        self.size = width, height
        if not (0 < width * height <= _MOST_PIXELS and max(self.size) <= _LONGEST_SIDE):
            raise BadRecord(
                f"image {photograph.source_id} is {width}x{height}; the limits are "
                f"{_LONGEST_SIDE:,} pixels a side and {_MOST_PIXELS:,} in all. Scale it down."
            )
        regions = photograph.regions
        if not regions.flags.forc:
            regions = np.ascontiguousarray(regions)
        if (
            photograph.image.shape != (*regions.shape, 3)
            or (photograph.image.dtype, regions.dtype) != (np.uint8, np.uint16)
            or not regions.max() < len(photograph.region_class) <= MAX_REGIONS
        ):
            raise BadRecord(f"image {photograph.source_id}: its labels do not fit its pixels.")
        self._regions = regions
        self.source = (width, height, regions.ctypes.data, *regions.strides[::-1])
        """The size, then the regions' address and their steps in bytes along x and y."""
        self.nbytes = regions.nbytes + photograph.image.nbytes * 4 // 3
        """Once the whole pyramid is made."""
        self._pyramid: list[np.ndarray] = []
        self._levels = np.zeros((max(1, (max(self.size) - 1).bit_length()), 3), np.int64)
        self._add_level(photograph.image)

    def levels(self, deepest: int) -> np.ndarray:
        """The address, width and height of the image and of each halving of it, to 2 pixels.

        Most variants need no halving, so those past number `deepest` may be zeros.
        """
        while len(self._pyramid) <= deepest:
            last = self._pyramid[-1]
            self._add_level(cv2.resize(last, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        return self._levels

    def _add_level(self, image: np.ndarray) -> None:
        height, width = image.shape[:2]
        if min(width, height) < 2:  # a bilinear read needs two pixels each way
            image = np.pad(image, ((0, int(height < 2)), (0, int(width < 2)), (0, 0)), "edge")
        image = np.ascontiguousarray(image)
        self._levels[len(self._pyramid)] = image.ctypes.data, *image.shape[1::-1]
        self._pyramid.append(image)

    @cached_property
    def membership(self) -> tuple[np.ndarray, np.ndarray]:
        """(starts, annotations): region r lies in annotations[starts[r] : starts[r + 1]]."""
        regions, annotations = self.photograph.members.T
        counts = np.bincount(regions, minlength=len(self.photograph.region_class))
        order = np.argsort(regions, kind="stable")
        return np.concatenate([[0], np.cumsum(counts)]), annotations[order].astype(np.int64)

    @cached_property
    def _region_areas(self) -> np.ndarray:
        areas = np.zeros(len(self.photograph.region_class), np.int64)
        _count(self._regions.ravel("K"), areas)
        return areas

    @cached_property
    def annotation_areas(self) -> list[float]:
        """In source pixels."""
        regions, annotations = self.photograph.members.T
        count = len(self.photograph.annotations)
        return np.bincount(annotations, self._region_areas[regions], count).tolist()

    def statistics(self) -> Counter[str]:
        """The source's pixels by class, and its instances by class and power of two of size."""
        counts: Counter[str] = Counter()
        classes = self.photograph.region_class.tolist()
        for label, area in zip(classes, self._region_areas.tolist(), strict=True):
            if label != IGNORED:
                counts[f"pixels/{label}"] += area
        for each, area in zip(self.photograph.annotations, self.annotation_areas, strict=True):
            if each.thing and area:
                counts[f"instances/{each.category}/{int(math.log2(area) / 2)}"] += 1
        return +counts


@kernel
def _count(values: np.ndarray, counts: np.ndarray) -> None:
    start = 0
    for i in range(1, len(values)):
        if values[i] != values[i - 1]:
            counts[values[i - 1]] += i - start
            start = i
    counts[values[-1]] += len(values) - start
