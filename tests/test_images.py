import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from fegen.errors import BadRecord
from fegen.images import check_image, read_plane, read_rgb
from tests.datasets import texture

PIXELS = texture(np.random.default_rng(0), (48, 32))
PICTURE = Image.fromarray(PIXELS)


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        ("RGB", "a.jpg"),
        ("L", "a.jpg"),
        ("CMYK", "a.jpg"),
        ("CMYK", "a.tif"),
        ("RGBA", "a.png"),
        ("LA", "a.png"),
        ("P", "a.png"),
        ("1", "a.png"),
        ("RGB", "a.bmp"),
        ("RGB", "a.webp"),
    ],
)
def test_every_colour_mode_gives_rgb(tmp_path, mode, name):
    picture = PICTURE.convert(mode)
    best = {"quality": 100, "subsampling": 0} if name == "a.jpg" else {"lossless": True}
    picture.save(tmp_path / name, **best)
    found = read_rgb(tmp_path / name)
    assert found.dtype == np.uint8 and found.flags.c_contiguous and found.flags.writeable
    np.testing.assert_allclose(found, np.asarray(picture.convert("RGB")), atol=4)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"subsampling": 0}])
def test_jpeg_equals_pillows(tmp_path, options):
    PICTURE.save(tmp_path / "a.jpg", **options)
    with Image.open(tmp_path / "a.jpg") as picture:
        np.testing.assert_array_equal(read_rgb(tmp_path / "a.jpg"), np.asarray(picture))


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_sixteen_bits_are_scaled_not_clipped(tmp_path, grey, name):
    pixels = PIXELS[..., [0, 0, 0]] if grey else PIXELS
    deep = pixels.astype(np.uint16) * 257
    cv2.imwrite(str(tmp_path / name), deep[..., 0] if grey else deep[..., ::-1])
    np.testing.assert_array_equal(read_rgb(tmp_path / name), pixels)


def test_png_named_jpg(tmp_path):
    PICTURE.save(tmp_path / "a.jpg", format="PNG")
    np.testing.assert_array_equal(read_rgb(tmp_path / "a.jpg"), PIXELS)


@pytest.mark.parametrize("orientation", range(10))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_exif_rotation_is_applied_as_viewers_do(tmp_path, orientation, name):
    PICTURE.save(tmp_path / name, exif=exif(orientation))
    with Image.open(tmp_path / name) as picture:
        upright = ImageOps.exif_transpose(picture)
    np.testing.assert_array_equal(read_rgb(tmp_path / name), np.asarray(upright))
    np.testing.assert_array_equal(read_rgb(tmp_path / name, upright.size), np.asarray(upright))
    assert check_image(tmp_path / name) == upright.size


def test_exif_rotation_is_skipped_where_labels_fit_only_the_stored_pixels(tmp_path):
    PICTURE.save(tmp_path / "a.png", exif=exif(6))
    np.testing.assert_array_equal(read_rgb(tmp_path / "a.png", (48, 32)), PIXELS)


@pytest.mark.parametrize("read", [read_rgb, check_image])
@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_another_size_than_the_labels_is_bad(tmp_path, read, name):
    PICTURE.save(tmp_path / name)
    with pytest.raises(BadRecord, match=f"{name} is 48x32 but its labels are for 32x48"):
        read(tmp_path / name, (32, 48))


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("a.jpg", None, "missing"),
        ("a.jpg", lambda data: b"", "empty"),
        ("a.jpg", lambda data: b"<html>", "not an image"),
        ("a.jpg", lambda data: data[:-200], "truncated"),
        ("a.jpg", lambda data: data[:-200] + b"\xff\xd9", "truncated"),
        ("a.jpg", lambda data: data[:100], "truncated"),
        ("a.png", lambda data: data[:-200], "truncated"),
        ("a.webp", lambda data: data[:-100], "truncated"),
    ],
)
def test_damaged_files_are_bad_and_named(tmp_path, name, spoil, cause):
    if spoil:
        PICTURE.save(tmp_path / name, quality=95)
        (tmp_path / name).write_bytes(spoil((tmp_path / name).read_bytes()))
    with pytest.raises(BadRecord, match=f"{name} is {cause}"):
        read_rgb(tmp_path / name)


def test_padding_in_a_whole_jpeg_is_harmless(tmp_path):
    PICTURE.save(tmp_path / "a.jpg")
    data = (tmp_path / "a.jpg").read_bytes()
    (tmp_path / "b.jpg").write_bytes(data[:-2] + bytes(40) + data[-2:] + b"trailer")
    np.testing.assert_array_equal(read_rgb(tmp_path / "b.jpg"), read_rgb(tmp_path / "a.jpg"))


@pytest.mark.parametrize("size", [(1, 1), (400, 20), (1100, 1000)])
@pytest.mark.parametrize("name", ["a.bmp", "a.jpg"])
def test_extreme_shapes_and_several_strips(tmp_path, size, name):
    PICTURE.resize(size).save(tmp_path / name)
    with Image.open(tmp_path / name) as picture:
        np.testing.assert_array_equal(read_rgb(tmp_path / name), np.asarray(picture))


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_past_the_limit_the_header_alone_refuses(tmp_path, side):
    PICTURE.save(tmp_path / "a.png")
    data = (tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    (tmp_path / "a.png").write_bytes(
        data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]
    )
    with pytest.raises(BadRecord, match="over the limit of 120 megapixels"):
        read_rgb(tmp_path / "a.png")


def test_a_plane_is_a_palettes_indices_and_never_a_jpeg(tmp_path):
    palette = PICTURE.convert("P")
    palette.save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_plane(tmp_path / "a.png"), np.asarray(palette))
    PICTURE.convert("L").save(tmp_path / "b.png", format="JPEG")
    with pytest.raises(BadRecord, match="blurs labels"):
        read_plane(tmp_path / "b.png")


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_fifty_megapixels_need_at_most_two_copies(tmp_path):
    Image.new("L", (8192, 6144), 90).save(tmp_path / "a.jpg", exif=exif(6))
    script = (
        "import re, sys, cv2; from fegen.images import read_rgb;"
        "peak = lambda: int(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1]);"
        "before = peak(); image = read_rgb(sys.argv[1]);"
        "print(*image.shape, (peak() - before) * 1024 / image.nbytes)"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.jpg"], text=True)
    *shape, copies = map(float, output.split())
    assert shape == [8192, 6144, 3] and copies < 2.2
