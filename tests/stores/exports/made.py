"""Small stores for the tests of exports and reports, each generated once a session."""

import gc
import json
import os
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from unittest.mock import patch

import numpy as np
from click.testing import CliRunner
from PIL import Image

from fegen.cli import main
from tests.datasets import make_coco, texture

AWKWARD = 'vélo: "<script>alert(1)</script>" 自行车'
CLASS_FOLDERS = ("ant", "bee", "Zürich cat")


def fegen(*arguments, status=0):
    """What the command prints."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def _edited(path, edit):
    document = json.loads(path.read_text())
    edit(document)
    path.write_text(json.dumps(document))
    return path


def coco(folder):
    """Ten photographs with keypoints, a crowd, a box with no mask, and awkward names and ids."""

    def edit(document):
        document["categories"][1]["name"] = AWKWARD
        document["categories"][2]["name"] = "no"
        document["annotations"][1] |= {"segmentation": [], "id": "só-caixa"}
        document["annotations"][2]["id"] = 2**70

    return _edited(make_coco(folder, images=10, keypoints=True), edit)


def broken(folder):
    path = make_coco(folder, images=4)
    (folder / "images" / "000000000002.jpg").unlink()
    return _edited(path, lambda document: document["images"][1].update(file_name="<b>lost.jpg"))


def boxes(folder):
    def edit(document):
        for annotation in document["annotations"]:
            annotation["segmentation"] = []

    return _edited(make_coco(folder, images=3, crowd=False), edit)


def panoptic(folder):
    """Sky over grass, a void stripe, and two people."""
    ids = np.full((72, 96), 1, np.uint8)
    ids[30:], ids[28:30], ids[15:60, 20:40], ids[25:65, 55:70] = 2, 0, 3, 4
    segments = [{"id": k, "category_id": min(k, 3), "iscrowd": 0} for k in range(1, 5)]
    document = {"images": [], "annotations": []}
    document["categories"] = [
        {"id": k, "name": name, "isthing": int(name == "person")}
        for k, name in enumerate(["sky", "grass", "person"], 1)
    ]
    masks = folder / "annotations" / "panoptic_val2017"
    masks.mkdir(parents=True)
    for k in 1, 2:
        name = f"{k}.png"
        _photograph(folder / "val2017" / name, k)
        Image.fromarray(np.dstack([ids, 0 * ids, 0 * ids])).save(masks / name)
        document["images"].append({"id": k, "file_name": name, "width": 96, "height": 72})
        document["annotations"].append(
            {"image_id": k, "file_name": name, "segments_info": segments}
        )
    masks.with_suffix(".json").write_text(json.dumps(document))
    return folder


def classes(folder):
    for k in range(6):
        _photograph(folder / CLASS_FOLDERS[k % 3] / f"{k}.png", k)
    return folder


def bare(folder):
    _photograph(folder / "only.png", 0)
    return folder


def _photograph(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(texture(np.random.default_rng(seed), (96, 72))).save(path)


@cache
def _source(root, dataset):
    return dataset(Path(mkdtemp(dir=root)))


@cache
def generated(root, dataset=coco, options=""):
    """The path of a store of three variants a photograph. Copy it before changing it."""
    out = Path(mkdtemp(dir=root)) / "store"
    camera = "" if "--camera" in options else "--camera gopro --size 128x96"
    common = f"{camera} --variants 3 --workers 1 --skip-bad {options}"
    with patch.dict(os.environ):  # the command limits its process's threads
        fegen("generate", _source(root, dataset), out, *common.split())
    gc.unfreeze()
    return out
