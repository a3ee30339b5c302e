import json
import unicodedata
from pathlib import Path

import pytest

from fegen.errors import BadRecord, FegenError
from fegen.sources import SourceSettings, open_source
from tests.datasets import load, write_image


def write_json(path, names=("a.jpg",)):
    path.parent.mkdir(parents=True, exist_ok=True)
    images = [{"id": k, "file_name": n, "width": 20, "height": 10} for k, n in enumerate(names)]
    categories = [{"id": 1, "name": "cat"}]
    path.write_text(json.dumps({"images": images, "annotations": [], "categories": categories}))
    return path


def found(path, **settings):
    return [record.files[0] for record in open_source(path, SourceSettings(**settings)).records]


@pytest.mark.parametrize(
    ("file", "folder"),
    [
        ("annotations/instances_{}2017.json", "{}2017"),
        ("annotations/instances_{}2014.json", "images/{}2014"),
        ("{}/_annotations.coco.json", "{}"),
        ("{}/labels.json", "{}/data"),
        ("{}.json", "{}"),
        ("annotations/{}.json", "{}/images"),
        ("wrapper/annotations/instances_{}.json", "wrapper/images/{}"),
    ],
)
def test_subsets_never_mix_even_with_equal_file_names(tmp_path, file, folder):
    image = {}
    for subset in ("train", "val", "test"):
        write_json(tmp_path / file.format(subset))
        image[subset] = write_image(tmp_path / folder.format(subset) / "a.jpg")
    assert found(tmp_path) == [image["train"]]
    assert found(tmp_path, subset="val") == found(tmp_path, subset="valid") == [image["val"]]
    assert found(tmp_path / file.format("val")) == [image["val"]]
    assert "subset train" in open_source(tmp_path).description
    with pytest.raises(FegenError, match="no subset 'dev'; it has test"):
        found(tmp_path, subset="dev")
    image["train"].unlink()
    with pytest.raises(FegenError, match="--images"):
        found(tmp_path, subset="train")


def test_cocos_own_download_with_only_the_validation_images(tmp_path):
    for kind in ("instances", "captions", "person_keypoints"):
        for subset in ("train2017", "val2017", "train2014", "val2014"):
            write_json(tmp_path / "annotations" / f"{kind}_{subset}.json")
    images = [write_image(tmp_path / subset / "a.jpg") for subset in ("val2014", "val2017")]
    assert "instances_val2017.json, subset val2017" in open_source(tmp_path).description
    assert found(tmp_path, subset="val2014") == images[:1]


def test_names_with_folders_backslashes_spaces_and_accents(tmp_path):
    names = ["a/1.jpg", "b\\1.jpg", "b/1.png", "./my caf\u00e9.jpg", "na\u00efve.jpg"]
    stored = [*names[:4], unicodedata.normalize("NFD", names[4])]
    images = [write_image(tmp_path / "images" / name.replace("\\", "/")) for name in stored]
    source = open_source(write_json(tmp_path / "labels.json", names))
    assert [record.files[0] for record in source.records] == images
    assert [record.name for record in source.records] == names


@pytest.mark.parametrize("prefix", ["C:\\Users\\me\\set\\", "/gone/set/", "../set/"])
def test_names_from_another_machine(tmp_path, prefix):
    images = [write_image(tmp_path / "images" / name) for name in ("x/1.jpg", "y/1.jpg")]
    names = [f"{prefix}x/1.jpg", f"{prefix}y/1.jpg"]
    assert found(write_json(tmp_path / "labels.json", names)) == images


def test_a_missing_image_keeps_its_place_and_can_be_restored(tmp_path):
    path = write_json(tmp_path / "labels.json", ["a.jpg", "b.jpg"])
    write_image(tmp_path / "images" / "b.jpg")
    missing, _ = open_source(path).records
    with pytest.raises(BadRecord, match=r"a\.jpg is missing"):
        load(missing)
    write_image(tmp_path / "images" / "a.jpg", (10, 20))
    with pytest.raises(BadRecord, match=r"a\.jpg is 10x20"):
        load(missing)
    write_image(tmp_path / "images" / "a.jpg")
    restored = open_source(path).records[0]
    assert restored.digest() == missing.digest() and load(restored).source_id == 0


def test_images_elsewhere_need_the_option_and_paths_become_absolute(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_json(tmp_path / "set" / "labels.json")
    image = write_image(tmp_path / "far" / "away" / "a.jpg")
    with pytest.raises(FegenError, match=r"such as a\.jpg.*--images"):
        found("set")
    assert found("set", images=Path("far/away")) == [image]


def test_ambiguity_is_refused(tmp_path):
    path = write_json(tmp_path / "one.json")
    for folder in ("left", "right"):
        write_image(tmp_path / folder / "a.jpg")
    with pytest.raises(FegenError, match="could be in"):
        found(path)
    write_json(tmp_path / "two.json")
    with pytest.raises(FegenError, match=r"several annotation files \(one.json, two.json\)"):
        found(tmp_path)
