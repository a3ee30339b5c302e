"""Predict a job from a few variants, and refuse one that cannot fit its disk."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from fegen.errors import BadRecord, FegenError
from fegen.jobs.groups import GROUP, groups, visit_group
from fegen.jobs.plan import Plan
from fegen.jobs.wording import count, quantity
from fegen.render.texture import Texture
from fegen.stores.layout import INDEX_ROW
from fegen.stores.manifest import Skipped
from fegen.stores.writer import encode

_THOROUGH = 256  # variants; their sizes spread by about a third, so the mean is good to a few %
_MARKER_BYTES = 90  # for each photograph


@dataclass(frozen=True)
class Estimate:
    """The mean cost of one variant."""

    size: float = 0.0
    """In bytes."""
    seconds: float = 0.0
    """On one core of this machine, without the disk."""


def estimate(plan: Plan, thorough: bool) -> Estimate:
    """Render variants from all over the source, in memory: a hundredth of the job, or 256."""
    layout, renderer = plan.job.layout, plan.renderer
    wanted = _THOROUGH if thorough else min(64, 6 + layout.photographs * layout.variants // 500)
    each = min(layout.variants, max(2, -(-wanted // layout.photographs)))
    deadline = time.monotonic() + (30 if thorough else 1)
    sizes: list[int] = []
    rendering: list[float] = []
    loading: list[float] = []

    def measure(position: int, texture: Texture, fillers: list[Texture]) -> bool:
        # Where there is a choice, two of a group are enough.
        if position % GROUP < 2 or not fillers or layout.photographs <= wanted:
            with suppress(BadRecord):
                for variant in range(position * each, (position + 1) * each):
                    start = time.perf_counter()
                    sample = renderer.render(texture, variant % layout.variants, Counter(), fillers)
                    sizes.append(sum(map(len, encode(sample, layout, renderer.cameras).values())))
                    rendering.append(time.perf_counter() - start)
        return thorough or time.monotonic() < deadline or not sizes

    for positions in islice(_scattered_groups(plan), 4 * _THOROUGH):
        records = {p: slot for p in positions if not isinstance(slot := plan.slots[p], Skipped)}
        start, first = time.perf_counter(), len(rendering)
        visit_group(records, Counter(), {}, measure)
        loading.append((time.perf_counter() - start - sum(rendering[first:])) / len(positions))
        if len(sizes) >= wanted or time.monotonic() > deadline:
            break
    if not sizes:
        return Estimate()
    bookkeeping = INDEX_ROW.itemsize + _MARKER_BYTES / layout.variants
    # Medians, because the first calls also load kernels and build ray tables.
    seconds = _median(rendering) + _median(loading) / layout.variants
    return Estimate(sum(sizes) / len(sizes) + bookkeeping, seconds)


def _scattered_groups(plan: Plan) -> Iterator[range]:
    """Groups in an order whose every beginning is evenly spread."""
    runs = groups(range(len(plan.slots)), plan.job.render.fill)
    bits = (len(runs) - 1).bit_length()
    for step in range(1 << bits):
        if (index := int(f"{step:0{bits}b}"[::-1], 2)) < len(runs):
            yield runs[index]


def _median(values: list[float]) -> float:
    return sorted(values)[(len(values) - 1) // 2]


def check_room(plan: Plan, variants: int, guess: Estimate) -> None:
    """Refuse `variants` more if the disk lacks the bytes or the inodes for them."""
    root, layout = plan.job.root, plan.job.layout
    disk = os.statvfs(next(folder for folder in (root, *root.parents) if folder.exists()))
    if not disk.f_blocks:  # some network mounts do not say
        return
    free = disk.f_bavail * disk.f_frsize
    files = layout.files * variants // (layout.photographs * layout.variants)
    slack = files * min(disk.f_frsize, 4096) / 2  # a file's last block is half empty
    if free / 2 < variants * guess.size + slack < free * 2:
        guess = estimate(plan, thorough=True)
    if (needed := variants * guess.size + slack) > free:
        smaller = "" if layout.format == "jpg" else "--format jpg, "
        raise FegenError(
            f"The job needs about {quantity(needed)} more, but the disk of {root} has only "
            f"{quantity(free)} free. Make room, choose another OUT, or make the job smaller with "
            f"{smaller}--size, --variants or --limit."
        )
    if disk.f_files and files > disk.f_favail:
        raise FegenError(
            f"The job needs {count(files, 'more file')}, but the disk of {root} has room for only "
            f"{disk.f_favail:,}. Choose another OUT, or use --format zarr, which needs few."
        )


def audit(plan: Plan) -> tuple[list[Skipped], Counter[str]]:
    """The bad records and the notes that show without decoding any image."""
    bad = []
    notes: Counter[str] = Counter()
    for position, slot in enumerate(plan.slots):
        if not isinstance(slot, Skipped):
            try:
                slot.audit(notes)
            except BadRecord as error:
                bad.append(Skipped(position, slot.source_id, slot.name, str(error)))
    return bad, notes
