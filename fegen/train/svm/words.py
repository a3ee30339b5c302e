"""A vocabulary of visual words, and an image as a bag of them."""

from collections.abc import Sequence

import numpy as np

from fegen.errors import FegenError

_SAMPLE = 200_000  # descriptors; over 130 for each of 1,500 words
_BATCH = 4096
_PASSES = 3


def learn_vocabulary(images: Sequence[np.ndarray], words: int, seed: int) -> np.ndarray:
    """(words, 128) k-means centres, from a bounded sample that draws evenly on the images."""
    from sklearn.cluster import MiniBatchKMeans

    random = np.random.default_rng(seed)
    share = -(-_SAMPLE // len(images))
    sample = np.concatenate([random.permutation(each)[:share] for each in images])
    if len(sample) < words:
        raise FegenError(
            f"the images have {len(sample):,} features in all, too few for {words:,} words. "
            "Lower --words, or use more or larger images."
        )
    means = MiniBatchKMeans(
        words,
        init="random",
        n_init=1,
        batch_size=_BATCH,
        max_iter=_PASSES,
        max_no_improvement=None,
        compute_labels=False,
        random_state=int(random.integers(2**32)),
    )
    return means.fit(sample.astype(np.float32)).cluster_centers_


def bags(images: Sequence[np.ndarray], vocabulary: np.ndarray) -> np.ndarray:
    """(N, words): the square root of each word's share of each image's descriptors.

    The root (Hellinger's map) keeps a repeated texture from drowning the rest.
    """
    # The nearest word has the largest d.w - |w|^2 / 2, which is one matrix product.
    columns, halves = np.ascontiguousarray(vocabulary.T), np.square(vocabulary).sum(axis=1) / 2
    counts = np.zeros((len(images), len(vocabulary)), np.float32)
    for row, descriptors in zip(counts, images, strict=True):
        for start in range(0, len(descriptors), _BATCH):
            nearness = descriptors[start : start + _BATCH].astype(np.float32) @ columns
            nearness -= halves
            row += np.bincount(nearness.argmax(axis=1), minlength=len(row))
    counts /= np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return np.sqrt(counts, out=counts)
