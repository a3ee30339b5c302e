"""What a job tells its user: a bar on a terminal, and plain lines in a log file."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from tqdm import tqdm

from fegen.jobs.wording import duration


def say(text: str) -> None:
    """Print a line at once, above the bar if there is one."""
    tqdm.write(text.encode(errors="backslashreplace").decode(), nolock=True)
    sys.stdout.flush()


class Progress(Protocol):
    def update(self, n: int, /) -> object: ...


@contextmanager
def progress(total: int, unit: str = "variants") -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _Lines(total, unit)
        return
    with tqdm(
        total=total,
        unit=f" {unit}",
        unit_scale=total > 999,
        smoothing=0.05,
        dynamic_ncols=True,
        leave=False,
        bar_format="{l_bar}{bar}| {n_fmt} of {total_fmt}, {rate_noinv_fmt}, {remaining} left",
    ) as bar:
        yield bar


class _Lines:
    """A line for the first step, then ever fewer, down to one a minute."""

    def __init__(self, total: int, unit: str):
        self._total, self._done, self._unit = total, 0, unit
        self._start = self._due = time.monotonic()

    def update(self, n: int, /) -> None:
        self._done += n
        now = time.monotonic()
        if n and now >= self._due and self._done < self._total:
            elapsed = now - self._start
            self._due = now + min(60, max(2, elapsed / 2))
            rate = self._done / max(elapsed, 1e-6)
            say(
                f"{self._done:,} of {self._total:,} {self._unit} ({self._done / self._total:.0%}), "
                f"{rate:,.0f} {self._unit}/s, {duration((self._total - self._done) / rate)} left"
            )
