import json

import numpy as np
import pytest
from PIL import Image

from fegen.errors import BadRecord
from fegen.photograph import IGNORED
from fegen.sources import SourceSettings, open_source
from tests.datasets import load, masks_of, semantic_of, write_image

IDS = np.array([[0, 70000, 70000, 300], [5, 5, 70000, 300]])
SEGMENTS = [
    {"id": 70000, "category_id": 1},
    {"id": 300, "category_id": 1, "iscrowd": 1},
    {"id": 5, "category_id": 9},
]


def make_panoptic(folder, segments=SEGMENTS):
    masks = folder / "annotations" / "panoptic_val2017"
    masks.mkdir(parents=True)
    colours = np.stack([IDS % 256, IDS // 256 % 256, IDS // 65536], axis=2)
    Image.fromarray(colours.astype(np.uint8)).save(masks / "a.png")
    write_image(folder / "val2017" / "a.png", (4, 2))
    document = {
        "images": [{"id": 1, "file_name": "a.png", "width": 4, "height": 2}],
        "annotations": [{"image_id": 1, "file_name": "a.png", "segments_info": segments}],
        "categories": [
            {"id": 1, "name": "person", "isthing": 1},
            {"id": 9, "name": "sky", "isthing": 0},
        ],
    }
    masks.with_suffix(".json").write_text(json.dumps(document))
    return folder


def test_things_stuff_crowds_and_void(tmp_path):
    source = open_source(make_panoptic(tmp_path))
    assert source.labels == ("semantic", "instances", "panoptic")
    assert [file.parent.name for file in source.records[0].files] == ["val2017", "panoptic_val2017"]
    photograph = load(source.records[0])
    assert semantic_of(photograph).tolist() == [[IGNORED, 1, 1, 1], [2, 2, 1, 1]]
    assert all((mask == (key == IDS)).all() for key, mask in masks_of(photograph).items())
    flags = {a.id: (a.thing, a.crowd) for a in photograph.annotations}
    assert flags == {5: (False, False), 300: (True, True), 70000: (True, False)}
    mapped = load(open_source(tmp_path, SourceSettings(classes="blott16")).records[0])
    assert semantic_of(mapped)[1, 0] == 0 and masks_of(mapped).keys() == {300, 70000}


def test_asking_for_panoptic_chooses_that_file(tmp_path):
    (make_panoptic(tmp_path) / "annotations" / "instances_val2017.json").write_text("{}")
    assert "panoptic_val" in open_source(tmp_path, SourceSettings(labels=("panoptic",))).description


@pytest.mark.parametrize(
    ("segments", "cause"),
    [
        (SEGMENTS[:2], "segment, 5, that the JSON lacks"),
        ([*SEGMENTS, SEGMENTS[2]], "segment 5 is listed twice"),
        ([{"id": 5, "category_id": 4}], "segment 5: its category, 4,"),
    ],
)
def test_segments_that_disagree_are_bad(tmp_path, segments, cause):
    record = open_source(make_panoptic(tmp_path / "bad", segments)).records[0]
    assert record.digest() != open_source(make_panoptic(tmp_path / "good")).records[0].digest()
    with pytest.raises(BadRecord, match=cause):
        load(record)


def test_real_segments_have_their_published_areas(real_data):
    folder = real_data / "coco_panoptic"
    annotations = json.loads((folder / "panoptic_examples.json").read_text())["annotations"]
    for record, annotation in zip(open_source(folder).records, annotations, strict=True):
        areas = {key: mask.sum() for key, mask in masks_of(load(record)).items()}
        assert areas == {s["id"]: s["area"] for s in annotation["segments_info"]}
