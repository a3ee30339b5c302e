import json

import cv2
import numpy as np
import pytest
from PIL import Image

from fegen import FegenError
from fegen.cameras import Camera, load_camera
from fegen.cameras.survey import angles_of

Y, X = np.indices((480, 640))


def seen(camera):
    return np.isfinite(camera.rays()[..., 0])


def scenery():
    coarse = np.random.default_rng(0).integers(70, 255, (12, 16), dtype=np.uint8)
    return cv2.resize(coarse, (640, 480), interpolation=cv2.INTER_CUBIC)


def saved(path, pixels):
    Image.fromarray(pixels).save(path)
    return path


@pytest.mark.parametrize("text", ["40deg", "40 Degrees", "40.0\u00b0"])
def test_an_angle(text):
    camera = load_camera("gopro", (160, 120), circle=text)
    assert np.degrees(np.nanmax(angles_of(camera.rays()))) == pytest.approx(40, abs=0.05)


def test_a_radius_is_at_the_calibrated_size_and_replaces_the_presets_circle():
    camera = load_camera("dome", (160, 160), circle="318px")
    assert np.isfinite(camera.unproject([79.5 + 79.4, 79.5])).all()
    assert np.isnan(camera.unproject([79.5 + 79.6, 79.5])).all()


@pytest.mark.parametrize(("name", "white"), [("a.png", 255), ("b.png", 1), ("c.jpg", 255)])
def test_a_mask_of_any_size_is_embedded(tmp_path, name, white):
    path = saved(tmp_path / name, (Y < 400).astype(np.uint8) * white)
    camera = load_camera("gopro", (160, 120), circle=str(path))
    path.unlink()
    copy = Camera.from_dict(json.loads(json.dumps(camera.to_dict())))
    assert len({camera, copy}) == 1
    assert seen(copy)[:100].all() and not seen(copy)[100:].any()
    on_the_bonnet = load_camera("gopro", (160, 120)).unproject([80, 110])
    assert np.isnan(copy.project(on_the_bonnet)).all()


@pytest.mark.parametrize("radius", [200, 300, 360])
def test_the_circle_is_found_despite_dark_scenery_and_a_timestamp(tmp_path, radius):
    frame = np.where(np.hypot(X - 327, Y - 233) < radius, scenery(), 9).astype(np.uint8)
    frame[330:, 90:260] = 9
    cv2.putText(frame, "12:00", (2, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 255)
    big = cv2.resize(frame, (1280, 960))
    camera = load_camera("gopro", circle=saved(tmp_path / "frame.jpg", big))
    assert camera.circle == pytest.approx((327, 233, radius), abs=1.5)


@pytest.mark.parametrize(
    ("pixels", "message"),
    [
        (scenery(), "found no image circle"),
        (np.where(abs(X - 320) < 250, scenery(), 0).astype(np.uint8), "found no image circle"),
        ((Y > 400).astype(np.uint8) * 255, "inverted"),
        (np.zeros((480, 640), np.uint8), "less than 1%"),
        (np.full((480, 480), 255, np.uint8), "not the shape"),
    ],
)
def test_images_that_show_no_circle(tmp_path, pixels, message):
    with pytest.raises(FegenError, match=message):
        load_camera("gopro", circle=saved(tmp_path / "frame.png", pixels))


@pytest.mark.parametrize("circle", ["92.5", 92.5, "missing.png"])
def test_a_bare_number_is_ambiguous(circle):
    with pytest.raises(FegenError, match=r"92\.5deg, or a radius"):
        load_camera("gopro", circle=circle)
