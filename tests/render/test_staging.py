"""Poses, mounts and filling."""

from collections import Counter

import numpy as np
import pytest

import fegen
from fegen.cameras import Camera
from fegen.cameras.load import presets
from fegen.errors import BadRecord, FegenError
from fegen.render.renderer import Renderer
from fegen.render.settings import RenderSettings
from tests.render import oracle
from tests.render.scenes import scene, small_camera, variants

SHAPES = [(160, 120), (160, 107), (120, 160), (160, 160)]


def coverage(camera, count=125, **settings):
    """(variants, seen pixels): which of them each variant covers."""
    seen = ~np.isnan(camera.rays()[..., 0])
    return np.array(
        [
            sample.semantic[seen] != 255
            for number, size in enumerate(SHAPES)
            for sample in variants(camera, scene(number, size)[0], count, **settings)
        ]
    )


def ray_at(sample, x, y):
    ray = np.linalg.solve(sample.views[0].homography, [x, y, 1])
    return ray / np.linalg.norm(ray)


@pytest.mark.parametrize(("name", "mean"), [("gopro", 0.45), ("dome", 0.25)])
def test_default_poses_reach_the_rim(name, mean):
    covered = coverage(small_camera(name), 250)
    assert covered.mean(axis=0).min() >= 0.12
    assert covered.mean(axis=1).min() >= 0.05
    assert covered.mean() >= mean


@pytest.mark.parametrize("name", [*presets(), "equidistant:60", "equisolid:280"])
def test_default_poses_suit_any_lens(name):
    camera = fegen.load_camera(name)
    covered = coverage(camera.resized((96, round(96 * camera.size[1] / camera.size[0]))))
    assert covered.mean(axis=0).min() >= 0.03
    assert covered.mean(axis=1).min() >= 0.05
    assert covered.mean() < 0.7


@pytest.mark.parametrize("size", [(1, 1), (2000, 100), (20, 2000)])
def test_odd_shapes_still_show(size):
    for sample in variants(small_camera("gopro"), scene(0, size, 0)[0], 25):
        assert (sample.semantic != 255).mean() >= 0.05


def test_a_variant_depends_on_seed_id_and_number_alone():
    camera = small_camera("gopro")

    def pose(seed, source_id, variant):
        renderer = Renderer([camera], RenderSettings(seed=seed), (), 0)
        return renderer.render(scene(source_id)[0], variant, Counter()).views[0].homography

    in_turn = [sample.views[0].homography for sample in variants(camera, scene(1)[0], 4)]
    assert (pose(0, 1, 3) == in_turn[3]).all()
    for other in (1, 1, 3), (0, 2, 3), (0, 1, 4):
        assert not np.allclose(pose(*other), in_turn[3])


def test_every_range_is_kept():
    ranges = {"aim": (30, 40), "distance": (0.5, 0.7), "pan": (25, 25), "tilt": (0, 0)}
    for sample in variants(small_camera("dome"), scene(0)[0], 30, **ranges):
        right, down, corner = np.linalg.inv(sample.views[0].homography).T
        centre = (corner + 79.5 * right + 59.5 * down) / np.linalg.norm(right)
        normal = np.cross(right, down)
        facing = abs(normal @ centre) / np.linalg.norm(normal) / np.linalg.norm(centre)
        assert np.linalg.norm(right) == pytest.approx(np.linalg.norm(down))
        assert 30 <= np.degrees(np.arccos(centre[2] / np.linalg.norm(centre))) <= 40
        assert 0.5 <= np.linalg.norm(centre) / 160 <= 0.7
        assert np.degrees(np.arccos(facing)) == pytest.approx(25)


def test_roll_stays_within_20_degrees_and_half_are_mirrored():
    fixed = {"aim": (0, 0), "pan": (0, 0), "tilt": (0, 0)}
    rolls, mirrored = [], []
    for sample in variants(small_camera("gopro"), scene(0)[0], 200, **fixed):
        assert ray_at(sample, 79.5, 59.5) == pytest.approx([0, 0, 1])
        up = ray_at(sample, 79.5, 0)
        rolls.append(np.degrees(np.arctan2(up[0], -up[1])))
        mirrored.append(ray_at(sample, 159, 59.5)[0] < 0)
    assert -20 <= min(rolls) < -18
    assert 18 < max(rolls) <= 20
    assert 0.4 < np.mean(mirrored) < 0.6


