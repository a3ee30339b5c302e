"""Check a training job, claim its folder, and hand it to its model."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from xxhash import xxh3_64_hexdigest

from fegen.errors import FegenError
from fegen.stores.reader import Store, open_store
from fegen.train.classes import class_table
from fegen.train.runs import WEIGHTS, Run, claimed, read_run
from fegen.train.settings import SEGMENTERS, FitSettings, Runtime


def fit(
    store: Path | str,
    run: Path | str,
    settings: FitSettings | None = None,
    val: Path | str | None = None,
    init: Path | str | None = None,
    runtime: Runtime | None = None,
) -> Run:
    """Train into the folder `run`. The same call resumes it, or returns at once if it is done."""
    folder, settings, runtime = Path(run), settings or FitSettings(), runtime or Runtime()
    init = None if init is None else Path(init)
    start = None if init is None else read_run(init)
    model = settings.model or (start.model if start else _default_model(open_store(store)))
    if start and (model == "svm" or start.model != model):
        raise FegenError(
            f"--init {init} holds {start.model}, which cannot start {model}: "
            "it takes an earlier run of the same network."
        )
    kind = "semantic" if model in SEGMENTERS else "class"
    samples = _filled_store(store, kind)
    held_out = None if val is None else _filled_store(val, kind)
    if held_out is not None:
        class_table(samples.classes, held_out.classes, held_out.path)
    description = Run(
        model=model,
        classes=tuple(samples.classes),
        camera=samples.manifest.camera,
        size=samples.layout.size,
        settings=settings.resolved(model),
        store=_digest(replace(samples.manifest, versions={})),
        init=None if start is None else _digest(start),
    )
    with claimed(folder, description):
        if model == "svm":
            _fit_svm(samples, folder, description.settings, held_out, runtime)
        elif not (folder / WEIGHTS).exists():
            from fegen.train.loop import Training

            Training(folder, description, samples, held_out, runtime).finish(init)
    return description


def _fit_svm(
    samples: Store, folder: Path, settings: FitSettings, val: Store | None, runtime: Runtime
) -> None:
    from fegen.train import svm
    from fegen.train.classification import score_store

    assert settings.words
    if not (folder / "svm.safetensors").exists():
        options: dict[str, Any] = {"cache": runtime.cache, "workers": runtime.workers or None}
        options |= settings.options
        svm.fit(samples.path, folder, words=settings.words, seed=settings.seed, **options)
    model = svm.load(folder)
    print(f"{model.details.images:,} images, training top-1 {model.details.training_accuracy:.1%}")
    if val is not None:
        print(f"validation top-1 {score_store(model, val.path, most=runtime.val_samples).top1:.1%}")


def _default_model(store: Store) -> str:
    for kind, model in ("semantic", "fpn18"), ("class", "resnet50"):
        if kind in store.labels:
            return model
    raise FegenError(
        f"{store.path} has neither semantic masks nor image classes, which are what fegen-train "
        "learns. For boxes and keypoints, `fegen export` it to a detector's trainer."
    )


def _filled_store(path: Path | str, kind: str) -> Store:
    store = open_store(path, [kind])
    if not len(store):
        raise FegenError(f"{path} holds no samples; generate it again from readable photographs.")
    return store


def _digest(value: Any) -> str:
    plain = msgspec.to_builtins(value, str_keys=True)  # only text keys can be sorted
    return xxh3_64_hexdigest(msgspec.json.encode(plain, order="sorted"))
