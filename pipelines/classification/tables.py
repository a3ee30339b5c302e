"""The comparison's results as Markdown, with the paper's figures in brackets."""

from collections.abc import Callable, Iterator

from fegen.train.tables import markdown, percent
from pipelines.classification.steps import Result

Cells = dict[tuple[str, int, int], Result]

_NAMES = {"srd-sift": "sRD-SIFT", "sift": "SIFT"}
_PAPER_CELLS = [(images, words) for images in (300, 500, 800) for words in (600, 1000, 1500)]
_PAPER_TRAINING = ["79.65", "87.56", "93.33", "61.75", "78.83", "84.47", "53.54", "67.16", "77.73"]
_PAPER_HOURS = [f"{hours} h" for hours in (7, 12, 20, 20, 37, 59, 59, 102, 162)]
_PAPER_TEST = ["15.41", "13.61", "12.5", "19.16", "17.16", "15.41", "19.89", "18.33", "15.98"]


def report(cells: Cells, networks: dict[str, Result]) -> str:
    parts = ["The paper's figures are in brackets. They come from other data and hardware."]
    if cells:
        parts += _svm_tables(cells)
    if networks:
        parts += _network_tables(networks)
    parts += _summary(cells, networks)
    return "\n\n".join(parts) + "\n"


def _svm_tables(cells: Cells) -> Iterator[str]:
    def seconds(features: str, cell: Result) -> str:
        """What the cell would cost alone: its own fit, and extraction at the measured rate."""
        alike = [each for key, each in cells.items() if key[0] == features and each["extracted"]]
        if not alike:
            return "-"
        rate = sum(c["extraction_seconds"] for c in alike) / sum(c["extracted"] for c in alike)
        return f"{cell['fit_seconds'] + rate * cell['images']:.0f} s"

    yield "### SVM: training accuracy, % (the paper's Table 1)"
    yield _grid(cells, lambda _, cell: percent(cell["training_accuracy"]), _PAPER_TRAINING)
    yield "### SVM: CPU time to train, extraction included (Table 2)"
    yield _grid(cells, seconds, _PAPER_HOURS)
    yield "### SVM: test accuracy, % (Table 3)"
    yield _grid(cells, lambda _, cell: percent(cell["tests"][0]["top1"]), _PAPER_TEST)
    largest = cells[_largest(cells, "srd-sift")]
    yield (
        f"The largest sRD-SIFT cell, with {largest['images']:,} training images "
        f"({largest['extracted']:,} of them not cached) and {largest['tests'][0]['samples']:,} "
        f"test images, took {largest['process_seconds']:.0f} s of CPU time in all and "
        f"{largest['peak_bytes'] / 1e9:.2f} GB at its peak."
    )


def _grid(cells: Cells, figure: Callable[[str, Result], str], published: list[str]) -> str:
    paper = dict(zip(_PAPER_CELLS, published, strict=True))
    counts, sizes = sorted({key[1] for key in cells}), sorted({key[2] for key in cells})

    def text(features: str, count: int, size: int) -> str:
        ours = figure(features, cells[features, count, size])
        beside = features == "srd-sift" and (count, size) in paper
        return f"{ours} ({paper[count, size]})" if beside else ours

    return markdown(
        ["features", "images a class", *(f"{size:,} words" for size in sizes)],
        (
            [name, count, *(text(features, count, size) for size in sizes)]
            for features, name in _NAMES.items()
            for count in counts
        ),
    )


def _network_tables(networks: dict[str, Result]) -> Iterator[str]:
    arms = list(networks.values())
    if rates := list(arms[0]["trials"]):
        yield "### ResNet-50: validation top-1 after a short trial, %"
        yield markdown(
            ["trained on", *(f"lr {rate:g}" for rate in rates)],
            ([name, *map(percent, arm["trials"].values())] for name, arm in networks.items()),
        )
    yield "### ResNet-50: multi-style test top-1 by class, % (Table 4)"
    yield markdown(
        ["class", *(f"trained on {name}" for name in networks)],
        (
            [rows[0]["name"], *(percent(row["top1"]) for row in rows)]
            for rows in zip(*(arm["tests"][0]["classes"] for arm in arms), strict=True)
        ),
    )


def _summary(cells: Cells, networks: dict[str, Result]) -> Iterator[str]:
    models = {}
    for features, name in _NAMES.items() if cells else ():
        key = _largest(cells, features)
        models[f"{name} + SVM, {key[1]} images a class, {key[2]:,} words"] = cells[key]
    for name, arm in networks.items():
        models[f"ResNet-50 on {name}, lr {arm['lr']:g}, {arm['fit_seconds']:.0f} s of CPU"] = arm
    rows = []
    for name, result in models.items():
        test, *others = result["tests"]
        interval = " to ".join(map(percent, test["interval"]))
        originals = percent(others[0]["top1"] if others else None)
        rows.append([name, percent(test["top1"]), interval, percent(test["top3"]), originals])
    yield f"### All models on {test['samples']:,} views of {test['photographs']:,} photographs, %"
    yield markdown(["model", "top-1", "95% interval", "top-3", "top-1 on the originals"], rows)
    yield "The paper's top-1: 15.98 for its largest SVM, and 89.98 for its ResNet-50."


def _largest(cells: Cells, features: str) -> tuple[str, int, int]:
    return max(key for key in cells if key[0] == features)
