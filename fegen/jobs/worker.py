"""What runs on a Dask worker, wherever it was started and by whom."""

import pickle
import socket
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from xxhash import xxh3_64

import fegen
from fegen.errors import FegenError
from fegen.machine import keep_freed_memory

_thread = threading.local()


@dataclass(frozen=True)
class Brief:
    """What a run tells every worker."""

    job: bytes
    """A pickled Job, which a worker opens only once."""
    run: str
    witness: tuple[str, int] | None
    """The path and size of a source file that the coordinator sees."""


@cache
def edition() -> str:
    """The version, and a hash of the code that makes samples, which tells checkouts apart."""
    digest = xxh3_64()
    for path in sorted(Path(fegen.__file__).parent.rglob("*.py")):
        if path.parent.name not in ("cli", "train"):
            digest.update(path.read_bytes())
    return f"{fegen.__version__} (code {digest.hexdigest()[:8]})"


def work(expected: str | None, order: bytes) -> bool:
    """Make a shard, or with no shard only check that this worker could.

    Every version of fegen keeps this name and signature, so that a mismatch gets this far.
    """
    if expected and expected != edition():
        raise FegenError(
            f"The worker on {socket.gethostname()} has fegen {edition()}, but this command is "
            f"fegen {expected}. Install the same one on both, and restart the workers."
        )
    from fegen.jobs.shard import run_shard

    brief, shard, slots = pickle.loads(order)
    if getattr(_thread, "run", None) != brief.run:
        _prepare(brief)
    return shard is not None and run_shard(_thread.job, _thread.renderer, shard, slots, brief.run)


def _prepare(brief: Brief) -> None:
    import cv2

    from fegen.stores.manifest import MANIFEST, read_manifest

    job = pickle.loads(brief.job)
    if not (job.root / MANIFEST).is_file() or read_manifest(job.root).plan != job.plan:
        raise _blind(job.root)
    if brief.witness:
        path = Path(brief.witness[0])
        if not path.is_file() or path.stat().st_size != brief.witness[1]:
            raise _blind(path)
    cv2.setNumThreads(1)
    keep_freed_memory()
    _thread.job, _thread.renderer, _thread.run = job, job.renderer(), brief.run


def _blind(path: Path) -> FegenError:
    return FegenError(
        f"The worker on {socket.gethostname()} does not see {path} as this command does. Put "
        "SOURCE and OUT on a file system that every worker has, under the same paths."
    )
