"""A job from start to end: plan it, compare it with OUT, make what is missing, finish the store."""

import errno
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace

from fegen import jit
from fegen.errors import FegenError
from fegen.jobs import messages, resume, staging, store
from fegen.jobs.estimate import audit, check_room, estimate
from fegen.jobs.local import LocalWorkers
from fegen.jobs.plan import Slot, make_plan, read_source
from fegen.jobs.progress import progress, say
from fegen.jobs.settings import JobSettings, RunSettings
from fegen.jobs.shard import run_shard
from fegen.jobs.wording import count
from fegen.machine import keep_freed_memory, usable_cores
from fegen.stores.manifest import Manifest

_BATCH_WORKERS = 32
_COMPILING = "Compiling the kernels for this machine. It happens once, and takes some seconds."


class Coordinator:
    """Making one reads the source and the store, and refuses a mismatch. It writes nothing."""

    def __init__(self, settings: JobSettings, run: RunSettings, start: float):
        self._out, self._run, self._start = settings.out, run, start
        self._root = root = settings.out.expanduser().resolve()
        jit.on_first_miss.append(lambda: say(_COMPILING))
        cameras = settings.cameras.load(settings.render.seed)
        self._stored = stored = store.existing_manifest(root)
        source = read_source(settings)
        slots: Sequence[Slot] = source.records
        if stored:
            slots = resume.aligned(root, stored, source.records, settings.reading.limit)
        self._plan = plan = make_plan(settings, cameras, source, slots)
        if stored:
            resume.check_same(stored, plan)
        else:
            store.check_vacant(root, plan.manifest)
        messages.introduce(plan, settings.out)
        self._survey = resume.survey(plan)
        if stored and self._survey.pending:
            resume.check_version(stored, plan)
        self._workers = run.workers or (_BATCH_WORKERS if run.cluster else usable_cores())

    def rehearse(self) -> None:
        """The dry run."""
        plan, pending = self._plan, self._survey.pending
        bad, notes = audit(plan)
        guess = estimate(plan, thorough=True)
        messages.predict(plan, guess, pending, len(bad))
        messages.rehearsed(plan, guess.seconds * plan.variants(pending), self._workers, notes)
        check_room(plan, plan.variants(pending), guess)
        messages.judge(bad, self._run.skip_bad, None)

    def run(self, local: LocalWorkers | None) -> None:
        plan, pending = self._plan, self._survey.pending
        index, parts = self._run.part or (0, 1)
        mine = [shard for shard in pending if shard % parts == index]
        if mine:
            guess = estimate(plan, thorough=False)
            messages.predict(plan, guess, pending, 0)
            check_room(plan, plan.variants(pending), guess)
        run = uuid.uuid4().hex[:12]
        try:
            manifest = self._open(mine)
            if mine:
                self._make(mine, local, run)
            manifest, shards, size = store.finish(self._root, manifest)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise FegenError(
                f"Cannot write to {self._out}: the disk is full or a limit is reached "
                f"({error.strerror}). Finished shards are kept: make room, then run the same "
                "command."
            ) from error
        finally:
            staging.sweep(self._root, run=run)
            staging.remove_if_empty(self._root)
        made = plan.variants(mine), time.monotonic() - self._start
        messages.conclude(manifest, self._out, shards, size, *made)
        bad = [each for each in manifest.skipped if not each.removed]
        if not manifest.complete:
            bad = [
                each for each in bad if each.position // plan.job.layout.per_shard % parts == index
            ]
        messages.judge(bad, self._run.skip_bad, manifest)

    def _open(self, mine: list[int]) -> Manifest:
        plan, root = self._plan, self._root
        manifest = self._stored or store.claim(root, plan.manifest)
        resume.check_same(manifest, plan)  # another run may have claimed the folder first
        stale = sorted(set(self._survey.stale) & set(mine))
        if stale or (mine and manifest.complete):
            manifest = replace(manifest, skipped=plan.manifest.skipped)
            store.reopen(root, manifest, stale)
        with suppress(OSError):  # it only saves time, and the store may be read-only
            for marker in self._survey.touched:
                staging.write_file(root, manifest.layout.marker_path(marker.shard), marker.encode())
        return manifest

    def _make(self, shards: list[int], local: LocalWorkers | None, run: str) -> None:
        plan, settings = self._plan, self._run
        workers = min(self._workers, len(shards))
        with ExitStack() as stack:
            if settings.scheduler or settings.cluster or workers > 1:
                from fegen.jobs.clusters import connect
                from fegen.jobs.schedule import run_on

                scratch = stack.enter_context(staging.attempt(self._root, "dask", run))
                cluster = stack.enter_context(
                    connect(settings, local, workers, self._root, scratch)
                )
                done = run_on(cluster, plan, shards, run)
            else:
                if local:
                    local.close()
                done = self._make_here(shards, run)
            part = "Part {} of {}: ".format(*settings.part) if settings.part else ""
            who = settings.scheduler or count(workers, "worker")
            say(f"{part}Making {count(len(shards), 'shard')} with {who}.")
            bar = stack.enter_context(progress(plan.variants(shards)))
            for shard in done:
                bar.update(plan.variants([shard]))

    def _make_here(self, shards: list[int], run: str) -> Iterator[int]:
        """One worker needs no scheduler."""
        plan = self._plan
        keep_freed_memory()
        for shard in shards:
            run_shard(plan.job, plan.renderer, shard, plan.shard(shard), run)
            yield shard
