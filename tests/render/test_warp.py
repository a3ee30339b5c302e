"""The kernels against the float64 oracle."""

import platform
import re
from collections import Counter

import cv2
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fegen
from fegen import render_variant
from fegen.render.lut import lookup_table
from fegen.render.rays import RayTable
from fegen.render.warp import warp
from fegen.sources import open_source
from tests.datasets import texture
from tests.render import oracle
from tests.render.scenes import noise, small_camera


def placed(sample):
    return oracle.source_positions(sample.camera, sample.views[0].homography)


@pytest.mark.parametrize("name", ["gopro", "dome", "kitti360", "equidistant:340"])
def test_lookup_table_matches_the_oracle(name):
    camera = fegen.load_camera(name)
    table, image = RayTable(camera), noise((640, 480))
    rays = camera.rays()
    for variant in range(3):
        homography = render_variant(image, camera, variant=variant).views[0].homography
        found, truth = lookup_table(table, homography), oracle.through(rays, homography)
        on = oracle.inside(truth, image.shape)
        assert np.abs(found[on] - truth[on]).max() < 0.02
        assert (np.isnan(found) != np.isnan(truth)).mean() < 1e-5


@given(
    name=st.sampled_from(["gopro", "dome"]),
    size=st.tuples(st.integers(1, 200), st.integers(1, 200)),
    variant=st.integers(0, 10**6),
    order=st.sampled_from("CF"),
)
def test_bilinear_image_and_nearest_mask_match_the_oracle(name, size, variant, order):
    image = noise(size, variant)
    mask = np.asarray(image[..., 0] % 200, order=order)
    sample = render_variant(
        image, small_camera(name), semantic=mask, variant=variant, interpolation="bilinear"
    )
    positions, drawn = placed(sample), sample.semantic != 255
    assert (sample.semantic == oracle.nearest(mask, positions, 255)).mean() > 0.999
    assert drawn[oracle.inside(positions, image.shape, 0.01)].all()
    assert not drawn[~oracle.inside(positions, image.shape, -0.01)].any()
    assert np.abs(sample.image[drawn] - oracle.bilinear(image, positions[drawn])).max() <= 2
    assert not sample.image[~drawn].any()


def test_opencv_remap_agrees():
    camera, image = fegen.load_camera("gopro"), texture(np.random.default_rng(0), (640, 480))
    sample = render_variant(image, camera, variant=1, interpolation="bilinear")
    table = lookup_table(RayTable(camera), sample.views[0].homography)
    theirs = cv2.remap(image, np.nan_to_num(table, nan=-9), None, cv2.INTER_LINEAR)
    within = oracle.inside(table, image.shape, 1)
    assert np.abs(theirs.astype(int) - sample.image)[within].max() <= 2


@given(
    size=st.tuples(st.integers(1, 900), st.integers(1, 900)),
    variant=st.integers(0, 10**6),
    distance=st.floats(0.02, 2),
    colour=st.sampled_from([1, 128, 254, 255]),
)
def test_a_flat_colour_stays_flat_to_its_very_edge(size, variant, distance, colour):
    image = np.full((size[1], size[0], 3), colour, np.uint8)
    sample = render_variant(
        image,
        small_camera("dome"),
        semantic=np.zeros(size[::-1], np.uint8),
        variant=variant,
        distance=(distance, distance),
        pan=(-80, 80),
        tilt=(-80, 80),
    )
    assert (sample.image == np.where(sample.semantic == 0, colour, 0)[..., None]).all()


def shrunk_errors(images, camera, **settings):
    rays, errors = oracle.subpixel_rays(camera), []
    for variant, image in enumerate(images):
        sample = render_variant(image, camera, variant=variant, **settings)
        positions = placed(sample)
        shrunk = oracle.inside(positions, image.shape) & (oracle.shrinkage(positions) > 2)
        truth = oracle.supersampled(image, rays, sample.views[0].homography, shrunk)
        errors.append(sample.image[shrunk] - truth)
    return np.concatenate(errors)


@pytest.mark.parametrize("name", ["gopro", "dome"])
@pytest.mark.parametrize("size", [(200, 150), (640, 480)])
def test_area_is_close_to_supersampling_where_bilinear_is_not(name, size):
    images = [cv2.GaussianBlur(noise(size, seed), (0, 0), 0.7) for seed in range(3)]
    assert oracle.psnr(shrunk_errors(images, small_camera(name))) > 38
    assert oracle.psnr(shrunk_errors(images, small_camera(name), interpolation="bilinear")) < 33


def test_area_on_real_photographs(real_data):
    images = [each.load(Counter()).image for each in open_source(real_data / "coco").records[-4:]]
    assert oracle.psnr(shrunk_errors(images, fegen.load_camera("gopro", (320, 240)))) > 38


def test_area_is_bilinear_where_nothing_shrinks():
    image = noise((400, 300))
    for variant in range(4):
        area, plain = (
            render_variant(image, "gopro", variant=variant, interpolation=how)
            for how in ("area", "bilinear")
        )
        enlarged = oracle.shrinkage(placed(area)) <= 1
        assert enlarged.sum() > 1000
        assert (area.image[enlarged] == plain.image[enlarged]).all()


@pytest.mark.parametrize("size", [(64, 48), (61, 35), (1, 1), (2000, 1500)])
def test_augment_none_changes_no_pixel(size):
    image = noise(size)
    camera = fegen.cameras.Camera.pinhole(size, 50)
    sample = render_variant(image, camera, semantic=image[..., 0], augment="none")
    assert (sample.image == image).all()
    assert (sample.semantic == image[..., 0]).all()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="looks for x86 instructions")
def test_the_kernel_is_vectorised():
    render_variant(noise((8, 8)), small_camera("gopro"))
    fresh = numba.jit(**warp.targetoptions)(warp.py_func)
    fresh.compile(warp.signatures[0])  # code from the disk cache cannot be inspected
    assembly = fresh.inspect_asm(warp.signatures[0])
    for instruction in "divps", "cvttps2dq", "pmullw", "pmulhuw":
        assert re.search(rf"\bv?{instruction}\b", assembly), instruction
