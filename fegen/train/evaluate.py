"""Score a run on a store or, for a classifier, on class folders of real photographs and video."""

from pathlib import Path

from fegen.errors import FegenError
from fegen.train import classification, segmentation
from fegen.train.classes import class_table
from fegen.train.classification import ClassReport
from fegen.train.media import Media
from fegen.train.runs import load_model, read_run
from fegen.train.segmentation import SegmentReport


def evaluate(
    run: Path | str, data: Path | str | Media, *, dewarp: bool = False, device: str = "auto"
) -> SegmentReport | ClassReport:
    """`data` is a store's path, or the `Media` of a folder with one sub-folder a class."""
    description = read_run(Path(run))
    if description.segments:
        if isinstance(data, Media):
            raise FegenError(
                f"{data.root} is not a store. Real labelled frames become one with "
                "`fegen generate SOURCE STORE --camera CAMERA --augment none --variants 1`."
            )
        return segmentation.score_store(load_model(run, device), data, dewarp=dewarp)
    if dewarp:
        raise FegenError(f"--dewarp is for segmenters, and {run} holds {description.model}.")
    if not isinstance(data, Media):
        return classification.score_store(load_model(run, device), data)
    if loose := [file for file in data.files if len(file.parts) == 1]:
        raise FegenError(
            f"{data.root / loose[0]} is in no class's folder. Name a store, or a folder that has "
            "one sub-folder a class; for unlabelled files use `fegen-train predict`."
        )
    names = sorted({file.parts[0] for file in data.files})
    values = dict(zip(names, class_table(description.classes, names, data.root), strict=True))
    frames = ((*frame.for_classifier(), values[frame.file.parts[0]]) for frame in data)
    try:
        return classification.score(load_model(run, device), frames)
    finally:
        data.check()  # a score over some of the files would pass for that of all
