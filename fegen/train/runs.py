"""A run's folder: what was trained, on what, and the model that came of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from fegen.errors import FegenError
from fegen.train.settings import SEGMENTERS, FitSettings, flag

FORMAT_VERSION = 1
DESCRIPTION = "run.json"
WEIGHTS = "weights.safetensors"
"""A network's final weights. The run is finished once they exist."""
CHECKPOINT = "checkpoint.safetensors"
_LOCK = ".lock"
_PARTIAL = ".partial"


@dataclass(frozen=True, kw_only=True)
class Run:
    format_version: int = FORMAT_VERSION
    model: str
    classes: tuple[str, ...]
    camera: dict[str, Any]
    size: tuple[int, int]
    """The width and height of the training frames."""
    settings: FitSettings
    store: str
    """A digest of the training store's manifest, so that the store may move."""
    init: str | None = None
    """A digest of the description of the run that gave the first weights."""

    @property
    def segments(self) -> bool:
        return self.model in SEGMENTERS


@dataclass(frozen=True)
class _Versioned:
    format_version: int


def read_run(folder: Path) -> Run:
    path = folder / DESCRIPTION
    if not path.is_file():
        raise FegenError(
            f"{folder} is not a run: it has no {DESCRIPTION}. `fegen-train fit` makes one."
        )
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    try:
        version = msgspec.json.decode(text, type=_Versioned).format_version
        if version > FORMAT_VERSION:
            raise FegenError(f"{path} has the newer run format {version}. Upgrade fegen.")
        return msgspec.json.decode(text, type=Run)
    except msgspec.DecodeError as error:
        raise FegenError(f"{path} is damaged: {error}. Restore it from a copy.") from error


def load_model(folder: Path | str, device: str = "auto") -> Any:
    """The run's `Segmenter`, or its classifier, which has `classes` and `scores`."""
    folder = Path(folder)
    run = read_run(folder)
    if run.model == "svm":
        from fegen.train import svm

        return svm.load(folder)
    from fegen.train.inference import load_network_model

    return load_network_model(folder, run, device)


@contextmanager
def claimed(folder: Path, run: Run) -> Iterator[None]:
    """Hold `folder` for `run`. It must be new, empty, or hold an earlier start of the same run."""
    if folder.is_file():
        raise FegenError(f"{folder} is a file; name a new folder for the run.")
    folder.mkdir(parents=True, exist_ok=True)
    if _work_in(folder) and not (folder / DESCRIPTION).exists():
        raise FegenError(f"{folder} holds other files and is not a run; name a new folder.")
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise FegenError(f"Another process is training {folder}; let it finish.") from None
    try:
        earlier = read_run(folder) if (folder / DESCRIPTION).exists() else run
        # A start that saved nothing, say for lack of memory, binds no later one.
        if _work_in(folder) and (changes := _differences(earlier, run)):
            raise FegenError(
                f"{folder} holds a run with {'; '.join(changes)}. Repeat its command to resume "
                f"it, or name a new folder (with --init {folder} to go on from its weights)."
            )
        with atomic(folder / DESCRIPTION) as path:
            path.write_bytes(msgspec.json.format(msgspec.json.encode(run)) + b"\n")
        yield
    finally:
        lock.release()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a file to write, which replaces `path` once it is whole and on the disk."""
    partial = path.with_name(path.name + _PARTIAL)
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _work_in(folder: Path) -> bool:
    return any(
        path.name not in (_LOCK, DESCRIPTION) and path.suffix != _PARTIAL
        for path in folder.iterdir()
    )


def _differences(earlier: Run, run: Run) -> list[str]:
    if earlier.model != run.model:
        return [f"--model {earlier.model}, not {run.model}"]
    old, new = asdict(earlier.settings), asdict(run.settings)
    changes = [f"{flag(k)} {old[k]}, not {new[k]}" for k in old if old[k] != new[k]]
    if earlier.store != run.store:
        changes.append("another training store")
    if earlier.init != run.init:
        changes.append("another --init")
    return changes
