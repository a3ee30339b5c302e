"""The export's folder: files are written out of sight, and appear only when all are done."""

import errno
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from fegen.errors import FegenError

FORMAT_VERSION = 1
SUMMARY = "export.json"
STAGING = ".unfinished-export"
_CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"}


@dataclass(frozen=True, kw_only=True)
class Summary:
    """`export.json`, the last file to appear."""

    format_version: int = FORMAT_VERSION
    to: str
    recipe: str
    """A hash of the stores and the options."""
    samples: dict[str, int]
    """By part: `train` and `val`, or one with no name."""
    written: dict[str, int]
    notes: dict[str, int]
    """What the format could not hold as it was, counted by reason."""
    entries: tuple[str, ...] = ()
    """The export's own files and folders, at its top."""


def finished(out: Path, recipe: str) -> Summary | None:
    """The summary of this same export, if `out` holds it already."""
    summary = _read(out / SUMMARY)
    if summary and summary.recipe != recipe:
        raise FegenError(
            f"{out} holds a {summary.to} export of another store or with other options. "
            "Choose another folder, or delete this one."
        )
    if summary and (lost := [name for name in summary.entries if not (out / name).exists()]):
        raise FegenError(f"{out} holds an export that has lost {lost[0]}. Delete it, then rerun.")
    return summary


@contextmanager
def claimed(out: Path) -> Iterator[Path]:
    """An empty staging folder inside `out`, which may hold nothing but an interrupted export."""
    if out.exists() and not out.is_dir():
        raise FegenError(f"{out} is a file. An export needs a new or empty folder.")
    out.mkdir(parents=True, exist_ok=True)
    staging = out / STAGING
    with _locked(out):
        _withdraw(staging)
        if others := sorted({entry.name for entry in out.iterdir()} - _CLUTTER):
            raise FegenError(
                f"{out} holds other files, such as {others[0]}. Choose a new or empty folder."
            )
        staging.mkdir()
        try:
            yield staging
        finally:
            _withdraw(staging)


def publish(staging: Path, summary: Summary) -> None:
    """Move everything up into the export's folder: folders, then the files that name them."""
    entries = sorted(staging.iterdir(), key=lambda entry: (entry.is_file(), entry.name))
    names = tuple(entry.name for entry in entries)
    document = msgspec.json.encode(replace(summary, entries=names))
    (staging / SUMMARY).write_bytes(msgspec.json.format(document))
    for name in (*names, SUMMARY):
        (staging / name).rename(staging.parent / name)


def _withdraw(staging: Path) -> None:
    """Remove an unfinished export, with whatever it had begun to publish."""
    summary = _read(staging / SUMMARY)
    for name in summary.entries if summary else ():
        if (staging.parent / name).exists() and not (staging / name).exists():
            (staging.parent / name).rename(staging / name)
    if staging.exists():
        (staging / SUMMARY).unlink(missing_ok=True)
        shutil.rmtree(staging)


def _read(path: Path) -> Summary | None:
    try:
        summary = msgspec.json.decode(path.read_bytes(), type=Summary)
    except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
        return None
    if summary.format_version > FORMAT_VERSION:
        raise FegenError(f"{path} has the newer format {summary.format_version}. Upgrade fegen.")
    return summary


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep a second export from taking a running one for an interrupted one."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # any other cause is a file system without locks
            if error.errno == errno.EWOULDBLOCK:
                raise FegenError(f"Another export is writing {folder}. Wait for it.") from None
        yield
    finally:
        os.close(descriptor)
