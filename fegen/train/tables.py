"""Tables that read well in a terminal and paste into Markdown."""

import math
from collections.abc import Iterable, Sequence


def markdown(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """The first column is set left and the others right."""
    cells = [[_text(cell) for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(
        "| " + " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) + " |"
        for first, *rest in (cells[0], rule, *cells[1:])
    )


def percent(fraction: float | None) -> str:
    return "-" if fraction is None or math.isnan(fraction) else f"{100 * fraction:.1f}"


def _text(cell: object) -> str:
    """Class names are users' text: none may end a cell, open a tag or steer the terminal."""
    text = "".join(char if char.isprintable() else " " for char in str(cell))
    return text.replace("|", r"\|").replace("<", r"\<")
