"""A store's life: claimed, reopened for more work, and finished. Every step can run twice."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec
from xxhash import xxh3_64

from fegen.errors import FegenError
from fegen.jobs import staging
from fegen.stores import zarr_format
from fegen.stores.layout import Layout
from fegen.stores.manifest import MANIFEST, Manifest, finished_shards, read_manifest, read_marker

_HARMLESS = {staging.STAGING, "lost+found", ".DS_Store"}


def existing_manifest(root: Path) -> Manifest | None:
    if root.exists() and not root.is_dir():
        raise FegenError(f"{root} is a file. OUT must be a new or empty folder, or a store.")
    return read_manifest(root) if (root / MANIFEST).exists() else None


def check_vacant(root: Path, manifest: Manifest) -> None:
    """Refuse a folder of other files. A store of this plan that lost its manifest is welcome."""
    names = sorted({path.name for path in root.iterdir()} - _HARMLESS) if root.is_dir() else []
    # The manifest is looked for last, since another run may be claiming the folder just now.
    if names and not (root / MANIFEST).exists() and not any(finished_shards(root, manifest)):
        shown = ", ".join(names[:3]) + (", ..." if names[3:] else "")
        if read_marker(root, manifest.layout, 0):
            shown += f"; it looks like a store of other settings that has no {MANIFEST}"
        raise FegenError(
            f"{root} holds other files ({shown}). Nothing was changed. "
            "Choose a new or empty folder."
        )


def claim(root: Path, manifest: Manifest) -> Manifest:
    """Make the folder a store. Of several runs that do so at once, one's manifest comes back."""
    root.mkdir(parents=True, exist_ok=True)
    staging.write_file(root, MANIFEST, _json(manifest), replace=False)
    return read_manifest(root)


def reopen(root: Path, manifest: Manifest, shards: Iterable[int]) -> None:
    """Declare the store unfinished, and only then `shards`."""
    _write_if_changed(root, MANIFEST, _json(replace(manifest, complete=False)))
    for name in (*_format_files(manifest.layout), *map(manifest.layout.marker_path, shards)):
        (root / name).unlink(missing_ok=True)


def finish(root: Path, manifest: Manifest) -> tuple[Manifest, int, int]:
    """Complete the store if every shard is done. Gives its manifest, shards done and bytes."""
    while True:
        summary, shards, size = summarise(root, manifest)
        if not summary.complete:
            if read_manifest(root).complete:
                reopen(root, summary, ())
                continue
            return summary, shards, size
        files = describing_files(summary)
        written = [_write_if_changed(root, name, data) for name, data in files.items()]
        # After a write, look again: another run may have reopened a shard meanwhile.
        if not any(written):
            staging.sweep(root)
            return summary, shards, size
        manifest = read_manifest(root)


def summarise(root: Path, manifest: Manifest) -> tuple[Manifest, int, int]:
    """The manifest as the markers would have it, how many there are, and their shards' bytes."""
    skipped = {each.position: each for each in manifest.skipped if each.removed}
    notes: Counter[str] = Counter()
    statistics: Counter[str] = Counter()
    content = xxh3_64()
    shards = size = 0
    for marker in finished_shards(root, manifest):
        shards, size = shards + 1, size + marker.size
        for position in skipped.keys() & manifest.layout.positions(marker.shard):
            del skipped[position]
        skipped |= {each.position: each for each in marker.skipped}
        notes.update(marker.notes)
        statistics.update(marker.statistics)
        for entry in marker.entries:
            content.update("".join([entry.digest, *(file.hash for file in entry.files)]).encode())
    complete = shards == manifest.layout.shards
    summary = replace(
        manifest,
        complete=complete,
        skipped=tuple(skipped[position] for position in sorted(skipped)),
        notes=dict(sorted(notes.items())),
        statistics=dict(sorted(statistics.items())),
        source=manifest.source | {"fingerprint": content.hexdigest() if complete else None},
    )
    return summary, shards, size


def describing_files(manifest: Manifest) -> dict[str, bytes]:
    """What a finished store holds besides its shards. The manifest comes last."""
    return _format_files(manifest.layout) | {MANIFEST: _json(manifest)}


def _format_files(layout: Layout) -> dict[str, bytes]:
    """Zarr's metadata. Only a finished store has it, since zarr reads a missing shard as black."""
    documents = zarr_format.metadata(layout) if layout.format == "zarr" else {}
    return {name: _json(document) for name, document in documents.items()}


def holds(path: Path, data: bytes) -> bool:
    with suppress(FileNotFoundError):
        return path.read_bytes() == data
    return False


def _write_if_changed(root: Path, name: str, data: bytes) -> bool:
    changed = not holds(root / name, data)
    if changed:
        staging.write_file(root, name, data)
    return changed


def _json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n"
