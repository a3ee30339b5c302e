"""From settings and a source to the manifest of the store that they describe."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from fegen import __version__
from fegen.cameras import Camera
from fegen.errors import FegenError
from fegen.jobs.groups import GROUP
from fegen.jobs.settings import VARIANTS, JobSettings
from fegen.render.renderer import Renderer
from fegen.render.settings import RenderSettings
from fegen.sample import semantic_dtype
from fegen.sources import Record, Source, open_source
from fegen.stores.layout import Layout
from fegen.stores.manifest import Manifest, Skipped

Slot = Record | Skipped
"""What stands at a position: a record, or the trace of a bad one that left the source."""

_LOOKING_DOWN = 45  # degrees
_LIBRARIES = ("numpy", "numba", "opencv-python-headless", "pillow", "simplejpeg")


@dataclass(frozen=True)
class Job:
    """All that a worker needs, but for the records of its shard."""

    root: Path
    plan: str
    layout: Layout
    cameras: tuple[Camera, ...]
    render: RenderSettings
    labels: tuple[str, ...]
    classes: int

    def renderer(self) -> Renderer:
        return Renderer(self.cameras, self.render, self.labels, self.classes)


@dataclass(frozen=True)
class Plan:
    job: Job
    manifest: Manifest
    slots: Sequence[Slot]
    renderer: Renderer

    def shard(self, number: int) -> list[Slot]:
        return [self.slots[position] for position in self.job.layout.positions(number)]

    def variants(self, shards: Iterable[int]) -> int:
        layout = self.job.layout
        return sum(len(layout.positions(shard)) for shard in shards) * layout.variants


def read_source(settings: JobSettings) -> Source:
    source = open_source(settings.source, settings.reading)
    if not source.records:
        raise FegenError(f"{settings.source} has no photographs to render.")
    return source


def make_plan(
    settings: JobSettings,
    cameras: tuple[Camera, tuple[Camera, ...]],
    source: Source,
    slots: Sequence[Slot],
) -> Plan:
    asked, varied = cameras
    render = _with_fill_settled(settings.render, varied, source.labels)
    renderer = Renderer(varied, render, source.labels, len(source.classes))
    variants = settings.variants or (1 if settings.render.augment == "none" else VARIANTS)
    layout = Layout(
        format=settings.format,
        size=asked.size,
        photographs=len(slots),
        variants=variants,
        per_shard=shard_size(len(slots), variants, asked.size, bool(render.fill)),
        semantic=semantic_dtype(len(source.classes)) if "semantic" in source.labels else None,
        quality=settings.quality if settings.format == "jpg" else Layout.quality,
    )
    manifest = Manifest(
        layout=layout,
        labels=source.labels,
        classes=source.classes,
        keypoints=source.keypoints,
        camera=asked.to_dict(),
        cameras=[camera.to_dict() for camera in renderer.cameras],
        settings=asdict(renderer.resolved_settings),
        source={
            "description": source.description,
            "name": settings.source.name,
            **{name: getattr(settings.reading, name) for name in ("subset", "split", "limit")},
            "ids": ids_hash(slots),
            "notes": source.notes,
        },
        versions={"fegen": __version__} | {name: _version(name) for name in _LIBRARIES},
        skipped=tuple(slot for slot in slots if isinstance(slot, Skipped)),
    )
    job = Job(
        settings.out.expanduser().resolve(),
        manifest.plan,
        layout,
        varied,
        render,
        source.labels,
        len(source.classes),
    )
    return Plan(job, manifest, slots, renderer)


def _with_fill_settled(
    render: RenderSettings, cameras: Sequence[Camera], labels: tuple[str, ...]
) -> RenderSettings:
    """Cameras that look down are filled by default; docs/results.md has the gain and the cost."""
    if render.fill is not None:
        return render
    mount = min(camera.pitch for camera in cameras) if render.mount is None else render.mount
    possible = render.augment == "fisheye" and "class" not in labels
    return replace(render, fill=possible and mount >= _LOOKING_DOWN)


def ids_hash(slots: Sequence[Slot]) -> str:
    return xxh3_64_hexdigest(ascii([str(slot.source_id) for slot in slots]).encode())


def shard_size(photographs: int, variants: int, size: tuple[int, int], fill: bool) -> int:
    """Photographs a shard. It must not depend on the machine, or stores would."""
    # Nominal nanoseconds a photograph: 5 ms to read, then 0.1 ms and 6 ns a pixel for each variant.
    cost = 5_000_000 + variants * (100_000 + 6 * size[0] * size[1])
    # About 2 s and at most 1,000 samples; a small job gets 64 shards, to keep cores evenly busy.
    wanted = max(1, min(2_000_000_000 // cost, 1000 // variants, -(-photographs // 64)))
    if not fill:
        return wanted
    # Whole groups. The photographs left over join the last group, so never get a shard alone.
    groups, left_over = divmod(photographs, GROUP)
    counts = itertools.count(max(1, wanted // GROUP))
    return GROUP * next(n for n in counts if groups % n or not (groups and left_over))


def _version(name: str) -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        return "another build"
