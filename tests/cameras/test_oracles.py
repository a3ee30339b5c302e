import numpy as np
import pytest

from fegen.cameras import load_camera
from fegen.cameras.survey import rays_at
from tests.cameras.independent import COLMAP, SKEW, project_all
from tests.cameras.samples import LENSES, camera_with
from tests.oracles import run_oracle


def fan(widest):
    return rays_at(np.radians(np.linspace(0.5, widest, 25))[:, None], np.arange(7.0)).reshape(-1, 3)


WIDE, AHEAD = fan(100), fan(60)
CASES = {
    "mei": (WIDE, {"skew": SKEW}),
    "mei, xi below 1": (WIDE, {}),
    "kannala-brandt": (WIDE, {}),
    "equidistant": (WIDE, {}),
    "double-sphere": (WIDE, {}),
    "eucm": (WIDE, {}),
    "ucm": (WIDE, {}),
    "stereographic": (WIDE, {}),
    "scaramuzza": (WIDE, {"focal": (250, 250)}),
    "orthographic": (AHEAD, {}),
    "pinhole, rational": (AHEAD, {}),
}


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("colmap")
    return run_oracle(project_all, WIDE, AHEAD, str(folder)), folder / "cameras.txt"


@pytest.mark.parametrize("name", CASES)
def test_model_agrees_with_an_independent_implementation(theirs, name):
    rays, changes = CASES[name]
    ours = camera_with(LENSES[name], **changes).project(rays)
    assert np.abs(ours - theirs[0][name]).max() < 1e-6


@pytest.mark.parametrize(("index", "model"), list(enumerate(COLMAP)))
def test_file_that_colmap_wrote_projects_as_in_colmap(theirs, index, model):
    pixels, path = theirs
    assert np.abs(load_camera(path, index=index).project(AHEAD) + 0.5 - pixels[model]).max() < 1e-6
