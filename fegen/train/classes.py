"""Match a model's classes to those of other data, by name."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fegen.errors import FegenError

BACKGROUND = "background"


def class_table(known: Sequence[str], labelled: Sequence[str], where: Path) -> np.ndarray:
    """For each class that `where` labels, the value of the model's class of that name."""
    if list(known) == list(labelled):
        return np.arange(len(known))
    if strangers := [name for name in labelled if known.count(name) != 1]:
        raise FegenError(
            f"{where} has classes that the model does not know, or knows twice: "
            f"{_some(strangers)}. The model knows {_some(known)}. Give both the same names, "
            "for a store with `fegen generate --classes`."
        )
    return np.array([known.index(name) for name in labelled])


def _some(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
