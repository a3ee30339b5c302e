from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from fegen.cameras import load_camera
from fegen.cameras.boards import find_corners
from fegen.cameras.load import presets
from fegen.cli import main
from tests.cameras import samples
from tests.cameras.rendered import PLACES, TRUTH, photograph_boards


@pytest.fixture
def fegen(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        result = CliRunner().invoke(main, ["camera", *line.split()], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


def test_list(fegen):
    lines = fegen("list").output.splitlines()
    assert [line.split()[0] for line in lines[1:9]] == list(presets())
    assert "122 x 94" in lines[4]


def test_show_draws_over_a_frame(fegen):
    Image.new("RGB", (320, 320), (0, 90, 0)).save("frame.png")
    text = fegen("show dome --frame frame.png -o pictures/grid.png").output
    assert "185.0 deg horizontal" in text and "92.5 deg from the axis: the image circle" in text
    picture = np.asarray(Image.open("pictures/grid.png"))
    assert picture[410, 440].tolist() == [0, 90, 0]
    assert picture[5, 5, 0] > 50
    x, y = np.rint(load_camera("dome", (800, 800)).project([-1, 1, 0])).astype(int)
    assert picture[y, x, 2] > 100  # the 90 degree ring


def test_convert_settles_a_file_once(fegen, tmp_path):
    (tmp_path / "rig.json").write_text(samples.basalt(("pinhole", {}), ("kb4", samples.NAMED_KB)))
    assert "--camera-index" in fegen("convert rig.json", 1).output
    text = fegen("convert rig.json --camera-index 1 --circle 60deg --to mei -o mine.yaml").output
    assert "worst error 0.0" in text
    assert load_camera("mine.yaml").lens.model == "mei"
    assert samples.gap(load_camera("mine.yaml"), samples.camera_with(samples.KB)) < 0.1
    (tmp_path / "piped.yaml").write_text(fegen("convert dome --size 64x64").stdout)
    assert load_camera("piped.yaml") == load_camera("dome", (64, 64))


def test_calibrate_then_dewarp_makes_the_board_straight(fegen, tmp_path):
    photograph_boards(tmp_path, PLACES[:5])
    text = fegen("calibrate . --board 8x6 --model kannala-brandt -o lens.yaml").output
    assert text.count(" px\n") == 5 and "5 of 5 photographs" in text
    assert samples.gap(replace(TRUTH, max_angle=50), load_camera("lens.yaml")) < 1.5
    fegen("dewarp lens.yaml board2.png --yaw 45 --focal 250 --size 600x500 -o flat.png")
    rows = find_corners(np.asarray(Image.open("flat.png")), (8, 6)).reshape(6, 8, 2)
    assert rows[2:4, 3:5].mean(axis=(0, 1)) == pytest.approx((299.5, 249.5), abs=2)
    assert np.linalg.svd(rows - rows.mean(axis=1, keepdims=True))[1][:, 1].max() < 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("convert mine.yaml --to eucm -o ./mine.yaml", "one of this command's inputs"),
        ("convert gopro -o theirs.yaml", "not a fegen camera file"),
        ("show gopro --frame frame.png -o link.png", "one of this command's inputs"),
        ("show gopro --circle frame.png -o frame.png", "one of this command's inputs"),
        ("dewarp gopro frame.png -o frame.png", "one of this command's inputs"),
        ("calibrate . --board 8x6 -o frame.png", "one of this command's inputs"),
        ("show gopro -o theirs.yaml", "does not name a picture"),
        ("dewarp dome frame.png -o out.png", "not the shape"),
        ("dewarp gopro frame.png --focal 0 -o out.png", "must be positive"),
        ("dewarp gopro frame.png --focal 90 --fov 90 -o out.png", "not both"),
        ("convert gopro --to fishy", "no lens model"),
    ],
)
def test_refusals_change_no_file(fegen, tmp_path, line, message):
    (tmp_path / "mine.yaml").write_text(samples.FILES["fegen"][0])
    (tmp_path / "theirs.yaml").write_text(samples.FILES["kalibr ds"][0])
    Image.new("L", (64, 48), 255).save("frame.png")
    (tmp_path / "link.png").hardlink_to("frame.png")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in fegen(line, 1).output
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
