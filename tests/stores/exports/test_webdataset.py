import io
import json

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask

from fegen import open_store
from fegen.stores.exports import webdataset as shards
from tests.stores.exports.made import bare, classes, coco, fegen, panoptic


def decoded(data):
    return np.asarray(Image.open(io.BytesIO(data)))


@pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")
@pytest.mark.parametrize(
    "recipe", [(), (coco, "--format zarr --fill"), (panoptic,), (classes,), (bare,)]
)
def test_webdataset_reads_back_every_label(made, tmp_path, monkeypatch, recipe):
    webdataset = pytest.importorskip("webdataset")
    monkeypatch.setattr(shards, "_SHARD_SAMPLES", 10)
    store = open_store(made(*recipe))
    fegen("export", store.path, tmp_path, "--to", "webdataset")
    index = json.loads((tmp_path / "shards.json").read_text())
    assert len(index["shardlist"]) == -(-len(store) // 10)
    assert sum(each["nsamples"] for each in index["shardlist"]) == len(store)
    paths = [str(tmp_path / each["url"]) for each in index["shardlist"]]
    found = list(webdataset.WebDataset(paths, shardshuffle=False))
    ordered = sorted(found, key=lambda files: files["__key__"])
    assert found != ordered or len(store) < 10
    for files, sample in zip(ordered, store, strict=True):
        labels = json.loads(files["json"])
        assert np.array_equal(decoded(files["png"]), sample.image)
        assert index["cameras"][labels["camera"]] == sample.camera.to_dict()
        assert np.array_equal(labels["views"][0]["homography"], sample.views[0].homography)
        if sample.semantic is not None:
            assert np.array_equal(decoded(files["mask.png"]), sample.semantic)
        if sample.image_class is not None:
            assert int(files["cls"]) == sample.image_class
        if sample.segments is not None:
            assert np.array_equal(decoded(files["panoptic.png"])[..., 0], sample.panoptic)
        for each, instance in zip(
            labels.get("annotations", ()), sample.instances or (), strict=True
        ):
            if instance.has_mask:
                assert np.array_equal(coco_mask.decode(each["segmentation"]), instance.mask)
