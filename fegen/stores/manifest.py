"""`manifest.json`, which describes a store, and the markers of its finished shards."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from fegen.errors import FegenError
from fegen.photograph import SourceId
from fegen.stores.layout import Layout

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Skipped:
    """A bad record. Its slots in the store are empty."""

    position: int
    source_id: SourceId
    name: str
    reason: str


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
    except msgspec.DecodeError as error:
        raise FegenError(f"{path} is damaged: {error}. Restore it from a copy.") from error


def finished_positions(root: Path, manifest: Manifest) -> list[int]:
    """The positions of the photographs whose samples can be read, in order."""
    skipped = {each.position for each in manifest.skipped}
    return [p for p in range(manifest.layout.photographs) if p not in skipped]
