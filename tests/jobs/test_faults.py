"""Real processes, really killed. The same command must then give the undisturbed store."""

import os
import random
import resource
import shlex
import signal
import subprocess
import time
from contextlib import ExitStack, suppress
from functools import partial

import psutil
import pytest

import fegen
from tests.jobs.running import (
    alive,
    command,
    contents,
    descendants,
    in_process,
    markers,
    run,
    started,
    wait_for_shards,
    wait_until,
)


def finish(job, out, format="png"):
    result = in_process(*job.arguments(out, "--format", format, "--workers", 1))
    assert result.exit_code == 0, result.output
    assert contents(out) == job.undisturbed(format)


@pytest.mark.parametrize("format", ["png", "zarr"])
def test_sigkill_of_the_whole_job_at_fifteen_moments(job, tmp_path, format):
    job.undisturbed(format)
    dice, kills, out = random.Random(format), 0, tmp_path / "0"
    while kills < 15:
        arguments = job.arguments(out, "--format", format, "--workers", 1 + (kills % 3 == 1))
        done = len(markers(out))
        with started(command(*arguments)) as process:
            if kills == 0:  # while it claims the folder
                wait_until(out.exists)
            else:
                wait_for_shards(process, out, 64 if kills == 14 else done + 1)
                time.sleep(dice.uniform(0, 0.002 if kills == 14 else 0.03))
            os.killpg(process.pid, signal.SIGKILL)
            assert process.wait() in (0, -signal.SIGKILL), process.stdout.read()
            kills += process.returncode != 0
        if (out / "manifest.json").exists():
            store = fegen.open_store(out, partial=True)
            assert len(store) == len(markers(out)) * 40
            assert all(sample.image.shape == (144, 192, 3) for sample in store[::37])
        if len(markers(out)) == 64:
            finish(job, out, format)
            out = tmp_path / f"{kills}-{dice.random()}"


@pytest.mark.parametrize("format", ["png", "zarr"])
def test_sigkill_of_workers_costs_only_time(job, out, format):
    expected, dice, killed = job.undisturbed(format), random.Random(format), []
    with started(command(*job.arguments(out, "--format", format, "--workers", 2))) as process:
        for shards in 1, 10, 20, 30, 40:
            wait_for_shards(process, out, shards)
            time.sleep(dice.uniform(0, 0.02))
            parent, *workers = alive(descendants(process))
            with suppress(psutil.NoSuchProcess):
                killed.append(parent if shards == 10 or not workers else dice.choice(workers))
                killed[-1].kill()
        printed = process.communicate(timeout=120)[0]
    assert (process.returncode, len(killed)) == (0, 5), printed
    assert "distributed" not in printed
    assert contents(out) == expected


@pytest.mark.parametrize(
    ("number", "send", "workers"),
    [
        (signal.SIGINT, os.killpg, 2),
        (signal.SIGINT, os.killpg, 1),
        (signal.SIGTERM, os.kill, 2),
        (signal.SIGTERM, os.killpg, 2),
        (signal.SIGKILL, os.kill, 2),
    ],
)
def test_a_signal_ends_every_process(job, out, number, send, workers):
    with started(command(*job.arguments(out, "--workers", workers))) as process:
        wait_for_shards(process, out, 2)
        family = descendants(process)
        assert len(family) == (3 if workers == 2 else 0)
        send(process.pid, number)
        printed = process.communicate(timeout=10)[0]  # returns once no process holds the pipe
        wait_until(lambda: not alive(family), 5)
    assert len(markers(out)) < 64
    assert "Traceback" not in printed
    if number != signal.SIGKILL:
        assert process.returncode == 128 + number
        assert printed.endswith("The same command resumes.\n")
        assert not list(out.glob(".*"))
    finish(job, out)


def test_ctrl_c_during_start_up(job, out):
    with started(command(*job.arguments(out, "--workers", 2))) as process:
        family = wait_until(lambda: descendants(process))
        time.sleep(0.2)
        os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=10)[0]
        assert (process.returncode, alive(family)) == (130, [])


@pytest.mark.parametrize(
    ("format", "ways"),
    [
        ("png", [("--workers", 2), ("--workers", 1), ("--workers", 1)]),
        ("zarr", [("--workers", 1, "--part", part) for part in ("0/2", "1/2", "1/3")]),
    ],
)
def test_several_runs_at_once_on_an_empty_folder(job, out, format, ways):
    expected = job.undisturbed(format)
    with ExitStack() as stack:
        commands = [command(*job.arguments(out, "--format", format, *way)) for way in ways]
        for process in [stack.enter_context(started(each)) for each in commands]:
            printed = process.communicate(timeout=120)[0]
            assert process.returncode == 0, printed
    assert contents(out) == expected


def test_of_two_runs_at_once_with_other_settings_one_is_refused(job, out):
    first, second = (job.arguments(out, "--limit", 4, "--workers", 1, "--seed", n) for n in (1, 2))
    with started(command(*first)) as one, started(command(*second)) as other:
        printed = one.communicate(timeout=120)[0] + other.communicate(timeout=120)[0]
    assert sorted([one.returncode, other.returncode]) == [0, 1]
    assert "seed:" in printed
    assert in_process("verify", out).exit_code == 0


def test_a_write_that_fails(job, out):
    job.undisturbed("zarr")
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (200_000, 200_000))
    result = run(*job.arguments(out, "--format", "zarr", "--workers", 2), preexec_fn=limit)
    assert result.returncode == 1
    assert "make room" in result.stdout
    assert "Traceback" not in result.stdout
    finish(job, out, "zarr")


def on_a_small_disk(folder, options, script):
    """Run a shell script with a file system of its own on `folder`."""
    folder.mkdir(exist_ok=True)
    shell = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = f"mount -t tmpfs -o {options} none {folder}"
    if subprocess.run(shlex.join([*shell, mount]), shell=True, check=False).returncode:
        pytest.skip("needs leave to mount a tmpfs in a user namespace")
    with started([*shell, f"{mount} && {{ {script}; }}"]) as process:
        return process.communicate(timeout=180)[0]


def test_a_disk_that_fills_during_the_job(job, out, tmp_path):
    expected, disk = job.undisturbed(), tmp_path / "disk"
    line = shlex.join(command(*job.arguments(disk / "out", "--workers", 2)))
    script = (
        f"{line} & until [ -e {disk}/out/shards ]; do sleep 0.01; done; "
        f"fallocate -l 250M {disk}/ballast; wait $!; echo status $?; rm {disk}/ballast; "
        f"{line} && cp -a {disk}/out {out}"
    )
    printed = on_a_small_disk(disk, "size=300m", script)
    assert "make room" in printed
    assert "status 1" in printed
    assert "Traceback" not in printed
    assert contents(out) == expected


@pytest.mark.parametrize(("options", "lack"), [("size=20m", "free"), ("nr_inodes=500", "files")])
def test_a_job_that_cannot_fit_is_refused_before_it_starts(job, tmp_path, options, lack):
    line = shlex.join(command(*job.arguments(tmp_path / "out", "--workers", 1)))
    printed = on_a_small_disk(tmp_path, options, f"{line}; echo status $?; ls -A {tmp_path}")
    assert lack in printed.partition("Error: The job needs")[2]
    assert printed.endswith("status 1\n")
