from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from fegen import FegenError, render_variant
from tests.render.scenes import discs, noise, small_camera

IMAGE = noise((80, 60))
MASKS = discs((80, 60), 2)
CLASSES = (IMAGE[..., 0] // 100).astype(np.uint8)


def test_each_call_draws_a_new_pose_that_can_be_repeated():
    first, second = (render_variant(IMAGE, "gopro") for _ in range(2))
    assert (first.image != second.image).any()
    assert (render_variant(IMAGE, "gopro", variant=first.variant).image == first.image).all()
    assert first.semantic is None
    assert first.instances is None


def test_threads_do_not_disturb_each_other():
    def image(variant):
        return render_variant(IMAGE, small_camera("dome"), variant=variant, mount="level").image

    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(image, range(40))), list(map(image, range(40))))


def test_any_memory_layout_and_integer_type_gives_the_same():
    plain = render_variant(IMAGE, "gopro", semantic=CLASSES, variant=0)
    backwards = IMAGE[..., ::-1].copy()[..., ::-1]
    wide = np.asfortranarray(CLASSES, np.int64)
    other = render_variant(backwards, "gopro", semantic=wide, masks=MASKS, variant=0)
    assert (other.image == plain.image).all()
    assert (other.semantic == plain.semantic).all()


def test_ignored_pixels_stay_ignored():
    for masks in None, MASKS:
        void = np.full((60, 80), 255, np.uint8)
        assert (render_variant(IMAGE, "gopro", semantic=void, masks=masks).semantic == 255).all()


def test_an_image_with_no_objects():
    assert render_variant(IMAGE, "gopro", boxes=[]).instances == ()
    assert render_variant(IMAGE, "gopro", masks=np.empty((0, 60, 80), bool)).instances == ()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"image": IMAGE / 255}, "uint8"),
        ({"image": IMAGE.transpose(2, 0, 1)}, r"\(H, W, 3\)"),
        ({"semantic": CLASSES[1:]}, "semantic is"),
        ({"semantic": CLASSES.astype(int) - 1}, "ignored value"),
        ({"masks": [MASKS[0].T]}, "its mask"),
        ({"masks": MASKS, "categories": [1]}, "2 label values"),
        ({"masks": MASKS, "keypoints": np.ones((2, 3, 3))}, "keypoint_names"),
        ({"masks": MASKS, "keypoints": np.ones((2, 3, 2)), "mirror": 0}, "visibility"),
        ({"boxes": [[0, 0, np.nan, 1]]}, "NaN"),
        ({"categories": [1]}, "masks or boxes"),
        ({"mount": "wall"}, "mount"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(FegenError, match=message):
        render_variant(**{"image": IMAGE, "camera": "gopro"} | arguments)
