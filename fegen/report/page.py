"""The report: one HTML file that needs no other file and no network."""

import base64
import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from PIL import Image

from fegen.errors import FegenError
from fegen.report import figures
from fegen.report.choose import open_for_viewing, spread
from fegen.report.overlay import Painter, caption
from fegen.report.style import class_colours
from fegen.report.survey import Survey, survey
from fegen.stores.reader import Store

_TILES = 12
_MOST_SKIPPED = 200


def write_report(path: Path, output: Path, samples: int, seed: int) -> str:
    """Describe the store at `path` from up to `samples` of its samples, and say what was done."""
    if output.suffix.lower() not in (".html", ".htm"):
        raise FegenError(f"{output} is not a web page's name. End it in .html.")
    store = open_for_viewing(path)
    counts = survey(store, spread(store, samples, seed))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fegen.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": _percent, "number": "{:,}".format, "embedded": _embedded}
    source = {k: v for k, v in store.manifest.source.items() if k not in ("ids", "fingerprint")}
    page = environment.get_template("report.html").render(
        store=store,
        manifest=store.manifest,
        survey=counts,
        seed=seed,
        skipped=store.manifest.skipped[:_MOST_SKIPPED],
        notes=source.pop("notes", {}) | store.manifest.notes,
        settings=_flat({"source": source, **store.manifest.settings}),
        **_gallery(store, seed),
        **_figures(counts),
    )
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(page, encoding="utf-8", errors="replace")
    return f"{output} describes {counts.samples:,} of the store's {len(store):,} samples."


def _gallery(store: Store, seed: int) -> dict[str, Any]:
    indices = spread(store, _TILES, seed)
    painter = Painter(store.manifest, class_colours(store[i] for i in indices), 440)
    tiles = [
        (painter.overlaid(sample), *caption(sample, store.classes))
        for sample in (store[i] for i in indices)
    ]
    return {"tiles": tiles, "colours": painter.colours}


def _figures(counts: Survey) -> dict[str, Any]:
    maps = {"covered": counts.covered, "occupied": counts.occupied}
    maps = {name: each for name, each in maps.items() if each.any()}
    coverage = counts.covered[np.isfinite(counts.angles)] / counts.samples
    masks = "semantic" in counts.store.labels
    return {
        "maps": {name: figures.heat_map(counts, each) for name, each in maps.items()},
        "curves": {name: figures.by_angle(counts, each) for name, each in maps.items()},
        "coverage": {"mean": coverage.mean(), "least": coverage.min()},
        "bands": figures.band_names(counts),
        "pixels": figures.balance(counts, counts.pixels, "pixels") if masks else None,
        "instances": figures.balance(counts, counts.instances, "instances")
        if counts.instances.any()
        else None,
        "images": figures.balance(counts, counts.images[:, None], "images"),
        "sizes": figures.sizes(counts),
    }


def _flat(settings: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    rows: dict[str, str] = {}
    for name, value in settings.items():
        if isinstance(value, Mapping):
            rows |= _flat(value, f"{prefix}{name}.")
        elif value is not None:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            rows[prefix + name] = text
    return rows


def _percent(share: float) -> str:
    if 0 < share < 0.00005:
        return "<0.01%"
    return f"{share:.{0 if share >= 0.1 or not share else 1 if share >= 0.01 else 2}%}"


def _embedded(picture: Image.Image) -> str:
    data = io.BytesIO()
    picture.save(data, "JPEG", quality=85, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(data.getvalue()).decode()
