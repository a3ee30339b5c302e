import csv
import json

import numpy as np
import pytest
from PIL import Image

from fegen.train.border import crop_border
from fegen.train.predict import segment_frame
from tests.train.painted import discs, refusal, succeeds, swatch, write_video


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))


@pytest.fixture
def frames(tmp_path):
    (tmp_path / "frames").mkdir()
    return tmp_path / "frames"


@pytest.fixture
def scene():
    return discs(np.random.default_rng(5), (301, 203))


def test_masks_fit_each_image_as_viewers_show_it(segmenter, frames, scene, tmp_path):
    image, truth = scene
    Image.fromarray(image).save(frames / "plain.PNG")
    turned = Image.Exif()
    turned[274] = 6
    Image.fromarray(np.rot90(image)).save(frames / "é turned.jpg", exif=turned)
    Image.new("L", (1, 1)).save(frames / "dot.png")
    succeeds("predict", segmenter, frames, tmp_path / "out")
    for stem in "plain", "é turned":
        mask = np.asarray(Image.open(tmp_path / "out" / "masks" / f"{stem}.png"))
        assert np.mean(mask == truth) > 0.92
        assert np.mean(mask[truth > 0] == truth[truth > 0]) > 0.8
    assert Image.open(tmp_path / "out/masks/dot.png").size == (1, 1)
    change = np.abs(np.asarray(Image.open(tmp_path / "out/overlays/plain.jpg"), int) - image)
    assert np.median(change[truth == 0]) < 3 < change[truth == 2].mean()
    assert json.loads((tmp_path / "out/classes.json").read_text())[1]["name"] == "red"


def test_outputs_never_collide(segmenter, frames, scene):
    (frames / "sub").mkdir()
    for name in "a.jpg", "A.png", "sub/a.jpg", ".hidden.jpg":
        Image.fromarray(scene[0]).save(frames / name)
    write_video(frames / "clip.avi", [scene[0]] * 3)
    expected = ["A.png.png", "a.jpg.png", "clip/000000.png", "clip/000002.png", "sub/a.png"]
    succeeds("predict", segmenter, frames, frames / "out", "--every", 2)
    assert files_in(frames / "out" / "masks") == expected
    assert "not empty" in refusal("predict", segmenter, frames, frames / "out")
    succeeds("predict", segmenter, frames, frames / "out", "--every", 2, "--overwrite")
    assert files_in(frames / "out" / "masks") == expected
    assert "themselves" in refusal("predict", segmenter, frames, frames, "--overwrite")


def test_a_bad_file_is_named_and_the_rest_are_done(segmenter, frames, scene, tmp_path):
    assert "no photograph" in refusal("predict", segmenter, frames, tmp_path / "out")
    Image.fromarray(scene[0]).save(frames / "good.jpg")
    (frames / "cut.jpg").write_bytes((frames / "good.jpg").read_bytes()[:900])
    assert "cut.jpg is truncated" in refusal("predict", segmenter, frames, tmp_path / "out")
    assert files_in(tmp_path / "out" / "masks") == ["good.png"]


def test_dewarping_takes_the_lens_of_the_frames(segmenter, frames, tmp_path):
    image, truth = discs(np.random.default_rng(5), (400, 300))
    Image.fromarray(image).save(frames / "a.png")
    assert "not the shape of dome" in refusal(
        "predict", segmenter, frames, tmp_path / "dome", "--dewarp"
    )
    options = "--dewarp", "--camera", "gopro", "--short-side", 100
    succeeds("predict", segmenter, frames / "a.png", tmp_path / "out", *options)
    mask = np.asarray(Image.open(tmp_path / "out/masks/a.png"))
    assert np.mean(mask[truth > 0] == truth[truth > 0]) > 0.7


def test_a_classifier_writes_a_table(classifier, frames, tmp_path):
    rng = np.random.default_rng(0)
    Image.fromarray(swatch(rng, "green", (50, 30))).save(frames / "=1+1.png")
    write_video(frames / "clip.avi", [swatch(rng, name, (48, 32)) for name in ("red", "green")])
    succeeds("predict", classifier, frames, tmp_path / "out")
    rows = list(csv.DictReader((tmp_path / "out/predictions.csv").read_text().splitlines()))
    assert [(row["file"], row["frame"], row["class"]) for row in rows] == [
        ("'=1+1.png", "", "green"),
        ("clip.avi", "0", "red"),
        ("clip.avi", "1", "green"),
    ]
    assert sum(float(rows[0][key]) for key in ("score", "score2", "score3")) == pytest.approx(
        1, abs=1e-3
    )


def test_the_border_is_cut_to_the_image_circle():
    rng = np.random.default_rng(0)
    frame = rng.integers(0, 15, (1080, 1920, 3), np.uint8)
    y, x = np.indices(frame.shape[:2])
    frame[np.hypot(x - 900, y - 500) < 250] = 120
    frame[3, 5] = 255
    assert crop_border(frame).shape[:2] == pytest.approx((500, 500), abs=12)
    assert crop_border(np.zeros((9, 7, 3), np.uint8)).shape == (9, 7, 3)


def test_the_border_is_background_but_a_dark_object_inside_it_is_not():
    class SeesPeople:
        def segment(self, image, size):
            return np.ones(size[::-1], np.uint8)

    y, x = np.indices((100, 160))
    radius = np.hypot(x - 80, y - 50)
    frame = np.where(radius < 45, 120, 5).astype(np.uint8)
    frame[45:55, 90:] = 5
    labels = segment_frame(SeesPeople(), np.dstack([frame] * 3), 64)
    assert labels[radius < 43].all() and not labels[radius > 47].any()
