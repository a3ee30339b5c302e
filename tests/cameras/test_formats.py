import json
import re

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fegen import FegenError
from fegen.cameras import load_camera
from fegen.cameras.survey import rays_at
from tests.cameras import samples
from tests.cameras.samples import FILES, K_ROWS, KB, KB_TERMS, MEI, camera_with, gap

PLAIN = f"K: {K_ROWS}\nD: {[[term] for term in KB_TERMS]}\n"


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("formats") / "calibration"

    def load(text, **options):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_camera(path, **options)

    return load


@pytest.mark.parametrize("name", FILES)
def test_each_format_is_recognised_by_its_content(load, name):
    text, expected = FILES[name]
    camera = load(text)
    assert (camera.size, type(camera.lens)) == (expected.size, type(expected.lens))
    assert gap(expected, camera) < 1e-4
    assert load("\ufeff" + text.replace("\n", "\r\n")) == camera
    assert load(b"# cam\xe9ra 2\n\n" + text.encode() + b"\n\n") == camera


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_files_that_opencv_wrote(tmp_path, suffix):
    path = tmp_path / f"stereo{suffix}"
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    storage.write("calibration_time", "Thu 13 Jul: noon")
    storage.writeComment("flags: +fix_skew")
    storage.write("imageSize", np.array([640, 480], np.int32))
    storage.write("fisheye_model", 1)
    storage.write("M1", np.array(K_ROWS))
    storage.write("D1", np.array([KB_TERMS]))
    storage.write("camera_matrix_2", np.array([[301.5, 0.7, 322.5], *K_ROWS[1:]]))
    storage.write("distortion_coefficients_2", np.array([[-0.06, 0.17, 7e-4, -1e-05]]))
    storage.write("xi_2", np.array([[1.8]]))
    storage.release()
    assert load_camera(path, index=0) == camera_with(KB, name="stereo")
    assert load_camera(path, index=1) == camera_with(MEI, name="stereo", skew=0.7)


def test_ocamcalib_swaps_rows_and_columns(load):
    x, y = 150.0, -80.0
    depth = -np.polyval([7.04e-9, -2.4e-6, 1.6e-3, 0, -250], np.hypot(x, y))
    expected = [x + 0.008 * y + 322.5, -0.004 * x + 1.002 * y + 236.75]
    assert load(samples.OCAMCALIB).project([x, y, depth]) == pytest.approx(expected, abs=1e-6)


def test_py_ocamcalib_is_the_same_lens_in_other_conventions(load):
    document = {
        "taylor_coefficient": [250, 0, -1.6e-3, 2.4e-6, -7.04e-9],
        "distortion_center": [322.5, 236.75],
        "stretch_matrix": [[1, 0.008], [-0.004, 1.002]],
    }
    assert load(json.dumps(document), calibrated_size=(640, 480)) == load(samples.OCAMCALIB)


def test_camodocal_scaramuzza_follows_its_inverse_polynomial(load):
    body = (
        "poly_parameters: {p0: -100, p1: 0, p2: 0.001}\n"
        "inv_poly_parameters: {p0: 300, p1: 172, p2: -12}\n"
        "affine_parameters: {ac: 1.002, ad: -0.004, ae: 0.008, cx: 322.5, cy: 236.75}\n"
    )
    camera = load(samples.camodocal("scaramuzza", body))
    x, y = np.polyval([-12, 172, 300], 1 - np.pi / 2) * np.array([np.cos(0.5), np.sin(0.5)])
    expected = [1.002 * x - 0.004 * y + 322.5, 0.008 * x + y + 236.75]
    assert camera.project(rays_at(1, 0.5)) == pytest.approx(expected, abs=1e-6)


def test_gyroflow_crop_and_stretch(load):
    assert load(samples.gyroflow(crop=0.5)).focal == (603, 604.5)
    text = samples.gyroflow(input_horizontal_stretch=1.25, input_vertical_stretch=0.0)
    recorded, stretched = load(text), load(text, calibrated_size=(640, 480))
    assert (recorded.size, stretched.size) == ((512, 480), (640, 480))
    ray = [0.5, 0.2, 1]
    assert recorded.project(ray) * (1.25, 1) == pytest.approx(stretched.project(ray))


def test_options_settle_what_is_open(load):
    with pytest.raises(FegenError, match=r"--camera-model .*model="):
        load(PLAIN)
    with pytest.raises(FegenError, match=r"about 645x474.*--calibrated-size .*calibrated_size="):
        load(PLAIN, model="fisheye")
    for name in ("kannala-brandt", "KB4", "equidistant"):
        assert load(PLAIN, model=name, calibrated_size=(640, 480)).lens == KB
    assert load(PLAIN, model="pinhole", calibrated_size=(640, 480)).lens.p1 == 0.003
    assert load(samples.ros("distortion_model: plumb_bob", [*KB_TERMS, 0]), model="kb").lens == KB


