"""Training curves and confusion matrices, drawn with no display."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

_MOST_NAMED = 40
"""More classes than this leave no room for names and counts."""


def plot_curves(history: Sequence[Mapping[str, float]], metric: str, path: Path) -> None:
    from matplotlib.figure import Figure

    columns = [key for key in ("loss", metric) if any(key in row for row in history)]
    figure = Figure(figsize=(5 * len(columns), 3.5), layout="constrained")
    for axes, key in zip(figure.subplots(1, len(columns), squeeze=False)[0], columns, strict=True):
        rows = [row for row in history if key in row]
        axes.plot([row["step"] for row in rows], [row[key] for row in rows], marker=".")
        axes.set(xlabel="step", title="training loss" if key == "loss" else f"validation {key}")
        axes.set_ylim(bottom=0)
        axes.grid(alpha=0.3)
    figure.savefig(path, format="png")


def plot_confusion(confusion: np.ndarray, classes: Sequence[str], path: Path) -> None:
    """Each row as percentages of its class. Classes that never occur are left out."""
    from matplotlib.figure import Figure

    shown = np.flatnonzero(confusion.sum(0) + confusion.sum(1))
    counts = confusion[np.ix_(shown, shown)]
    shares = 100 * counts / counts.sum(1, keepdims=True).clip(min=1)
    side = 3.5 + 0.35 * min(len(shown), _MOST_NAMED)
    figure = Figure(figsize=(side + 1, side), layout="constrained")
    axes = figure.subplots()
    picture = axes.imshow(shares, cmap="Blues", vmin=0, vmax=100)
    figure.colorbar(picture, label="% of the true class", shrink=0.8)
    axes.set(xlabel="predicted", ylabel="true")
    if len(shown) <= _MOST_NAMED:
        names, ticks = [classes[value][:40] for value in shown.tolist()], range(len(shown))
        axes.set_xticks(ticks, names, rotation=45, ha="right", parse_math=False)
        axes.set_yticks(ticks, names, parse_math=False)
        for row, column in np.argwhere(shares >= 0.5):
            share = shares[row, column]
            colour = "white" if share > 50 else "black"
            axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=colour, size=8)
    figure.savefig(path)
