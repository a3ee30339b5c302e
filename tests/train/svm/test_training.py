import shutil
import subprocess
import sys
from collections import Counter

import cv2
import numpy as np
import pytest
from distributed import Client
from safetensors.numpy import load_file, save_file

from fegen.errors import FegenError
from fegen.stores.reader import open_store
from fegen.train import svm
from fegen.train.svm.cache import described
from fegen.train.svm.training import balanced
from tests.train.svm.conftest import CLASSES, picture


@pytest.fixture(scope="module")
def run(store_path, tmp_path_factory):
    run = tmp_path_factory.mktemp("runs") / "first"
    assert svm.fit(store_path, run, words=40).extracted == 90
    return run


def test_a_saved_model_knows_new_photographs_of_any_size(run):
    model, random = svm.load(run), np.random.default_rng(1)
    images = [picture(kind, random) for kind in CLASSES]
    images = [cv2.resize(image, None, fx=zoom, fy=zoom) for zoom in (1.2, 8) for image in images]
    assert model.classes == list(CLASSES)
    assert model.scores(images, [None] * 6).argmax(axis=1).tolist() == [0, 1, 2] * 2
    assert model.scores([], []).shape == (0, 3)
    assert np.isfinite(model.scores([np.zeros((1, 900, 3), np.uint8)], [None])).all()


def test_scoring_images_equals_scoring_the_cache(run, store_path):
    model, store, indices = svm.load(run), open_store(store_path), [0, 40, 80]
    cached = described(store, indices, run.parent / "sift-cache", "srd-sift")
    scores = model.scores([store[i].image for i in indices], [store[i].camera for i in indices])
    np.testing.assert_array_equal(scores, model.scores_of(cached))


def test_the_cache_serves_other_vocabularies_and_copies_but_not_other_features(run, store_path):
    copy = shutil.copytree(store_path, run.parent / "copy")
    assert svm.fit(copy, run.parent / "a", words=20, per_class=7).extracted == 0
    assert svm.fit(copy, run.parent / "b", words=20, per_class=2, features="sift").extracted == 6


def test_a_damaged_entry_is_made_again_and_the_model_is_the_same(run, store_path):
    entry = described(open_store(store_path), [5], run.parent / "sift-cache", "srd-sift").paths[0]
    entry.write_bytes(entry.read_bytes()[128:])
    assert svm.fit(store_path, run.parent / "again", words=40, workers=1).extracted == 1
    first, again = (load_file(each / "svm.safetensors") for each in (run, run.parent / "again"))
    for name, values in first.items():
        np.testing.assert_array_equal(values, again[name])


def test_extraction_goes_to_the_callers_cluster(run, store_path, tmp_path):
    store = open_store(store_path)
    loopback = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with Client(
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs=loopback,
    ) as client:
        spread = described(store, [1, 2], tmp_path, "srd-sift")
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    np.testing.assert_array_equal(
        spread[1], svm.extract(store[2].image, store[2].camera).descriptors
    )


def test_subsets_are_nested_and_use_every_photograph_first(store_path):
    store = open_store(store_path)
    (few, _), (more, labels) = balanced(store, 4), balanced(store, 13)
    assert set(few) < set(more)
    assert labels.tolist() == [store[i].image_class for i in more]
    assert Counter(labels) == {0: 13, 1: 13, 2: 13}
    assert len({store[i].views[0].source_id for i in more}) == 30


@pytest.mark.parametrize(
    "options, message",
    [
        ({"words": 1}, "words is 1"),
        ({"features": "orb"}, "srd-sift or sift"),
        ({"workers": -1}, "workers is -1"),
    ],
)
def test_bad_options_are_refused(store_path, tmp_path, options, message):
    with pytest.raises(FegenError, match=message):
        svm.fit(store_path, tmp_path / "run", **options)
    assert not any(tmp_path.iterdir())


def test_the_cache_stays_out_of_the_store(store_path):
    with pytest.raises(FegenError, match="inside the store"):
        svm.fit(store_path, store_path / "run")


def test_missing_damaged_and_newer_models_are_refused(run, tmp_path):
    path = tmp_path / "svm.safetensors"
    with pytest.raises(FegenError, match="is missing"):
        svm.load(tmp_path)
    path.write_bytes((run / path.name).read_bytes()[:-10])
    with pytest.raises(FegenError, match="is damaged"):
        svm.load(tmp_path)
    save_file({"other": np.zeros(1)}, path, {"format_version": "2"})
    with pytest.raises(FegenError, match="newer model format 2"):
        svm.load(tmp_path)


def test_it_needs_no_torch(run):
    code = "import sys; from fegen.train import svm; svm.load(sys.argv[1]); print(*sys.modules)"
    assert (
        "torch" not in subprocess.check_output([sys.executable, "-c", code, run], text=True).split()
    )
