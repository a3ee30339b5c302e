import json
import math
from collections import Counter

import cv2
import numpy as np
import pytest
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

from fegen.errors import BadRecord, FegenError
from fegen.photograph import IGNORED
from fegen.sources import SourceSettings, open_source
from fegen.sources.keypoints import mirrored_order
from tests.datasets import KEYPOINTS, load, make_coco, masks_of, semantic_of

SQUARE = [10, 10, 30, 10, 30, 30, 10, 30]


@pytest.fixture
def path(tmp_path):
    return make_coco(tmp_path, images=3, keypoints=True)


@pytest.fixture
def document(path):
    return json.loads(path.read_text())


def reopened(path, document, **settings):
    path.write_text(json.dumps(document))
    return open_source(path, SourceSettings(**settings))


def first_with(path, document, *annotations, notes=None, **settings):
    """The first photograph, with only these annotations."""
    document["annotations"] = [
        {"id": k, "image_id": 1, "category_id": 3, **a} for k, a in enumerate(annotations, 1)
    ]
    return load(reopened(path, document, **settings).records[0], notes)


def contents(source):
    """Everything that the labels say, without their ids."""
    photographs = [load(record) for record in source.records]
    return source.classes, [
        (
            p.image.tobytes(),
            semantic_of(p).tobytes(),
            [mask.tobytes() for mask in masks_of(p).values()],
            [(a.category, a.crowd, repr(a.keypoints)) for a in p.annotations],
        )
        for p in photographs
    ]


def assert_equal_to_pycocotools(path, step=1):
    coco, source = COCO(path), open_source(path)
    assert [record.source_id for record in source.records] == sorted(coco.imgs)
    for record in source.records[::step]:
        photograph = load(record)
        found = masks_of(photograph)
        masks = {a["id"]: coco.annToMask(a) > 0 for a in coco.imgToAnns[record.source_id]}
        assert found.keys() == masks.keys()
        expected = np.zeros(photograph.regions.shape, int)
        for key in sorted(masks, key=lambda key: (-np.count_nonzero(masks[key]), key)):
            assert np.array_equal(found[key], masks[key])
            name = coco.cats[coco.anns[key]["category_id"]]["name"]
            expected[masks[key]] = source.classes.index(name)
        assert np.array_equal(semantic_of(photograph), expected)
        for annotation in photograph.annotations:
            assert annotation.crowd == coco.anns[annotation.id]["iscrowd"]


def test_masks_equal_pycocotools(path):
    assert_equal_to_pycocotools(path)


@pytest.mark.parametrize(
    ("name", "step"),
    [
        ("coco/instances.json", 8),
        ("exports/roboflow/_annotations.coco.json", 6),
        ("exports/labelme_coco/annotations.json", 1),
    ],
)
def test_real_masks_equal_pycocotools(real_data, name, step):
    assert_equal_to_pycocotools(real_data / name, step)


def test_crowd_counts_as_a_string(path, document):
    clean = contents(open_source(path))
    crowd = next(a for a in document["annotations"] if a["iscrowd"])
    rle = coco_mask.frPyObjects(crowd["segmentation"], 72, 96)
    crowd["segmentation"]["counts"] = rle["counts"].decode()
    assert contents(reopened(path, document)) == clean


def test_a_category_mapped_to_background_erases_nothing(path, document):
    cup = {"category_id": 47, "segmentation": [[15, 15, 20, 15, 20, 20]]}
    photograph = first_with(path, document, {"segmentation": [SQUARE]}, cup, classes="blott16")
    assert (semantic_of(photograph)[10:30, 10:30] == 3).all()
    assert [annotation.id for annotation in photograph.annotations] == [1]


def test_short_polygon_parts_are_dropped_and_counted(path, document):
    notes = Counter()
    outline = {"segmentation": [[50, 50, 20, 20], SQUARE, [1, 2]]}
    assert masks_of(first_with(path, document, outline, notes=notes))[1].sum() == 400
    assert notes == {"polygon parts of fewer than 3 points, dropped": 2}


def test_one_polygon_needs_no_outer_list(path, document):
    assert masks_of(first_with(path, document, {"segmentation": SQUARE}))[1].sum() == 400


@pytest.mark.parametrize("nothing", [[], None, [[]], {}, [[1, 2, 3, 4]]])
def test_a_box_without_a_mask_is_carried_and_ignored(path, document, nothing):
    box = {"segmentation": nothing, "bbox": [20, 20, 15, 12]}
    photograph = first_with(path, document, {"segmentation": [SQUARE]}, box)
    expected = np.zeros((72, 96), int)
    expected[20:32, 20:35] = IGNORED
    np.testing.assert_array_equal(masks_of(photograph)[2], expected > 0)
    expected[10:30, 10:30] = 2
    np.testing.assert_array_equal(semantic_of(photograph), expected)
    assert [annotation.has_mask for annotation in photograph.annotations] == [True, False]


