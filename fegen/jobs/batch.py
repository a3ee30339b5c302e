"""Dask workers as jobs of a batch system, each replaced when it ends for any reason."""

import inspect
import itertools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask
from dask.utils import parse_timedelta
from distributed import Security

from fegen.errors import FegenError
from fegen.jobs.dask_config import DASK_CONFIG, LOOPBACK
from fegen.jobs.settings import RunSettings
from fegen.machine import ONE_THREAD

_CORES = 8
_ASK_EVERY = 15  # seconds
_LISTS = ("job_extra_directives", "job_script_prologue", "job_directives_skip", "worker_extra_args")
_NUMBERS = ("cores", "processes", "job_cpu", "ncpus")


@contextmanager
def batch_cluster(
    run: RunSettings, workers: int, root: Path
) -> Iterator[tuple[Any, Callable[[], None]]]:
    """A dask-jobqueue cluster, and the function that keeps `workers` in its queue."""
    cluster_class = _cluster_class(str(run.cluster))
    options = job_options(run, workers)
    if "walltime" not in inspect.signature(cluster_class.job_cls).parameters:
        del options["walltime"]
    logs = Path(options.get("log_directory") or f"{root}.logs").expanduser().absolute()
    if re.search(r"[^\w@%+=:,./-]", str(logs)):
        raise FegenError(
            f"Job scripts cannot name {logs}. Choose a plainer folder for the workers' logs "
            "with --cluster-option log_directory=DIR."
        )
    logs.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        # The scheduler runs whatever it is sent, so only holders of this run's key may connect.
        private = stack.enter_context(
            tempfile.TemporaryDirectory(prefix=".keys-", dir=logs, ignore_cleanup_errors=True)
        )
        options |= {"log_directory": str(logs), "security": _security(Path(private))}
        try:
            cluster = stack.enter_context(cluster_class(**options))
        except (ValueError, RuntimeError) as error:
            cause = str(error).partition(" Very likely")[0]
            raise FegenError(
                f"Cannot set up {run.cluster}: {cause} See --cluster-option."
            ) from error
        fleet = _Fleet(cluster, -(-workers // options["processes"]), Path(private))
        stack.callback(fleet.cancel)
        yield cluster, fleet.tend


def _security(folder: Path) -> Security:
    """A new key, in files of our own: dask-jobqueue's would fail loudly once `folder` is gone."""
    made, paths = Security.temporary(), {}
    for kind, text in ("cert", made.tls_worker_cert), ("key", made.tls_worker_key):
        (folder / kind).write_text(text)
        for role in "client", "scheduler", "worker":
            paths[f"tls_{role}_{kind}"] = str(folder / kind)
    return Security(require_encryption=True, tls_ca_file=str(folder / "cert"), **paths)


def _cluster_class(system: str) -> Any:
    try:
        import dask_jobqueue
    except ImportError as error:
        raise FegenError("--cluster needs dask-jobqueue: pip install 'fegen[cluster]'") from error
    names = {name.lower(): name for name in dir(dask_jobqueue)}
    cluster_class = getattr(dask_jobqueue, names[f"{system}cluster"])
    if not shutil.which(command := cluster_class.job_cls.submit_command.split()[0]):
        raise FegenError(f"--cluster {system} needs `{command}`. Run it on the cluster.")
    return cluster_class


def job_options(run: RunSettings, workers: int) -> dict[str, Any]:
    """--cluster-option wins over Dask's jobqueue.yaml, which wins over our defaults."""

    def configured(key: str, default: Any = None) -> Any:
        return dask.config.get(f"jobqueue.{run.cluster}.{key}", None) or default

    options: dict[str, Any] = {key: list(configured(key, [])) for key in _LISTS}
    try:
        for key, value in run.cluster_option:
            if key in _LISTS:
                options[key].append(value)
            else:
                options[key] = int(value) if key in _NUMBERS else value
        cores = options.setdefault("cores", configured("cores", min(_CORES, workers)))
        walltime = options.setdefault("walltime", configured("walltime", "00:30:00"))
        seconds = walltime_seconds(walltime, str(run.cluster))
        lifetime = parse_timedelta(options.pop("lifetime", seconds - min(120, seconds / 4)))
        if cores < 1 or lifetime <= 0:
            raise ValueError("cores and times must be positive")
    except (ValueError, KeyError) as error:
        raise FegenError(f"A --cluster-option is wrong: {error}.") from error
    options.setdefault("processes", cores)
    options.setdefault("memory", configured("memory", f"{cores}GiB"))
    options.setdefault("log_directory", configured("log-directory"))
    options.setdefault("python", configured("python", shlex.quote(sys.executable)))
    options.setdefault("job_name", "fegen-worker")
    private_http = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    options["scheduler_options"] = configured("scheduler-options", {}) | private_http
    options["worker_extra_args"] += [
        f"--lifetime {lifetime:.0f}s --no-dashboard --dashboard-address {LOOPBACK}:0"
    ]
    environment = ONE_THREAD | {
        f"DASK_{key.upper().replace('.', '__').replace('-', '_')}": repr(value)
        for key, value in DASK_CONFIG.items()
    }
    options["job_script_prologue"] += [
        f"export {name}={shlex.quote(value)}" for name, value in environment.items()
    ]
    return options


def walltime_seconds(walltime: object, system: str) -> int:
    """Each system reads a time of fewer than three fields in its own way."""
    match = re.fullmatch(r"(?:(\d+)-)?(\d+(?::\d+){0,2})", str(walltime))
    if not match or not isinstance(walltime, str):
        raise ValueError(f'the walltime is {walltime}; write it as "01:30:00", in quotes in YAML')
    fields = [int(field) for field in match[2].split(":")]
    if match[1] or len(fields) == 3 or system == "oar" or (system == "lsf" and len(fields) == 2):
        unit = 3600
    else:
        unit = 60 if len(fields) == 2 or system in ("slurm", "lsf") else 1
    return int(match[1] or 0) * 86400 + sum(n * unit // 60**i for i, n in enumerate(fields))


@dataclass
class _Submitted:
    job: Any
    joined: bool = False


class _Fleet:
    """Keeps the jobs coming. Dask's adaptive scaling misses a job that dies before it connects."""

    def __init__(self, cluster: Any, size: int, private: Path):
        self._cluster, self._size, self._private = cluster, size, private
        self._jobs: dict[str, _Submitted] = {}
        self._names = (f"fegen{number}" for number in itertools.count())
        self._stillborn = 0
        self._ask_at = time.monotonic() + _ASK_EVERY

    def tend(self) -> None:
        workers = list(self._cluster.scheduler.workers.values())
        connected = {str(worker.name).partition("-")[0] for worker in workers}
        gone = self._left_the_queue()
        for name, each in list(self._jobs.items()):
            if name in connected:
                each.joined, self._stillborn = True, 0
            elif each.joined or name in gone or (self._private / name).exists():
                self._stillborn += not each.joined
                self._cluster.sync(self._jobs.pop(name).job.close)
        if self._stillborn >= 3 * self._size:
            raise FegenError(
                "The workers' jobs end before they reach the scheduler. Their logs are in "
                f"{self._private.parent}. A common cause is the network: name the one that the "
                "nodes share, as in --cluster-option interface=ib0."
            )
        if len(self._jobs) < self._size:
            self._submit()

    def _left_the_queue(self) -> set[str]:
        """A job that is cancelled before its script starts leaves no trace. Slurm can be asked."""
        waiting = {name: each.job for name, each in self._jobs.items() if not each.joined}
        is_slurm = self._cluster.job_cls.config_name == "slurm"
        if not (is_slurm and waiting) or time.monotonic() < self._ask_at:
            return set()
        self._ask_at = time.monotonic() + _ASK_EVERY
        command = ["squeue", "--noheader", "--all", "--format=%i", f"--user={os.getuid()}"]
        answer = subprocess.run(command, capture_output=True, text=True)
        if answer.returncode:  # a busy controller; it is asked again
            return set()
        queued = set(answer.stdout.split())
        return {name for name, job in waiting.items() if job.job_id not in queued}

    def _submit(self) -> None:
        spec = self._cluster.new_spec
        for name in itertools.islice(self._names, self._size - len(self._jobs)):
            prologue = [f"trap 'touch {self._private / name}' EXIT"]
            options = spec["options"] | {
                "job_script_prologue": prologue + spec["options"]["job_script_prologue"]
            }
            job = spec["cls"](self._cluster.scheduler_address, name=name, **options)
            try:
                self._cluster.sync(job.start)
            except RuntimeError as error:
                if self._jobs:  # as at a site's limit of queued jobs: make do with those
                    self._size = len(self._jobs)
                    return
                cause = str(error).rpartition("stderr:")[2].strip()
                raise FegenError(f"The batch system refused a worker's job: {cause}") from error
            self._jobs[name] = _Submitted(job)

    def cancel(self) -> None:
        for each in self._jobs.values():
            with suppress(OSError):
                self._cluster.sync(each.job.close)
