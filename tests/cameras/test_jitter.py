from dataclasses import replace

import numpy as np
import pytest

from fegen import FegenError
from fegen.cameras import Camera, load_camera
from fegen.cameras.jitter import Jitter, jittered
from fegen.cameras.load import presets
from fegen.cameras.survey import frame_grid, refuse_implausible, widest_angle
from tests.cameras.samples import gap


def test_parsing():
    assert Jitter.parse("focal = 0.2, Center=2%") == Jitter(focal=0.2, centre=0.02)
    assert Jitter.parse("focal=0.3,default") == replace(Jitter.parse("default"), focal=0.3)
    assert Jitter.parse("default") and not Jitter.parse("none")
    for jitter in (Jitter(), Jitter.parse("default,skew=1e-05")):
        assert Jitter.parse(str(jitter)) == jitter


@pytest.mark.parametrize("text", ["zoom=0.1", "focal", "focal=10", "focal=-0.1", "focal=0,1"])
def test_bad_ranges(text):
    with pytest.raises(FegenError, match="jitter"):
        Jitter.parse(text)


@pytest.mark.parametrize("name", presets())
def test_draws_are_repeatable_distinct_and_valid(name):
    camera, jitter = load_camera(name), Jitter(0.3, 0.1, 0.1, 0.3, 0.02)
    cameras = jittered(camera, jitter, 8, seed=1)
    assert cameras[:3] == jittered(camera, jitter, 3, seed=1) != jittered(camera, jitter, 3, seed=2)
    assert len({one.focal for one in cameras}) == 8
    for one in cameras:
        assert (one.size, one.pitch) == (camera.size, camera.pitch)
        assert Camera.from_dict(one.to_dict()) == one
        assert gap(one, one) < 1e-3
        refuse_implausible(one)


def test_focal_alone_is_a_zoom_that_fills_its_range():
    camera = load_camera("gopro", circle="200px")
    cameras = jittered(camera, Jitter(focal=0.2), 100, seed=0)
    zooms = np.array([one.focal[0] / camera.focal[0] for one in cameras])
    assert 0.8 <= zooms.min() < 0.82 and 1.18 < zooms.max() <= 1.2
    offset = camera.project([0.3, 0.2, 1]) - camera.centre
    assert cameras[0].project([0.3, 0.2, 1]) - camera.centre == pytest.approx(zooms[0] * offset)
    assert cameras[0].circle[2] == pytest.approx(200 * zooms[0])


@pytest.mark.parametrize("name", ["gopro", "dome", "kitti360"])
def test_distortion_moves_the_rim_and_keeps_the_centre_and_the_seen_pixels(name):
    camera = load_camera(name)
    cameras = jittered(camera, Jitter(distortion=0.1), 20, seed=0)
    ratios = np.array([widest_angle(one) for one in cameras]) / widest_angle(camera)
    assert 0.9 <= ratios.min() < 0.93 and 1.07 < ratios.max() <= 1.1
    grid = frame_grid(camera.size, 50)
    for one in cameras[:4]:
        assert one.lens.scale == pytest.approx(camera.lens.scale, rel=1e-3)
        assert (np.isnan(one.unproject(grid)) == np.isnan(camera.unproject(grid))).all()
