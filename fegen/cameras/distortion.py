"""Brown-Conrady distortion of the image plane, in OpenCV's form."""

from dataclasses import dataclass
from math import hypot

import numpy as np

from fegen.cameras.curve import Inverse, series

Points = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Distortion:
    """With q = x^2 + y^2, `radial` and `rational` are the terms of q, q^2, ... above and below."""

    radial: tuple[float, ...] = ()
    rational: tuple[float, ...] = ()
    tangential: tuple[float, float] = (0.0, 0.0)
    prism: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)

    @property
    def symmetric(self) -> bool:
        return not any(self.tangential + self.prism)

    def __bool__(self) -> bool:
        return any(self.radial + self.rational) or not self.symmetric

    def gain(self, q: np.ndarray) -> np.ndarray:
        gain = series(q, 1.0, *self.radial)
        return gain / series(q, 1.0, *self.rational) if any(self.rational) else gain

    def stretch(self, radius: np.ndarray) -> np.ndarray:
        """The radial part alone."""
        return radius * self.gain(radius * radius)

    def slack(self, radius: np.ndarray) -> np.ndarray:
        """The farthest that the other terms move a point at this radius, in any direction.

        The map is one-to-one as far out as `stretch - slack` rises.
        """
        s1, s2, s3, s4 = self.prism
        return series(radius**2, 0.0, 3 * hypot(*self.tangential) + hypot(s1, s3), hypot(s2, s4))

    def apply(self, x: np.ndarray, y: np.ndarray) -> Points:
        q = x * x + y * y
        gain = self.gain(q)
        if self.symmetric:
            return x * gain, y * gain
        (p1, p2), (s1, s2, s3, s4) = self.tangential, self.prism
        gain = gain + 2 * p2 * x + 2 * p1 * y
        return x * gain + q * series(q, p2 + s1, s2), y * gain + q * series(q, p1 + s3, s4)

    def undo(self, a: np.ndarray, b: np.ndarray, unstretch: Inverse, reach: float) -> Points:
        """The points within `reach` of the centre that land on the flat (a, b); NaN for none."""
        radius = np.sqrt(a * a + b * b)
        rim = np.array(reach)
        inside = radius <= self.stretch(rim) + self.slack(rim)
        scale = unstretch(radius) if self.symmetric else unstretch.roughly(radius)
        scale = np.where(inside, scale / np.maximum(radius, 1e-300), np.nan)
        x, y = a * scale, b * scale
        if self.symmetric:
            return x, y
        live = np.flatnonzero(inside)
        strikes = np.zeros(live.size, np.int8)
        for _ in range(16):
            u, v = x[live], y[live]
            du, dv = self._newton_step(u, v, a[live], b[live])
            u -= du
            v -= dv
            # Beyond `reach` lies the folded sheet, which has solutions of its own. A point that
            # keeps heading there has none here.
            back = reach / np.maximum(np.sqrt(u * u + v * v), reach)
            strikes += back < 1
            back[strikes > 2] = np.nan
            x[live], y[live] = u * back, v * back
            unsettled = (strikes <= 2) & ((du * du + dv * dv > 1e-10) | (back < 1))
            live, strikes = live[unsettled], strikes[unsettled]
            if not live.size:
                break
        x[live] = y[live] = np.nan
        return x, y

    def _newton_step(self, x: np.ndarray, y: np.ndarray, a: np.ndarray, b: np.ndarray) -> Points:
        (p1, p2), (s1, s2, s3, s4) = self.tangential, self.prism
        q = x * x + y * y
        gain, slope = self.gain(q), _slope(q, self.radial)
        if any(self.rational):
            slope = (slope - gain * _slope(q, self.rational)) / series(q, 1.0, *self.rational)
        gain += 2 * p2 * x + 2 * p1 * y
        gain_x, gain_y = 2 * (slope * x + p2), 2 * (slope * y + p1)
        push_a, push_b = series(q, 2 * (p2 + s1), 4 * s2), series(q, 2 * (p1 + s3), 4 * s4)
        a_x, a_y = gain + x * (gain_x + push_a), x * gain_y + y * push_a
        b_x, b_y = y * gain_x + x * push_b, gain + y * (gain_y + push_b)
        miss_a = x * gain + q * series(q, p2 + s1, s2) - a
        miss_b = y * gain + q * series(q, p1 + s3, s4) - b
        det = a_x * b_y - a_y * b_x
        return (b_y * miss_a - a_y * miss_b) / det, (a_x * miss_b - b_x * miss_a) / det


def _slope(q: np.ndarray, terms: tuple[float, ...]) -> np.ndarray:
    return series(q, *(power * term for power, term in enumerate(terms or (0.0,), start=1)))