@pytest.mark.parametrize(
    "box",
    [{"bbox": [48, 36, 40, 10, 30]}, {"bbox": [28, 31, 40, 10], "attributes": {"rotation": 30}}],
)
def test_a_rotated_box_is_its_outline(path, document, box):
    photograph = first_with(path, document, box)
    corners = cv2.boxPoints(((48, 36), (40, 10), 30)).ravel().tolist()
    expected = coco_mask.decode(coco_mask.frPyObjects([corners], 72, 96))[..., 0]
    np.testing.assert_array_equal(masks_of(photograph)[1], expected)
    assert not photograph.annotations[0].has_mask


def test_an_annotation_with_no_extent_is_counted(path, document):
    notes = Counter()
    assert not first_with(path, document, {}, notes=notes).annotations
    first_with(path, document, {"bbox": [200, 0, 5, 5]}, notes=notes)
    assert notes == {
        "annotations with neither a mask nor a box, dropped": 1,
        "annotations that cover no pixel of their image": 1,
    }


def test_a_mere_list_of_images_has_no_labels(path, document):
    del document["annotations"]
    assert reopened(path, document).labels == ()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"segmentation": {"size": [72, 96], "counts": [5, 5]}}, "do not sum"),
        ({"segmentation": {"size": [72, 96], "counts": "52203"}}, "do not sum"),
        ({"segmentation": {"size": [96, 72], "counts": [6912]}}, "but the image has"),
        ({"segmentation": [[1, 2, math.nan, 4, 5, 6]]}, "NaN"),
        ({"segmentation": [[1, 2, -math.inf, 4, 5, 6]]}, "infinite"),
        ({"segmentation": [[1, 2, None, 4, 5, 6]]}, "malformed"),
        ({"segmentation": [[1, 2, 1e12, 4, 5, 6]]}, "far outside"),
        ({"segmentation": [[1, 2, 3, 4, 5, 6, 7]]}, "pairs"),
        ({"segmentation": [], "bbox": [1, 2, math.nan, 4]}, "NaN"),
        ({"segmentation": [], "bbox": [9, 9, -3, 4]}, "negative"),
        ({"category_id": 999}, "category, 999,"),
        ({"keypoints": [1, 2, 2]}, "keypoint numbers"),
        ({"keypoints": [math.nan, 2, 2] * 5}, "NaN"),
    ],
)
def test_a_bad_annotation_spoils_only_its_record(path, document, change, cause):
    before = [record.digest() for record in open_source(path).records]
    document["annotations"][0].update(change)
    bad, *good = reopened(path, document).records
    for step in (bad.audit, bad.load):
        with pytest.raises(BadRecord, match=f"000001.jpg.*annotation 101.*{cause}"):
            step(Counter())
    assert bad.digest() != before[0]
    assert [record.digest() for record in good] == before[1:]
    assert all(load(record).annotations for record in good)


def renumber(convert):
    def change(document):
        for item in (*document["images"], *document["annotations"], *document["categories"]):
            item.update({k: convert(v) for k, v in item.items() if k == "id" or k.endswith("_id")})

    return change


def without(kind, *keys):
    return lambda document: [item.pop(key) for item in document[kind] for key in keys]


def twin_category(document):
    document["categories"].append({"id": 99, "name": "person"})
    document["annotations"][0]["category_id"] = 99


def odd_values(document):
    document["info"] = {"note": 'NaN, "Infinity" \\', "mean": math.nan}
    for annotation in document["annotations"]:
        annotation.update(area=math.nan, image_id=str(annotation["image_id"]))
        annotation["iscrowd"] = True if annotation["iscrowd"] else None
    for image in document["images"]:
        image.update(width="96", height=72.0)


@pytest.mark.parametrize(
    "change",
    [
        renumber(str),
        renumber(float),
        renumber(lambda n: n - 1),
        renumber(lambda n: n + 2**70),
        renumber(lambda n: f"id-{n:03}"),
        without("annotations", "area", "bbox"),
        without("images", "width", "height"),
        lambda d: [a.pop("iscrowd") for a in d["annotations"] if not a["iscrowd"]],
        lambda d: [a.update(iscrowd=float(a["iscrowd"])) for a in d["annotations"]],
        lambda d: [a.update(iscrowd=str(a["iscrowd"])) for a in d["annotations"]],
        twin_category,
        odd_values,
    ],
)
def test_other_spellings_give_the_same_labels(path, document, change):
    clean = contents(open_source(path))
    change(document)
    source = reopened(path, document)
    assert contents(source) == clean
    assert len({record.digest() for record in source.records}) == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_layout_and_order_change_nothing(path, document, encoding):
    clean = open_source(path)
    turned = {key: value[::-1] for key, value in document.items()}
    text = json.dumps(turned, indent=2, sort_keys=True).replace("\n", "\r\n")
    path.write_bytes(text.encode(encoding))
    source = open_source(path)
    assert [r.digest() for r in source.records] == [r.digest() for r in clean.records]
    assert contents(source) == contents(clean)


