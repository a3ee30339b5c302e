"""Dask workers on this machine, forked from one process that has loaded everything.

That process starts while the coordinator still reads the source. It is told the scheduler's address
on its standard input. When that pipe closes, even by the coordinator's death, all of them exit.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from fegen.errors import FegenError
from fegen.jobs.dask_config import DASK_CONFIG, LOOPBACK

_RESTARTS = 5


class LocalWorkers:
    def __init__(self) -> None:
        self._order = b""
        self._restarts = 0
        self._launch()

    def _launch(self) -> None:
        # The mask is inherited, so Ctrl-C reaches the coordinator alone, which ends the rest.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self._parent = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                bufsize=0,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def start(self, address: str, count: int, scratch: Path, security: object) -> None:
        options = {"scheduler_ip": address, "local_directory": str(scratch), "security": security}
        self._order = pickle.dumps((count, options)).hex().encode() + b"\n"
        self._send()

    def _send(self) -> None:
        assert self._parent.stdin
        with suppress(BrokenPipeError):  # `tend` will notice
            self._parent.stdin.write(self._order)

    def tend(self) -> None:
        """Start afresh if the workers' parent has died."""
        if self._parent.poll() is None:
            return
        self._restarts += 1
        if self._restarts > _RESTARTS:
            raise FegenError("The workers keep dying as they start. --workers 1 needs none.")
        self.close()
        self._launch()
        self._send()

    def close(self) -> None:
        assert self._parent.stdin
        self._parent.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._parent.wait(2 if self._order else 0)
        self._parent.kill()
        self._parent.wait()


def _parent() -> None:
    orders: SimpleQueue[bytes] = SimpleQueue()
    workers: set[int] = set()
    forking = threading.Lock()

    def listen() -> None:
        while order := os.read(0, 4096):
            orders.put(order)
        with forking:
            for pid in list(workers):
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    _load()
    line = b""
    while not line.endswith(b"\n"):
        line += orders.get()
    count, options = pickle.loads(bytes.fromhex(line.decode()))
    while True:
        with forking:
            while len(workers) < count:
                if not (pid := os.fork()):
                    _serve(options)
                workers.add(pid)
        with suppress(ChildProcessError):
            pid, status = os.wait()
            workers.discard(pid)
            if os.waitstatus_to_exitcode(status) == 1:
                sys.exit(1)  # it could not start, and nor would another


def _load() -> None:
    import gc
    import warnings
    from importlib import import_module

    gc.disable()
    warnings.filterwarnings("ignore", ".*use of fork.*")  # the one other thread only waits
    for name in "distributed", "fegen.jobs.worker", "fegen.jobs.shard":
        import_module(name)
    from fegen.render.warm import compile_kernels
    from fegen.stores.png import encode_png

    encode_png(compile_kernels().image)
    gc.freeze()
    gc.enable()


def _serve(options: dict[str, Any]) -> None:
    """Be a worker until told to stop. Never returns."""
    import asyncio
    import logging

    import dask
    from distributed import Worker

    def listen() -> None:
        while os.read(0, 1):
            pass
        os._exit(0)

    async def serve() -> None:
        async with Worker(
            nthreads=1,
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",
            memory_limit=0,
            **options,
        ) as worker:
            await worker.finished()

    status = 1
    try:
        threading.Thread(target=listen, daemon=True).start()
        logging.disable()
        dask.config.set(DASK_CONFIG)
        asyncio.run(serve())
        status = 0
    finally:
        os._exit(status)


if __name__ == "__main__":
    _parent()
