"""From a store to a saved classifier: descriptors, vocabulary, bags of words, SVM."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from fegen.errors import FegenError
from fegen.stores.reader import Store, open_store
from fegen.train.svm.cache import described
from fegen.train.svm.classifier import Classifier, Details
from fegen.train.svm.features import FEATURES
from fegen.train.svm.machine import train_machine
from fegen.train.svm.words import bags, learn_vocabulary

CACHE_FOLDER = "sift-cache"
MOST_WORDS = 20_000
MOST_CLASSES = 300  # 44,850 contests
MOST_PER_CLASS = 5_000  # the kernel of two such classes takes 1.2 GB


@dataclass(frozen=True)
class Fitted:
    classifier: Classifier
    extracted: int
    """How many images were not in the cache."""
    extraction_seconds: float
    """The CPU time that they took."""


def fit(
    store_path: str | os.PathLike[str],
    run_dir: str | os.PathLike[str],
    *,
    words: int = 1000,
    seed: int = 0,
    features: str = "srd-sift",
    per_class: int = MOST_PER_CLASS,
    penalty: float = 10.0,
    cache: str | os.PathLike[str] | None = None,
    workers: int | None = None,
) -> Fitted:
    """Train on at most `per_class` images of each class, and save the model in `run_dir`.

    `penalty` is the SVM's C. Descriptors are kept in `cache`, by default `sift-cache` beside
    `run_dir`, where runs with other vocabularies find them.
    """
    if features not in FEATURES:
        raise FegenError(f"features is {features!r}; use {' or '.join(FEATURES)}.")
    for name, value, least, most in (
        ("words", words, 2, MOST_WORDS),
        ("per_class", per_class, 1, MOST_PER_CLASS),
        ("penalty", penalty, 1e-6, 1e6),
        ("workers", workers or 1, 1, 4096),
    ):
        if not least <= value <= most:
            raise FegenError(f"{name} is {value}; it must lie within {least:g} to {most:g}.")
    store, run = open_store(store_path, ["class"]), Path(run_dir).absolute()
    indices, labels = balanced(store, per_class)
    if not 2 <= (present := len(set(labels))) <= MOST_CLASSES:
        raise FegenError(
            f"the SVM tells 2 to {MOST_CLASSES} classes apart, but {store.path} has images of "
            f"{present:,}. Generate a store from another number of class folders."
        )
    images = described(store, indices, Path(cache or run.parent / CACHE_FOLDER), features, workers)
    vocabulary = learn_vocabulary(images, words, seed)
    rows = bags(images, vocabulary)
    machine = train_machine(rows, labels, penalty)
    accuracy = float(np.mean(machine.labels[machine.scores(rows).argmax(axis=1)] == labels))
    details = Details(store.classes, features, max(store.layout.size), len(rows), accuracy)
    classifier = Classifier(details, vocabulary, machine)
    run.mkdir(parents=True, exist_ok=True)
    classifier.save(run)
    return Fitted(classifier, images.extracted, images.seconds)


def balanced(store: Store, per_class: int) -> tuple[list[int], np.ndarray]:
    """The indices and labels of at most `per_class` samples of each class.

    Every photograph gives one variant before any gives two, and a smaller choice is part of
    every larger one.
    """
    variants = store.layout.variants
    photographs = []
    for first in range(0, len(store), variants):
        _, _, label, views = store.record(first)
        if label is not None:
            photographs.append((xxh3_64_intdigest(str(views[0].source_id).encode()), first, label))
    photographs.sort()
    taken: Counter[int] = Counter()
    chosen = {}
    for variant in range(variants):
        for _, first, label in photographs:
            if taken[label] < per_class:
                taken[label] += 1
                chosen[first + variant] = label
    indices = sorted(chosen)
    return indices, np.array([chosen[i] for i in indices], np.int64)
