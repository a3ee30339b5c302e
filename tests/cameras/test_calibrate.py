from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from fegen import FegenError
from fegen.cameras import models
from fegen.cameras.boards import board_points
from fegen.cameras.bundle import Scene, adjust
from fegen.cameras.calibrate import calibrate, photographs_in
from tests.cameras.rendered import PLACES, TRUTH, photograph_boards
from tests.cameras.samples import KB, camera_with, gap


@pytest.fixture(scope="module")
def boards(tmp_path_factory):
    return photograph_boards(tmp_path_factory.mktemp("boards"))


def test_a_known_lens_is_recovered_and_bad_views_are_dropped(boards, tmp_path):
    other_lens = camera_with(models.Pinhole(), focal=(240, 200))
    (wrong,) = photograph_boards(tmp_path, PLACES[:1], other_lens, "wrong")
    Image.new("L", (640, 480), 128).save(tmp_path / "blank.png")
    Image.open(boards[0]).resize((800, 600)).save(tmp_path / "larger.png")
    (tmp_path / "cut.jpg").write_bytes(b"\xff\xd8\xff")
    (tmp_path / "notes.txt").write_text("not a photograph")
    result = calibrate(photographs_in([boards[0].parent, tmp_path, boards[0]]), (8, 6))
    dropped = {view.path.name: view.dropped for view in result.views if view.dropped}
    assert set(dropped) == {wrong.name, "blank.png", "larger.png", "cut.jpg"}
    assert "far worse" in dropped[wrong.name] and "800x600" in dropped["larger.png"]
    assert result.summary().endswith("10 of 14 photographs")
    assert result.rms < 0.1 and result.reach > 75
    assert gap(replace(TRUTH, max_angle=result.reach), result.camera) < 0.3


def test_a_bowed_board_does_not_bias_the_lens():
    flat = board_points((8, 6))
    bowed = flat + np.outer(0.004 * flat[:, 0] ** 2 + 0.003 * flat[:, 0] * flat[:, 1], [0, 0, 1])
    poses = np.random.default_rng(0).uniform(-1, 1, (8, 6)) * [0.5, 0.5, 3, 3, 2, 1] + [
        0,
        0,
        0,
        0,
        0,
        5,
    ]
    truth = camera_with(KB)
    corners = Scene(truth, bowed, poses, np.zeros((8, 48, 2))).misses()
    start = Scene(
        camera_with(models.KannalaBrandt(), focal=(320, 320)), flat, poses + 0.02, corners
    )
    assert adjust(start).rms() > 0.1
    assert gap(replace(truth, max_angle=55), adjust(start, bow=True).camera) < 1e-3


def test_counting_squares_instead_of_corners(boards):
    with pytest.raises(FegenError, match="9x7 squares is 8x6"):
        calibrate(boards[:3], (9, 7))


def test_one_pose_repeated_is_refused(boards, tmp_path):
    for number in range(3):
        (tmp_path / f"{number}.png").write_bytes(boards[0].read_bytes())
    with pytest.raises(FegenError, match="same pose"):
        calibrate(photographs_in([tmp_path]), (8, 6))
