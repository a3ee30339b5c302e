"""A function that rises from zero, cut off where it stops rising, with its inverse."""

from collections.abc import Callable

import numpy as np

Function = Callable[[np.ndarray], np.ndarray]

_NODES = 4096
_CEILING = 1e3  # focal lengths; a pinhole gets there at 89.94 degrees


def end_of_rise(function: Function, limit: float) -> float:
    """The largest x up to `limit` such that `function` rises, and stays finite, from 0 to x."""
    low, high = 0.0, limit
    for count in (_NODES, 32, 32):
        x = np.linspace(low, high, count)
        with np.errstate(all="ignore"):
            y = function(x)
            rising = (np.diff(y) > 0) & (y[1:] < _CEILING)
        if rising.all():
            return high
        stop = int(rising.argmin())
        low, high = float(x[max(stop - 1, 0)]), float(x[stop + 1])
    return low


class Inverse:
    """Inverts a function that rises over the sorted `nodes`; answers are clamped to their range."""

    def __init__(self, function: Function, nodes: np.ndarray) -> None:
        self._function, self._x, self._y = function, nodes, function(nodes)

    def roughly(self, y: np.ndarray) -> np.ndarray:
        return np.interp(y, self._y, self._x)

    def __call__(self, y: np.ndarray) -> np.ndarray:
        # Feeding an answer back through the table measures the table's own error there, so no
        # derivative is needed, and each round gains about four digits.
        target = self.roughly(np.ravel(y))
        x = target.copy()
        live: slice | np.ndarray = slice(None)
        for _ in range(12):
            step = target[live] - self.roughly(self._function(x[live]))
            x[live] += step
            unsettled = np.flatnonzero(np.abs(step) > 2e-7)
            if not unsettled.size:
                break
            live = unsettled if isinstance(live, slice) else live[unsettled]
        return np.clip(x, self._x[0], self._x[-1]).reshape(np.shape(y))


def nodes_to(end: float) -> np.ndarray:
    """Nodes from 0 to `end`, crowded at the end, where a lens folds or runs off to infinity."""
    spread = np.sin(np.linspace(0, 0.49 * np.pi, _NODES))
    return end * (spread / spread[-1])


def series(x: np.ndarray, *terms: float) -> np.ndarray:
    """terms[0] + terms[1] x + terms[2] x^2 + ..., spending nothing on trailing zeros."""
    while len(terms) > 1 and terms[-1] == 0:
        terms = terms[:-1]
    total = np.full_like(x, terms[-1])
    for term in terms[-2::-1]:
        total *= x
        total += term
    return total
