"""Where files are written before they are moved into a store.

Nothing here takes a lock, since cluster file systems often have none. Each attempt at a shard has
a folder of its own, and whoever finishes a shard clears away every other attempt at it.
"""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

STAGING = ".fegen-staging"
_TRIES = 20


@contextmanager
def attempt(root: Path, task: object, run: str = "") -> Iterator[Path]:
    """An empty folder for one go at `task`. It may vanish once another go has succeeded."""
    folder = root / STAGING / f"{task}.{run}.{uuid.uuid4().hex[:12]}"
    try:
        # Not `parents`: a store that has been deleted must not come back.
        for tries_left in reversed(range(_TRIES)):
            with suppress(FileExistsError):
                folder.parent.mkdir()
            try:
                folder.mkdir()
                break
            except FileNotFoundError:  # a run that ended has tidied up
                if not tries_left:
                    raise
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def write_file(root: Path, name: str, data: bytes, *, replace: bool = True) -> None:
    """Write a file whole or not at all. Without `replace`, one that exists wins."""
    for tries_left in reversed(range(_TRIES)):
        try:
            with attempt(root, "file") as folder:
                (folder / "new").write_bytes(data)
                (root / name).parent.mkdir(exist_ok=True)
                (os.replace if replace else _create)(folder / "new", root / name)
            return
        except FileNotFoundError:  # another run finished, and swept
            if not tries_left:
                raise


def _create(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError as error:
        if error.errno == errno.ENOENT:
            raise
        if not target.exists():  # this file system has no hard links
            source.replace(target)


def sweep(root: Path, task: object = "*", run: str = "*") -> None:
    """Remove the attempts at `task` by `run`, whether their owners are alive or not."""
    with suppress(OSError):
        for folder in list((root / STAGING).glob(f"{task}.{run}.*")):
            # Renamed first, so that its owner fails rather than publish half of it.
            with suppress(OSError):
                doomed = folder.rename(f"{folder}x")
                shutil.rmtree(doomed) if doomed.is_dir() else doomed.unlink()


def remove_if_empty(root: Path) -> None:
    with suppress(OSError):
        (root / STAGING).rmdir()
