import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_mask

from fegen.errors import BadRecord
from fegen.photograph import IGNORED, Annotation
from fegen.regions import distinct_values, labelled_photograph, rle_counts
from tests.datasets import masks_of, semantic_of


def blank(height, width):
    return np.zeros((height, width, 3), np.uint8)


def encoded(mask):
    return coco_mask.encode(np.asfortranarray(mask, np.uint8))


@given(st.integers(0, 2**32), st.integers(0, 7), st.sampled_from([0, 0.5, 1]), st.booleans())
def test_regions_hold_what_painting_each_mask_gives(seed, count, as_rle, given_semantic):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 20, 2))
    masks = [rng.random(shape) < rng.choice([0, 0.1, 0.5, 0.9, 1]) for _ in range(count)]
    annotations = [Annotation(k, k + 1, has_mask=rng.random() < 0.7) for k in range(count)]
    plane = rng.choice([0, 3, 300, IGNORED], shape) if given_semantic else None
    mixed = [encoded(mask) if rng.random() < as_rle else mask for mask in masks]
    photograph = labelled_photograph("a", blank(*shape), annotations, mixed, plane)

    expected = np.zeros(shape, int)
    for k in range(count):
        if not annotations[k].has_mask:
            expected[masks[k]] = IGNORED
    for k in sorted(range(count), key=lambda k: -masks[k].sum()):
        if annotations[k].has_mask:
            expected[masks[k]] = k + 1
    np.testing.assert_array_equal(semantic_of(photograph), expected if plane is None else plane)
    for k, found in masks_of(photograph).items():
        np.testing.assert_array_equal(found, masks[k])
    assert len(photograph.annotations) == count
    assert len(np.unique(photograph.regions)) == len(photograph.region_class)
    assert len(np.unique(photograph.members, axis=0)) == len(photograph.members)
    assert photograph.regions.dtype == photograph.region_class.dtype == np.uint16
    assert photograph.members.dtype == np.int32


@given(st.lists(st.integers(1, 300_000), min_size=1, max_size=12))
def test_compressed_counts_decode_as_pycocotools_wrote_them(counts):
    rle = coco_mask.frPyObjects({"counts": counts, "size": [sum(counts), 1]}, sum(counts), 1)
    assert rle_counts(rle, (sum(counts), 1)).tolist() == counts


@pytest.mark.parametrize(
    "mask",
    [
        {"size": [4, 5], "counts": [3, 4]},
        {"size": [4, 5], "counts": [25, -5]},
        {"size": [4, 5], "counts": [2**70, 20]},
        {"size": [5, 4], "counts": [20]},
        {"size": [4, 5], "counts": "d"},
        {"size": [4, 5], "counts": "d0 \u00e9"},
        {"size": [4, 5], "counts": "o" * 40 + "0"},
        np.ones((5, 4), bool),
    ],
)
def test_a_mask_that_does_not_fit_is_bad_and_named(mask):
    with pytest.raises(BadRecord, match="annotation 17: its"):
        labelled_photograph("a", blank(4, 5), [Annotation(17, 1)], [mask])


def test_an_ignored_annotation_marks_pixels_and_is_left_out():
    masks = np.array([[[1, 1, 0]], [[0, 1, 0]]], bool)
    annotations = [Annotation("void", IGNORED), Annotation("cat", 2)]
    photograph = labelled_photograph("a", blank(1, 3), annotations, masks)
    assert semantic_of(photograph).tolist() == [[IGNORED, 2, 0]]
    assert {k: m.tolist() for k, m in masks_of(photograph).items()} == {"cat": [[0, 1, 0]]}


def test_too_many_regions_are_refused():
    numbers = np.arange(300 * 300).reshape(300, 300)
    masks = [(numbers >> bit) & 1 for bit in range(17)]
    with pytest.raises(BadRecord, match="65,535 regions"):
        labelled_photograph("a", blank(300, 300), [Annotation(k, 1) for k in range(17)], masks)
    with pytest.raises(BadRecord, match="65,535 regions"):
        distinct_values([numbers])


def test_distinct_values_give_the_planes_back():
    planes = np.random.default_rng(0).choice([0, 7, 2**24], (2, 9, 11))
    regions, values, areas = distinct_values(list(planes))
    np.testing.assert_array_equal(values[regions].transpose(2, 0, 1), planes)
    np.testing.assert_array_equal(areas, np.bincount(regions.ravel()))