def test_several_cameras_need_an_index_and_fail_alone(load):
    text = samples.basalt(("bal", {}), ("kb4", samples.NAMED_KB))
    for index in (None, 2, -1):
        with pytest.raises(FegenError, match=r"2 cameras.*--camera-index .*index="):
            load(text, index=index)
    assert load(text, index=1).lens == KB
    with pytest.raises(FegenError, match="'bal'"):
        load(text, index=0)


OMNI = FILES["kalibr omni"][0]
BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} {[f'*a{n}'] * 9}\n" for n in range(30))
REFUSED = {
    "gopro_hyperview": (samples.gyroflow(digital_lens="gopro_hyperview"), {}),
    "gopro_superview": (samples.gyroflow(is_superview=True), {}),
    "'ptlens'": (samples.gyroflow(distortion_model="ptlens"), {}),
    "POLYFISHEYE": (samples.camodocal("POLYFISHEYE", "projection_parameters: {k2: 0}"), {}),
    "omni-equidistant": (samples.kalibr("omni", [1.8], "equidistant", KB_TERMS), {}),
    "intrinsics has 4 values where 5": (samples.kalibr("omni", [], "none", []), {}),
    "has 4 values where 3": ("1 SIMPLE_FISHEYE 1088 1600 800 0 800 0", {}),
    "five lines": (samples.OCAMCALIB + "1 2\n", {}),
    "tilted sensor": (samples.ros("", [0] * 13 + [0.1]), {}),
    "equidistant|kannala-brandt takes 4": (samples.ros("camera_model: fisheye", [0.1] * 5), {}),
    "transpose": (f"K: {np.transpose(K_ROWS).tolist()}\nD: [0, 0, 0, 0, 0]", {}),
    "no distortion_coefficients": (f"K: {K_ROWS}\ndistortoin: [0.1, 0, 0, 0, 0]", {}),
    "binning": (samples.topic(1).replace("binning_x: 0", "binning_x: 2"), {}),
    "outside its 240x480 frame": (OMNI.replace("640", "240"), {}),
    "suggests 640x480, not 480x640": (OMNI.replace("640, 480", "480, 640"), {}),
    "implausible: its focal length": (OMNI.replace("301.5, 302.25", "2.8, 2.8"), {}),
    "implausible: it sees": (OMNI.replace("-0.06", "-60"), {}),
    "should be a number, not '.nan'": (OMNI.replace("0.17", ".nan"), {}),
    "two values": (FILES["orb-slam3"][0] + "\nCamera1.fx: 200", {}),
    "calibrated at 640x480": (OMNI, {"calibrated_size": (1280, 960)}),
    "can hardly have been": (PLAIN, {"model": "kb", "calibrated_size": (3840, 2160)}),
    "holds a mei lens": (OMNI, {"model": "pinhole"}),
    "holds one camera": (OMNI, {"index": 1}),
    "cam0_calib": ('cam0_calib: "left.yaml"', {}),
    "not valid YAML": ("cam0: [1, 2", {}),
    "not UTF-8": (OMNI.encode("utf-16"), {}),
    "nested too deeply": ("[" * 100_000, {}),
    "found no calibration": (BOMB.replace("'", ""), {}),
    "too large": ("a: 1\n" * 500_000, {}),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_the_file_and_the_cause(load, message):
    text, options = REFUSED[message]
    with pytest.raises(FegenError, match=f"calibration: .*({message})"):
        load(text, **options)


def test_yaml_copied_from_a_web_page(load):
    assert load(OMNI.replace(" ", "\xa0")) == load(OMNI)


def test_a_file_never_runs_code(load, tmp_path):
    target = tmp_path / "made"
    assert load(f"{OMNI}note: !!python/object/apply:os.mkdir ['{target}']\n").lens == MEI
    assert not target.exists()


ODD = [
    "",
    "0",
    "-1",
    "1e308",
    "1e-320",
    "nan",
    "null",
    "true",
    "x",
    "[]",
    "{}",
    "[[1]]",
    '{"a": 1}',
    "9" * 400,
]


@settings(max_examples=600)
@given(
    st.sampled_from(list(FILES)),
    st.lists(st.tuples(st.integers(0, 999), st.sampled_from(ODD)), min_size=1, max_size=2),
)
def test_any_damage_gives_a_working_camera_or_a_clear_error(load, name, edits):
    text = FILES[name][0]
    for place, replacement in edits:
        spans = [match.span() for match in re.finditer(r'"[^"]*"|[-+\w.]+', text)]
        spans += [match.span() for match in re.finditer(r"\[[^][]*\]|\{[^{}]*\}", text)]
        start, end = spans[place % len(spans)]
        text = text[:start] + replacement + text[end:]
    try:
        camera = load(text)
    except FegenError as error:
        assert "calibration: " in str(error)
    else:
        assert camera.unproject(camera.centre) == pytest.approx([0, 0, 1])


@given(st.binary(max_size=200) | st.text("{}[]<>:-,!&*#%\"' \n1aK", max_size=60))
def test_noise_is_refused(load, content):
    with pytest.raises(FegenError):
        load(content)
