"""A dataset on disk, as records that load into labelled photographs."""

from pathlib import Path

from fegen.sources.settings import SourceSettings
from fegen.sources.source import Record, Source

__all__ = ["Record", "Source", "SourceSettings", "open_source"]


def open_source(path: Path | str, settings: SourceSettings | None = None) -> Source:
    """Recognise the annotation file or dataset folder at `path`, and list its records."""
    from fegen.sources.registry import open_dataset  # brings in numpy and numba

    return open_dataset(Path(path), settings or SourceSettings())
