import numpy as np
import pytest
import yaml

from fegen import open_store
from tests.stores.exports.made import boxes, coco, fegen


def labels_of(out, store):
    """Each sample, with the rows of its label file."""
    files = {path.stem: path for path in out.glob("labels/*/*/*.txt")}
    images = {path.relative_to(out / "images").with_suffix(".txt") for path in out.rglob("*.png")}
    assert images == {path.relative_to(out / "labels") for path in files.values()}
    for i, sample in enumerate(store):
        lines = files[store.layout.stem(store.slot(i))].read_text().splitlines()
        yield sample, [np.array(line.split(), float) for line in lines]


@pytest.mark.parametrize("to", ["yolo", "yolo-seg", "yolo-obb"])
def test_each_object_has_its_class_and_place(made, tmp_path, to):
    store = open_store(made())
    summary = fegen("export", store.path, tmp_path, "--to", to)
    data = yaml.safe_load((tmp_path / "data.yaml").read_text(encoding="utf-8"))
    assert data == {
        "train": "images/train",
        "val": "images/val",
        "names": dict(enumerate(store.classes[1:])),
    }
    for sample, rows in labels_of(tmp_path, store):
        kept = [e for e in sample.instances if not e.crowd and (e.has_mask or to != "yolo-seg")]
        for instance, row in zip(kept, rows, strict=True):
            assert data["names"][row[0]] == store.classes[instance.category]
            assert 0 <= row[1:].min() <= row[1:].max() <= 1
            points = row[1:].reshape(-1, 2) * store.layout.size
            if to == "yolo":
                box = [*(points[0] - points[1] / 2), *points[1]]
                assert box == pytest.approx(instance.bbox, abs=1e-3)
            elif to == "yolo-seg":
                box = [*points.min(axis=0), *np.ptp(points, axis=0)]
                assert box == pytest.approx(instance.bbox, abs=0.05)
            else:
                assert len(points) == 4
                off = np.linalg.norm(points.mean(axis=0) - instance.rotated_box[:2])
                cut = np.isin(row[1:], (0, 1)).any()
                assert off < (max(instance.bbox[2:]) / 2 if cut else 0.01)
    everything = [each for sample in store for each in sample.instances]
    assert f" {sum(each.crowd for each in everything)}  crowds left out" in summary
    assert " 30  samples whose keypoints labels were left out" in summary
    maskless = f" {sum(not each.has_mask for each in everything)}  instances left out: the source"
    assert (maskless in summary) == (to == "yolo-seg")


def test_poses_keep_their_keypoints_and_their_mirror_twins(made, tmp_path):
    store = open_store(made())
    fegen("export", store.path, tmp_path, "--to", "yolo-pose")
    data = yaml.safe_load((tmp_path / "data.yaml").read_text(encoding="utf-8"))
    assert (data["kpt_shape"], data["flip_idx"]) == ([5, 3], [0, 2, 1, 4, 3])
    assert data["names"] == {0: "person"}
    for sample, rows in labels_of(tmp_path, store):
        people = [each for each in sample.instances if each.category == 1 and not each.crowd]
        for person, row in zip(people, rows, strict=True):
            points = row[5:].reshape(5, 3) * (*store.layout.size, 1)
            assert points == pytest.approx(person.keypoints, abs=1e-3)


def test_no_polygon_is_made_up_from_a_box(made, tmp_path):
    message = fegen("export", made(boxes), tmp_path, "--to", "yolo-seg", status=1)
    assert "only their box" in message
    assert not any(tmp_path.iterdir())


def test_jpeg_images_need_no_repair(made, tmp_path):
    """Ultralytics saves over any JPEG that does not end in its end marker."""
    fegen("export", made(coco, "--format jpg"), tmp_path, "--to", "yolo")
    assert [path.read_bytes()[-2:] for path in tmp_path.rglob("*.jpg")] == [b"\xff\xd9"] * 30
