"""Run fegen as a user does, and look at what it leaves."""

import gc
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import psutil
from click.testing import CliRunner
from xxhash import xxh3_64_hexdigest

from fegen.cli import main

TINY = ("--camera", "gopro", "--size", "64x48", "--variants", "3")


def command(*arguments):
    return [sys.executable, "-m", "fegen", *map(str, arguments)]


def run(*arguments, **options):
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(command(*arguments), timeout=240, check=False, **options)


@contextmanager
def started(arguments, **options):
    """A process that leads a group of its own, which does not outlive the block."""
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(arguments, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.002)
    return value


def markers(store):
    return sorted(Path(store).glob("shards/*.json"))


def wait_for_shards(process, store, count):
    wait_until(lambda: len(markers(store)) >= count or process.poll() is not None)


def descendants(process):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(process.pid).children(recursive=True)
    return []


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def contents(store):
    """Every path with a hash of its bytes, so litter shows too. Markers hold times: names only."""
    return {
        str(path.relative_to(store)): path.is_file()
        and (path.parent.name == "shards" or xxh3_64_hexdigest(path.read_bytes()))
        for path in Path(store).rglob("*")
    }


def stamps(store):
    """Changes for any file that is written again."""
    return {
        str(path.relative_to(store)): (path.stat().st_ino, path.stat().st_mtime_ns)
        for path in Path(store).rglob("*")
        if path.is_file()
    }


def redone(store, before):
    """The shards whose markers are new since `before = stamps(store)`."""
    changed = {name for name, stamp in stamps(store).items() if before.get(name) != stamp}
    return sorted(int(Path(name).stem) for name in changed if name.startswith("shards/"))


@contextmanager
def edited(path):
    document = json.loads(path.read_text())
    yield document
    path.write_text(json.dumps(document))


def flip(path, position=None):
    data = bytearray(path.read_bytes())
    data[len(data) // 2 if position is None else position] ^= 1
    path.write_bytes(data)


def in_process(*arguments):
    """Quicker than `run`, for what needs no second process."""
    with patch.dict(os.environ):  # the command tunes its process
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    gc.unfreeze()
    return result


def generate(source, out, *options, status=0):
    """A tiny job in this process. Returns what it printed."""
    result = in_process("generate", source, out, *TINY, "--workers", 1, *options)
    assert result.exit_code == status, result.output
    return result.output
