import numpy as np
import pytest

from fegen import FegenError
from fegen.cameras import load_camera, models
from fegen.cameras.fit import convert
from tests.cameras.samples import LENSES, RADTAN, camera_with, gap

FITTED = [model for model in models.MODELS.values() if model is not models.ScaramuzzaInverse]


@pytest.mark.parametrize("lens", [RADTAN, LENSES["ucm"], models.Stereographic()])
def test_exact_conversions_to_mei_are_found(lens):
    camera = camera_with(lens)
    assert gap(camera, convert(camera, models.Mei).camera) < 1e-3


@pytest.mark.parametrize("model", FITTED)
def test_the_reported_error_is_the_real_one(model):
    camera = load_camera("gopro", circle="50deg")
    result = convert(camera, model)
    assert type(result.camera.lens) is model and not result.lost
    assert 0.7 * result.worst - 1e-5 <= gap(camera, result.camera) <= 1.02 * result.worst + 1e-5
    assert result.worst < (3 if model.fitted else 25)


def test_the_edge_and_the_mount_carry_over():
    dome = convert(load_camera("dome"), models.KannalaBrandt)
    assert (dome.camera.max_angle, dome.camera.pitch) == (92.5, 90) and dome.worst < 0.1
    kitti = load_camera("kitti360")
    assert convert(kitti, models.ThinPrism).camera.max_angle == np.degrees(kitti.edge)


def test_a_pinhole_cannot_see_behind():
    with pytest.raises(FegenError, match=r"cannot follow dome out to 92\.5"):
        convert(load_camera("dome"), models.Pinhole)
