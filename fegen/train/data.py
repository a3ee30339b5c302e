"""What a network is shown. Draw number n is the same whatever came before, so runs resume."""

from functools import lru_cache

import numpy as np
from torch.utils.data import Dataset

from fegen.errors import FegenError
from fegen.stores.reader import Store
from fegen.train.border import classifier_input
from fegen.train.progress import spread
from fegen.train.settings import FitSettings

IGNORED = -100
"""PyTorch's `ignore_index`."""
_ON_OBJECT = 0.5
"""The share of crops that are centred on a pixel of any class but 0."""
_COUNTED_SAMPLES = 1000


class Draws(Dataset[tuple[np.ndarray, np.ndarray]]):
    """(image, target) pairs without end: every sample once, then again in another order."""

    def __init__(self, store: Store, settings: FitSettings):
        self.store, self.settings = store, settings

    def __getitem__(self, draw: int) -> tuple[np.ndarray, np.ndarray]:
        seed, side = self.settings.seed, self.settings.input_size
        epoch, place = divmod(draw, len(self.store))
        sample = self.store[int(_order(len(self.store), seed, epoch)[place])]
        if side:
            return classifier_input(sample.image, sample.camera, side), np.array(sample.image_class)
        assert sample.semantic is not None
        classes, rng = len(self.store.classes), np.random.default_rng([seed, 1, draw])
        window = crop_window(sample.semantic, classes, self.settings.crop or 0, rng)
        target = sample.semantic[window].astype(np.int64)
        target[target >= classes] = IGNORED
        return sample.image[window].copy(), target


def crop_window(
    mask: np.ndarray, classes: int, side: int, rng: np.random.Generator
) -> tuple[slice, ...]:
    """A square around a labelled pixel, within the frame: a crop of the border teaches nothing."""
    if not side:
        return np.s_[:, :]
    labelled = mask < classes
    objects = labelled & (mask > 0)
    pixels = np.flatnonzero(objects if rng.random() < _ON_OBJECT and objects.any() else labelled)
    centre = np.unravel_index(rng.choice(pixels) if len(pixels) else 0, mask.shape)
    starts = (
        max(0, min(int(middle) - side // 2, length - side))
        for middle, length in zip(centre, mask.shape, strict=True)
    )
    return tuple(slice(start, start + side) for start in starts)


def class_weights(store: Store) -> np.ndarray:
    """1 / ln(1.02 + the class's share), as in ENet: from 1.4 for the commonest to 50."""
    classes = len(store.classes)
    counts = np.zeros(classes)
    for index in spread(len(store), _COUNTED_SAMPLES):
        semantic = "semantic" in store.labels
        values = store.array(index, "semantic") if semantic else np.array(store.record(index)[2])
        counts += np.bincount(values.ravel(), minlength=classes)[:classes]
    if not counts.any():
        raise FegenError(f"{store.path} has no labelled pixel to learn from.")
    return (1 / np.log(1.02 + counts / counts.sum())).astype(np.float32)


@lru_cache(maxsize=2)
def _order(length: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng([seed, 0, epoch]).permutation(length)
