"""Repeatable slices of a dataset, by source photograph."""

import hashlib
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence

from fegen.errors import FegenError
from fegen.sources.source import Record

_BOUND = r"\s*(\d+(?:\.\d+)?\s*%|\d[\d,_]*)?\s*"
# Roboflow exports several augmented copies of one photograph, as NAME.rf.HASH.jpg.
_COPY_MARK = re.compile(r"\.rf\.[0-9a-f]{32}\.\w+$")


def take_split(records: Sequence[Record], split: str) -> list[Record]:
    """The records in `FROM:TO` of a shuffle that depends on their file names alone.

    The shuffle spreads each stratum evenly from end to end, so every slice is stratified.
    """
    match = re.fullmatch(f"{_BOUND}:{_BOUND}", split)
    if not match:
        raise FegenError(
            f"--split {split} is not FROM:TO, in photographs or percent, such as :3000, 3000: or "
            "80%:90%. To take the dataset's own training or validation part, use --subset"
        )
    keys = [(record.stratum, _shuffle_key(record)) for record in records]
    strata = defaultdict(list)
    for stratum, key in sorted(set(keys)):
        strata[stratum].append(key)
    shuffled = sorted(
        (100 * (rank + 0.5) / len(members), key, stratum)
        for stratum, members in strata.items()
        for rank, key in enumerate(members)
    )

    def position(bound: str) -> int:
        amount = float(re.sub(r"[%,_]", "", bound))
        if amount > (100 if "%" in bound else len(shuffled)):
            raise FegenError(
                f"--split {split} reaches past the source's {len(shuffled):,} photographs"
            )
        return bisect_left(shuffled, (amount,)) if "%" in bound else int(amount)

    part = shuffled[position(match[1] or "0") : position(match[2] or "100%")]
    if not part:
        raise FegenError(f"--split {split} holds none of the {len(shuffled):,} photographs")
    chosen = {(stratum, key) for _, key, stratum in part}
    return [record for record, key in zip(records, keys, strict=True) if key in chosen]


def take_first(records: Sequence[Record], limit: int) -> list[Record]:
    """The first `limit` records, taken from each stratum in turn."""
    if limit < 1:
        raise FegenError(f"--limit {limit} leaves nothing; give 1 or more")
    seen: Counter[int] = Counter()
    turns = []
    for index, record in enumerate(records):
        turns.append((seen[record.stratum], index))
        seen[record.stratum] += 1
    return [records[index] for index in sorted(index for _, index in sorted(turns)[:limit])]


def _shuffle_key(record: Record) -> bytes:
    """Equal for records of one photograph, which must fall on one side of any cut."""
    name = _COPY_MARK.sub("", record.name.replace("\\", "/"))
    return hashlib.blake2b(name.encode(errors="surrogateescape"), digest_size=16).digest()
