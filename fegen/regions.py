"""Fold a photograph's masks into one plane of regions, working on runs rather than pixels."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from fegen.errors import BadRecord
from fegen.jit import kernel
from fegen.photograph import IGNORED, MAX_REGIONS, Annotation, Photograph, SourceId

Mask = np.ndarray | Mapping[str, Any]
"""An (H, W) boolean array, or a COCO RLE with its counts as a list, a string or bytes."""

_MAX_OVERLAPS = 1 << 23  # pairs of a region and an annotation; bounds memory near 200 MB
_TOO_MANY = f"the labels cut the image into over {MAX_REGIONS:,} regions; tile it or thin them"


def labelled_photograph(
    source_id: SourceId,
    image: np.ndarray,
    annotations: Sequence[Annotation] = (),
    masks: Sequence[Mask] = (),
    semantic: np.ndarray | None = None,
    image_class: int | None = None,
) -> Photograph:
    """A photograph in which each annotation keeps its whole mask.

    `semantic` is an (H, W) plane of label values and IGNORED. Without it, a pixel has the class
    of the smallest mask on it; failing that it is ignored if a box covers it, or else background.
    An annotation whose category is IGNORED marks its pixels and is then left out.
    """
    shape = image.shape[:2]
    pixels = shape[0] * shape[1]
    order: Literal["C", "F"] = "F" if any(isinstance(m, Mapping) for m in masks) else "C"
    edges = []
    for annotation, mask in zip(annotations, masks, strict=True):
        try:
            edges.append(_edges(mask, shape, order))
        except BadRecord as error:
            raise BadRecord(f"annotation {annotation.id}: {error}") from None
    if semantic is None:
        ground_starts, ground = np.zeros(1, np.int64), np.zeros(1, np.uint16)
    else:
        _check_shape("the semantic mask", semantic.shape, shape)
        ground_starts, (ground,) = _runs([semantic.ravel(order)])
        if ground.min() < 0 or ground.max() > IGNORED:
            raise BadRecord(f"the semantic mask has values outside 0 to {IGNORED}")

    # Boxes go down first, then masks from large to small, so the last one painted gives the class.
    areas = [int(e[1::2].sum() - e[::2].sum()) for e in edges]
    painting = sorted(range(len(edges)), key=lambda k: (annotations[k].has_mask, -areas[k]))
    painted = np.concatenate([np.empty(0, np.int64), *(edges[k] for k in painting)])
    painter = np.repeat(np.array(painting, np.int32), [len(edges[k]) // 2 for k in painting])
    cuts, where = np.unique(np.concatenate([painted, ground_starts, [pixels]]), return_inverse=True)

    # Each stretch between cuts points at a node of a tree. Roots are the ground's classes, and a
    # node is its parent's pixels that one more annotation, its owner, covers.
    root_class, roots = np.unique(ground, return_inverse=True)
    nodes = roots[np.searchsorted(ground_starts, cuts[:-1], "right") - 1].astype(np.int32)
    spans = where[: len(painted)].reshape(-1, 2)
    room = len(root_class) + min(int(spans[:, 1].sum() - spans[:, 0].sum()), _MAX_OVERLAPS)
    parent, owner, child = np.empty((3, room), np.int32)
    count = _paint(nodes, spans, painter, len(root_class), parent, owner, child)
    used = np.flatnonzero(np.bincount(nodes))
    if count < 0 or len(used) > MAX_REGIONS:
        raise BadRecord(_TOO_MANY)
    region_of = np.empty(count, np.uint16)
    region_of[used] = np.arange(len(used))

    members, region_roots = _ancestry(used, parent, owner)
    if semantic is None:
        # The final 0 is the class of owner -1: background.
        shown = np.array([*(a.category if a.has_mask else IGNORED for a in annotations), 0])
        region_class = shown[owner[used]]
    else:
        region_class = root_class[region_roots]
    kept = np.array([a.category != IGNORED for a in annotations], bool)
    if not kept.all():
        members = members[kept[members[:, 1]]]
        members[:, 1] = (np.cumsum(kept) - 1)[members[:, 1]]
    return Photograph(
        source_id,
        image,
        _plane(cuts, region_of[nodes], shape, order),
        region_class.astype(np.uint16),
        tuple(a for a in annotations if a.category != IGNORED),
        members,
        image_class,
    )


def distinct_values(planes: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Regions of pixels that agree in every one of one or two planes of values below 2**31.

    Returns the uint16 regions, each region's values (R, planes), and its area in pixels.
    """
    starts, values = _runs([plane.ravel() for plane in planes])
    keys = values[0].astype(np.int64) << 32 | values[-1].astype(np.int64) & 0xFFFFFFFF
    _, first, regions = np.unique(keys, return_index=True, return_inverse=True)
    if len(first) > MAX_REGIONS:
        raise BadRecord(_TOO_MANY)
    cuts = np.append(starts, planes[0].size)
    return (
        _plane(cuts, regions.astype(np.uint16), planes[0].shape, "C"),
        np.stack([v[first] for v in values], axis=1).astype(np.int64),
        np.bincount(regions, np.diff(cuts)).astype(np.int64),
    )


