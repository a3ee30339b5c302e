"""Run a command, and watch its time and its processes."""

import os
import select
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil


def fegen_command(*arguments):
    return [sys.executable, "-m", "fegen", *arguments]


@dataclass(frozen=True)
class Moment:
    seconds: float
    cpu_seconds: float
    """Of the command's own process."""
    megabytes: list[float]
    """Resident in the command's own process, then in each of its descendants."""
    extra: object


@dataclass(frozen=True)
class Watched:
    seconds: float
    moments: list[Moment]

    def peak(self, measure=max):
        return max((measure(each.megabytes) for each in self.moments), default=0)


def watch(command, every=0.5, extra=lambda: None, environment=None):
    """Look at it every so many seconds, and call `extra` each time. A failure ends the program."""
    os.sync()
    moments = []
    with tempfile.TemporaryFile("w+") as printed:
        start = time.perf_counter()
        process = psutil.Popen(
            list(map(str, command)),
            stdout=printed,
            stderr=subprocess.STDOUT,
            env=os.environ | (environment or {}),
        )
        ended = os.pidfd_open(process.pid)
        while not select.select([ended], [], [], every)[0]:
            with suppress(psutil.Error):
                sizes = [p.memory_info().rss / 1e6 for p in [process, *process.children(True)]]
                cpu = sum(process.cpu_times()[:2])
                moments.append(Moment(time.perf_counter() - start, cpu, sizes, extra()))
        seconds = time.perf_counter() - start
        os.close(ended)
        if process.wait():
            printed.seek(0)
            sys.exit(f"{command} failed:\n{printed.read()}")
    return Watched(seconds, moments)
