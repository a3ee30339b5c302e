"""The experiment's tables: mean and standard deviation over the seeds that are done."""

from collections.abc import Callable, Iterator
from statistics import mean, stdev
from typing import Any

from fegen.train.tables import markdown, percent
from pipelines.segmentation.bench import Bench
from pipelines.segmentation.protocol import Cell

Report = dict[str, Any]
Scores = dict[Cell, list[Report]]
Figure = Callable[[Report], float | None]

_TITLES = {
    "augmentation": "Augmentations, on fisheye variants of the test photographs (Table 3)",
    "rectilinear": "The same networks on the test photographs as they are",
    "camera": "The right camera against the wrong one, on dome variants (Table 4)",
    "real": "Real ceiling frames, against ellipses in their boxes",
    "defaults": "Mount and fill, on variants of the validation photographs",
}
_RATES = {"IoU": "iou", "F1": "f1", "TPR": "true_positive_rate", "TNR": "true_negative_rate"}


def tables(bench: Bench) -> str:
    parts = []
    for comparison in bench.protocol.comparisons:
        scores = {
            cell: reports
            for cell in bench.protocol.cells(comparison)
            if (reports := [r for seed in bench.protocol.seeds if (r := bench.scored(cell, seed))])
        }
        if scores:
            parts += [f"## {_TITLES[comparison]}", *_tables(comparison, scores)]
    return "\n\n".join(parts)


def _tables(comparison: str, scores: Scores) -> Iterator[str]:
    means = {f"mean {name}": _key(f"mean_{key}") for name, key in _RATES.items()}
    person = {f"person {name}": _of_class("person", key) for name, key in _RATES.items()}
    both = {"mean IoU": means["mean IoU"], "person IoU": person["person IoU"]}
    figures = {
        "augmentation": both | means,
        "rectilinear": both,
        "camera": person | both,
        "real": person,
        "defaults": both,
    }
    yield _by_arm(scores, figures[comparison])
    first = next(iter(scores.values()))[0]
    if comparison == "augmentation":
        classes = {each["name"]: _of_class(each["name"], "iou") for each in first["classes"]}
        yield _by_figure("IoU", scores, classes)
    if comparison in ("augmentation", "camera"):
        person_value = [each["name"] for each in first["classes"]].index("person")
        bands = {
            "{}-{}".format(*band["degrees"]): _in_band(number, person_value)
            for number, band in enumerate(first["by_field_angle"])
        }
        yield _by_figure("person IoU at degrees", scores, bands)


def _by_arm(scores: Scores, figures: dict[str, Figure]) -> str:
    rows = [
        [_label(cell), cell.on, len(reports), *(_spread(reports, f) for f in figures.values())]
        for cell, reports in scores.items()
    ]
    return markdown(["trained on", "scored on", "seeds", *figures], rows)


def _by_figure(corner: str, scores: Scores, figures: dict[str, Figure]) -> str:
    rows = [
        [name, *(_spread(reports, figure) for reports in scores.values())]
        for name, figure in figures.items()
    ]
    return markdown([corner, *map(_label, scores)], rows)


def _spread(reports: list[Report], figure: Figure) -> str:
    values = [value for report in reports if (value := figure(report)) is not None]
    if len(values) < 2:
        return percent(values[0] if values else None)
    return f"{percent(mean(values))} ± {percent(stdev(values))}"


def _label(cell: Cell) -> str:
    return cell.arm + (", de-warped" if cell.dewarp else "")


def _key(key: str) -> Figure:
    return lambda report: report[key]


def _of_class(name: str, key: str) -> Figure:
    return lambda report: next(each[key] for each in report["classes"] if each["name"] == name)


def _in_band(number: int, value: int) -> Figure:
    return lambda report: report["by_field_angle"][number]["iou"][value]
