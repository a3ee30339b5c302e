import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import binary_erosion

from fegen import open_store
from fegen.report.choose import spread, variants_of
from fegen.report.overlay import Painter
from fegen.report.style import EMPTY, HATCH, class_colours
from tests.stores.exports.made import bare, boxes, broken, classes, coco, fegen, panoptic

DOME = "--camera dome --no-fill --size 96x96 --limit 3"


@pytest.mark.parametrize("count", [1, 3, 7, 10, 11, 30, 99])
def test_samples_come_from_as_many_photographs_as_they_can(made, count):
    store = open_store(made())
    chosen = spread(store, count, seed=0)
    assert len(set(chosen)) == min(count, 30)
    assert count == 11 or len({store[i].views[0].source_id for i in chosen}) == min(count, 10)
    assert chosen == spread(store, count, seed=0)
    assert count >= 30 or chosen != spread(store, count, seed=1)


def test_the_variants_of_one_photograph(made, tmp_path):
    store = open_store(made(broken))
    assert [store[i].views[0].source_id for i in variants_of(store, "0003")] == [3, 3, 3]
    command = ("preview", store.path, "-o", tmp_path / "a.png", "--variants-of")
    assert "shows 3 of the store's 9" in fegen(*command, 3)
    assert "no photograph with the id '2'" in fegen(*command, 2, status=1)


def test_the_overlay_tells_objects_background_ignored_and_unseen_apart(made):
    store = open_store(made(coco, DOME))
    sample = max(store, key=lambda sample: (sample.semantic == 1).sum())
    sample = replace(sample, image=np.zeros_like(sample.image), instances=None)
    colours = class_colours([sample])
    picture = np.array(Painter(store.manifest, colours, 96).overlaid(sample))
    seen = np.isfinite(sample.camera.rays()[..., 0])

    def inside(mask):
        pixels = picture[binary_erosion(mask, iterations=2)]
        assert len(pixels)
        return pixels

    assert inside(sample.semantic == 1) == pytest.approx(
        np.ones_like(inside(sample.semantic == 1)) * 0.36 * colours[1], abs=1
    )
    assert not inside(sample.semantic == 0).any()
    assert not inside(~seen).any()
    ignored = inside(seen & (sample.semantic == 255))
    assert (ignored.min(axis=0) == EMPTY).all() and (ignored.max(axis=0) == HATCH).all()


def test_boxes_and_keypoints_are_drawn_where_they_are(made):
    store = open_store(made())
    people = [(s, each) for s in store for each in s.instances if each.keypoints is not None]
    sample, person = max(people, key=lambda pair: pair[1].area * pair[1].keypoints[:, 2].all())
    sample = replace(sample, image=np.zeros_like(sample.image), semantic=None, instances=(person,))
    picture = np.array(Painter(store.manifest, {1: (255, 0, 0)}, 4 * 128).overlaid(sample))
    x, y, width, height = 4 * np.array(person.bbox)
    assert (picture[y + height - 1, x : x + width] == (255, 0, 0)).all()
    for x, y in (4 * person.keypoints[:, :2]).astype(int):
        assert picture[y, x].min() > 150


@pytest.mark.parametrize(
    "recipe",
    [(), (coco, "--format zarr --fill"), (boxes,), (panoptic,), (classes,), (bare,)],
)
def test_every_kind_of_store_gives_a_sheet(made, tmp_path, recipe):
    options = ("--count", 3, "--columns", 3, "--tile", 128)
    fegen("preview", made(*recipe), "-o", tmp_path / "new" / "a.png", *options)
    fegen("preview", made(*recipe), "-o", tmp_path / "b.png", *options, "--no-overlay")
    overlaid, plain = Image.open(tmp_path / "new" / "a.png"), Image.open(tmp_path / "b.png")
    assert overlaid.width == plain.width == 448
    store = open_store(made(*recipe))
    first = store[spread(store, 3, 0)[0]]
    assert np.array_equal(np.array(plain)[28:108, 28:140], first.image[8:88, 8:120])
    assert (overlaid.height > plain.height) == (first.semantic is not None or bool(first.instances))


def test_a_sheet_that_cannot_be_made_is_refused(made, tmp_path):
    assert "End it in .png" in fegen("preview", made(), "-o", tmp_path / "a.json", status=1)
    assert "is not a store" in fegen("preview", tmp_path, status=1)
    huge = ("-o", tmp_path / "a.png", "--tile", 2048, "--count", 30, "--columns", 29)
    assert "too large" in fegen("preview", made(), *huge, status=1)


def test_an_unfinished_store_shows_what_it_has(made, tmp_path):
    store = shutil.copytree(made(), tmp_path / "store")
    manifest = store / "manifest.json"
    manifest.write_bytes(manifest.read_bytes().replace(b'"complete": true', b'"complete": false'))
    assert "finished samples" in fegen("preview", store, "-o", tmp_path / "a.jpg", "--count", 1)
    assert "unfinished" in fegen("export", store, tmp_path / "out", "--to", "coco", status=1)
    shutil.rmtree(store / "shards")
    assert "no samples to show" in fegen("preview", store, "-o", tmp_path / "a.jpg", status=1)
