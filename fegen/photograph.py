"""What a source hands to the renderer: one photograph with all of its labels."""

from dataclasses import dataclass, field

import numpy as np

SourceId = int | str

IGNORED = 65535
"""The label value of a pixel that counts for nothing. It becomes 255 in an 8-bit mask."""

MAX_REGIONS = 65535
"""The most regions in one photograph, or in all the photographs of one sample."""

LABEL_KINDS = ("semantic", "instances", "keypoints", "panoptic", "class")


@dataclass(frozen=True)
class Annotation:
    """One object or panoptic segment. Its pixels are the regions that it is a member of."""

    id: SourceId
    category: int
    """A label value."""
    crowd: bool = False
    has_mask: bool = True
    """False where the source gives only a box: the regions then cover that box."""
    thing: bool = True
    """False for panoptic stuff, which is a segment but not an instance."""
    keypoints: np.ndarray | None = None
    """(K, 3) floats as in COCO: x and y from the image's top-left corner, then visibility."""
    mirrored_order: tuple[int, ...] = ()
    """In a mirror image, keypoint k is the original's `mirrored_order[k]`. Empty: no swap."""


@dataclass(frozen=True)
class Photograph:
    """An upright image whose labels all ride in one plane.

    A region is a set of pixels with one class and one set of covering annotations. Warping
    `regions` once therefore gives the semantic mask and every instance's mask, overlaps included.
    """

    source_id: SourceId
    image: np.ndarray
    """(H, W, 3) uint8 RGB."""
    regions: np.ndarray
    """(H, W) uint16 below `len(region_class)`, in row-major or column-major order."""
    region_class: np.ndarray
    """(R,) uint16: each region's label value, or IGNORED."""
    annotations: tuple[Annotation, ...] = ()
    members: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int32))
    """(M, 2) int32 rows of (region, index into `annotations`), in any order."""
    image_class: int | None = None
    """The label value of the image as a whole."""
