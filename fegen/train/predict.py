"""Run a model on real photographs and video, and write what it sees."""

import colorsys
import csv
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from fegen.cameras import Camera
from fegen.errors import FegenError
from fegen.train.border import border_of, resized
from fegen.train.classification import Classifies, best, classified
from fegen.train.dewarp import segment_dewarped
from fegen.train.media import Media
from fegen.train.runs import load_model, read_run
from fegen.train.segmentation import Segments

_LONGEST_SIDE = 4096
"""Of what a segmenter is shown, so that a panorama cannot exhaust the memory."""


def predict(
    run: Path,
    media: Media,
    out: Path,
    *,
    dewarp: bool = False,
    short_side: int | None = None,
    overwrite: bool = False,
    device: str = "auto",
) -> int:
    """Write masks and overlays, or `predictions.csv`, under `out`. Returns how many frames."""
    description = read_run(run)
    if not description.segments and (dewarp or short_side):
        raise FegenError(f"--dewarp and --short-side are for segmenters, not {description.model}.")
    if out.resolve() == media.root.resolve():
        raise FegenError(f"{out} holds the images themselves; name a new folder for the results.")
    if not overwrite and out.is_dir() and any(out.iterdir()):
        raise FegenError(f"{out} is not empty; name a new folder, or add --overwrite.")
    if dewarp and media.camera is None:
        media.camera = Camera.from_dict(description.camera)
    model = load_model(run, device)
    out.mkdir(parents=True, exist_ok=True)
    if description.segments:
        frames = _write_masks(model, media, out, short_side or min(description.size), dewarp)
    else:
        frames = _write_classes(model, media, out)
    media.check()
    return frames


def segment_frame(
    model: Segments, image: np.ndarray, short_side: int, dewarp_from: Camera | None = None
) -> np.ndarray:
    """Labels at the image's size, found at the scale at which the model was trained."""
    height, width = image.shape[:2]
    scale = min(short_side / min(width, height), _LONGEST_SIDE / max(width, height))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    if dewarp_from is None:
        labels = model.segment(resized(image, size), (width, height))
    else:
        small = segment_dewarped(model.segment, resized(image, size), dewarp_from.resized(size))
        labels = np.array(Image.fromarray(small).resize((width, height), Image.Resampling.NEAREST))
    # Training ignores the border, so what a network says there is arbitrary.
    labels[border_of(image)] = 0
    return labels


def _write_masks(model: Segments, media: Media, out: Path, short_side: int, dewarp: bool) -> int:
    stems, colours = _stems(media.files), _colours(len(model.classes))
    legend = [
        {"value": value, "name": name, "colour": "#" + colours[value].tobytes().hex()}
        for value, name in enumerate(model.classes)
    ]
    (out / "classes.json").write_text(json.dumps(legend, indent=1) + "\n")
    frames = 0
    for frame in media:
        labels = segment_frame(model, frame.image, short_side, frame.camera if dewarp else None)
        overlay, marked = frame.image.copy(), labels > 0
        overlay[marked] = overlay[marked] // 2 + colours[labels[marked]] // 2
        stem = stems[frame.file] + ("" if frame.number is None else f"/{frame.number:06d}")
        for pixels, name in (labels, f"masks/{stem}.png"), (overlay, f"overlays/{stem}.jpg"):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(out / name, quality=90, compress_level=3)
        frames += 1
    return frames


def _write_classes(model: Classifies, media: Media, out: Path) -> int:
    images = ((*frame.for_classifier(), (frame.file, frame.number)) for frame in media)
    frames = 0
    path = out / "predictions.csv"
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        table = csv.writer(file)
        table.writerow(["file", "frame", "class", "score", "class2", "score2", "class3", "score3"])
        for (name, number), scores in classified(model, images):
            row = [_cell(name.as_posix()), number]
            for value in best(scores):
                row += [_cell(model.classes[value]), f"{scores[value]:.4f}"]
            table.writerow(row + [""] * (8 - len(row)))
            frames += 1
    return frames


def _cell(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return "'" + text if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def _stems(files: Sequence[Path]) -> dict[Path, str]:
    """Each file's path without its suffix, or with it where two outputs would collide."""
    stems = {file: file.with_suffix("").as_posix() for file in files}
    names = Counter(name.casefold() for name in (*stems.values(), *map(Path.as_posix, files)))
    return {f: stem if names[stem.casefold()] == 1 else f.as_posix() for f, stem in stems.items()}


def _colours(classes: int) -> np.ndarray:
    """Hues a golden angle apart, from red for class 1."""
    hues = (np.arange(classes) - 1) * 0.381966 % 1
    colours = (np.array([colorsys.hsv_to_rgb(hue, 0.9, 1) for hue in hues]) * 255).astype(np.uint8)
    colours[0] = 0
    return colours
