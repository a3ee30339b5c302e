import shutil

from hypothesis import given
from hypothesis import strategies as st

from fegen import open_store
from fegen.stores.exports.split import divide
from tests.datasets import make_coco
from tests.stores.exports.made import coco, fegen


def photographs(store, indices):
    return {view.source_id for i in indices for view in store.record(i)[3]}


def exported(store, folder):
    stems = {path.stem for path in folder.rglob("*.png")}
    return [i for i in range(len(store)) if store.layout.stem(store.slot(i)) in stems]


@given(st.lists(st.text("abcdefghijklmnop", min_size=1, max_size=3), min_size=1), st.floats(0, 1))
def test_no_photograph_is_ever_on_both_sides(samples, share):
    train, val = divide(samples, share)
    assert set("".join(samples[i] for i in train)).isdisjoint("".join(samples[i] for i in val))
    if max(map(len, samples)) == 1 and len(set(samples)) > 1:
        assert train and val and len(train) + len(val) == len(samples)


def test_photographs_that_fill_each_other_move_together_at_no_cost():
    train, val = divide([[p, p // 5 * 5 + (p + k) % 5] for p in range(100) for k in (1, 2)], 0.1)
    assert (len(train), len(val)) == (180, 20)


def test_one_large_group_is_cut():
    train, val = divide([[p, p + 1] for p in range(100)], 0.1)
    assert len(val) >= 5 and len(train) >= 80


def test_one_file_under_two_ids_is_one_photograph(made, tmp_path):
    def twins(folder):
        path = make_coco(folder, images=2)
        shutil.copyfile(*(folder / "images").iterdir())
        return path

    assert "too few separate" in fegen("export", made(twins), tmp_path, "--to", "yolo", status=1)


def test_yolo_holds_out_whole_photographs(made, tmp_path):
    store = open_store(made())
    fegen("export", store.path, tmp_path, "--to", "yolo")
    train, val = (exported(store, tmp_path / "images" / name) for name in ("train", "val"))
    assert (len(train), len(val)) == (27, 3)
    assert photographs(store, train).isdisjoint(photographs(store, val))


def test_a_filled_store_does_not_leak_and_counts_its_losses(made, tmp_path):
    store = open_store(made(coco, "--format zarr --fill"))
    summary = fegen("export", store.path, tmp_path, "--to", "yolo")
    train, val = (exported(store, tmp_path / "images" / name) for name in ("train", "val"))
    assert train and val
    assert photographs(store, train).isdisjoint(photographs(store, val))
    lost = len(store) - len(train) - len(val)
    assert (f" {lost}  samples left out: they mix" in summary) == (lost > 0)


def test_a_second_store_validates_only_if_it_is_apart(made, tmp_path):
    train, val = made(coco, "--split :7"), made(coco, "--split 7:")
    assert "21 train and 9 val" in fegen("export", train, tmp_path, "--to", "yolo", "--val", val)
    summary = fegen("export", train, tmp_path / "all", "--to", "yolo", "--val", made())
    assert "21 train and 9 val" in summary
    assert " 21  validation samples left out" in summary
    refused = ("export", made(), tmp_path / "other", "--to", "yolo")
    assert "Every sample of" in fegen(*refused, "--val", val, status=1)
    assert "different classes" in fegen(*refused, "--val", made(plain), status=1)
    assert "only one" in fegen(*refused, "--val", val, "--val-share", 0.1, status=1)
    assert "needs a validation set" in fegen(*refused, "--val-share", 0, status=1)


def plain(folder):
    return make_coco(folder, images=2)


def test_two_datasets_may_each_count_their_ids_from_one(made, tmp_path):
    def other(folder):
        return make_coco(folder, images=3, seed=5)

    summary = fegen("export", made(other), tmp_path, "--to", "yolo", "--val", made(plain))
    assert "9 train and 6 val" in summary
