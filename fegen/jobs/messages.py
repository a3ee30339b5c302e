"""What `fegen generate` prints before and after its work."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from fegen.errors import FegenError
from fegen.jobs.estimate import Estimate
from fegen.jobs.plan import Plan
from fegen.jobs.progress import say
from fegen.jobs.wording import count, duration, quantity
from fegen.stores.manifest import MANIFEST, Manifest, Skipped

_LISTED = 20


def introduce(plan: Plan, out: Path) -> None:
    manifest, layout = plan.manifest, plan.job.layout
    names = ", ".join(dict.fromkeys(camera.name.split("~")[0] for camera in plan.job.cameras))
    several = f" ({len(plan.job.cameras)} cameras)" if plan.job.cameras[1:] else ""
    say(f"Source   {manifest.source['description']}")
    say(f"Labels   {', '.join(manifest.labels) or 'none'}; {len(manifest.classes):,} classes")
    filled = "; the view is filled with further photographs" if plan.job.render.fill else ""
    say("Camera   {}{}, {}x{}{}".format(names, several, *layout.size, filled))
    say(
        f"Job      {count(layout.photographs, 'image')} x {count(layout.variants, 'variant')} = "
        f"{count(layout.photographs * layout.variants, 'sample')}, as {layout.format} in {out}"
    )


def predict(plan: Plan, guess: Estimate, pending: list[int], bad: int) -> None:
    layout = plan.job.layout
    good = 1 - (bad + len(plan.manifest.skipped)) / layout.photographs
    size = guess.size * layout.photographs * layout.variants * good
    say(f"Expect   about {quantity(size)} in {count(layout.files, 'file')}")
    if len(pending) < layout.shards:
        say(
            f"Resuming {layout.shards - len(pending):,} of {count(layout.shards, 'shard')} are done"
        )


def rehearsed(plan: Plan, core_seconds: float, workers: int, notes: Counter[str]) -> None:
    say(
        f"Time     about {duration(core_seconds / workers)} with {count(workers, 'worker')} "
        f"({duration(core_seconds)} of one core), plus start-up, if the disk keeps up"
    )
    _note(notes + Counter(plan.manifest.source["notes"]))
    say("This was a dry run: nothing was written.")


def conclude(
    manifest: Manifest, out: Path, shards: int, size: int, made: int, seconds: float
) -> None:
    """`made` variants took this run `seconds`; the store now has `shards` of `size` bytes."""
    layout = manifest.layout
    if made:
        say(f"Finished in {duration(seconds)}: {made / seconds:,.0f} variants/s, with start-up.")
    else:
        say("Nothing to do: " + ("every shard" if manifest.complete else "this part") + " is done.")
    if not manifest.complete:
        say(
            f"{out} has {shards:,} of {count(layout.shards, 'shard')}. It is complete when the "
            "last part ends."
        )
        return
    _note(Counter(manifest.notes) + Counter(manifest.source.get("notes")))
    samples = (layout.photographs - len(manifest.skipped)) * layout.variants
    say(f"{out} is complete: {count(samples, 'sample')}, {quantity(size)}.")
    if samples:
        path = shlex.quote(str(out))
        say(
            f"Next:\n  fegen preview {path} -o sheet.png\n  fegen report {path} -o report.html\n"
            f"  fegen verify {path}\n  in Python: store = fegen.open_store({str(out)!r})"
        )


def _note(notes: Mapping[str, int]) -> None:
    for reason, number in sorted(notes.items()):
        say(f"Note     {reason}: {number:,}")


def judge(bad: Sequence[Skipped], allowed: bool, manifest: Manifest | None) -> None:
    """List the bad records, and fail unless they are `allowed` and something is left."""
    if not bad:
        return
    say(f"{count(len(bad), 'bad record')}:")
    for each in bad[:_LISTED]:
        say(f"  image {each.source_id}: {each.reason}")
    if bad[_LISTED:]:
        where = f", listed under `skipped` in the finished store's {MANIFEST}"
        say(f"  and {len(bad) - _LISTED:,} more{where}")
    if manifest and len(manifest.skipped) == manifest.layout.photographs:
        raise FegenError("Every record is bad. Repair them, then run the same command.")
    if not allowed:
        raise FegenError(
            f"{count(len(bad), 'bad record')} {'left' if manifest else 'would be left'} out. "
            "Repair or remove them and run the same command, or accept that with --skip-bad."
        )
