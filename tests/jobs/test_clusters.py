import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from distributed import Client

import fegen
from fegen.errors import FegenError
from fegen.jobs.batch import job_options, walltime_seconds
from fegen.jobs.settings import RunSettings
from fegen.machine import usable_cores
from tests.jobs.running import (
    TINY,
    command,
    contents,
    descendants,
    markers,
    run,
    started,
    wait_for_shards,
    wait_until,
)

PRIVATE = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


@contextmanager
def own_scheduler(folder):
    """A stock `dask scheduler`, by its scheduler file."""
    file = folder / "scheduler.json"
    arguments = ["-m", "dask", "scheduler", "--port", "0", "--scheduler-file", file, *PRIVATE]
    with started([sys.executable, *arguments], cwd=folder) as process:
        wait_until(lambda: file.exists() and file.stat().st_size)
        yield file, process


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with own_scheduler(tmp_path_factory.mktemp("dask")) as (file, _):
        yield file


@contextmanager
def worker(scheduler, folder, threads=1, prefix=()):
    """A stock `dask worker` in another working directory, whose modules come first."""
    arguments = ["-m", "dask", "worker", "--scheduler-file", scheduler, "--no-nanny", *PRIVATE]
    arguments += ["--nthreads", str(threads), "--local-directory", scheduler.parent]
    with Client(scheduler_file=scheduler, set_as_default=False) as client:
        wait_until(lambda: not client.nthreads())
        with started([*prefix, sys.executable, *arguments], cwd=folder):
            wait_until(client.nthreads)
            yield client.scheduler.address


def test_a_running_cluster_makes_the_same_store_from_relative_paths(job, out, scheduler, tmp_path):
    expected = job.undisturbed()
    arguments = ["generate", os.path.relpath(job.source, tmp_path), out.name, *job.options]
    with worker(scheduler, scheduler.parent, threads=2) as address:
        result = run(*arguments, "--scheduler", address, cwd=tmp_path)
    assert result.returncode == 0, result.stdout
    assert contents(out) == expected


def refusal(source, out, scheduler):
    result = run("generate", source, out, *TINY, "--scheduler", scheduler)
    assert (result.returncode, markers(out)) == (1, []), result.stdout
    assert "Traceback" not in result.stdout
    return result.stdout


def test_a_worker_with_another_fegen_is_refused(source, out, scheduler, tmp_path):
    copy = shutil.copytree(Path(fegen.__file__).parent, tmp_path / "fegen")
    with (copy / "__init__.py").open("a") as file:
        file.write('__version__ = "0.0.1"\n')
    with worker(scheduler, tmp_path):
        assert "has fegen 0.0.1" in refusal(source, out, scheduler)


def test_a_worker_without_fegen_is_refused(source, out, scheduler, tmp_path):
    (tmp_path / "fegen.py").touch()
    with worker(scheduler, tmp_path):
        assert "cannot load fegen" in refusal(source, out, scheduler)


def test_a_worker_that_cannot_see_the_files_is_refused(source, out, scheduler, tmp_path):
    hidden = source.parent
    prefix = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs none {hidden} && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"], check=False).returncode:
        pytest.skip("needs leave to mount a tmpfs in a user namespace")
    with worker(scheduler, tmp_path, prefix=prefix):
        assert f"does not see {hidden}/images" in refusal(source, out, scheduler)
        assert f"does not see {hidden}/out" in refusal(source, hidden / "out", scheduler)


@pytest.mark.parametrize("pause", [0, 1.5], ids=["while waiting", "before counting workers"])
def test_a_scheduler_that_dies_is_an_error_not_a_wait(job, out, tmp_path, pause):
    with (
        own_scheduler(tmp_path) as (file, scheduler),
        worker(file, tmp_path) as address,
        started(command(*job.arguments(out, "--scheduler", address))) as process,
    ):
        wait_for_shards(process, out, 1)
        process.send_signal(signal.SIGSTOP)
        scheduler.kill()
        time.sleep(pause)
        process.send_signal(signal.SIGCONT)
        printed = process.communicate(timeout=90)[0]
    assert process.returncode == 1
    assert "Lost the Dask scheduler" in printed
    assert "Traceback" not in printed


def test_a_scheduler_that_is_not_there(source, out, tmp_path):
    assert "Cannot reach" in refusal(source, out, tmp_path / "absent.json")
    assert "Cannot reach" in refusal(source, out, "tcp://127.0.0.1")


def test_the_local_cluster_listens_on_loopback_and_admits_no_stranger(job, out):
    endless = job.arguments(out, "--workers", 2, "--variants", 1000)
    with started(command(*endless)) as process:
        wait_for_shards(process, out, 1)
        family = [psutil.Process(process.pid), *descendants(process)]
        ports = [c.laddr for each in family for c in each.net_connections() if c.status == "LISTEN"]
        assert {ip for ip, _ in ports} == {"127.0.0.1"}
        for address in ports:
            # A Dask server without TLS greets whoever connects.
            with socket.create_connection(address, 0.3) as stranger, pytest.raises(TimeoutError):
                stranger.recv(1)


def test_the_allocation_limits_the_cores(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert usable_cores() == 1
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "4096")
    assert usable_cores() <= len(os.sched_getaffinity(0))


@pytest.mark.parametrize(
    ("system", "walltime", "seconds"),
    [
        ("slurm", "90", 5400),
        ("slurm", "10:30", 630),
        ("slurm", "01:02:03", 3723),
        ("slurm", "1-02", 93600),
        ("pbs", "90", 90),
        ("lsf", "01:30", 5400),
    ],
)
def test_walltimes(system, walltime, seconds):
    assert walltime_seconds(walltime, system) == seconds


@pytest.mark.parametrize(("system", "header"), [("slurm", "#SBATCH -p short"), ("pbs", "-q short")])
def test_job_scripts_have_one_thread_a_worker_and_end_before_the_walltime(system, header):
    import dask_jobqueue

    given = (("queue", "short"), ("walltime", "01:00:00"), ("cores", "4"))
    options = job_options(RunSettings(cluster=system, cluster_option=given), 64)
    del options["scheduler_options"]
    job_class = getattr(dask_jobqueue, f"{system.upper()}Cluster").job_cls
    script = job_class("tcp://127.0.0.1:1", name="0", **options).job_script()
    for part in header, "--nthreads 1", "--nworkers 4", "--lifetime 3480s", "OMP_NUM_THREADS=1":
        assert part in script


@pytest.mark.parametrize("option", [("walltime", "soon"), ("cores", "many"), ("cores", "0")])
def test_wrong_cluster_options(option):
    with pytest.raises(FegenError, match="cluster-option"):
        job_options(RunSettings(cluster="slurm", cluster_option=(option,)), 8)
