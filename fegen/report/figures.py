"""A survey's counts as the rows, bars and maps that the page shows."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageDraw

from fegen.report.style import INK, PAPER, font
from fegen.report.survey import SIZE_BINS, Survey

_MOST_ROWS = 500


@dataclass(frozen=True)
class Share:
    value: float
    shift: float = 0
    """From -1 to 1: a quarter of the source's share or less, to four times it or more."""


@dataclass(frozen=True)
class BalanceRow:
    name: str
    source: float
    overall: Share
    bands: list[Share | None]


@dataclass(frozen=True)
class Balance:
    rows: list[BalanceRow]
    """Classes that the source or the samples have, the commonest first."""
    has_source: bool
    scale: float
    """The share at which a bar is full."""
    hidden: int
    missing: list[str]
    """Classes of the source that the samples lack."""


@dataclass(frozen=True)
class Histogram:
    title: str
    count: int
    median: float
    """The side of a square of the median area, in pixels, interpolated within its bin."""
    shares: list[float]


@dataclass(frozen=True)
class Sizes:
    source: Histogram | None
    panels: list[Histogram]
    ticks: dict[int, int]
    """The side in pixels at each edge of the bins."""
    tallest: float


def band_names(survey: Survey) -> list[str]:
    ends = [band * survey.step for band in range(survey.bands)]
    return [f"{end}\N{EN DASH}{end + survey.step}°" for end in ends[:-1]] + [f"{ends[-1]}°+"]


def balance(survey: Survey, counts: np.ndarray, kind: str) -> Balance | None:
    """Each class's share of (classes, bands) `counts`, beside its share of the source's `kind`."""
    names = survey.store.classes
    source = _of_source(survey, kind, 0, len(names))
    if not (counts.any() or source.any()):
        return None
    expected, overall = _shares(source), _shares(counts.sum(axis=1))
    by_band = [_shares(column) if column.any() else None for column in counts.T]
    order = [k for k in np.lexsort((-overall, -expected)) if expected[k] or overall[k]]

    def share(value: float, label: int) -> Share:
        ratio = value / expected[label] if expected[label] else 1
        return Share(value, math.log(min(max(ratio, 0.25), 4), 4))

    rows = [
        BalanceRow(
            names[k],
            expected[k],
            share(overall[k], k),
            [None if band is None else share(band[k], k) for band in by_band],
        )
        for k in order[:_MOST_ROWS]
    ]
    # The background would dwarf every other bar, so it may have none.
    scale = np.maximum(expected, overall)[int(kind == "pixels") :].max(initial=0) or 1
    missing = [names[k] for k in order if not overall[k]]
    return Balance(rows, bool(source.any()), scale, len(order) - len(rows), missing)


def sizes(survey: Survey) -> Sizes | None:
    """Histograms of object size: the source's, all samples', and each band's."""
    if not survey.sizes.any():
        return None
    source, overall = _of_source(survey, "instances", 1, SIZE_BINS), survey.sizes.sum(axis=1)
    used = np.flatnonzero(source + overall)
    bins = range(used[0], used[-1] + 1)

    def histogram(title: str, counts: np.ndarray) -> Histogram:
        shares = _shares(counts)
        middle = int(np.searchsorted(shares.cumsum(), 0.5))
        side = middle + 1 - (shares[: middle + 1].sum() - 0.5) / shares[middle]
        return Histogram(title, int(counts.sum()), 2**side, shares[bins].tolist())

    columns = zip(["All angles", *band_names(survey)], [overall, *survey.sizes.T], strict=True)
    panels = [histogram(title, counts) for title, counts in columns if counts.any()]
    reference = histogram("Source", source) if source.any() else None
    ticks = {k: 2**b for k, b in enumerate([*bins, bins.stop])}
    tallest = max(max(each.shares) for each in [*panels, reference] if each)
    return Sizes(reference, panels, ticks, tallest)


def by_angle(survey: Survey, counts: np.ndarray) -> list[tuple[float, float]]:
    """(degrees, mean share of samples) of an (h, w) map, in rings a tenth of a band wide."""
    seen = np.isfinite(survey.angles)
    ring = (survey.angles[seen] * 10 / survey.step).astype(np.intp)
    points, totals = np.bincount(ring), np.bincount(ring, counts[seen])
    return [
        ((k + 0.5) * survey.step / 10, totals[k] / points[k] / survey.samples)
        for k in np.flatnonzero(points)
    ]


def heat_map(survey: Survey, counts: np.ndarray) -> tuple[Image.Image, float]:
    """An (h, w) map in colour with a ring at each band's edge, and the share that is brightest."""
    top = max(1, math.ceil(20 * counts.max() / survey.samples)) / 20
    levels = (counts * (255 / survey.samples / top)).astype(np.uint8)
    pixels = cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS)[..., ::-1].copy()
    pixels[np.isnan(survey.angles)] = PAPER
    zoom = math.ceil(640 / max(levels.shape))
    size = zoom * levels.shape[1], zoom * levels.shape[0]
    pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)
    angles = cv2.resize(survey.angles, size, interpolation=cv2.INTER_LINEAR)
    band = survey.band_of(angles)
    rings = np.diff(band, axis=0, prepend=band[:1]) != 0
    rings |= np.diff(band, axis=1, prepend=band[:, :1]) != 0
    pixels[rings] = pixels[rings] // 3 + 160
    picture = Image.fromarray(pixels)
    draw, row = ImageDraw.Draw(picture), size[1] // 2
    for x in np.flatnonzero(np.diff(band[row]) == 1):
        text = f"{band[row, x + 1] * survey.step}"
        draw.text(
            (min(int(x), size[0] - 18), row),
            text,
            INK,
            font(text, 22),
            "mm",
            stroke_width=2,
            stroke_fill=PAPER,
        )
    return picture, top


def _of_source(survey: Survey, kind: str, field: int, length: int) -> np.ndarray:
    """Totals by one field of the counters `pixels/<label>` or `instances/<label>/<size bin>`."""
    totals = np.zeros(length)
    for key, count in survey.store.manifest.statistics.items():
        counted, *fields = key.split("/")
        if counted == kind:
            totals[int(fields[field])] += count
    return totals


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / max(1, counts.sum())
