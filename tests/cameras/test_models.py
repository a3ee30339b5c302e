"""The contract that every lens model keeps."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fegen import FegenError
from fegen.cameras import Camera, models
from fegen.cameras.survey import frame_grid, rays_at
from tests.cameras.samples import LENSES, camera_with

AZIMUTHS = np.linspace(0, 2 * np.pi, 23, endpoint=False)


@pytest.fixture(params=[(name, bend) for name in LENSES for bend in (0, 0.05, -0.05)], ids=str)
def camera(request):
    name, bend = request.param
    lens = replace(LENSES[name], bend=bend)
    scale = 130 / lens.scale  # so that the frame reaches past most lenses' edges
    return camera_with(lens, focal=(scale, 1.01 * scale), skew=0.4, shear=-0.2)


def test_every_model_is_under_the_contract():
    assert {type(lens) for lens in LENSES.values()} == set(models.MODELS.values())


def test_pixels_come_back(camera):
    pixels = frame_grid(camera.size, 90)
    rays = camera.unproject(pixels)
    seen = np.isfinite(rays).all(axis=-1)
    assert seen.mean() > 0.05
    assert np.isnan(rays[~seen]).all()
    assert np.abs(np.linalg.norm(rays[seen], axis=-1) - 1).max() < 1e-12
    assert np.abs(camera.project(rays[seen]) - pixels[seen]).max() < 1e-3


def test_rays_come_back_from_the_axis_to_the_edge(camera):
    rays = rays_at(np.linspace(0, camera.edge - 1e-3, 150)[:, None], AZIMUTHS)
    assert np.abs(camera.unproject(camera.project(3.7 * rays)) - rays).max() < 1e-5


def test_nothing_is_seen_past_the_edge(camera):
    rays = rays_at(np.linspace(camera.edge + 1e-7, np.pi, 50)[:, None], AZIMUTHS)
    assert np.isnan(camera.project(rays)).all()
    assert np.isnan(camera.project([[0, 0, -1], [0, 0, 0], [np.nan, 0, 1]])).all()
    assert np.isnan(camera.unproject([[np.nan, 0], [np.inf, 5]])).all()


def test_it_is_a_value(camera):
    camera.unproject([1, 2])
    assert len(pickle.dumps(camera)) < 1000
    copies = (
        pickle.loads(pickle.dumps(camera)),
        Camera.from_dict(json.loads(json.dumps(camera.to_dict()))),
    )
    assert len({camera, *copies}) == 1
    np.testing.assert_array_equal(copies[0].unproject([300, 200]), camera.unproject([300, 200]))


@pytest.mark.parametrize(
    ("lens", "edge"),
    [
        (models.Mei(2.2), np.arccos(-1 / 2.2)),
        (models.Unified(0.65), np.arccos(-0.35 / 0.65)),
        (models.KannalaBrandt(-0.1), np.sqrt(1 / 0.3)),
        (models.Pinhole(-0.3), np.arctan(np.sqrt(1 / 0.9))),
        (models.Orthographic(), np.pi / 2),
        (models.Equisolid(), np.pi),
    ],
)
def test_the_edge_is_where_the_formula_folds(lens, edge):
    assert lens.edge == pytest.approx(edge, abs=2e-5)


@pytest.mark.parametrize(
    ("name", "radius"),
    [
        ("equisolid", np.sqrt(3)),
        ("polynomial", np.polyval([0.007, 0.06, -0.03, 1, 0], 2 * np.pi / 3)),
        ("fov", (np.pi - np.arctan(2 * np.tan(0.465) * np.sqrt(3))) / 0.93),
    ],
)
def test_models_without_an_oracle_at_120_degrees(name, radius):
    pixel = camera_with(LENSES[name]).project([np.sqrt(3), 0, -1])
    assert pixel == pytest.approx([322.5 + 301.5 * radius, 236.75], abs=1e-9)


@given(
    st.floats(0, 4),
    st.floats(-0.5, 0.5),
    st.floats(-1, 1),
    st.floats(-0.01, 0.01),
    st.floats(-0.01, 0.01),
)
def test_any_mei_lens_is_one_to_one_up_to_its_edge(xi, k1, k2, p1, p2):
    camera = camera_with(models.Mei(xi, k1, k2, 0, p1, p2))
    rays = rays_at(np.linspace(0, camera.edge - 1e-2, 60)[:, None], AZIMUTHS)
    pixels = camera.project(rays)
    near = np.abs(pixels).max(axis=-1) < 1e4
    assert np.abs(camera.unproject(pixels[near]) - rays[near]).max() < 1e-5


def test_parameters_out_of_range_are_named():
    with pytest.raises(FegenError, match="alpha is 300"):
        models.DoubleSphere(-0.2, 300)
