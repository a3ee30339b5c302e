import subprocess
import sys

import pytest

from fegen.errors import FegenError
from fegen.sources import SourceSettings, open_source
from tests.datasets import load, make_coco, write_image

LITTER = (".DS_Store", "cat/._1.jpg", "__MACOSX/cat/1.jpg", "cat/Thumbs.db", ".cache/1.jpg")


def write_all(folder, *names):
    for name in names:
        if name.lower().endswith((".jpg", ".png")):
            write_image(folder / name)
        else:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text("<annotation/>")
    return folder


def classes_by_id(source):
    return {r.source_id: source.classes[load(r).image_class] for r in source.records}


def test_class_folders(tmp_path):
    names = ("cat/1.jpg", "cat/1.png", "train/deep/1.JPG", "background/1.jpg")
    source = open_source(write_all(tmp_path, *names, *LITTER, "cat/notes.md", "cover.png"))
    assert source.classes == ("background", "cat", "train") and source.labels == ("class",)
    assert classes_by_id(source) == {name: name.split("/")[0] for name in names}
    assert sorted(source.notes.values()) == [1, 1]


def test_class_folders_number_every_subset_alike(tmp_path):
    write_all(tmp_path, "train/cat/1.jpg", "train/dog/2.jpg", "val/dog/3.jpg")
    assert classes_by_id(open_source(tmp_path)) == {"cat/1.jpg": "cat", "dog/2.jpg": "dog"}
    for val in open_source(tmp_path, SourceSettings(subset="val")), open_source(tmp_path / "val"):
        assert val.classes == ("cat", "dog") and load(val.records[0]).image_class == 1


def test_a_map_merges_and_drops_class_folders(tmp_path):
    write_all(tmp_path / "set", "cat/1.jpg", "dog/1.jpg", "car/1.jpg")
    (tmp_path / "map.yaml").write_text("pet: [cat, dog]")
    source = open_source(tmp_path / "set", SourceSettings(classes=str(tmp_path / "map.yaml")))
    assert classes_by_id(source) == {"cat/1.jpg": "pet", "dog/1.jpg": "pet"}
    assert source.classes == ("pet",) and sum(source.notes.values()) == 1


def test_bare_images(tmp_path):
    write_all(tmp_path, "a.jpg", "a.png", "cat/b.jpg", *LITTER)
    (tmp_path / "cat" / "loop").symlink_to(tmp_path)
    source = open_source(tmp_path)
    assert [load(record).source_id for record in source.records] == ["a.jpg", "a.png", "cat/b.jpg"]
    assert source.labels == source.classes == ()
    assert len(open_source(tmp_path / "a.png").records) == 1


@pytest.mark.parametrize(
    "names",
    [
        ("JPEGImages/a.jpg", "Annotations/a.xml"),
        ("a.jpg", "a.json"),
        ("images/a.jpg", "masks/a.jpg"),
    ],
)
def test_labels_that_cannot_be_read_are_not_dropped_silently(tmp_path, names):
    with pytest.raises(FegenError, match="looks like labels"):
        open_source(write_all(tmp_path, *names))
    assert open_source(tmp_path, SourceSettings(labels=())).labels == ()


def test_labels_are_resolved_in_one_order(tmp_path):
    path = make_coco(tmp_path, images=1, keypoints=True)
    assert open_source(path).labels == ("semantic", "instances", "keypoints")
    asked = SourceSettings(labels=("instances", "semantic"))
    assert open_source(path, asked).labels == ("semantic", "instances")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"labels": ("keypoints",)}, "has no keypoints labels"),
        ({"labels": ("boxes",)}, "choose from semantic"),
        ({"subset": "val"}, "not divided"),
        ({"split": "val"}, "use --subset"),
        ({"split": ":3"}, "past the source's 2"),
        ({"split": "60%:40%"}, "holds none"),
        ({"limit": 0}, "leaves nothing"),
        ({"classes": "blot16"}, "one of: blott16"),
        ({"images": "nowhere"}, "not a folder"),
    ],
)
def test_settings_that_cannot_be_met_are_explained(tmp_path, settings, cause):
    with pytest.raises(FegenError, match=cause):
        open_source(make_coco(tmp_path, images=2), SourceSettings(**settings))


def test_what_is_no_dataset_is_explained(tmp_path):
    with pytest.raises(FegenError, match="does not exist"):
        open_source(tmp_path / "nothing")
    for path in (tmp_path, write_all(tmp_path, "set.zip") / "set.zip"):
        with pytest.raises(FegenError, match="not a dataset"):
            open_source(path)


def test_dataset_names_the_photographs_before_any_split(tmp_path):
    path, other = make_coco(tmp_path / "a", images=3), make_coco(tmp_path / "b", images=2)
    part = open_source(path, SourceSettings(split="1:", limit=1, classes="blott16"))
    assert part.dataset == open_source(path).dataset != open_source(other).dataset


def test_settings_import_without_numpy():
    code = "import sys, fegen.sources.settings; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("name", "count", "labels"),
    [
        ("coco", 443, "semantic instances keypoints"),
        ("coco_panoptic", 2, "semantic instances panoptic"),
        ("overhead", 5, "semantic instances"),
        ("caltech12", 1548, "class"),
        ("imagenet12", 12, "class"),
        ("exports/roboflow", 12, "semantic instances"),
        ("exports/labelme_coco", 3, "semantic instances"),
        ("exports/labelme_voc", 3, "semantic instances"),
        ("exports/boxes_only", 12, "semantic instances"),
        ("exports/voc_masks", 4, "semantic"),
        ("exports/yolo_seg", 7, "semantic instances"),
    ],
)
def test_real_folders(real_data, name, count, labels):
    source = open_source(real_data / name)
    assert (len(source.records), source.labels, source.notes) == (count, tuple(labels.split()), {})
    for record in source.records[:: count // 8 + 1]:
        photograph = load(record)
        assert photograph.regions.shape == photograph.image.shape[:2]
