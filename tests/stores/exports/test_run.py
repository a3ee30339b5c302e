"""What every format shares: the folder, the links and the refusals."""

import errno
import json
import os
import pickle
import shutil
from pathlib import Path

import pytest

from fegen import FegenError, open_store
from fegen.stores.exports import FORMATS, part
from fegen.stores.exports.folder import STAGING
from fegen.stores.exports.run import ExportSettings, export
from tests.stores.exports.made import broken, classes, coco, fegen


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def store(made, tmp_path):
    """A store that may be changed."""
    return shutil.copytree(made(), tmp_path / "store", copy_function=shutil.copyfile)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "new" / "out"


IMAGE = "images/00000/0000000_00.png"


@pytest.mark.parametrize("link", ["hard", "symbolic"])
def test_a_linked_image_is_read_only_and_harm_to_it_is_noticed(store, out, link):
    assert f"30  images, as read-only {link} links" in fegen(
        "export", store, out, "--to", "coco", "--link", link
    )
    assert (out / IMAGE).samefile(store / IMAGE)
    assert (out / IMAGE).is_symlink() == (link == "symbolic")
    assert not (out / IMAGE).stat().st_mode & 0o222
    (out / IMAGE).chmod(0o644)
    (out / IMAGE).write_bytes(b"repaired")
    with pytest.raises(FegenError, match="checksum"):
        open_store(store)[0]


def test_images_are_copied_where_no_link_can_be_made(store, out, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EXDEV, "another disk")

    monkeypatch.setattr(os, "link", refuse)
    assert "30  images, copied" in fegen("export", store, out, "--to", "coco")
    assert contents(out / "images") == contents(store / "images")
    assert (store / IMAGE).stat().st_mode & 0o200


def test_a_damaged_store_is_not_exported(store, out):
    (store / IMAGE).write_bytes(b"damaged")
    assert "fegen verify --repair" in fegen("export", store, out, "--to", "coco", status=1)
    assert not any(out.iterdir())


def test_skipped_photographs_leave_no_gap(made, out):
    fegen("export", made(broken), out, "--to", "coco")
    images = json.loads((out / "instances.json").read_text())["images"]
    assert [each["source_image_id"] for each in images] == [1] * 3 + [3] * 3 + [4] * 3


def test_other_files_are_refused_and_kept(made, out):
    out.mkdir(parents=True)
    (out / "export.json").write_text("mine")
    assert "other files, such as export.json" in fegen(
        "export", made(), out, "--to", "coco", status=1
    )
    assert "is a file" in fegen("export", made(), out / "export.json", "--to", "coco", status=1)
    assert contents(out) == {Path("export.json"): b"mine"}


def test_a_finished_export_is_never_rewritten(made, out):
    first = fegen("export", made(), out, "--to", "yolo")
    (out / "data.yaml").write_text("edited")
    before = contents(out)
    assert fegen("export", made(), out, "--to", "yolo") == first
    assert "holds a yolo export" in fegen("export", made(), out, "--to", "yolo-seg", status=1)
    assert contents(out) == before
    (out / "data.yaml").unlink()
    assert "has lost data.yaml" in fegen("export", made(), out, "--to", "yolo", status=1)
    summary = json.loads((out / "export.json").read_text())
    (out / "export.json").write_text(json.dumps(summary | {"format_version": 2}))
    assert "Upgrade fegen" in fegen("export", made(), out, "--to", "yolo", status=1)


def test_an_export_killed_at_any_step_is_unfinished_and_can_be_rerun(made, tmp_path, monkeypatch):
    out, snapshots, rename = tmp_path / "out", [], Path.rename

    def snapshot(*_):
        """What a kill at this moment would leave."""
        snapshots.append(shutil.copytree(out, tmp_path / f"killed-{len(snapshots)}"))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", lambda *paths: (snapshot(), rename(*paths)))
        export(made(), out, ExportSettings("yolo"), snapshot)
    assert len(snapshots) == 6
    assert [path.name for path in snapshots[0].iterdir()] == [STAGING]
    for killed in snapshots:
        assert not (killed / "export.json").exists()
        assert (killed / "data.yaml").exists() == (killed == snapshots[-1])
        fegen("export", made(), killed, "--to", "yolo")
        assert contents(killed) == contents(out)


def test_workers_change_nothing_and_pass_on_their_errors(store, tmp_path, monkeypatch):
    one, two, three = (tmp_path / name for name in ("one", "two", "three"))
    export(store, one, ExportSettings("coco", link="none"))
    monkeypatch.setattr(part, "_TASK_PIXELS", 1)
    monkeypatch.setattr(part, "_TASKS_A_WORKER", 1)
    export(store, two, ExportSettings("coco", link="none", workers=2))
    assert contents(one) == contents(two)
    (store / IMAGE).write_bytes(b"damaged")
    with pytest.raises(FegenError, match="checksum") as caught:
        export(store, three, ExportSettings("coco", workers=2))
    assert "RemoteTraceback" in repr(type(caught.value.__cause__))
    assert not any(three.iterdir())


@pytest.mark.parametrize("to", FORMATS)
def test_every_format_can_be_sent_to_a_worker(made, out, monkeypatch, to):
    def through_pickle(function, tasks, _):
        for task in tasks:
            yield pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(function))(task)))

    monkeypatch.setattr(part, "ordered_map", through_pickle)
    store = made(classes) if to == "imagefolder" else made()
    assert sum(export(store, out, ExportSettings(to)).samples.values()) == len(open_store(store))


def test_two_exports_cannot_share_a_folder(made, out):
    def meanwhile(*_):
        with pytest.raises(FegenError, match="Another export"):
            export(made(), out, ExportSettings("coco"))

    assert export(made(), out, ExportSettings("coco"), meanwhile).samples == {"": 30}
    assert len(contents(out / "images")) == 30


def test_a_format_without_its_labels_names_those_that_fit(made, out):
    message = fegen("export", made(classes), out, "--to", "yolo", status=1)
    assert "imagefolder, webdataset" in message
    masks = made(coco, "--labels semantic --limit 2")
    assert "needs instances labels" in fegen("export", masks, out, "--to", "coco", status=1)
    assert "inside the store" in fegen("export", made(), made() / "x", "--to", "coco", status=1)
    assert not out.exists()
