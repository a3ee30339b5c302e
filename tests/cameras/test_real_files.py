import itertools

import pytest

from fegen import FegenError
from fegen.cameras import load_camera
from fegen.cameras.calibrate import calibrate, photographs_in
from fegen.cameras.survey import field_of_view
from tests.cameras.samples import gap

REFUSED = {
    "polyfisheye_up.yaml": "POLYFISHEYE",
    "handwritten_wrong_param_count.txt": "4 values where 3",
    "digital_lens_top_level.json": "gopro_hyperview",
}
SEVERAL = ("--camera-index", {"index": 0})
UNNAMED = ("--camera-model", {"model": "kannala-brandt"})
OPEN = {
    "t265_kb4_calib.json": SEVERAL,
    "tumvi_512_ds_calib.json": SEVERAL,
    "tumvi_512_eucm_calib.json": SEVERAL,
    "ds_and_pinhole-radtan_3cams.yaml": SEVERAL,
    "omni-radtan_tumvi.yaml": SEVERAL,
    "fisheye_plain_K_D_dim.yaml": UNNAMED,
    "fisheye_surround_front.yaml": UNNAMED,
    "omnidir_skew_no_size.xml": ("--calibrated-size", {"calibrated_size": (1280, 960)}),
}


def test_every_file_loads_or_is_refused_for_the_right_reason(real_data):
    paths = sorted((real_data / "calibrations").glob("*/*"))
    assert len(paths) >= 35
    for path in paths:
        message, options = OPEN.get(path.name, (REFUSED.get(path.name), {}))
        if message:
            with pytest.raises(FegenError, match=message):
                load_camera(path)
        if path.name not in REFUSED:
            camera = load_camera(path, **options)
            assert 85 < field_of_view(camera, (1, 0)) < 260, path
            assert gap(camera, camera) < 1e-3, path


def test_tumvi_is_one_lens_in_four_models(real_data):
    names = (
        "kalibr/omni-radtan_tumvi.yaml",
        "basalt/tumvi_512_ds_calib.json",
        "basalt/tumvi_512_eucm_calib.json",
        "orbslam3/tumvi_mono.yaml",
        "camodocal/kannala_brandt_tumvi_in_vins_config.yaml",
    )
    cameras = [load_camera(real_data / "calibrations" / n, index=0, circle="80deg") for n in names]
    whole = [load_camera(real_data / "calibrations" / name, index=0) for name in names]
    for one, other in itertools.product(cameras, whole):
        assert gap(one, other) < 1


@pytest.mark.parametrize(
    ("preset", "file", "tolerance"),
    [
        ("gopro", "gyroflow/hero4black_2704x2028_official.json", 0.3),
        ("kitti360", "kitti360/image_02.yaml", 1e-3),
        ("woodscape", "woodscape/original_00165_MVL.json", 1e-3),
        ("tumvi", "basalt/tumvi_512_ds_calib.json", 1e-3),
        ("t265", "basalt/t265_kb4_calib.json", 1e-3),
    ],
)
def test_presets_are_their_sources(real_data, preset, file, tolerance):
    camera = load_camera(preset)
    source = load_camera(real_data / "calibrations" / file, camera.size, index=0)
    assert gap(camera, source) < tolerance


def test_real_boards(real_data):
    result = calibrate(photographs_in([real_data / "boards"]), (8, 6))
    assert sum(view.dropped is None for view in result.views) >= 12
    assert result.rms <= 0.35
    reference = real_data / "boards" / "reference_pyocamcalib.json"
    theirs = load_camera(reference, calibrated_size=(1032, 778), circle="75deg")
    assert gap(theirs, result.camera) < 3
