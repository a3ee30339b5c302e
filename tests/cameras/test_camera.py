import subprocess
import sys

import numpy as np
import pytest

from fegen import FegenError
from fegen.cameras import Camera, load_camera
from fegen.cameras.load import presets
from fegen.cameras.survey import field_of_view, rays_at
from tests.cameras.samples import MEI, camera_with, gap


def test_rays_are_those_of_every_pixel():
    camera = load_camera("fujinon185", (131, 131))
    rays = camera.unproject(np.stack(np.meshgrid(range(131), range(131)), axis=-1))
    assert np.isnan(rays[0, 0]).all()
    np.testing.assert_allclose(camera.rays(), rays, atol=1e-12)
    assert camera.rays(np.float32).dtype == np.float32


def test_shapes_are_kept_and_checked():
    camera = load_camera("gopro")
    assert camera.project([0, 0, 2]).tolist() == [319.5, 239.5]
    assert camera.project(np.empty((0, 3))).shape == (0, 2)
    assert camera.unproject(np.zeros((2, 5, 2))).shape == (2, 5, 3)
    with pytest.raises(FegenError, match=r"\(..., 3\)"):
        camera.project([[1, 2]])


def test_the_frame_is_no_limit():
    assert load_camera("gopro").project([0, 1, 0.5])[1] > 480


def test_resizing_keeps_the_corners_of_the_frame_in_place():
    camera = camera_with(MEI, skew=2, shear=1, circle=(320, 240, 150))
    small = camera.resized((213, 160))
    rays = rays_at(np.linspace(0, 2, 300)[:, None], np.arange(7.0))
    expected = (camera.project(rays) + 0.5) * (213 / 640, 160 / 480) - 0.5
    assert 0 < np.isnan(expected).mean() < 1
    np.testing.assert_allclose(small.project(rays), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("size", "message"),
    [
        ((512, 512), "512x384 or 683x512"),
        ((640, 478), "640x480"),
        ((16000, 12000), "100 megapixels"),
        ((0, 0), "positive whole"),
        ((64.5, 48), "positive whole"),
    ],
)
def test_sizes_that_do_not_fit(size, message):
    with pytest.raises(FegenError, match=message):
        load_camera("gopro", size)


@pytest.mark.parametrize("name", presets())
def test_presets_are_credited_and_centred_on_the_view(name):
    camera = load_camera(name)
    assert camera.name == name
    assert "source:" in presets()[name].read_text()
    assert camera.pitch == (90 if name == "dome" else 0)
    assert camera.unproject(np.divide(camera.size, 2))[2] > 0.99


def test_presets_have_their_published_fields_of_view():
    assert len(presets()) == 8
    gopro = load_camera("GoPro")
    assert field_of_view(gopro, (1, 0)) == pytest.approx(122.1, abs=0.1)
    assert field_of_view(gopro, (0, 1)) == pytest.approx(93.9, abs=0.1)
    for name in ("dome", "fujinon185", "equidistant"):
        assert field_of_view(load_camera(name), (1, 1)) == pytest.approx(185, abs=0.1)


@pytest.mark.parametrize(
    ("text", "direction", "field"),
    [
        ("equidistant:190", (0, 1), 190),
        ("equidistant:360", (1, 0), 360),
        ("Equisolid: 180deg", (1, 1), 180),
        ("stereographic:200:width", (1, 0), 200),
        ("equisolid:170:diagonal", (4, 3), 170),
        ("orthographic:180", (1, 0), 180),
        ("pinhole:90", (1, 0), 90),
    ],
)
def test_ideal_lenses(text, direction, field):
    camera = load_camera(text, (400, 300))
    assert field_of_view(camera, direction) == pytest.approx(field, abs=0.1)
    assert gap(camera, load_camera(camera.name, (400, 300))) < 1e-3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("orthographic:190", "between 0 and 180"),
        ("equidistant:0", "between 0 and 360"),
        ("equidistant:wide", "should be a number"),
        ("equidistant:190:up", "circle, width, diagonal"),
        ("mei:190", "the ideal lenses are"),
        ("gopor", "a preset .*gopro"),
    ],
)
def test_names_that_are_no_camera(text, message):
    with pytest.raises(FegenError, match=message):
        load_camera(text)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"fegen_camera": 2}, "upgrade fegen"),
        ({"center": [1, 2]}, "has no 'center'"),
        ({"parameters": {"xi": 1, "k4": 0.1}}, "mei model has no 'k4'"),
        ({"parameters": {"k1": 0.1}}, "xi is missing"),
        ({"mount": "wall"}, "level or ceiling"),
        ({"max_angle": 190}, "half the field of view"),
        ({"mask": {"size": [4, 3], "bits": "abcd"}}, "mask is damaged"),
    ],
)
def test_mistakes_in_our_own_format(change, message):
    with pytest.raises(FegenError, match=message):
        Camera.from_dict(load_camera("gopro").to_dict() | change)


def test_loading_a_camera_imports_nothing_heavy():
    code = "import sys, fegen; fegen.load_camera('dome'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numpy" in loaded
    assert not {"numba", "scipy", "cv2", "PIL"} & set(loaded)
