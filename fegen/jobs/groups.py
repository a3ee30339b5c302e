"""Load photographs, each with the neighbours that may fill its background.

The neighbours are a fixed run of consecutive records, so that no sample depends on who rendered it.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fegen.errors import BadRecord
from fegen.render.texture import Texture
from fegen.sources import Record

GROUP = 8
_KEPT_BYTES = 128 << 20


def groups(positions: range, fill: bool | None) -> list[range]:
    """Runs of GROUP positions, the last taking what is left over; without `fill`, of one."""
    size = GROUP if fill else 1
    starts = range(0, max(1, len(positions) - size + 1), size)
    return [positions[start : None if start == starts[-1] else start + size] for start in starts]


class Group:
    """The good photographs among `records`, by position. `faults` says why the others are not."""

    def __init__(self, records: Mapping[int, Record], notes: Counter[str]):
        self.faults: dict[int, str] = {}
        self._good: dict[int, Record] = {}
        self._kept: dict[int, Texture] = {}
        for position, record in records.items():
            found: Counter[str] = Counter()
            try:
                self._keep(position, Texture(record.load(found)))
            except BadRecord as error:
                self.faults[position] = str(error)
            else:
                self._good[position] = record
                notes.update(found)

    def __iter__(self) -> Iterator[tuple[int, Texture, Sequence[Texture]]]:
        """Each photograph's position, texture and fillers."""
        for position in self._good:
            others = [other for other in self._good if other != position]
            yield position, self.texture(position), _Fillers(self, others)

    def texture(self, position: int) -> Texture:
        if position in self._kept:
            return self._kept[position]
        return self._keep(position, Texture(self._good[position].load(Counter())))

    def _keep(self, position: int, texture: Texture) -> Texture:
        """Huge photographs are decoded again when needed, not all held at once."""
        self._kept[position] = texture
        while len(self._kept) > 1 and sum(t.nbytes for t in self._kept.values()) > _KEPT_BYTES:
            del self._kept[next(iter(self._kept))]
        return texture


class _Fillers(Sequence[Texture]):
    def __init__(self, group: Group, positions: list[int]):
        self._group, self._positions = group, positions

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, i: Any) -> Any:
        if isinstance(i, slice):
            return _Fillers(self._group, self._positions[i])
        return self._group.texture(self._positions[i])
