"""A store in the form that a trainer reads unchanged. Importable without numpy.

A format is a module with `write(parts, root)`, and one line in `FORMATS`.
"""

from dataclasses import dataclass

LINKS = ("hard", "symbolic", "none")


@dataclass(frozen=True)
class Format:
    module: str
    holds: tuple[str, ...]
    """The kinds of label that it can hold."""
    needs: str | None
    """The kind without which it would be empty."""
    opens: str
    """What to hand to the trainer, relative to the export."""
    val_share: float = 0.0
    """The share of photographs to hold out by default, if the format demands a validation set."""


FORMATS = {
    "coco": Format("coco", ("instances", "keypoints", "panoptic"), "instances", "instances.json"),
    "yolo": Format("yolo_detect", ("instances",), "instances", "data.yaml", 0.1),
    "yolo-seg": Format("yolo_segment", ("instances",), "instances", "data.yaml", 0.1),
    "yolo-obb": Format("yolo_obb", ("instances",), "instances", "data.yaml", 0.1),
    "yolo-pose": Format("yolo_pose", ("instances", "keypoints"), "keypoints", "data.yaml", 0.1),
    "imagefolder": Format("imagefolder", ("class",), "class", ""),
    "webdataset": Format(
        "webdataset", ("semantic", "instances", "keypoints", "panoptic", "class"), None, "*.tar"
    ),
}
