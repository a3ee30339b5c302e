"""What a process that renders asks of its machine. Importable without numpy."""

import ctypes
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"), "1"
) | {"OPENCV_FOR_THREADS_NUM": "1"}

_ALLOCATIONS = (
    "SLURM_CPUS_PER_TASK",
    "SLURM_CPUS_ON_NODE",
    "NCPUS",
    "PBS_NUM_PPN",
    "NSLOTS",
    "LSB_DJOB_NUMPROC",
)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def usable_cores() -> int:
    """The least of what affinity, a container's quota and a batch allocation allow."""
    from dask.system import CPU_COUNT

    granted = [os.environ.get(name, "") for name in _ALLOCATIONS]
    return min([CPU_COUNT, *(int(n) for n in granted if n.isdecimal() and int(n))])


def keep_freed_memory() -> None:
    """Have glibc reuse large buffers. Dask has it return each one, to be faulted in anew."""
    with suppress(AttributeError, OSError):  # another C library
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 64 << 20)


class Stopped(BaseException):
    """A signal asked the job to end."""

    def __init__(self, number: int):
        self.signal = signal.Signals(number)


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Raise Stopped on the first Ctrl-C, SIGTERM or hang-up. A second one ends the process."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        numbers.append(signal.SIGHUP)

    def stop(number: int, _: FrameType | None) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        # Batch systems and shells may deliver these twice, and tidying takes only a moment.
        for other in numbers[1:]:
            signal.signal(other, signal.SIG_IGN)
        raise Stopped(number)

    before = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
