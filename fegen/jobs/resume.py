"""Compare a job with the store that is there: refuse what changed, and find what is left to do."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from fegen import __version__
from fegen.errors import BadRecord, FegenError
from fegen.jobs.plan import Plan, Slot, ids_hash
from fegen.jobs.shard import file_state
from fegen.sources import Record
from fegen.stores.layout import Layout
from fegen.stores.manifest import Entry, Manifest, Marker, Skipped, finished_shards

_NAMED = 5


@dataclass
class Survey:
    pending: list[int]
    """The shards to make."""
    stale: list[int] = field(default_factory=list)
    """Those of them that are marked done, but have lost files or hold a repaired record."""
    touched: list[Marker] = field(default_factory=list)
    """New markers for shards whose source files have new times and the old content."""


def aligned(
    root: Path, stored: Manifest, records: Sequence[Record], limit: int | None
) -> Sequence[Slot]:
    """The records, with a gap for each bad one that has left the source, so that none moves."""
    if ids_hash(records) == stored.source.get("ids"):
        return records
    bad = {each.position: each for each in stored.skipped}
    for marker in finished_shards(root, stored):
        bad |= {each.position: each for each in marker.skipped}
    present = {str(record.source_id) for record in records}
    slots: list[Slot] = list(records)
    for position, each in sorted(bad.items()):
        if str(each.source_id) not in present:
            slots.insert(position, replace(each, removed=True))
    if limit == stored.source.get("limit"):
        slots = slots[:limit]  # the gaps let further records under the limit
    return slots if ids_hash(slots) == stored.source.get("ids") else records


def check_same(stored: Manifest, plan: Plan) -> None:
    if stored.plan == plan.manifest.plan:
        return
    old, new = stored.identity, plan.manifest.identity
    found: list[str] = []
    if old.pop("ids") != new.pop("ids"):
        found += _other_photographs(stored, plan)
    for identity in old, new:
        identity |= identity.pop("layout") | identity.pop("settings")
        del identity["photographs"], identity["per_shard"], identity["semantic"]
    # Name causes, not what follows from them.
    for cause, effects in ("size", ("camera", "cameras")), ("camera", ("cameras",)):
        if old[cause] != new[cause]:
            new |= {effect: old[effect] for effect in effects}
    found += _differences("", old, new)
    raise _refusal(plan, "with other settings", found or ["its shards are of another size"])


def _differences(name: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(f"{name} {key}".strip(), old.get(key), new.get(key))
    elif old != new and name in ("classes", "cameras"):
        if len(old) != len(new):
            yield f"{name}: {len(old)} in the store, {len(new)} now"
        else:
            yield from _differences(f"{name}, number", dict(enumerate(old)), dict(enumerate(new)))
    elif old != new:
        was, now = (json.dumps(value, ensure_ascii=False)[:80] for value in (old, new))
        yield f"{name}: {was} in the store, {now} now"


def _other_photographs(stored: Manifest, plan: Plan) -> Iterator[str]:
    for option in "subset", "split", "limit":
        yield from _differences(option, stored.source.get(option), plan.manifest.source[option])
    counts = f"{stored.layout.photographs:,} in the store, {len(plan.slots):,} now"
    yield f"the source's photographs are not the same: {counts}"
    markers = list(finished_shards(plan.job.root, stored))
    old = {entry.source_id: None for marker in markers for entry in marker.entries}
    new = {str(slot.source_id): slot.name for slot in plan.slots}
    yield from (f"image {id_} has left the source" for id_ in old if id_ not in new)
    if len(markers) == stored.layout.shards:
        yield from (f"{new[id_]} (image {id_}) is new" for id_ in new if id_ not in old)


def survey(plan: Plan) -> Survey:
    """Look at each finished shard and its source files, but at no sample."""
    root, layout = plan.job.root, plan.job.layout
    found, done, changes = Survey([]), set(), []
    for marker in finished_shards(root, plan.manifest):
        bad = {each.position: each for each in marker.skipped}
        entries, repaired = [], False
        for position, old in zip(layout.positions(marker.shard), marker.entries, strict=True):
            slot = plan.slots[position]
            if position in bad:
                repaired = repaired or _is_repaired(slot, bad[position], old)
                entries.append(old)
            elif isinstance(slot, Skipped):
                changes.append(f"image {slot.source_id} has left the source")
            else:
                entries.append(_compared(slot, old, changes))
        if repaired or not _files_present(root, layout, marker):
            found.stale.append(marker.shard)
            continue
        done.add(marker.shard)
        if tuple(entries) != marker.entries and not bad:
            found.touched.append(msgspec.structs.replace(marker, entries=tuple(entries)))
    if changes:
        raise _refusal(plan, "from a source that has since changed", changes)
    found.pending = [shard for shard in range(layout.shards) if shard not in done]
    return found


def check_version(stored: Manifest, plan: Plan) -> None:
    """Another version may render other pixels, so it must not add to a store."""
    began = stored.versions.get("fegen")
    if began != __version__:
        raise _refusal(plan, "by another fegen", [f"fegen {began} then, {__version__} now"])


def _compared(record: Record, old: Entry, changes: list[str]) -> Entry:
    paths = record.files
    if record.digest() != old.digest or len(paths) != len(old.files):
        changes.append(f"the annotations of {record.name} (image {record.source_id}) changed")
        return old
    files = tuple(map(file_state, paths, old.files))
    for path, was, now in zip(paths, old.files, files, strict=True):
        if was.hash != now.hash:
            changes.append(f"{path} {'changed' if now.hash else 'is missing or unreadable'}")
    return Entry(old.source_id, old.digest, files)


def _is_repaired(slot: Slot, bad: Skipped, old: Entry) -> bool:
    """Whether a bad record deserves another go."""
    if isinstance(slot, Skipped):
        return not bad.removed
    hashes = [file_state(path).hash for path in slot.files]
    if slot.digest() != old.digest or hashes != [file.hash for file in old.files]:
        return True
    # Nothing changed, but the fault may have been a passing one, such as a failed read.
    with suppress(BadRecord):
        slot.load(Counter())
        return True
    return False


def _files_present(root: Path, layout: Layout, marker: Marker) -> bool:
    first = marker.shard * layout.slots_per_shard
    paths = [root / path for path in marker.spans]
    if len(marker.skipped) < len(marker.entries):
        paths.append(root / layout.path("record", first))
        for part in filter(layout.has_own_file, layout.arrays):
            paths.append((root / layout.path(part, first)).parent)
    return all(path.exists() for path in paths)


def _refusal(plan: Plan, how: str, differences: list[str]) -> FegenError:
    lines = differences[:_NAMED]
    if len(differences) > _NAMED:
        lines.append(f"and {len(differences) - _NAMED:,} more")
    return FegenError(
        f"{plan.job.root} is a store that was made {how}:\n"
        + "".join(f"  {line}\n" for line in lines)
        + "Nothing was changed. Undo the difference to resume it, or choose another OUT."
    )
