"""The one routine that makes a shard, however the job is run. It may run twice, even at once."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from xxhash import xxh3_64

from fegen.errors import BadRecord
from fegen.jobs import staging
from fegen.jobs.groups import groups, visit_group
from fegen.jobs.plan import Job, Slot
from fegen.render.renderer import Renderer
from fegen.render.texture import Texture
from fegen.stores.manifest import Entry, FileState, Marker, Skipped, read_marker
from fegen.stores.writer import ShardWriter


def run_shard(job: Job, renderer: Renderer, shard: int, slots: Sequence[Slot], run: str) -> bool:
    """Render, publish and mark a shard. False if another attempt got there first."""
    if _is_marked(job, shard):
        return False
    by_position = dict(zip(job.layout.positions(shard), slots, strict=True))
    faults: dict[int, str] = {}
    marker = None
    while marker is None:
        try:
            with staging.attempt(job.root, shard, run) as folder:
                marker = _render(job, renderer, shard, by_position, faults, folder)
        except OSError:
            # Another attempt that succeeded has swept this one away.
            if _is_marked(job, shard):
                return False
            raise
    staging.write_file(job.root, job.layout.marker_path(shard), marker.encode())
    staging.sweep(job.root, shard)
    return True


def _is_marked(job: Job, shard: int) -> bool:
    marker = read_marker(job.root, job.layout, shard)
    return marker is not None and marker.is_of(job.plan, shard)


def _render(
    job: Job,
    renderer: Renderer,
    shard: int,
    slots: dict[int, Slot],
    faults: dict[int, str],
    folder: Path,
) -> Marker | None:
    """None where a record proved bad only once it was in use: it is then among `faults`."""
    # Before reading, so that a file which changes meanwhile shows as changed.
    entries = tuple(map(_entry, slots.values()))
    records = {p: slot for p, slot in slots.items() if not isinstance(slot, Skipped)}
    notes: Counter[str] = Counter()
    statistics: Counter[str] = Counter()
    with ShardWriter(job.layout, renderer.cameras, shard, folder) as writer:

        def write(position: int, texture: Texture, fillers: list[Texture]) -> bool:
            statistics.update(texture.statistics())
            try:
                for variant in range(job.layout.variants):
                    writer.add(position, renderer.render(texture, variant, notes, fillers))
            except BadRecord as error:
                faults[position] = f"{records[position].name}: {error}"
            return position not in faults

        for positions in groups(job.layout.positions(shard), job.render.fill):
            usable = {p: records[p] for p in positions if p in records and p not in faults}
            if not visit_group(usable, notes, faults, write):
                return None
        spans = writer.publish(job.root)
    skipped = tuple(
        slot if isinstance(slot, Skipped) else Skipped(p, slot.source_id, slot.name, faults[p])
        for p, slot in slots.items()
        if p in faults or p not in records
    )
    size = writer.bytes_written + sum(span[1] for span in spans.values())
    return Marker(job.plan, shard, entries, skipped, spans, size, notes, statistics)


def _entry(slot: Slot) -> Entry:
    if isinstance(slot, Skipped):
        return Entry(str(slot.source_id), "", ())
    return Entry(str(slot.source_id), slot.digest(), tuple(map(file_state, slot.files)))


def file_state(path: Path, known: FileState | None = None) -> FileState:
    """A file that cannot be read has the size -1. One that looks as `known` is not read."""
    with suppress(OSError, ValueError):
        status = path.stat()
        if known and (known.size, known.mtime_ns) == (status.st_size, status.st_mtime_ns):
            return known
        digest, left = xxh3_64(), status.st_size
        if left:  # a pipe or a device would never end
            with path.open("rb", buffering=0) as file:
                while block := file.read(min(left, 1 << 20)):
                    digest.update(block)
        return FileState(status.st_size, status.st_mtime_ns, digest.hexdigest())
    return FileState(-1, 0, "")
