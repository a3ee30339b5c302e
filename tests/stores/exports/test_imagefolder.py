import json
import unicodedata

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from fegen import open_store
from fegen.stores.exports.imagefolder import folder_names
from tests.stores.exports.made import CLASS_FOLDERS, classes, fegen


@given(st.lists(st.text(max_size=4) | st.sampled_from(["..", "a/b", "a_b", "A_B", "a_b_1"])))
@example(["", ".", "../up", "/root", "NUL", "é", "e\u0301", "自" * 300, "自" * 301, "export.json"])
def test_each_class_has_a_folder_of_its_own(tmp_path_factory, names):
    folders = folder_names(names)
    assert len({unicodedata.normalize("NFC", each).casefold() for each in folders}) == len(names)
    root = tmp_path_factory.mktemp("classes")
    (root / "export.json").touch()
    for folder in folders:
        (root / folder).mkdir()
    assert len(list(root.glob("[!.]*/"))) == len(names)


def test_plain_names_are_kept():
    assert folder_names(["hot dog", "vélo", "a/b", "a:b"]) == ["hot dog", "vélo", "a_b", "a_b_3"]


def test_torchvision_gives_each_image_its_class(made, tmp_path):
    datasets = pytest.importorskip("torchvision.datasets")
    store = open_store(made(classes))
    fegen("export", store.path, tmp_path, "--to", "imagefolder")
    dataset = datasets.ImageFolder(tmp_path)
    assert dataset.classes == sorted(CLASS_FOLDERS)
    table = json.loads((tmp_path / "classes.json").read_text())
    found = {np.asarray(image).tobytes(): table[number]["label"] for image, number in dataset}
    assert found == {sample.image.tobytes(): sample.image_class for sample in store}


def test_both_parts_number_their_classes_alike(made, tmp_path):
    datasets = pytest.importorskip("torchvision.datasets")
    summary = fegen("export", made(classes), tmp_path, "--to", "imagefolder", "--val-share", 0.1)
    assert " 2  empty class folders in val" in summary
    train, val = (datasets.ImageFolder(tmp_path / x, allow_empty=True) for x in ("train", "val"))
    assert train.class_to_idx == val.class_to_idx
