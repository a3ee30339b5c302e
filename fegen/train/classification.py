"""Score a classifier as in Table 4 and Figure 5 of the second paper."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from fegen.cameras import Camera
from fegen.errors import FegenError
from fegen.stores.reader import open_store
from fegen.train.classes import class_table
from fegen.train.confusion import count, plain, rates
from fegen.train.plots import plot_confusion
from fegen.train.progress import progress, spread
from fegen.train.tables import markdown, percent

Tag = TypeVar("Tag")
_BATCH, _BATCH_PIXELS = 32, 32_000_000


class Classifies(Protocol):
    @property
    def classes(self) -> Sequence[str]: ...

    def scores(self, images: Sequence[np.ndarray], cameras: Sequence[Camera | None]) -> np.ndarray:
        """(N, classes), higher for the likelier. A camera of None is a photograph of any lens."""


@dataclass(frozen=True)
class ClassReport:
    classes: list[str]
    confusion: np.ndarray
    in_top3: np.ndarray
    """By class, how many of its images have it among their three best scores."""

    @classmethod
    def of(cls, scores: np.ndarray, truth: ArrayLike, classes: Sequence[str]) -> Self:
        """From (N, classes) scores and N true values."""
        return cls.of_ranks(best(scores), np.asarray(truth), classes)

    @classmethod
    def of_ranks(cls, ranked: np.ndarray, truth: np.ndarray, classes: Sequence[str]) -> Self:
        found = truth[(ranked == truth[:, None]).any(axis=1)]
        confusion = count(truth, ranked[:, 0], len(classes))
        return cls(list(classes), confusion, np.bincount(found, minlength=len(classes)))

    @property
    def top1(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def top3(self) -> float:
        return float(self.in_top3.sum() / self.confusion.sum())

    def to_dict(self) -> dict[str, Any]:
        """Rates are fractions, and None for a class with no image."""
        totals, top1 = self.confusion.sum(1).tolist(), rates(self.confusion).true_positive_rate
        return {
            "samples": sum(totals),
            "top1": self.top1,
            "top3": self.top3,
            "classes": [
                {
                    "name": name,
                    "samples": total,
                    "correct": int(self.confusion[value, value]),
                    "top1": plain(top1[value]),
                    "top3": int(self.in_top3[value]) / total if total else None,
                }
                for value, (name, total) in enumerate(zip(self.classes, totals, strict=True))
            ],
            "confusion": self.confusion.tolist(),
        }

    def table(self) -> str:
        report = self.to_dict()
        overall: dict[str, Any] = report | {"name": "overall", "correct": self.confusion.trace()}
        rows = [
            [c["name"], f"{c['correct']}/{c['samples']}", percent(c["top1"]), percent(c["top3"])]
            for c in (*report["classes"], overall)
            if c["samples"]
        ]
        return markdown(["class", "correct", "top-1", "top-3"], rows)

    def plot(self, path: Path | str) -> None:
        plot_confusion(self.confusion, self.classes, Path(path))


def score_store(model: Classifies, path: Path | str, *, most: int | None = None) -> ClassReport:
    """Score up to `most` samples, spread evenly over the store."""
    store = open_store(path, ["class"])
    table = class_table(model.classes, store.classes, store.path)
    samples = (store[index] for index in progress(spread(len(store), most), "scoring"))
    return score(model, ((s.image, s.camera, int(table[s.image_class])) for s in samples))


def score(
    model: Classifies, images: Iterable[tuple[np.ndarray, Camera | None, int]]
) -> ClassReport:
    """Score (image, camera, the model's value for its true class) triples."""
    results = [(truth, best(scores)) for truth, scores in classified(model, images)]
    if not results:
        raise FegenError("There is no image to score.")
    truth, ranked = map(np.array, zip(*results, strict=True))
    return ClassReport.of_ranks(ranked, truth, model.classes)


def best(scores: np.ndarray) -> np.ndarray:
    """The three likeliest classes, best first."""
    return np.argsort(-scores, kind="stable")[..., :3].copy()


def classified(
    model: Classifies, images: Iterable[tuple[np.ndarray, Camera | None, Tag]]
) -> Iterator[tuple[Tag, np.ndarray]]:
    """Each image's tag with its scores, worked out in batches of bounded memory."""
    remaining = iter(images)
    for first in remaining:
        batch, pixels = [first], first[0].size // 3
        while len(batch) < _BATCH and pixels < _BATCH_PIXELS and (more := [*islice(remaining, 1)]):
            batch += more
            pixels += more[0][0].size // 3
        pictures, cameras, tags = zip(*batch, strict=True)
        yield from zip(tags, model.scores(list(pictures), list(cameras)), strict=True)
