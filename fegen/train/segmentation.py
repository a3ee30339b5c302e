"""Score a segmenter as in Tables 2 to 4 of Blott et al., and by field angle."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from fegen.cameras import Camera
from fegen.errors import FegenError
from fegen.stores.reader import Store, open_store
from fegen.train.classes import BACKGROUND, class_table
from fegen.train.confusion import count, mean, plain, rates
from fegen.train.dewarp import segment_dewarped
from fegen.train.progress import progress, spread
from fegen.train.tables import markdown, percent

BAND_DEGREES = 15
_NO_RAY = 180 // BAND_DEGREES
_HEADINGS = {"iou": "IoU", "f1": "F1", "true_positive_rate": "TPR", "true_negative_rate": "TNR"}


class Segments(Protocol):
    classes: list[str]

    def segment(self, image: np.ndarray, size: tuple[int, int] | None = None) -> np.ndarray: ...


@dataclass(frozen=True)
class SegmentReport:
    classes: list[str]
    samples: int
    bands: dict[int, np.ndarray]
    """A confusion matrix for each band of field angles, from the axis outward."""

    @property
    def confusion(self) -> np.ndarray:
        return np.sum(list(self.bands.values()), axis=0)

    @property
    def mean_iou(self) -> float:
        return float(np.nanmean(rates(self.confusion).iou))

    def to_dict(self) -> dict[str, Any]:
        """Rates are fractions, and None where they are not defined."""
        confusion = self.confusion
        by_rate = vars(rates(confusion))
        return {
            "samples": self.samples,
            **{f"mean_{key}": mean(values) for key, values in by_rate.items()},
            "classes": [
                {"name": name, "pixels": int(confusion[value].sum())}
                | {key: plain(values[value]) for key, values in by_rate.items()}
                for value, name in enumerate(self.classes)
            ],
            "by_field_angle": [
                {
                    "degrees": [band * BAND_DEGREES, (band + 1) * BAND_DEGREES],
                    "pixels": int(counts.sum()),
                    "mean_iou": mean(rates(counts).iou),
                    "iou": [plain(value) for value in rates(counts).iou],
                }
                for band, counts in sorted(self.bands.items())
                if band != _NO_RAY
            ],
            "confusion": confusion.tolist(),
        }

    def table(self) -> str:
        report = self.to_dict()
        rows = [
            [each["name"], f"{each['pixels']:,}", *(percent(each[key]) for key in _HEADINGS)]
            for each in report["classes"]
        ]
        means = [percent(report[f"mean_{key}"]) for key in _HEADINGS]
        rows.append(["mean", f"{self.confusion.sum():,}", *means])
        angles = [
            ["{}-{}".format(*band["degrees"]), f"{band['pixels']:,}", percent(band["mean_iou"])]
            for band in report["by_field_angle"]
        ]
        return "\n\n".join(
            [
                markdown(["class", "pixels", *_HEADINGS.values()], rows),
                markdown(["degrees from the axis", "pixels", "mean IoU"], angles),
            ]
        )


def score_store(
    model: Segments, path: Path | str, *, dewarp: bool = False, most: int | None = None
) -> SegmentReport:
    """Score up to `most` samples, spread evenly over the store, at the store's own size."""
    store = open_store(path, ["semantic"])
    as_labelled = _store_values(model.classes, store.classes, store.path)
    indices = spread(len(store), most)
    bands: dict[int, np.ndarray] = {}
    for index in progress(indices, "scoring"):
        sample = store[index]
        assert sample.semantic is not None
        camera = _lens(store, sample.camera)
        labels = (
            segment_dewarped(model.segment, sample.image, camera)
            if dewarp
            else model.segment(sample.image)
        )
        truth, predicted = sample.semantic.ravel(), as_labelled[labels.ravel()]
        for band, pixels in _pixels_by_band(camera).items():
            counts = count(truth[pixels], predicted[pixels], len(store.classes))
            bands[band] = bands.get(band, 0) + counts
    bands = {band: counts for band, counts in bands.items() if counts.any()}
    if not bands:
        raise FegenError(f"{path} has no labelled pixel to score: all of them are ignored.")
    return SegmentReport(store.classes, len(indices), bands)


def _store_values(known: Sequence[str], labelled: Sequence[str], path: Path) -> np.ndarray:
    """By the model's class, the store's. What the store does not label is its background."""
    table = class_table(known, labelled, path)
    if len(set(table)) < len(known) and BACKGROUND not in labelled:
        raise FegenError(
            f"{path} lacks some of the model's classes, and has no {BACKGROUND!r} to count them "
            "as. Generate it with the training store's --classes."
        )
    values = np.full(len(known), labelled.index(BACKGROUND) if BACKGROUND in labelled else 0)
    values[table] = np.arange(len(table))
    return values


def _lens(store: Store, rendered_with: Camera) -> Camera:
    """An unwarped store holds real frames of the lens that it names."""
    return store.camera if store.manifest.settings.get("augment") == "none" else rendered_with


@lru_cache(maxsize=64)
def _pixels_by_band(camera: Camera) -> dict[int, np.ndarray]:
    degrees = np.degrees(np.arccos(camera.rays(np.float32)[..., 2].ravel().clip(-1, 1)))
    bands = np.nan_to_num(np.minimum(degrees // BAND_DEGREES, _NO_RAY - 1), nan=_NO_RAY)
    return {int(band): np.flatnonzero(bands == band).astype(np.int32) for band in np.unique(bands)}
