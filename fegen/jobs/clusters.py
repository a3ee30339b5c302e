"""Reach Dask workers: on this machine, behind a running scheduler, or through a batch system."""

import asyncio
import json
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import dask
from distributed import Client, LocalCluster, Security, comm

from fegen.errors import FegenError
from fegen.jobs.dask_config import DASK_CONFIG, LOOPBACK
from fegen.jobs.local import LocalWorkers
from fegen.jobs.settings import RunSettings


@dataclass(frozen=True)
class Cluster:
    client: Client
    tend: Callable[[], None] = lambda: None
    """Called about once a second, to replace workers."""
    local: bool = False


@contextmanager
def connect(
    run: RunSettings, local: LocalWorkers | None, workers: int, root: Path, scratch: Path
) -> Iterator[Cluster]:
    with ExitStack() as stack:
        # Lost workers and retries are routine here, and real failures come back as exceptions.
        logging.disable()
        stack.callback(logging.disable, logging.NOTSET)
        stack.enter_context(dask.config.set(DASK_CONFIG | {"temporary-directory": str(scratch)}))
        if run.scheduler:
            yield Cluster(stack.enter_context(_existing(run.scheduler)))
        elif local:
            # Other users of this machine can reach loopback, and a scheduler runs what it is sent.
            security = Security.temporary()
            scheduler = stack.enter_context(
                LocalCluster(
                    n_workers=0,
                    host=LOOPBACK,
                    security=security,
                    dashboard_address=f"{LOOPBACK}:0",
                    scheduler_kwargs={"dashboard": False},
                )
            )
            local.start(scheduler.scheduler_address, workers, scratch, security)
            client = stack.enter_context(Client(scheduler, set_as_default=False))
            stack.callback(local.close)
            yield Cluster(client, local.tend, local=True)
        else:
            from fegen.jobs.batch import batch_cluster

            scheduler, tend = stack.enter_context(batch_cluster(run, workers, root))
            yield Cluster(stack.enter_context(Client(scheduler, set_as_default=False)), tend)


def _existing(address: str) -> Client:
    try:
        # Given a scheduler file that is missing, Dask would wait for it without end.
        is_file = address.endswith(".json")
        where = json.loads(Path(address).read_bytes())["address"] if is_file else address
        asyncio.run(_knock(where))
        return Client(where, set_as_default=False)
    except (OSError, ValueError, TypeError, KeyError, RuntimeError) as error:
        raise FegenError(
            f"Cannot reach a Dask scheduler at {address}: {error}. Give the address that "
            "`dask scheduler` printed, such as tcp://HOST:8786."
        ) from error


async def _knock(address: str) -> None:
    """A Client that fails to connect hangs again as it is collected, so ask without one first."""
    connection = await comm.connect(address, 10, **Security().get_connection_args("client"))
    await connection.close()
