"""Our PNG encoder against three decoders that we did not write."""

import io
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import data

import fegen
from fegen.stores.codecs import PNG
from fegen.stores.png import _smoothness, encode_png


def check(array):
    encoded = encode_png(array)
    Image.open(io.BytesIO(encoded)).verify()  # each chunk's CRC
    stream = encoded[encoded.index(b"IDAT") + 4 : -16]
    assert len(zlib.decompress(stream)) == array.nbytes + len(array)  # and the Adler-32
    by_libpng = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_UNCHANGED)
    np.testing.assert_array_equal(by_libpng[..., ::-1] if array.ndim == 3 else by_libpng, array)
    np.testing.assert_array_equal(Image.open(io.BytesIO(encoded)), array)
    np.testing.assert_array_equal(PNG.decode(encoded, array.shape, array.dtype.name), array)
    return encoded


def changing(rng, shape, dtype, share):
    """Each value differs from the one above it with the probability `share`."""
    steps = rng.integers(1, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    return np.cumsum(steps * (rng.random(shape) < share), axis=0, dtype=dtype)


@pytest.mark.parametrize(("channels", "dtype"), [((3,), "uint8"), ((), "uint8"), ((), "uint16")])
@given(
    height=st.integers(1, 20),
    width=st.integers(1, 40) | st.integers(1, 700),
    share=st.sampled_from([0, 0.002, 0.05, 0.5, 1]),
    seed=st.integers(0, 99),
)
def test_any_array_comes_back(channels, dtype, height, width, share, seed):
    check(changing(np.random.default_rng(seed), (height, width, *channels), dtype, share))


def test_every_code_holds_every_byte():
    rng, used = np.random.default_rng(0), set()
    for share in np.linspace(0.01, 1, 60):
        plane = changing(rng, (17, 1024), "uint8", share)
        plane[-1, :256] = plane[-2, :256] + np.arange(256)
        used.add(_smoothness(plane))
        check(plane)
    assert used == set(range(14))  # eight zeros together are a run


def test_runs_of_every_length():
    for start in 0, 8:
        plane = np.zeros((260, 2100), np.uint8)
        plane[:, :start] = np.arange(1, 261)[:, None] % 2
        for y in range(260):
            plane[y:, 8 * (y + 2)] += 1
        check(plane)


def test_the_worst_content_at_the_greatest_width():
    for step in 128, 255:  # the longest codes, and the greatest sums
        rows = np.full((3, 32768, 3), step, np.uint8).cumsum(axis=0, dtype=np.uint8)
        check(rows)


def test_views_and_read_only_arrays():
    image = data.chelsea()
    image.flags.writeable = False
    for view in image, image[::2, ::3], image[..., 0].T, image[..., ::-1]:
        check(view)


@pytest.mark.parametrize("size", [(320, 240), (640, 480), (1920, 1440)])
def test_frames_are_about_as_small_as_opencv_makes_them(size):
    camera = fegen.load_camera("gopro", size)
    photographs = data.astronaut(), data.chelsea(), data.coffee()
    frames = [fegen.render_variant(each, camera, variant=0).image for each in photographs]
    ours = sum(len(check(frame)) for frame in frames)
    assert ours < 1.1 * sum(len(cv2.imencode(".png", frame)[1]) for frame in frames)
