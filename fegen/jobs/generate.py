"""Start a job. It imports little, so that local workers begin to load at once."""

import gc
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from fegen.jobs.local import LocalWorkers
from fegen.jobs.settings import JobSettings, RunSettings
from fegen.machine import ONE_THREAD


def generate(settings: JobSettings, run: RunSettings) -> None:
    """Raises FegenError on a refusal, or at the end if there are bad records."""
    start = time.monotonic()
    os.environ.update(ONE_THREAD)  # libraries read it as they load
    with ExitStack() as stack:
        local = None
        if not (run.scheduler or run.cluster or run.dry_run or run.workers == 1):
            local = stack.enter_context(closing(LocalWorkers()))
        # Imported only now, so that the workers load at the same time.
        with _lasting_objects():
            from fegen.jobs.coordinator import Coordinator

            coordinator = Coordinator(settings, run, start)
        if run.dry_run:
            coordinator.rehearse()
        else:
            coordinator.run(local)


@contextmanager
def _lasting_objects() -> Iterator[None]:
    """Spare the garbage collector from searching modules and records, again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