@pytest.mark.parametrize(
    ("name", "mount", "up"),
    [
        ("gopro", None, (0, -1, 0)),
        ("dome", None, (0, 0, -1)),
        ("dome", 0, (0, -1, 0)),
        ("gopro", 30, (0, -(0.75**0.5), -0.5)),
    ],
)
def test_photographs_stand_upright_in_the_world(name, mount, up):
    still = {"roll": (0, 0), "pan": (0, 0), "tilt": (0, 0), "mount": mount}
    for sample in variants(small_camera(name), scene(0)[0], 20, **still):
        right, down, _ = np.linalg.inv(sample.views[0].homography).T
        assert right @ up == pytest.approx(0, abs=1e-9)
        assert down @ up < 0


def test_under_a_ceiling_camera_heads_point_outward():
    for sample in variants(small_camera("dome"), scene(0)[0], 20, aim=(20, 80)):
        assert ray_at(sample, 79.5, 50)[2] < ray_at(sample, 79.5, 70)[2]


def test_an_image_with_a_class_stays_in_view():
    camera = small_camera("gopro")
    grid = np.stack(np.meshgrid(np.arange(160), np.arange(120), [1]), axis=-1).reshape(-1, 3)
    for sample in variants(camera, scene(0)[0], 30, labels=("class",)):
        pixels = camera.project(grid @ np.linalg.inv(sample.views[0].homography).T)
        assert oracle.inside(pixels, camera.size[::-1]).mean() > 0.72


def test_poses_that_cannot_work_are_named():
    with pytest.raises(BadRecord, match="--aim"):
        next(variants(small_camera("gopro"), scene(0)[0], 1, aim=(179, 180)))


def test_similarity_keeps_shapes():
    camera = small_camera("dome")
    for sample in variants(camera, scene(0)[0], 20, augment="similarity"):
        positions = oracle.source_positions(sample.camera, sample.views[0].homography)
        by_y, by_x = np.gradient(positions, axis=(0, 1))
        assert np.allclose(by_x, by_x[0, 0])
        assert by_x[0, 0] @ by_y[0, 0] == pytest.approx(0, abs=1e-9)
        assert np.hypot(*by_x[0, 0]) == pytest.approx(np.hypot(*by_y[0, 0]))
        assert abs(np.degrees(np.arctan2(by_y[0, 0, 0], by_y[0, 0, 1]))) <= 20


@pytest.mark.parametrize("name", ["gopro", "dome"])
def test_fill_covers_the_lens(name):
    fillers = [scene(number, size)[0] for number, size in enumerate(SHAPES, 10)]
    covered = coverage(small_camera(name), 25, fillers=fillers, fill=True)
    assert covered.mean(axis=1).min() >= 0.95


def test_fill_leaves_the_main_photograph_as_it_was():
    camera, main = small_camera("dome"), scene(0)[0]
    filled = variants(camera, main, 5, [scene(1)[0]], fill=True)
    for alone, sample in zip(variants(camera, main, 5), filled, strict=True):
        drawn = alone.semantic != 255
        assert (sample.image[drawn] == alone.image[drawn]).all()
        assert [view.source_id for view in sample.views[:2]] == [0, 1]


def test_mixed_cameras_each_render_their_own_share():
    cameras = [fegen.load_camera(name, (96, 96)) for name in ("dome", "equidistant:120")]
    renderer = Renderer(cameras, RenderSettings(), ("semantic",), 81)
    main, used = scene(0)[0], Counter()
    for variant in range(40):
        sample = renderer.render(main, variant, Counter())
        used[cameras.index(sample.camera)] += 1
        positions = oracle.source_positions(sample.camera, sample.views[0].homography)
        assert ((sample.semantic != 255) == oracle.inside(positions, (120, 160))).mean() > 0.999
    assert min(used[0], used[1]) > 10


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"roll": (20, -20)}, "least value first"),
        ({"roll": 20}, "a range"),
        ({"mirror": float("nan")}, "mirror"),
        ({"interpolation": "cubic"}, "area or bilinear"),
        ({"fill": True, "augment": "none"}, "fill goes with"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(FegenError, match=message):
        RenderSettings(**settings)


def test_what_cannot_go_together_is_refused():
    with pytest.raises(FegenError, match="--size"):
        Renderer([Camera.pinhole((8, 8), 9), Camera.pinhole((9, 9), 9)], RenderSettings(), (), 0)
    with pytest.raises(FegenError, match="--no-fill"):
        Renderer([small_camera("dome")], RenderSettings(fill=True), ("class",), 2)
