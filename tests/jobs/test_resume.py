import json
import os
import shutil

import numpy as np
import pytest
import zarr

import fegen
from fegen.errors import BadRecord, FegenError
from fegen.render.renderer import Renderer
from tests.datasets import make_coco
from tests.jobs.running import contents, edited, generate, redone, stamps


def image(source, number):
    return source.parent / "images" / f"{number:012d}.jpg"


def remove(source, number):
    with edited(source) as coco:
        coco["images"] = [each for each in coco["images"] if each["id"] != number]
        coco["annotations"] = [each for each in coco["annotations"] if each["image_id"] != number]


def ids(store, **options):
    return [sample.views[0].source_id for sample in fegen.open_store(store, **options)][::3]


def test_a_finished_job_writes_nothing(source, out):
    generate(source, out)
    before = stamps(out)
    assert "Nothing to do" in generate(source, out)
    assert stamps(out) == before


@pytest.mark.parametrize("format", ["png", "jpg", "zarr"])
def test_parts_in_any_order_and_twice_make_the_same_store(source, out, tmp_path, format):
    generate(source, tmp_path / "whole", "--format", format)
    for part in "2/3", "0/3", "2/3", "7/8":
        assert "complete when" in generate(source, out, "--format", format, "--part", part)
    with pytest.raises(FegenError, match="4 of 6"):
        fegen.open_store(out)
    assert ids(out, partial=True) == [1, 3, 4, 6]
    before = stamps(out)
    generate(source, out, "--format", format, "--part", "1/3")
    assert redone(out, before) == [1, 4]
    assert contents(out) == contents(tmp_path / "whole")


def test_plain_zarr_cannot_mistake_an_unfinished_store_for_black_images(source, out):
    generate(source, out, "--format", "zarr", "--part", "0/2")
    with pytest.raises(FileNotFoundError):
        zarr.open_group(out, mode="r")
    generate(source, out, "--format", "zarr")
    assert np.array_equal(
        zarr.open_group(out, mode="r")["images"][4], fegen.open_store(out)[4].image
    )


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--seed", 1], "seed: 0 in the store, 1 now"),
        (["--variants", 2], "variants: 3 in the store, 2 now"),
        (["--format", "zarr"], 'format: "png" in the store, "zarr" now'),
        (["--size", "32x24"], "size: [64, 48] in the store, [32, 24] now"),
        (["--roll", 5], "roll: [-20.0, 20.0] in the store, [-5.0, 5.0] now"),
        (["--limit", 4], "limit: null in the store, 4 now"),
        (["--labels", "semantic"], "labels:"),
        (["--classes", "blott16"], "classes: 6 in the store, 16 now"),
        (["--jitter", "default"], "cameras: 1 in the store, 16 now"),
        (["--circle", "50deg"], "camera "),
    ],
)
def test_other_settings_are_refused_by_name(source, out, options, named):
    generate(source, out, "--part", "0/2")
    before = stamps(out)
    assert named in generate(source, out, *options, status=1)
    assert stamps(out) == before


def shift_a_polygon(source):
    with edited(source) as coco:
        next(a for a in coco["annotations"] if a["image_id"] == 3)["segmentation"][0][0] += 3


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (shift_a_polygon, "annotations of 000000000003.jpg"),
        (lambda source: shutil.copy(image(source, 1), image(source, 3)), "000003.jpg changed"),
        (lambda source: image(source, 3).unlink(), "000003.jpg is missing"),
        (lambda source: remove(source, 3), "image 3 has left"),
        (lambda source: make_coco(source.parent, images=7), "6 in the store, 7 now"),
    ],
)
def test_a_changed_source_is_refused_by_name(source, out, change, named):
    generate(source, out, "--part", "0/2")
    before = stamps(out)
    change(source)
    assert named in generate(source, out, "--part", "1/2", status=1)
    assert stamps(out) == before


def test_another_version_does_not_add_to_a_store(source, out):
    generate(source, out, "--part", "0/2")
    with edited(out / "manifest.json") as manifest:
        manifest["versions"]["fegen"] = "0.0.1"
    assert "fegen 0.0.1 then" in generate(source, out, status=1)


def test_a_moved_store_resumes_from_a_copied_and_reformatted_source(source, out, tmp_path):
    generate(source, tmp_path / "whole")
    generate(source, tmp_path / "first", "--part", "0/2")
    (tmp_path / "first").rename(out)
    shutil.copytree(source.parent, tmp_path / "copy", copy_function=shutil.copy)
    shutil.rmtree(source.parent)
    copy = tmp_path / "copy" / source.name
    copy.write_text(json.dumps(json.loads(copy.read_text()), indent=2, sort_keys=True))
    assert "Making 3 shards" in generate(copy, out)
    assert contents(out) == contents(tmp_path / "whole")
    assert not any(str(tmp_path) in path.read_text() for path in out.rglob("*.json"))
    # The new times were noted, so the next run need not hash the images again.
    assert str(image(copy, 1).stat().st_mtime_ns) in (out / "shards/00000.json").read_text()


