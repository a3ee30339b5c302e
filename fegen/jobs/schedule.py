"""Feed shards to Dask, a few for each worker at a time, so that its load never grows with a job."""

import pickle
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client, Future, KilledWorker
from distributed.comm import CommClosedError

from fegen.errors import FegenError
from fegen.jobs.clusters import Cluster
from fegen.jobs.plan import Plan
from fegen.jobs.progress import say
from fegen.jobs.wording import count
from fegen.jobs.worker import Brief, edition, work
from fegen.stores.manifest import Skipped

_PATIENCE = 5  # seconds without a worker, before saying so


class _Call:
    """Unpickling it makes the call. Dask sees only bytes, so its scheduler needs no fegen."""

    def __init__(self, function: Callable[..., Any], *arguments: Any):
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


def run_on(cluster: Cluster, plan: Plan, shards: list[int], run: str) -> Iterator[int]:
    """Make `shards`, and yield each one's number when it is done."""
    client = cluster.client
    brief = Brief(pickle.dumps(plan.job), run, _witness(plan))
    expected = None if cluster.local else edition()

    def order(shard: int | None) -> bytes:
        slots = None if shard is None else plan.shard(shard)
        return pickle.dumps(_Call(work, expected, pickle.dumps((brief, shard, slots))))

    waiting = deque(shards)
    running: dict[Future, int] = {}
    finished: SimpleQueue[Future] = SimpleQueue()
    fatal = []
    census = _Census(cluster)
    with _plain_errors(client):
        if not cluster.local:  # workers that join later check themselves before their first shard
            client.run(pickle.loads, order(None))
        while waiting or running:
            threads = census.threads()
            # One shard waits behind each that runs. The last ones go to whoever is free first.
            while waiting and len(running) < threads * (2 if len(waiting) > threads else 1):
                shard = waiting.popleft()
                future = client.submit(pickle.loads, order(shard), key=f"fegen-{run}-{shard}")
                running[future] = shard
                future.add_done_callback(finished.put)
            with suppress(Empty):
                future = finished.get(timeout=census.interval)
                shard = running.pop(future)
                try:
                    if future.status != "finished":
                        future.result()
                except KilledWorker:
                    fatal.append(shard)
                else:
                    yield shard
    if fatal:
        slots = plan.shard(min(fatal))
        raise FegenError(
            f"Workers died again and again on {count(len(fatal), 'shard')}; the first holds "
            f"{slots[0].name} to {slots[-1].name}. They may have run out of memory: give them "
            "more, or use fewer, and run the same command."
        )


class _Census:
    """Counts the workers' threads: often at first, then once a second."""

    def __init__(self, cluster: Cluster):
        self._cluster = cluster
        self._threads = 0
        self._start = self._due = self._seen = time.monotonic()
        self.interval = 0.0

    def threads(self) -> int:
        now = time.monotonic()
        if now >= self._due:
            self.interval = min(1, 0.01 + (now - self._start) / 20)
            self._due = now + self.interval
            self._cluster.tend()
            self._threads = sum(self._cluster.client.nthreads().values())
            if self._threads:
                self._seen = now
            elif now - self._seen > _PATIENCE and not self._cluster.local:
                say("Waiting for workers to join.")
                self._seen = now + 600
        return self._threads


def _witness(plan: Plan) -> tuple[str, int] | None:
    for slot in plan.slots:
        if not isinstance(slot, Skipped) and slot.files[0].is_file():
            return str(slot.files[0]), slot.files[0].stat().st_size
    return None


@contextmanager
def _plain_errors(client: Client) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise FegenError(
            f"A worker cannot load fegen: {error}. Install fegen {edition()} for every worker."
        ) from error
    except Exception as error:
        # What a lost scheduler raises depends on which call meets it first.
        if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
            raise
        raise FegenError(
            "Lost the Dask scheduler. Finished shards are kept: run the same command to resume."
        ) from error
