"""What a busy process asks of its machine. Importable without numpy."""

import ctypes
import os
from contextlib import suppress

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


def keep_freed_memory(largest: int = 32 << 20) -> None:
    """Have glibc reuse buffers of up to `largest` bytes, not return them to be faulted in anew."""
    with suppress(AttributeError, OSError):  # another C library
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, largest)
        mallopt(_M_TRIM_THRESHOLD, 2 * largest)
