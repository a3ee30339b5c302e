"""The samples of one part of an export, and how their images get there."""

import math
import os
import stat
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from fegen.sample import Instance
from fegen.stores.codecs import PNG
from fegen.stores.exports.pool import Result, ordered_map
from fegen.stores.reader import Store

_TASK_PIXELS = 10_000_000
_TASKS_A_WORKER = 64  # about as long as a process takes to start
_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


@dataclass
class Part:
    name: str
    """`train` or `val`; empty where the export is not split."""
    store: Store
    indices: Sequence[int]
    link: str
    workers: int = 1
    advance: Callable[[int], object] = int
    """Is told how many more samples are done."""
    notes: Counter[str] = field(default_factory=Counter)
    """What the format could not hold as it was, by reason."""
    written: Counter[str] = field(default_factory=Counter)
    _folders: set[str] = field(default_factory=set)

    def map(
        self, work: Callable[["Part", int], Result], order: Sequence[int] | None = None
    ) -> Generator[Result, None, None]:
        """`work(part, i)` of each sample, in order, perhaps from other processes.

        Read it to its end or close it, so that no worker is left writing.
        """
        indices = self.indices if order is None else order
        size = min(max(1, _TASK_PIXELS // math.prod(self.store.layout.size)), 64)
        tasks = (indices[start : start + size] for start in range(0, len(indices), size))
        workers = min(self.workers, 1 + len(indices) // (size * _TASKS_A_WORKER))
        function = partial(_task, Part(self.name, self.store, (), self.link), work)
        with closing(ordered_map(function, tasks, workers)) as done:
            for results, notes, written in done:
                self.notes.update(notes)
                self.written.update(written)
                yield from results
                self.advance(len(results))

    @property
    def suffix(self) -> str:
        return ".jpg" if self.store.layout.format == "jpg" else ".png"

    def stem(self, i: int) -> str:
        """The sample's name under its shard's folder, as in a png store."""
        layout, slot = self.store.layout, self.store.slot(i)
        return f"{slot // layout.slots_per_shard:05d}/{layout.stem(slot)}"

    def objects(self, i: int) -> list[Instance]:
        """The sample's things and stuff."""
        instances, segments = self.store.objects(i)
        # Label 0 is the background, which no format lists as a class.
        return [each for each in segments or instances or () if each.category]

    def file(self, i: int, array: str) -> bytes:
        """The `image` or `semantic` as the bytes of a PNG or JPEG file."""
        if self.store.layout.has_own_file(array):
            return self.store.encoded(i, array)
        return PNG.encode(self.store.array(i, array), 0)

    def write(self, target: str, data: bytes) -> None:
        with open(self._prepared(target), "wb") as file:  # noqa: PTH123 (a hot path)
            file.write(data)

    def place_image(self, i: int, target: str) -> None:
        data = self.file(i, "image")  # read even for a link, so that damage is never passed on
        if not self.store.layout.has_own_file("image"):
            how = "encoded as PNG"
        elif self.link != "none" and self._linked(i, self._prepared(target)):
            self.written[f"images, as read-only {self.link} links to the store's"] += 1
            return
        else:
            how = "copied"
        self.write(target, data)
        self.written[f"images, {how}"] += 1

    def _linked(self, i: int, target: str) -> bool:
        source = Path(f"{self.store.path}/{self.store.layout.path('image', self.store.slot(i))}")
        try:
            (os.link if self.link == "hard" else os.symlink)(source, target)
        except OSError:
            return False
        # Saving over a link would change the store's image. As root it still can: the store's
        # checksum then fails, and the reader and `fegen verify` say so.
        try:
            if (mode := source.stat().st_mode) & _WRITABLE:
                source.chmod(mode & ~_WRITABLE)
        except OSError:
            if os.access(source, os.W_OK):
                Path(target).unlink()
                return False
        return True

    def _prepared(self, target: str) -> str:
        folder = target.rpartition("/")[0]
        if folder not in self._folders:
            Path(folder).mkdir(parents=True, exist_ok=True)
            self._folders.add(folder)
        return target


def _task(
    part: Part, work: Callable[[Part, int], Result], indices: Sequence[int]
) -> tuple[list[Result], Counter[str], Counter[str]]:
    part = replace(part, notes=Counter(), written=Counter())
    return [work(part, int(i)) for i in indices], part.notes, part.written
