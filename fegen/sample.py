"""What the renderer makes and a store gives back: one variant with all of its labels."""

from dataclasses import dataclass

import numpy as np

from fegen.cameras import Camera
from fegen.photograph import SourceId

OBJECT_KINDS = frozenset({"instances", "keypoints", "panoptic"})
"""The kinds of label that come as Instance objects."""


@dataclass(frozen=True, eq=False)
class View:
    """One photograph as it stands in a sample."""

    source_id: SourceId
    homography: np.ndarray
    """3x3, ray -> source pixel (x w, y w, w), with w > 0 in front; any mirroring is included."""


@dataclass(frozen=True, eq=False)
class Instance:
    """One object or panoptic segment. Coordinates count from the image's corner, as in COCO."""

    category: int
    """A label value."""
    annotation_id: SourceId
    """The id of the source's annotation."""
    view: int
    """Which of the sample's views it is from."""
    crowd: bool
    has_mask: bool
    """False where the source gave only a box: `mask` is then that box, warped."""
    thing: bool
    """False for panoptic stuff."""
    bbox: tuple[int, int, int, int]
    """The mask's tight box: x, y, width, height."""
    area: int
    visible_fraction: float
    """How much of the source's annotation, by its area in the source, is in the sample."""
    keypoints: np.ndarray | None
    """(K, 3) rows of x, y, visibility; all zero where unlabelled or out of view."""
    runs: np.ndarray
    """The mask as (N, 3) uint16 rows of y, first x, last x + 1, in reading order."""
    image_size: tuple[int, int]

    @property
    def mask(self) -> np.ndarray:
        """(H, W) bool."""
        width, height = self.image_size
        runs = self.runs.astype(np.intp)
        edges = (runs[:, :1] * width + runs[:, 1:]).ravel()
        lengths = np.diff(edges, prepend=0, append=width * height)
        return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(height, width)

    @property
    def rotated_box(self) -> tuple[float, float, float, float, float]:
        """The least rectangle around the mask: centre x, y, width, height, degrees clockwise."""
        import cv2

        y, first, last = self.runs.T.astype(np.int32)
        corners = np.stack([first, y, last, y, first, y + 1, last, y + 1], axis=1)
        (x, y), (width, height), degrees = cv2.minAreaRect(corners.reshape(-1, 2))
        return x, y, width, height, degrees


@dataclass(frozen=True, eq=False)
class Sample:
    """A label that the source lacks, or that was not asked for, is None."""

    image: np.ndarray
    """(H, W, 3) uint8 RGB."""
    variant: int
    camera: Camera
    views: tuple[View, ...]
    """The photographs in it, the main one first."""
    semantic: np.ndarray | None = None
    """(H, W) uint8 with 255 ignored; uint16 with 65535 ignored past 255 classes."""
    instances: tuple[Instance, ...] | None = None
    segments: tuple[Instance, ...] | None = None
    """Panoptic things and stuff; no two share a pixel."""
    image_class: int | None = None
    """The main photograph's label value."""

    @property
    def panoptic(self) -> np.ndarray | None:
        """(H, W) int32: 1 + each pixel's index into `segments`, or 0 where there is none."""
        if self.segments is None:
            return None
        plane = np.zeros(self.image.shape[:2], np.int32)
        for number, segment in enumerate(self.segments, 1):
            plane[segment.mask] = number
        return plane


def semantic_dtype(classes: int) -> str:
    """The narrowest type whose largest value is left over for ignored pixels."""
    return "uint8" if classes <= 255 else "uint16"


def object_labels(
    objects: tuple[Instance, ...], labels: tuple[str, ...]
) -> tuple[tuple[Instance, ...] | None, tuple[Instance, ...] | None]:
    """A sample's `instances` and `segments`, as far as `labels` asks for them."""
    wanted = "instances" in labels or "keypoints" in labels
    instances = tuple(each for each in objects if each.thing) if wanted else None
    return instances, objects if "panoptic" in labels else None