def rle_counts(rle: Mapping[str, Any], shape: tuple[int, ...]) -> np.ndarray:
    """A COCO RLE's run lengths, checked against an image of `shape` (H, W)."""
    _check_shape("its RLE", tuple(rle.get("size") or shape), shape)
    counts = rle.get("counts", ())
    if isinstance(counts, str | bytes):
        text = counts.encode() if isinstance(counts, str) else counts
        counts = _decode_counts(np.frombuffer(text, np.uint8))
    pixels = shape[0] * shape[1]
    counts = np.asarray(counts)
    if not len(counts) or counts.min() < 0 or counts.max() > pixels or counts.sum() != pixels:
        raise BadRecord(f"its RLE's runs do not sum to the image's {pixels} pixels; encode it anew")
    return counts.astype(np.int64, copy=False)


def _check_shape(what: str, found: tuple[int, ...], shape: tuple[int, ...]) -> None:
    if found != shape:
        raise BadRecord(f"{what} has (height, width) {found} but the image has {shape}")


def _edges(mask: Mask, shape: tuple[int, ...], order: Literal["C", "F"]) -> np.ndarray:
    """The mask's runs, as flat pixel indices: start, stop, start, stop..."""
    if isinstance(mask, Mapping):
        ends = rle_counts(mask, shape).cumsum()
        return ends[: len(ends) & ~1]
    _check_shape("its mask", mask.shape, shape)
    flat = mask.astype(bool, copy=False).ravel(order)
    return np.flatnonzero(np.diff(flat, prepend=False, append=False))


def _runs(planes: Sequence[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
    """Where any of the flat planes changes, and each plane's value from there on."""
    changes = np.zeros(len(planes[0]), bool)
    changes[0] = True
    for plane in planes:
        changes[1:] |= plane[1:] != plane[:-1]
    starts = np.flatnonzero(changes)
    return starts, [plane[starts] for plane in planes]


def _ancestry(nodes: np.ndarray, parent: np.ndarray, owner: np.ndarray) -> tuple[np.ndarray, ...]:
    """Rows of (region, annotation) for the owners above each node, and each node's root."""
    nodes = nodes.copy()
    rows = [np.empty((0, 2), np.int32)]
    while len(regions := np.flatnonzero(owner[nodes] >= 0)):
        rows.append(np.stack([regions, owner[nodes[regions]]], axis=1, dtype=np.int32))
        nodes[regions] = parent[nodes[regions]]
    return np.concatenate(rows), nodes


def _plane(
    cuts: np.ndarray, regions: np.ndarray, shape: tuple[int, ...], order: Literal["C", "F"]
) -> np.ndarray:
    plane = np.zeros(cuts[-1], np.uint16)
    _fill(cuts, regions, plane)
    return plane.reshape(shape, order=order)


@kernel
def _fill(cuts: np.ndarray, regions: np.ndarray, plane: np.ndarray) -> None:
    for i in range(len(regions)):
        region = regions[i]
        if region:  # a large photograph's background then never touches its pages
            stretch = plane[cuts[i] : cuts[i + 1]]
            for j in range(len(stretch)):
                stretch[j] = region


@kernel
def _paint(
    nodes: np.ndarray,
    spans: np.ndarray,
    painter: np.ndarray,
    roots: int,
    parent: np.ndarray,
    owner: np.ndarray,
    child: np.ndarray,
) -> int:
    """Move the stretches in each span to a child node. Returns the nodes made, or -1 if full."""
    for root in range(roots):
        parent[root] = owner[root] = child[root] = -1
    count = roots
    for span in range(len(spans)):
        for stretch in range(spans[span, 0], spans[span, 1]):
            node = nodes[stretch]
            if child[node] < 0 or owner[child[node]] != painter[span]:
                if count == len(parent):
                    return -1
                parent[count], owner[count], child[count] = node, painter[span], -1
                child[node] = count
                count += 1
            nodes[stretch] = child[node]
    return count


@kernel
def _decode_counts(text: np.ndarray) -> np.ndarray:
    """COCO's compressed counts, or none if the text is malformed.

    Each character less 48 holds five bits of a signed number and a flag for more. From the fourth
    on, a number is the difference from the count two before it.
    """
    counts = np.empty(len(text), np.int64)
    found = value = shift = 0
    for character in text:
        bits = int(character) - 48
        if bits < 0 or bits > 63 or shift > 35:
            return counts[:0]
        value |= (bits & 31) << shift
        shift += 5
        if not bits & 32:
            if bits & 16:
                value -= 1 << shift
            counts[found] = value + counts[found - 2] if found > 2 else value
            found += 1
            value = shift = 0
    return counts[: 0 if shift else found]
