"""One export from start to end."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from fegen.errors import FegenError
from fegen.sample import OBJECT_KINDS
from fegen.stores.exports import FORMATS, Format
from fegen.stores.exports.folder import Summary, claimed, finished, publish
from fegen.stores.exports.part import Part
from fegen.stores.exports.split import hold_out, unseen
from fegen.stores.manifest import MANIFEST
from fegen.stores.reader import Store, open_store


@dataclass(frozen=True)
class ExportSettings:
    to: str
    val: Path | None = None
    """A store of other photographs to validate on."""
    val_share: float | None = None
    """Without `val`, the share of photographs to hold out. None: the format's default."""
    link: str = "hard"
    workers: int = 1
    """The most processes to use. The export is the same for any number."""


def export(
    path: Path,
    out: Path,
    settings: ExportSettings,
    progress: Callable[[int, int], object] = lambda more, total: None,
) -> Summary:
    """Write the store at `path` into `out`. `progress` is told (newly done, total) samples."""
    form = FORMATS[settings.to]
    stores = [_opened(each, out, settings.to) for each in (path, settings.val) if each]
    share = _share(settings, form)
    manifests = b"".join((store.path / MANIFEST).read_bytes() for store in stores)
    recipe = xxh3_64_hexdigest(manifests + repr((settings.to, share, settings.link)).encode())
    if earlier := finished(out, recipe):
        return earlier

    notes: Counter[str] = Counter()
    chosen = _choose(stores, share, notes)
    total = sum(len(indices) for _, indices in chosen.values())
    parts = [
        Part(name, store, indices, settings.link, settings.workers, lambda n: progress(n, total))
        for name, (store, indices) in chosen.items()
    ]
    for kind in stores[0].manifest.labels:
        if kind not in form.holds:
            notes[f"samples whose {kind} labels were left out: the format has none"] = total
    with claimed(out) as staging:
        import_module(f"fegen.stores.exports.{form.module}").write(parts, staging)
        summary = Summary(
            to=settings.to,
            recipe=recipe,
            samples={part.name: len(part.indices) for part in parts},
            written=dict(sum((part.written for part in parts), Counter[str]())),
            notes=dict(sum((part.notes for part in parts), notes)),
        )
        publish(staging, summary)
    return summary


def describe(summary: Summary, out: Path) -> str:
    """The summary as lines for the screen."""
    sizes = " and ".join(f"{n:,} {name}".strip() for name, n in summary.samples.items())
    lines = [f"{out} holds {sizes} samples as {summary.to}."]
    for heading, counts in ("Written:", summary.written), ("Left out or changed:", summary.notes):
        lines += [heading] * bool(counts) + [f"{n:>11,}  {what}" for what, n in counts.items()]
    opens = FORMATS[summary.to].opens
    names = [""] if opens == "data.yaml" else summary.samples
    lines.append("Give your trainer " + " and ".join(str(out / name / opens) for name in names))
    return "\n".join(lines)


def _opened(path: Path, out: Path, to: str) -> Store:
    store = open_store(path)
    present, form = store.manifest.labels, FORMATS[to]
    if out.resolve().is_relative_to(store.path.resolve()):
        raise FegenError(f"{out} is inside the store {path}. Export to a folder outside it.")
    if not store:
        raise FegenError(f"{path} has no samples: every photograph was skipped.")
    if not _fits(form, present):
        fitting = ", ".join(name for name, other in FORMATS.items() if _fits(other, present))
        raise FegenError(
            f"{to} needs {form.needs} labels, but {path} has {', '.join(present) or 'none'}. "
            f"Generate it from a source that has them, or export it as: {fitting}."
        )
    return store


def _fits(form: Format, present: tuple[str, ...]) -> bool:
    if form.needs == "instances":  # keypoints and panoptic things come with their instances
        return not OBJECT_KINDS.isdisjoint(present)
    return form.needs is None or form.needs in present


def _share(settings: ExportSettings, form: Format) -> float:
    if settings.val_share is None:
        return 0 if settings.val else form.val_share
    if settings.val:
        raise FegenError("--val and --val-share each choose the validation set. Give only one.")
    if form.val_share and not settings.val_share:
        raise FegenError(f"{settings.to} needs a validation set: raise --val-share, or give --val.")
    return settings.val_share


def _choose(
    stores: list[Store], share: float, notes: Counter[str]
) -> dict[str, tuple[Store, range | list[int]]]:
    """Each part's store and samples, by the part's name."""
    store = stores[0]
    if len(stores) == 2:
        val = unseen(*stores)
        seen = "validation samples left out: they show a training photograph"
        notes[seen] = len(stores[1]) - len(val)
        return {"train": (store, range(len(store))), "val": (stores[1], val)}
    if not share:
        return {"": (store, range(len(store)))}
    train, val = hold_out(store, share)
    mixed = "samples left out: they mix training and validation photographs; --val keeps them all"
    notes[mixed] = len(store) - len(train) - len(val)
    return {"train": (store, train), "val": (store, val)}