@pytest.mark.parametrize("name", ["notes.txt", "manifest.json", "shards/00000.json"])
def test_a_folder_of_other_files_is_left_alone(source, out, name):
    (out / name).parent.mkdir(parents=True)
    (out / name).write_text('{"mine": 1}')
    before = contents(out)
    assert name.split("/")[0] in generate(source, out, status=1)
    assert contents(out) == before


def test_out_cannot_be_a_file(source):
    assert "is a file" in generate(source, source, status=1)


@pytest.mark.parametrize("options", [("--format", "png"), ("--format", "zarr"), ("--fill",)])
def test_bad_records_are_listed_until_repaired_and_then_added(out, tmp_path, options):
    source = make_coco(tmp_path / "data", images=16)
    generate(source, tmp_path / "whole", *options)
    good = image(source, 2).read_bytes()
    image(source, 2).write_bytes(good[: len(good) // 2])
    assert "000000000002.jpg" in generate(source, out, *options, status=1)
    assert ids(out) == [1, *range(3, 17)]
    assert [each.source_id for each in fegen.open_store(out).manifest.skipped] == [2]
    before = stamps(out)
    assert "000000000002.jpg" in generate(source, out, *options, status=1)
    assert "000000000002.jpg" in generate(source, out, *options, "--skip-bad")
    assert stamps(out) == before
    image(source, 2).write_bytes(good)
    generate(source, out, *options)
    assert len(redone(out, before)) == 1
    assert contents(out) == contents(tmp_path / "whole")


def test_a_repaired_annotation_is_added(source, out):
    with edited(source) as coco:
        coco["annotations"][-1]["category_id"] = 999
    assert "999" in generate(source, out, status=1)
    with edited(source) as coco:
        coco["annotations"].pop()
    generate(source, out)
    assert ids(out) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("limit", [(), ("--limit", 4)])
@pytest.mark.parametrize("first", [(), ("--part", "1/2")])
def test_removing_a_bad_record_settles_it(source, out, tmp_path, limit, first):
    generate(source, tmp_path / "whole", *limit)
    chosen = ids(tmp_path / "whole")
    bad = chosen.pop(1)
    image(source, bad).unlink()
    generate(source, out, *limit, *first, status=1)
    remove(source, bad)
    assert "bad record" not in generate(source, out, *limit)
    assert ids(out) == chosen
    assert "Nothing to do" in generate(source, out, *limit)
    (out / "shards/00001.json").unlink()
    generate(source, out, *limit)
    assert ids(out) == chosen


def test_a_store_of_only_bad_records_fails_even_with_skip_bad(source, out):
    for number in range(1, 7):
        image(source, number).write_bytes(b"")
    assert "Every record is bad" in generate(source, out, "--skip-bad", status=1)


def test_a_record_that_fails_halfway_through_its_variants_leaves_none(source, out, monkeypatch):
    render = Renderer.render

    def failing(self, texture, variant, *rest):
        if (texture.photograph.source_id, variant) == (4, 2):
            raise BadRecord("too many regions")
        return render(self, texture, variant, *rest)

    monkeypatch.setattr(Renderer, "render", failing)
    assert "too many regions" in generate(source, out, "--fill", status=1)
    assert len(list(out.glob("images/*/*"))) == 15
    assert 4 not in {view.source_id for sample in fegen.open_store(out) for view in sample.views}


def test_fillers_come_from_a_fixed_group(out, tmp_path):
    source = make_coco(tmp_path / "data", images=19)
    generate(source, out, "--fill")
    views = [[view.source_id for view in sample.views] for sample in fegen.open_store(out)]
    assert any(len(each) > 1 for each in views)
    assert all(len({id_ <= 8 for id_ in each}) == 1 for each in views)


@pytest.mark.parametrize(
    ("format", "lost"),
    [
        ("png", "images/00002"),
        ("png", "records/00002.msgpack"),
        ("png", "shards/00002.json"),
        ("zarr", "images/c.2.0.0.0"),
    ],
)
def test_the_same_command_remakes_a_deleted_shard(source, out, format, lost):
    generate(source, out, "--format", format)
    whole, before = contents(out), stamps(out)
    (shutil.rmtree if (out / lost).is_dir() else os.unlink)(out / lost)
    generate(source, out, "--format", format)
    assert redone(out, before) == [2]
    assert contents(out) == whole
