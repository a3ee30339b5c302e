"""Both ways of using Slurm, on a real one. `make test-slurm` starts it."""

import os
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from tests.jobs.running import command, contents, markers, run, started, wait_until

pytestmark = pytest.mark.skipif(
    not os.environ.get("FEGEN_TEST_SLURM"), reason="needs Slurm: run `make test-slurm`"
)
CHECKOUT = Path(__file__).parents[2]
ON_LOOPBACK = ("--cluster-option", "interface=lo", "--cluster-option", "cores=2")


def output(*arguments):
    return subprocess.run(arguments, check=True, capture_output=True, text=True).stdout


def queue(*options):
    return output("squeue", "--noheader", "--array", "--format=%i", *options).split()


def submit(folder, target, arguments, *variables):
    """Returns the jobs' logs to come."""
    if not (folder / "pipelines").exists():
        (folder / "pipelines").symlink_to(CHECKOUT / "pipelines")
    fegen = str(Path(command()[0]).with_name("fegen"))
    line = shlex.join([fegen, *map(str, arguments)])
    output(
        "make", "-C", folder, "-f", "pipelines/cluster.mk", target, f"GENERATE={line}", *variables
    )
    return lambda: "".join(path.read_text() for path in sorted(folder.glob("logs/*")))


def test_a_job_array_survives_its_walltime_and_a_cancelled_task(job, out, tmp_path):
    expected = job.undisturbed()
    settings = (tmp_path, "submit-slurm", job.arguments(out), "PARTS=3", "CORES=2")
    logs = submit(*settings)
    output("scancel", wait_until(lambda: queue("--states=PENDING"))[-1])
    wait_until(lambda: "Part 0 of 3" in logs())
    # The signal that Slurm sends a minute before the walltime.
    first = next(id_ for id_ in queue() if id_.endswith("_0"))
    output("scancel", "--batch", "--signal=USR1", first)
    wait_until(lambda: not queue())
    assert "REQUEUE" in logs()
    assert len(markers(out)) == 22 + 21, logs()
    assert run("verify", out).returncode == 1
    submit(*settings)
    wait_until(lambda: not queue())
    assert contents(out) == expected, logs()
    assert "with 2 workers" in logs()


def test_an_array_task_keeps_to_its_allocation(job, out, tmp_path):
    logs = submit(tmp_path, "submit-slurm", job.arguments(out, "--limit", 4), "PARTS=2", "CORES=1")
    wait_until(lambda: not queue())
    assert logs().count("with 1 worker.") == 2
    assert run("verify", out).returncode == 0


def test_dask_workers_are_replaced_before_their_walltime_and_when_cancelled(job, out, tmp_path):
    longer = ("--format", "zarr", "--variants", 150)  # than several lifetimes
    assert run(*job.arguments(tmp_path / "undisturbed", *longer)).returncode == 0
    expected = contents(tmp_path / "undisturbed")
    options = (*longer, *ON_LOOPBACK, "--cluster-option", "lifetime=4s")
    logs = submit(tmp_path, "submit-slurm-dask", job.arguments(out, *options), "WORKERS=2")
    output("scancel", *wait_until(lambda: queue("--name=fegen-worker", "--states=RUNNING")))
    wait_until(lambda: not queue(), 240)
    assert contents(out) == expected, logs()
    assert "Traceback" not in logs()
    workers = [path.read_text() for path in tmp_path.glob("out.logs/*.err")]
    assert len(workers) >= 3
    assert any("worker-lifetime-reached" in log for log in workers)


def test_a_worker_that_is_cancelled_while_it_waits_is_replaced(job, out):
    held = ("--cluster-option", "job_extra_directives=--hold")
    arguments = job.arguments(out, "--cluster", "slurm", "--workers", 2, *ON_LOOPBACK, *held)
    with started(command(*arguments)) as process:
        first = wait_until(queue)
        output("scancel", *first)
        output("scontrol", "release", *wait_until(lambda: set(queue()) - set(first)))
        assert process.wait(60) == 0
    wait_until(lambda: not queue())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_workers_leave_the_queue_with_their_coordinator(job, out, number):
    arguments = job.arguments(out, "--cluster", "slurm", "--workers", 2, *ON_LOOPBACK)
    with started(command(*arguments)) as process:
        wait_until(lambda: markers(out))
        process.send_signal(number)
        process.wait(30)
    wait_until(lambda: not queue(), 90)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("python=/bin/false", "end before they reach the scheduler"),
        ("queue=nowhere", "invalid partition"),
        ("colour=red", "colour"),
    ],
)
def test_workers_that_cannot_start_are_an_error_not_a_wait(job, out, option, message):
    options = ("--cluster", "slurm", "--workers", 2, *ON_LOOPBACK, "--cluster-option", option)
    result = run(*job.arguments(out, *options))
    assert result.returncode == 1
    assert message in result.stdout
    assert "Traceback" not in result.stdout
