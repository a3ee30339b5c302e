import numpy as np
import pytest

from fegen.errors import BadRecord, FegenError
from fegen.photograph import IGNORED
from fegen.sources import SourceSettings, open_source
from tests.datasets import load, masks_of, semantic_of, write_image

BOX = "0 0.25 0.5 0.3 0.4"
POLYGON = "1 0.5 0.1 0.9 0.1 0.9 0.6 0.5 0.6"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            write_image(folder / name)
        else:
            (folder / name).write_bytes(text.encode())
    return folder


def one_image(folder, lines, config="names: [cat, dog]"):
    files = {"images/a.jpg": None, "labels/a.txt": lines, "data.yaml": config}
    return open_source(write(folder, files))


@pytest.mark.parametrize(
    "lines", [f"{BOX}\n{POLYGON}", f"\ufeff0.0\t{BOX[2:]} \r\n\r\n{POLYGON}\r\n"]
)
def test_boxes_and_polygons(tmp_path, lines):
    source = one_image(tmp_path, lines)
    assert source.classes == ("background", "cat", "dog")
    photograph = load(source.records[0])
    expected = np.zeros((10, 20), int)
    expected[3:7, 2:8], expected[1:6, 10:18] = IGNORED, 2
    np.testing.assert_array_equal(semantic_of(photograph), expected)
    np.testing.assert_array_equal(masks_of(photograph)[1], expected == IGNORED)
    assert [(a.category, a.has_mask) for a in photograph.annotations] == [(1, False), (2, True)]


@pytest.mark.parametrize(
    ("place", "config"),
    [
        ("{kind}/{subset}", "path: /gone/set\ntrain: images/train\nval: images/val\ntest:"),
        ("{subset}/{kind}", "train: ../train/images\nval: ../val/images"),
        ("{subset}/{kind}", "train: train\nval: [val/images]"),
        ("{subset}/{kind}", "train: /content/set/train/images\nval: C:\\set\\val\\images"),
        ("set/{kind}/{subset}", "path: set\ntrain: images/train\nval: images/val"),
        ("{kind}/{subset}", "train: train.txt\nval: val.txt"),
        ("{kind}/{subset}", ""),
        ("{kind}", ""),
        ("{subset}/{kind}", ""),
        ("{subset}", ""),
    ],
)
def test_subsets_never_mix(tmp_path, place, config):
    write(tmp_path, {"data.yaml": f"{config}\nnames:\n  0: no\n  1: 007"})
    for subset in ("train", "val"):
        image, label = (place.format(kind=k, subset=subset) for k in ("images", "labels"))
        write(tmp_path, {f"{image}/{subset}1.jpg": None, f"{label}/{subset}1.txt": BOX})
        write(tmp_path, {f"{subset}.txt": f"./{image}/{subset}1.jpg\n"})
    for subset in (None, "val"):
        source = open_source(tmp_path, SourceSettings(subset=subset))
        (record,) = source.records
        assert record.source_id == f"{subset or 'train'}1"
        assert source.classes == ("background", "no", "007") and load(record).annotations


@pytest.mark.parametrize(
    ("names", "classes"),
    [({"obj.names": "cat\r\ndog\r\n"}, ("cat", "dog")), ({}, ("class 0", "class 1"))],
)
def test_side_by_side(tmp_path, names, classes):
    source = open_source(write(tmp_path, {"a.jpg": None, "a.txt": POLYGON, **names}))
    assert source.classes[1:] == classes and len(load(source.records[0]).annotations) == 1


def test_unlabelled_images_are_background_and_missing_ones_are_bad(tmp_path):
    write(tmp_path, {"images/b.jpg": None, "labels/c.txt": BOX, "labels/classes.txt": "cat"})
    source = one_image(tmp_path, "")
    empty, unlabelled, missing = source.records
    assert not semantic_of(load(empty)).any() and not semantic_of(load(unlabelled)).any()
    assert source.notes == {"images with no label file, read as background": 1}
    with pytest.raises(BadRecord, match=r"c\.jpg is missing"):
        load(missing)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2 0.5 0.5 0.1 0.1", "class 2 is not among"),
        ("0 10 5 4 4", "not fractions"),
        ("0 0.5 nan 0.1 0.1", "NaN"),
        ("0 0,5 0,5 0,1 0,1", "not numbers"),
        (f"{BOX} 0.98", "confidence"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    with pytest.raises(BadRecord, match=f"a.txt, line 2: .*{cause}"):
        load(one_image(tmp_path, f"{BOX}\n{line}").records[0])


def test_a_photograph_of_a_train_keeps_its_labels(tmp_path):
    files = {"train.jpg": None, "train.txt": BOX, "README.txt": "2024 export"}
    (record,) = open_source(write(tmp_path, files)).records
    assert len(load(record).annotations) == 1


def test_rotated_boxes_are_not_masks(tmp_path):
    photograph = load(one_image(tmp_path, POLYGON, "task: obb\nnames: [cat, dog]").records[0])
    assert not photograph.annotations[0].has_mask and masks_of(photograph)[1].sum() == 40


def test_keypoints(tmp_path):
    config = "names: [cat]\nkpt_shape: [2, 3]\nflip_idx: [1, 0]"
    source = one_image(tmp_path, f"{BOX} 0.25 0.5 2 0.1 0.1 0", config)
    (annotation,) = load(source.records[0]).annotations
    assert annotation.keypoints.tolist() == [[5, 5, 2], [0, 0, 0]]
    assert annotation.mirrored_order == (1, 0) and "keypoints" in source.labels


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("names: [cat", "not valid YAML"),
        ("names: cat", "must list its classes"),
        ("names: [cat]\nkpt_shape: [2, 3]\nflip_idx: [0]", "flip_idx"),
        ("names: [cat]\ntrain: elsewhere", "--images"),
    ],
)
def test_a_bad_data_yaml_is_explained(tmp_path, config, cause):
    with pytest.raises(FegenError, match=cause):
        one_image(tmp_path, BOX, config)
