import json

import pytest

from fegen.errors import FegenError
from fegen.photograph import IGNORED
from fegen.sources.classes import map_classes

NAMES = ["cat", "Dining_Table", "no", "dog", "_background_"]


def mapped(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    return map_classes(NAMES, str(tmp_path / name))


def test_own_classes_follow_background_and_merge_by_name():
    found = map_classes(["_background_", "cat", "dog", "cat"], None)
    assert (found.classes, found.labels) == (("background", "cat", "dog"), (0, 1, 2, 1))


def test_blott16_on_cocos_categories(real_data):
    categories = json.loads((real_data / "coco" / "instances.json").read_text())["categories"]
    found = map_classes([category["name"] for category in categories], "blott16")
    labels = {c["id"]: label for c, label in zip(categories, found.labels, strict=True) if label}
    expected = {k: k for k in range(1, 11)} | {27: 13, 31: 14, 33: 15}
    expected |= dict.fromkeys([62, 63, 64, 65, 67, 70], 11) | dict.fromkeys(range(16, 26), 12)
    assert labels == expected


def test_blott16_knows_other_datasets_names():
    found = map_classes(["motorbike", "diningtable", "rider", "tvmonitor", "suitcase"], "blott16")
    assert found.labels == (4, 11, 1, 0, 15) and len(found.classes) == 16
    with pytest.raises(FegenError, match="names none of the source's categories"):
        map_classes(["window", "door"], "blott16")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "pet: [cat, dog, (hamster)]\nno:\nignore: dining table"),
        ("a.yml", "\ufeffbackground:\r\npet:\r\n- Cat\r\n- dog\r\nno: no\r\nignore: [diningtable]"),
        ("a.json", '{\n\t"pet": ["cat", "dog"],\n\t"no": null,\n\t"ignore": "Dining_Table"\n}'),
    ],
)
def test_a_users_map(tmp_path, name, text):
    found = mapped(tmp_path, name, text)
    assert (found.classes, found.labels) == (("background", "pet", "no"), (1, IGNORED, 2, 1, 0))


@pytest.mark.parametrize(("name", "text"), [("a.txt", "dog\n\ncat\n"), ("a.yaml", "[dog, cat]")])
def test_a_list_keeps_its_classes_in_its_order(tmp_path, name, text):
    assert mapped(tmp_path, name, text).labels == (2, 0, 0, 1, 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("pet: [cat, dgo]", "no category 'dgo'.*dog"),
        ("a: [cat]\nb: [cat]", "two classes"),
        ("a: [cat]\na: [dog]", "twice"),
        ("a: {b: cat}", "line 1: expected names"),
        ("a: [cat", "not valid YAML"),
        ("", "not a class map"),
    ],
)
def test_a_faulty_map_is_explained(tmp_path, text, cause):
    with pytest.raises(FegenError, match=f"a.yaml.*{cause}"):
        mapped(tmp_path, "a.yaml", text)
