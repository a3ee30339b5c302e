"""Stores made by `fegen generate`, read by our reader and by code that we did not write."""

import json
import pickle
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import tensorstore
import zarr
from PIL import Image

import fegen
from fegen.render.renderer import Renderer
from fegen.render.settings import RenderSettings
from fegen.render.texture import Texture
from fegen.sample import View
from fegen.sources import open_source
from fegen.stores.records import pack_record, unpack_record
from tests.datasets import make_coco
from tests.jobs.running import in_process
from tests.render.oracle import psnr

FORMATS = ["png", "jpg", "zarr"]
SIZE = (100, 75)


def generate(source, out, *options):
    lens = ("--camera", "gopro", "--size", "{}x{}".format(*SIZE), "--variants", 3)
    result = in_process("generate", source, out, *lens, "--workers", 1, *options)
    assert result.exit_code == 0, result.output
    return fegen.open_store(out)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return make_coco(tmp_path_factory.mktemp("source"), images=4, keypoints=True)


@pytest.fixture(scope="module")
def made(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stores")
    return cache(lambda format: generate(source, folder / format, "--format", format))


@pytest.mark.parametrize("format", FORMATS)
def test_a_store_gives_back_what_was_rendered(made, source, format):
    store, dataset = made(format), open_source(source)
    camera = fegen.load_camera("gopro", SIZE)
    renderer = Renderer([camera], RenderSettings(), dataset.labels, len(dataset.classes))
    assert len(store) == 12
    assert store.classes == list(dataset.classes)
    for i, read in enumerate(store):
        photograph = dataset.records[i // 3].load(Counter())
        sample = renderer.render(Texture(photograph), i % 3, Counter())
        if format == "jpg":
            assert psnr(read.image - sample.image.astype(float)) > 30
        else:
            np.testing.assert_array_equal(read.image, sample.image, strict=True)
        np.testing.assert_array_equal(read.semantic, sample.semantic, strict=True)
        assert read.image.flags.writeable
        assert (read.variant, read.camera) == (i % 3, camera)
        np.testing.assert_equal(list(map(vars, read.views)), list(map(vars, sample.views)))
        np.testing.assert_equal(list(map(vars, read.instances)), list(map(vars, sample.instances)))


def test_the_in_memory_call_gives_a_stores_sample(made, source):
    image = open_source(source).records[1].load(Counter()).image
    sample = fegen.render_variant(image, made("png").camera, source_id=2, variant=1)
    assert (sample.image == made("png")[4].image).all()


@pytest.mark.parametrize("format", ["png", "jpg"])
def test_pillow_reads_the_parallel_trees(made, format):
    store = made(format)
    images, masks = (sorted(store.path.glob(f"{tree}/*/*")) for tree in ("images", "masks"))
    for sample, image, mask in zip(store, images, masks, strict=True):
        assert (image.parent.name, image.stem) == (mask.parent.name, mask.stem)
        assert (Image.open(image).format, Image.open(mask).mode) == (
            {"png": "PNG", "jpg": "JPEG"}[format],
            "L",
        )
        assert np.abs(np.asarray(Image.open(image), int) - sample.image).max() <= (format == "jpg")
        assert (np.asarray(Image.open(mask)) == sample.semantic).all()


def plain_readers(store, name):
    spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": str(store.path / name)}}
    return zarr.open_group(store.path, mode="r")[name][:], tensorstore.open(
        spec
    ).result().read().result()


def test_plain_zarr_and_tensorstore_read_a_zarr_store(made):
    for name, field in ("images", "image"), ("semantic", "semantic"):
        truth = np.stack([getattr(sample, field) for sample in made("png")])
        for array in plain_readers(made("zarr"), name):
            np.testing.assert_array_equal(array, truth, strict=True)


def test_a_skipped_photograph_is_invalid_and_ignored_in_plain_zarr(tmp_path):
    source = make_coco(tmp_path / "source", images=3)
    sorted(source.parent.glob("images/*"))[1].write_bytes(b"")
    store = generate(source, tmp_path / "out", "--format", "zarr", "--skip-bad")
    assert [sample.views[0].source_id for sample in store] == [1, 1, 1, 3, 3, 3]
    for valid in plain_readers(store, "valid"):
        assert np.flatnonzero(valid).tolist() == [store.slot(i) for i in range(6)]
    for semantic in plain_readers(store, "semantic"):
        assert (semantic[3:6] == 255).all()
        assert (semantic[6] == store[3].semantic).all()


@pytest.mark.parametrize("format", ["png", "zarr"])
def test_more_than_255_classes(tmp_path, format):
    source = make_coco(tmp_path / "source", images=2)
    document = json.loads(source.read_text())
    document["categories"] += [{"id": 1000 + i, "name": f"kind {i}"} for i in range(300)]
    for annotation in document["annotations"]:
        annotation["category_id"] = 1299
    source.write_text(json.dumps(document))
    store = generate(source, tmp_path / "out", "--format", format)
    masks = np.stack([sample.semantic for sample in store])
    assert np.unique(masks).tolist() == [0, store.classes.index("kind 299"), 65535]
    if format == "png":
        plain = [[np.asarray(Image.open(path)) for path in sorted(store.path.glob("masks/*/*"))]]
    else:
        plain = plain_readers(store, "semantic")
    for array in plain:
        np.testing.assert_array_equal(array, masks, strict=True)


@pytest.mark.parametrize("source_id", [0, -5, 2**70, "caf\xe9/1"])
def test_any_source_id_comes_back(made, source_id):
    sample = replace(made("png")[0], views=(View(source_id, np.eye(3)),))
    assert unpack_record(pack_record(sample, [sample.camera]))[3][0].source_id == source_id


def test_it_is_a_sequence_that_can_be_moved_and_pickled(made, tmp_path):
    store = fegen.open_store(shutil.copytree(made("zarr").path, tmp_path / "moved"))
    assert (store[-1].image == store[np.int64(11)].image).all()
    assert [sample.variant for sample in store[2:7:2]] == [2, 1, 0]
    assert (pickle.loads(pickle.dumps(store))[5].image == store[5].image).all()
    for outside in 12, -13:
        with pytest.raises(IndexError):
            store[outside]


def test_only_the_labels_asked_for_are_read(made, tmp_path):
    path = shutil.copytree(made("png").path, tmp_path / "store", ignore=lambda *_: ["masks"])
    sample = fegen.open_store(path, ["instances"])[0]
    assert sample.semantic is None
    assert sample.instances
    assert fegen.open_store(made("png").path, "semantic")[0].instances is None
    with pytest.raises(fegen.FegenError, match=r"masks.* is missing"):
        fegen.open_store(path)[0]
    with pytest.raises(fegen.FegenError, match="no panoptic"):
        fegen.open_store(path, ["panoptic"])


def test_a_newer_format_is_refused(made, tmp_path):
    manifest = json.loads((made("png").path / "manifest.json").read_text())
    (tmp_path / "manifest.json").write_text(json.dumps(manifest | {"format_version": 2}))
    with pytest.raises(fegen.FegenError, match="Upgrade fegen"):
        fegen.open_store(tmp_path)


LOADER = """
import sys, fegen
stores = [fegen.open_store(path) for path in sys.argv[1:]]
truth = [sample for store in stores for sample in store]  # the parent reads first
assert not {"torch", "numba", "zarr", "dask"} & set(sys.modules)
from torch.utils.data import ConcatDataset, DataLoader
for context in "fork", "spawn":
    loader = DataLoader(ConcatDataset(stores), 6, num_workers=2, multiprocessing_context=context)
    for number, batch in enumerate(loader):
        for i, sample in enumerate(truth[6 * number : 6 * number + 6]):
            assert (batch["image"][i].numpy() == sample.image).all()
            assert (batch.semantic[i].numpy() == sample.semantic).all()
            assert [x.bbox for x in batch.instances[i]] == [x.bbox for x in sample.instances]
    print(context, number + 1)
"""


def test_a_dataloader_batches_it_with_forked_and_spawned_workers(made):
    paths = [made(format).path for format in FORMATS]
    result = subprocess.run([sys.executable, "-c", LOADER, *paths], capture_output=True, text=True)
    assert result.stdout.split() == ["fork", "6", "spawn", "6"], result.stderr
