"""The comparison's steps. Each runs in a process of its own and leaves its result as JSON."""

import json
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from xxhash import xxh3_64_hexdigest

from fegen.stores.reader import Store, open_store
from fegen.train import svm
from fegen.train.classification import ClassReport, classified
from fegen.train.fit import fit
from fegen.train.runs import atomic, load_model
from fegen.train.settings import FitSettings
from fegen.train.svm.cache import described
from fegen.train.svm.training import CACHE_FOLDER, balanced

Result = dict[str, Any]
_RESAMPLINGS = 2000


def once(step: Callable[..., Result], run: Path, *arguments: Any) -> Result:
    """The result of `step(run, *arguments)`, which is kept beside `run` and never made twice."""
    path = run.parent / f"{run.name}.json"
    # A store counts by what it holds, not by where it lies.
    inputs = [open_store(a).manifest if isinstance(a, Path) else a for a in arguments]
    key = xxh3_64_hexdigest(msgspec.json.encode(inputs, order="sorted"))
    if not path.exists() or json.loads(path.read_text())["key"] != key:
        print(f"== {run.name}", file=sys.stderr, flush=True)
        run.parent.mkdir(parents=True, exist_ok=True)
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            result = pool.submit(_measured, step, run, *arguments).result()
        with atomic(path) as draft:
            draft.write_text(json.dumps(result | {"key": key}, indent=1))
    return json.loads(path.read_text())


def _measured(step: Callable[..., Result], *arguments: Any) -> Result:
    result = step(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    unit = 1 if sys.platform == "darwin" else 1024
    return result | {"process_seconds": time.process_time(), "peak_bytes": peak * unit}


def svm_cell(run: Path, train: Path, test: Path, settings: FitSettings, tested: int) -> Result:
    """Train one SVM, and test it on `tested` images of each class."""
    cache, features = run.parent / CACHE_FOLDER, settings.options["features"]
    training, testing = open_store(train), open_store(test)
    started = time.process_time()
    images = described(
        training, balanced(training, settings.options["per_class"])[0], cache, features
    )
    extracted = time.process_time()
    fit(train, run, settings)
    fitted = time.process_time()
    model = svm.load(run)
    indices, _ = balanced(testing, tested)
    scores = model.scores_of(described(testing, indices, cache, features))
    return {
        "images": len(images),
        "extracted": images.extracted,
        "extraction_seconds": extracted - started,
        "fit_seconds": fitted - extracted,
        "training_accuracy": model.details.training_accuracy,
        "tests": [_report(testing, indices, scores, run / "confusion.png")],
    }


def network(run: Path, train: Path, settings: FitSettings, tested: int, *tests: Path) -> Result:
    """Fine-tune a ResNet-50, and test it on `tested` images of each class of each store."""
    started = time.process_time()
    fit(train, run, settings)
    seconds = time.process_time() - started
    model, reports = load_model(run), []
    for store in map(open_store, tests):
        indices, _ = balanced(store, tested)
        samples = ((each.image, each.camera, None) for each in map(store.__getitem__, indices))
        scores = np.array([row for _, row in classified(model, samples)])
        reports.append(_report(store, indices, scores, run / f"confusion-{store.path.name}.png"))
    return {"fit_seconds": seconds, "tests": reports}


def _report(store: Store, indices: list[int], scores: np.ndarray, plot: Path) -> Result:
    truth = np.array([store.record(i)[2] for i in indices])
    report = ClassReport.of(scores, truth, store.classes)
    report.plot(plot)
    photographs = np.array(indices) // store.layout.variants
    interval = accuracy_interval(scores.argmax(axis=1) == truth, photographs)
    return report.to_dict() | {"photographs": len(set(photographs)), "interval": interval}


def accuracy_interval(right: np.ndarray, photographs: np.ndarray) -> list[float]:
    """A 95% bootstrap interval. Variants of a photograph err together, so it is drawn whole."""
    groups = np.unique(photographs, return_inverse=True)[1]
    hits, counts = np.bincount(groups, right), np.bincount(groups)
    draws = np.random.default_rng(0).integers(len(hits), size=(_RESAMPLINGS, len(hits)))
    return np.quantile(hits[draws].sum(axis=1) / counts[draws].sum(axis=1), [0.025, 0.975]).tolist()
