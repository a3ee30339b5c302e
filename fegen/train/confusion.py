"""The rates that follow from one confusion matrix: rows are the truth, columns the prediction."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Rates:
    """By class; NaN where a rate's denominator is zero."""

    iou: np.ndarray
    f1: np.ndarray
    true_positive_rate: np.ndarray
    true_negative_rate: np.ndarray


def count(truth: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """A true value past the last class is ignored."""
    counted = truth < classes
    cells = truth[counted].astype(np.intp) * classes + predicted[counted]
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def rates(confusion: np.ndarray) -> Rates:
    hits = np.diag(confusion)
    true, predicted, total = confusion.sum(1), confusion.sum(0), confusion.sum()
    with np.errstate(invalid="ignore"):
        return Rates(
            iou=hits / (true + predicted - hits),
            f1=2 * hits / (true + predicted),
            true_positive_rate=hits / true,
            true_negative_rate=(total - true - predicted + hits) / (total - true),
        )


def mean(values: np.ndarray) -> float | None:
    """Of the values that are defined, if any is."""
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else None


def plain(value: float) -> float | None:
    """JSON has no NaN."""
    return None if np.isnan(value) else float(value)
