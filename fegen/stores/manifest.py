"""`manifest.json`, which describes a store, and the markers of its finished shards."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from xxhash import xxh3_64_hexdigest

from fegen.errors import FegenError
from fegen.photograph import SourceId
from fegen.stores.layout import Layout

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


class DamagedManifest(FegenError):
    """The file is there, but does not describe a store."""


@dataclass(frozen=True)
class Skipped:
    """A bad record. Its slots in the store are empty."""

    position: int
    source_id: SourceId
    name: str
    reason: str
    removed: bool = False
    """Whether it has since been taken out of the source, which settles it."""


@dataclass(frozen=True, kw_only=True)
class Manifest:
    format_version: int = FORMAT_VERSION
    complete: bool = False
    layout: Layout
    labels: tuple[str, ...]
    classes: tuple[str, ...]
    keypoints: dict[int, dict[str, Any]] = field(default_factory=dict)
    """By label value, the keypoints' `names` and their `skeleton`."""
    camera: dict[str, Any]
    """The camera that was asked for."""
    cameras: list[dict[str, Any]]
    """The cameras that samples were rendered with."""
    settings: dict[str, Any] = field(default_factory=dict)
    source: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    skipped: tuple[Skipped, ...] = ()
    notes: dict[str, int] = field(default_factory=dict)
    """What was left out of the photographs that were kept, counted by reason."""
    statistics: dict[str, int] = field(default_factory=dict)
    """Of the source: "pixels/LABEL", and "instances/LABEL/B" for sides of 2**B pixels and up."""

    @property
    def identity(self) -> dict[str, Any]:
        """What two runs must agree on to share a store, as plain JSON values."""
        values = {name: getattr(self, name) for name in _IDENTITY}
        return msgspec.json.decode(msgspec.json.encode(values | {"ids": self.source.get("ids")}))

    @cached_property
    def plan(self) -> str:
        """The hash of `identity`, which every marker repeats."""
        return xxh3_64_hexdigest(msgspec.json.encode(self.identity, order="sorted"))


_IDENTITY = ("layout", "labels", "classes", "keypoints", "camera", "cameras", "settings")


class FileState(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A source file as it was read. Size and time only spare hashing it again."""

    size: int
    mtime_ns: int
    hash: str


class Entry(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One record of the source, as its shard saw it."""

    source_id: str
    digest: str
    files: tuple[FileState, ...]


class Marker(msgspec.Struct, frozen=True):
    """Written once all of a shard's files are in place."""

    plan: str
    shard: int
    entries: tuple[Entry, ...]
    """One for each of the shard's positions."""
    skipped: tuple[Skipped, ...]
    spans: dict[str, tuple[int, int, int]]
    """By path, the (offset, size, checksum) of what the shard's index does not vouch for."""
    size: int
    """Bytes in the shard's files."""
    notes: dict[str, int]
    statistics: dict[str, int]

    def is_of(self, plan: str, shard: int) -> bool:
        return (self.plan, self.shard) == (plan, shard)

    def encode(self) -> bytes:
        body = msgspec.json.encode(self)
        return msgspec.json.encode(_Sealed(xxh3_64_hexdigest(body), msgspec.Raw(body)))


class _Sealed(msgspec.Struct):
    checksum: str
    marker: msgspec.Raw


@dataclass(frozen=True)
class _Versioned:
    format_version: int


def read_manifest(root: Path) -> Manifest:
    path = root / MANIFEST
    if not path.is_file():
        raise FegenError(
            f"{root} is not a store: it has no {MANIFEST}. `fegen generate` makes one."
        )
    data = path.read_bytes()
    try:
        version = msgspec.json.decode(data, type=_Versioned).format_version
        if version > FORMAT_VERSION:
            raise FegenError(f"{path} has the newer store format {version}. Upgrade fegen.")
        return msgspec.json.decode(data, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DamagedManifest(
            f"{path} is damaged, or is not fegen's: {error}. If {root} is a store, run "
            "`fegen verify --repair` on it, then the command that made it."
        ) from error


def read_marker(root: Path, layout: Layout, shard: int) -> Marker | None:
    """None if it is missing or damaged: either way nothing vouches for the shard."""
    with contextlib.suppress(FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        sealed = msgspec.json.decode((root / layout.marker_path(shard)).read_bytes(), type=_Sealed)
        if xxh3_64_hexdigest(bytes(sealed.marker)) == sealed.checksum:
            return msgspec.json.decode(sealed.marker, type=Marker)
    return None


def finished_shards(root: Path, manifest: Manifest) -> Iterator[Marker]:
    """The markers of the shards that were finished under this manifest's plan, in order."""
    for shard in range(manifest.layout.shards):
        marker = read_marker(root, manifest.layout, shard)
        if marker and marker.is_of(manifest.plan, shard):
            yield marker


def finished_positions(root: Path, manifest: Manifest) -> list[int]:
    """The positions of the photographs whose samples can be read, in order."""
    layout = manifest.layout
    if manifest.complete:
        return _without(range(layout.photographs), manifest.skipped)
    return [
        position
        for marker in finished_shards(root, manifest)
        for position in _without(layout.positions(marker.shard), marker.skipped)
    ]


def _without(positions: range, skipped: tuple[Skipped, ...]) -> list[int]:
    empty = {each.position for each in skipped}
    return [position for position in positions if position not in empty]
