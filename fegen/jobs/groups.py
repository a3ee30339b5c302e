"""Load photographs, each with the neighbours that may fill its background.

The neighbours are a fixed run of consecutive records, so that no sample depends on who rendered it.
"""

from collections import Counter
from collections.abc import Callable, Mapping

from fegen.errors import BadRecord
from fegen.render.texture import Texture
from fegen.sources import Record

GROUP = 8
_KEPT_BYTES = 200 << 20


def groups(positions: range, fill: bool | None) -> list[range]:
    """Runs of GROUP positions, the last taking what is left over; without `fill`, of one."""
    size = GROUP if fill else 1
    starts = range(0, max(1, len(positions) - size + 1), size)
    return [positions[start : None if start == starts[-1] else start + size] for start in starts]


def visit_group(
    records: Mapping[int, Record],
    notes: Counter[str],
    faults: dict[int, str],
    visit: Callable[[int, Texture, list[Texture]], bool],
) -> bool:
    """Call `visit` with each good photograph's position, texture and fillers, while it says True.

    `faults` gains why the others are bad. Huge photographs are taken a few at a time, and fill only
    each other, so that memory is bounded and none is decoded twice.
    """
    kept: dict[int, Texture] = {}
    for position, record in records.items():
        found: Counter[str] = Counter()
        try:
            kept[position] = Texture(record.load(found))
        except BadRecord as error:
            faults[position] = str(error)
        else:
            notes.update(found)
        if position == max(records) or sum(each.nbytes for each in kept.values()) > _KEPT_BYTES:
            if not all(visit(p, kept[p], [kept[q] for q in kept if q != p]) for p in kept):
                return False
            kept.clear()
    return True
