"""The contact sheet: a grid of samples over a legend."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from fegen.errors import FegenError
from fegen.report.choose import open_for_viewing, spread, variants_of
from fegen.report.overlay import Painter, caption, hatching
from fegen.report.style import EMPTY, FAINT, HATCH, INK, PAPER, class_colours, font, one_line
from fegen.sample import Sample
from fegen.stores.reader import Store

_MARGIN, _GAP, _CAPTION, _LINE, _SWATCH, _TYPE = 20, 12, 26, 26, 16, 15
_MOST_CLASSES = 60
_MOST_PIXELS = 100e6
_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")


@dataclass(frozen=True)
class SheetSettings:
    count: int = 12
    columns: int | None = None
    tile: int = 400
    """Each picture's width."""
    variants_of: str | None = None
    """A source id. None shows different photographs."""
    seed: int = 0
    overlay: bool = True
    boxes: bool = True


def write_sheet(path: Path, output: Path, settings: SheetSettings) -> str:
    """Draw the store at `path` into an image file, and say what it shows."""
    if output.suffix.lower() not in _SUFFIXES:
        raise FegenError(f"{output} is not an image's name. End it in {' or '.join(_SUFFIXES)}.")
    store = open_for_viewing(path)
    if settings.variants_of is None:
        indices: Sequence[int] = spread(store, settings.count, settings.seed)
    else:
        indices = variants_of(store, settings.variants_of)[: settings.count]
    sheet = draw_sheet(store, indices, settings)
    output.parent.mkdir(parents=True, exist_ok=True)
    sheet.save(output, quality=90, subsampling=0)
    unfinished = "" if store.manifest.complete else " finished"
    return f"{output} shows {len(indices)} of the store's {len(store):,}{unfinished} samples."


def draw_sheet(store: Store, indices: Sequence[int], settings: SheetSettings) -> Image.Image:
    columns = min(settings.columns or math.ceil(math.sqrt(len(indices))), len(indices))
    painter = Painter(store.manifest, {}, settings.tile, settings.boxes)
    step_x, step_y = painter.size[0] + _GAP, painter.size[1] + _CAPTION + _GAP // 2
    width = 2 * _MARGIN + columns * step_x - _GAP
    height = _MARGIN + math.ceil(len(indices) / columns) * step_y
    if width * height > _MOST_PIXELS:
        raise FegenError(f"A sheet of {width}x{height} is too large. Lower --count or --tile.")
    if settings.overlay:  # samples are read twice, since many large ones would not fit in memory
        painter = replace(painter, colours=class_colours(store[i] for i in indices))
    legend = _legend(store, painter, width, settings.overlay)
    sheet = Image.new("RGB", (width, height + legend.height), PAPER)
    sheet.paste(legend, (0, height))
    corners = Image.new("L", (4 * painter.size[0], 4 * painter.size[1]))
    ImageDraw.Draw(corners).rounded_rectangle((0, 0, *corners.size), 24, 255)
    for k, i in enumerate(indices):
        sample = store[i]
        x, y = _MARGIN + k % columns * step_x, _MARGIN + k // columns * step_y
        tile = painter.overlaid(sample) if settings.overlay else painter.plain(sample)
        sheet.paste(tile, (x, y), corners.reduce(4))
        sheet.paste(_caption(sample, store.classes, tile.width), (x, y + tile.height))
    return sheet


def _caption(sample: Sample, classes: Sequence[str], width: int) -> Image.Image:
    strip = Image.new("RGB", (width, _CAPTION), PAPER)
    draw = ImageDraw.Draw(strip)
    name, variant = caption(sample, classes)
    name = one_line(name, max(8, (width - 70) // 7))
    draw.text((2, _CAPTION / 2), name, FAINT, font(name, 13), "lm")
    draw.text((width - 2, _CAPTION / 2), variant, FAINT, font(variant, 13), "rm")
    return strip


def _legend(store: Store, painter: Painter, width: int, overlay: bool) -> Image.Image:
    """Each class's colour and name, in as many lines as they take."""
    entries: list[tuple[Image.Image | None, str]] = []
    for label, colour in list(painter.colours.items())[:_MOST_CLASSES]:
        name = one_line(store.classes[label])
        # The system may have no font for the name, so its label value goes with it.
        text = name if name.isascii() else f"{name} ({label})"
        entries.append((Image.new("RGB", (_SWATCH, _SWATCH), colour), text))
    if len(painter.colours) > _MOST_CLASSES:
        entries.append((None, f"and {len(painter.colours) - _MOST_CLASSES} more"))
    if overlay and "semantic" in store.labels:
        stripes = np.where(hatching((_SWATCH, _SWATCH), 6)[..., None], HATCH, EMPTY)
        entries.append((Image.fromarray(stripes.astype(np.uint8)), "ignored"))

    legend = Image.new("RGB", (width, (len(entries) + 2) * _LINE), PAPER)
    draw = ImageDraw.Draw(legend)
    x, y = _MARGIN, _LINE // 2 + 4
    for swatch, text in entries:
        face = font(text, _TYPE)
        length = _SWATCH + 7 + round(face.getlength(text))
        if x > _MARGIN and x + length > width - _MARGIN:
            x, y = _MARGIN, y + _LINE
        if swatch:
            legend.paste(swatch, (x, y - _SWATCH // 2))
        draw.text((x + _SWATCH + 7, y), text, INK, face, "lm")
        x += length + 20
    return legend.crop((0, 0, width, y + _LINE if entries else _GAP // 2))
