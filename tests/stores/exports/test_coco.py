import json

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from fegen import open_store
from tests.datasets import KEYPOINTS, SKELETON, make_coco
from tests.stores.exports.made import AWKWARD, boxes, coco, fegen, panoptic

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")


def exported(store, out, *options):
    fegen("export", store, out, "--to", "coco", *options)
    return out


def self_score(path, kind):
    truth = COCO(path)
    field = {"segm": "segmentation"}.get(kind, kind)
    found = [
        {key: each[key] for key in ("image_id", "category_id", field)} | {"score": 1.0}
        for each in truth.anns.values()
        if not each["iscrowd"] and (kind != "keypoints" or each["num_keypoints"])
    ]
    evaluation = COCOeval(truth, truth.loadRes(found), kind)
    if kind == "keypoints":
        evaluation.params.kpt_oks_sigmas = np.full(len(found[0][field]) // 3, 0.05)
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation.stats[0]


def assert_perfect_scores(out):
    for file, kind in ("instances", "bbox"), ("instances", "segm"), ("keypoints", "keypoints"):
        assert self_score(out / f"{file}.json", kind) == pytest.approx(1.0)


def test_pycocotools_scores_it_perfectly_against_itself(made, tmp_path):
    def posed(folder):
        return make_coco(folder, keypoints=True)

    assert_perfect_scores(exported(made(posed), tmp_path))


def test_real_photographs_score_perfectly(made, real_data, tmp_path):
    def people(_):
        return real_data / "coco" / "person_keypoints.json"

    assert_perfect_scores(exported(made(people, "--camera dome --limit 12 --fill"), tmp_path))


@pytest.mark.parametrize("options", ["", "--format zarr --fill"])
def test_every_label_is_the_stores(made, tmp_path, options):
    store = open_store(made(coco, options))
    out = exported(store.path, tmp_path)
    (out / "instances.json").read_bytes().decode("ascii")
    document = COCO(out / "instances.json")
    assert list(document.anns) == list(range(1, 1 + len(document.dataset["annotations"])))
    assert [each["name"] for each in document.cats.values()] == store.classes[1:]
    assert AWKWARD in store.classes
    assert (document.cats[1]["keypoints"], document.cats[1]["skeleton"]) == (KEYPOINTS, SKELETON)
    for sample, image in zip(store, document.imgs.values(), strict=True):
        assert np.array_equal(Image.open(out / "images" / image["file_name"]), sample.image)
        assert image["source_image_id"] == sample.views[0].source_id
        for instance, found in zip(sample.instances, document.imgToAnns[image["id"]], strict=True):
            assert (found["category_id"], found["iscrowd"]) == (instance.category, instance.crowd)
            assert (tuple(found["bbox"]), found["area"]) == (instance.bbox, instance.area)
            assert found["source_annotation_id"] == instance.annotation_id
            assert found["source_image_id"] == sample.views[instance.view].source_id
            assert found["visible_fraction"] == pytest.approx(instance.visible_fraction, abs=1e-4)
            if instance.has_mask:
                assert np.array_equal(document.annToMask(found), instance.mask)
            else:
                assert found["segmentation"] == []
            if instance.keypoints is not None:
                assert found["keypoints"] == pytest.approx(instance.keypoints.ravel(), abs=1e-3)
                assert found["num_keypoints"] == np.count_nonzero(instance.keypoints[:, 2])
    assert {"só-caixa", 2**70} <= {each["source_annotation_id"] for each in document.anns.values()}
    assert any(each["iscrowd"] for each in document.anns.values())


def test_boxes_alone_are_scored_as_boxes(made, tmp_path):
    out = exported(made(boxes), tmp_path)
    assert self_score(out / "instances.json", "bbox") == pytest.approx(1.0)


def test_torchvision_iterates_it(made, tmp_path):
    datasets = pytest.importorskip("torchvision.datasets")
    store = open_store(made())
    out = exported(store.path, tmp_path)
    dataset = datasets.CocoDetection(out / "images", out / "instances.json")
    for (image, target), sample in zip(dataset, store, strict=True):
        assert np.array_equal(image, sample.image)
        assert [tuple(each["bbox"]) for each in target] == [each.bbox for each in sample.instances]


def test_transformers_reads_the_panoptic_labels(made, tmp_path):
    transformers = pytest.importorskip("transformers")
    store = open_store(made(panoptic))
    out = exported(store.path, tmp_path)
    document = json.loads((out / "panoptic.json").read_text())
    things = {each["name"]: each["isthing"] for each in document["categories"]}
    assert things == {"sky": 0, "grass": 0, "person": 1}
    assert {each["category_id"] for each in COCO(out / "instances.json").anns.values()} == {3}
    processor = transformers.DetrImageProcessor(format="coco_panoptic", do_resize=False)
    for sample, image, labels in zip(
        store, document["images"], document["annotations"], strict=True
    ):
        picture = Image.open(out / "images" / image["file_name"])
        (target,) = processor(picture, annotations=labels, masks_path=out / "panoptic")["labels"]
        assert target["class_labels"].tolist() == [each.category for each in sample.segments]
        assert np.array_equal(target["masks"], [each.mask for each in sample.segments])


def test_a_split_gives_two_whole_datasets(made, tmp_path):
    out = exported(made(), tmp_path, "--val-share", 0.2)
    train, val = (COCO(out / name / "instances.json") for name in ("train", "val"))
    assert (len(train.imgs), len(val.imgs)) == (24, 6)
    assert train.cats == val.cats
    assert all((out / "val/images" / each["file_name"]).is_file() for each in val.imgs.values())
