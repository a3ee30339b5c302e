"""Count what a store's samples hold, by place in the frame and by field angle."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fegen.report.angles import angles_at, field_angles
from fegen.sample import Instance
from fegen.stores.reader import Store

_GRID = 320  # pixels are counted at no more points than this along the frame's longer side
_MOST_BANDS = 6
_DARK = 8  # the grey level below which JPEG leaves an empty pixel
SIZE_BINS = 16
"""Bin b holds the areas of squares whose side is at least 2**b pixels, and under twice that."""


@dataclass
class Survey:
    """Counts over some of a store's samples. Bands of field angle are the last axis."""

    store: Store
    samples: int
    step: int
    """Degrees in each band."""
    angles: np.ndarray
    """(h, w): the field angle at each point of the grid, for the store's camera."""
    covered: np.ndarray
    """(h, w): the samples in which the point is labelled or, with no masks, shows a photograph."""
    occupied: np.ndarray
    """(h, w): the samples in which the point is of any class but the background."""
    pixels: np.ndarray
    """(classes, bands): points of the grid."""
    instances: np.ndarray
    """(classes, bands), by the angle at the middle of each one's mask."""
    sizes: np.ndarray
    """(SIZE_BINS, bands)."""
    images: np.ndarray
    """(classes,): samples by their image's class."""
    empty: int = 0
    """Samples with nothing but background."""
    cut: int = 0
    """Instances of which less than half is in view."""

    @property
    def bands(self) -> int:
        return self.pixels.shape[1]

    def band_of(self, angles: np.ndarray) -> np.ndarray:
        # Jittered lenses reach a little past the store's own, and a mask's middle may round to
        # just outside the lens: both count towards the last band.
        return np.fmin(angles / self.step, self.bands - 1).astype(np.intp)


def survey(store: Store, indices: Sequence[int]) -> Survey:
    shrink = min(1, _GRID / max(store.layout.size))
    grid = width, height = tuple(max(1, round(side * shrink)) for side in store.layout.size)
    # A baseline store's samples have a flat camera, not the one that was asked for.
    angles = field_angles(store.cameras[0] if len(store.cameras) == 1 else store.camera, grid)
    widest = float(np.nan_to_num(angles).max())
    step = next(step for step in (1, 2, 5, 10, 15, 20, 30) if widest <= step * _MOST_BANDS)
    classes, bands = len(store.classes), max(1, math.ceil(widest / step - 0.25))

    def zeros(*shape: int) -> np.ndarray:
        return np.zeros(shape, np.int64)

    counts = Survey(
        store,
        len(indices),
        step,
        angles,
        covered=zeros(height, width),
        occupied=zeros(height, width),
        pixels=zeros(classes, bands),
        instances=zeros(classes, bands),
        sizes=zeros(SIZE_BINS, bands),
        images=zeros(classes),
    )
    columns, rows = (
        ((np.arange(n) + 0.5) * full / n).astype(np.intp)
        for n, full in zip(grid, store.layout.size, strict=True)
    )
    # Camera by camera, so that each one's angles are worked out once.
    for i in sorted(indices, key=lambda i: store.cameras.index(store.record(i)[1])):
        _count(counts, i, rows, columns)
    return counts


def _count(counts: Survey, i: int, rows: np.ndarray, columns: np.ndarray) -> None:
    store = counts.store
    _, camera, image_class, _ = store.record(i)
    instances, segments = store.objects(i)
    things = [each for each in segments or instances or () if each.thing]
    if "semantic" in store.labels:
        mask = store.array(i, "semantic")[rows][:, columns]
        covered = mask < len(store.classes)
        occupied = covered & (mask > 0)
        band = counts.band_of(field_angles(camera, (len(columns), len(rows)))[covered])
        found = np.bincount(mask[covered].astype(np.intp) * counts.bands + band)
        counts.pixels.reshape(-1)[: len(found)] += found
    else:
        covered = store.array(i, "image")[rows][:, columns].max(axis=2) >= _DARK
        occupied = np.zeros_like(covered)
    for each in things:
        if "semantic" not in store.labels or not each.has_mask:  # a mere box is ignored in masks
            occupied |= each.mask[rows][:, columns]
    counts.covered += covered
    counts.occupied += occupied
    counts.empty += not (things or occupied.any())
    if things:
        band = counts.band_of(angles_at(camera, np.array([_middle(each) for each in things])))
        for each, at in zip(things, band.tolist(), strict=True):
            counts.instances[each.category, at] += 1
            counts.sizes[(each.area.bit_length() - 1) // 2, at] += 1
            counts.cut += each.visible_fraction < 0.5
    if image_class is not None:
        counts.images[image_class] += 1


def _middle(instance: Instance) -> tuple[float, float]:
    y, first, last = instance.runs.T.astype(float)
    weights = (last - first) / instance.area
    return weights @ (first + last - 1) / 2, weights @ y