@pytest.mark.parametrize("change", [without("annotations", "id"), renumber(lambda n: min(n, 100))])
def test_annotations_without_ids_of_their_own_keep_one_order(path, document, change):
    change(document)
    forward = reopened(path, document)
    document["annotations"].reverse()
    assert contents(reopened(path, document)) == contents(forward)
    assert len(load(forward.records[0]).annotations) == 5


def test_digests_follow_the_labels_and_not_the_folder(path, document, tmp_path):
    before = [record.digest() for record in open_source(path).records]
    moved = make_coco(tmp_path / "elsewhere", images=3, keypoints=True)
    document["annotations"][-1]["segmentation"][0][0] += 0.01
    after = [record.digest() for record in reopened(moved, document).records]
    assert after[:2] == before[:2] and after[2] != before[2]


def test_an_image_with_no_annotation_is_background(path, document):
    assert not semantic_of(first_with(path, document)).any()


def test_orphans_and_repeats_are_counted_or_named(path, document):
    document["annotations"] += [{**document["annotations"][0], "image_id": 77}]
    document["annotations"][1]["id"] = 101
    document["images"] += [document["images"][0], {**document["images"][0], "id": 2}]
    source = reopened(path, document)
    assert source.notes == {
        "annotations of images that the file does not list, dropped": 1,
        "annotations that repeat another's id, kept": 1,
        "images listed twice, read once": 1,
    }
    with pytest.raises(BadRecord, match=r"image 2.*gives this id to"):
        load(source.records[1])


def test_hundreds_of_classes_and_instances(path, document):
    document["categories"] = [{"id": k, "name": f"c{k}"} for k in range(300)]
    corners = [(k % 30 * 2, k // 30 * 2) for k in range(300)]
    squares = [
        {"category_id": k, "segmentation": [[x, y, x + 2, y, x + 2, y + 2, x, y + 2]]}
        for k, (x, y) in enumerate(corners)
    ]
    photograph = first_with(path, document, *squares)
    assert semantic_of(photograph)[:20:2, :60:2].ravel().tolist() == list(range(1, 301))
    assert [mask.sum() for mask in masks_of(photograph).values()] == [4] * 300


def test_keypoints_are_carried_with_their_mirror_order(path, document):
    source = open_source(path)
    assert source.keypoints[1]["names"] == KEYPOINTS
    person, other, *_ = load(source.records[0]).annotations
    assert person.keypoints.ravel().tolist() == document["annotations"][0]["keypoints"]
    assert person.mirrored_order == (0, 2, 1, 4, 3) and other.keypoints is None
    plain = open_source(path, SourceSettings(labels=("instances",)))
    assert not plain.keypoints and load(plain.records[0]).annotations[0].keypoints is None


def test_keypoints_join_from_a_sibling_file(path, document):
    whole = contents(open_source(path))
    people = [a for a in document["annotations"] if a["category_id"] == 1]
    poses = {**document, "annotations": [*people, {**people[0], "id": 5}]}
    path.with_name("person_keypoints.json").write_text(json.dumps(poses))
    for item in (*document["annotations"], *document["categories"]):
        item.pop("keypoints", None)
    path.write_text(json.dumps(document))
    source = open_source(path.parent)
    assert contents(source) == whole
    assert source.notes == {"keypoint annotations that match no instance, dropped": 1}


@pytest.mark.parametrize(
    "names",
    [
        "left_eye nose right_eye",
        "LeftEye Rump RightEye",
        "LShoulder Lip RShoulder",
        "l_ear rear r_ear",
        "lwrist leg rwrist",
        "eye.L left eye.R",
        "front-left-paw front-paw Front_Right_Paw",
        "lefteye nose righteye",
    ],
)
def test_sides_are_read_from_names(names):
    assert mirrored_order(names.split()) == (2, 1, 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        ('{"images": [{"id": 1', "not valid JSON"),
        ("[]", "not a COCO file"),
        ('{"shapes": []}', "not a COCO file"),
        ('{"images": []}', "lists no images"),
        ('{"images": [{"id": 1}], "annotations": [{"image_id": 2}]}', "image_id"),
        ('{"images": [], "categories": [{"id": 1, "name": "a"}, {"id": 1, "name": "b"}]}', "both"),
    ],
)
def test_an_unreadable_file_is_named(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(FegenError, match=f"a.json.*{cause}"):
        open_source(tmp_path / "a.json")
