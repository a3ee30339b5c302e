import numpy as np
import pytest
from PIL import Image

from fegen.errors import BadRecord, FegenError
from fegen.photograph import IGNORED
from fegen.sources import SourceSettings, open_source
from tests.datasets import load, masks_of, semantic_of, write_image

VALUES = [[0, 1, 2, 255]]


def write_mask(path, values=VALUES, dtype=np.uint8, palette=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = Image.fromarray(np.array(values, dtype))
    if palette:
        picture.putpalette(np.random.default_rng(0).integers(0, 255, 768, np.uint8).tobytes())
    picture.save(path)


def make_pair(folder, values=VALUES, name="a", **options):
    write_image(folder / "images" / f"{name}.jpg", (len(values[0]), len(values)))
    write_mask(folder / "masks" / f"{name}.png", values, **options)


def named(folder, **settings):
    """The first mask's first row, as class names."""
    source = open_source(folder, SourceSettings(**settings))
    row = semantic_of(load(source.records[0]))[0]
    return [None if label == IGNORED else source.classes[label] for label in row]


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("images/a.jpg", "masks/a.png"),
        ("Images/x/a.b.PNG", "labels/x/a.b_mask.png"),
        ("images/training/a.jpg", "annotations/training/a.png"),
        ("train/images/a.jpg", "train/masks/a.png"),
        ("JPEGImages/a.jpg", "SegmentationClass/a.png"),
        ("a.jpg", "a.png"),
        ("valid/a.png", "valid/a_mask.png"),
    ],
)
@pytest.mark.parametrize("palette", [False, True])
def test_layouts(tmp_path, image, mask, palette):
    write_image(tmp_path / image, (4, 1))
    write_mask(tmp_path / mask, palette=palette)
    (tmp_path / mask).with_name("._a.png").write_bytes(b"litter")
    (record,) = open_source(tmp_path).records
    assert record.files == (tmp_path / image, tmp_path / mask)
    assert named(tmp_path) == ["background", "class 1", "class 2", None]


def test_the_masks_folder_as_source(tmp_path):
    make_pair(tmp_path)
    assert named(tmp_path / "masks", images=tmp_path / "images")[1] == "class 1"


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        ("classes.txt", "\ufeffbackground\r\ncat \r\ndog\r\n\r\n", "background cat dog"),
        ("classes.txt", "cat\ndog", "background cat dog"),
        ("classes.txt", "road\ncat\ndog", "road cat dog"),
        ("labels.txt", "__ignore__\n_background_\ncat\ndog", "background cat dog"),
        ("_classes.csv", "Pixel Value, Class\n0, background\n1, cat\n2, dog", "background cat dog"),
    ],
)
def test_class_names(tmp_path, file, text, expected):
    make_pair(tmp_path)
    (tmp_path / file).write_bytes(text.encode())
    assert named(tmp_path) == [*expected.split(), None]
    assert named(tmp_path, classes="blott16") == ["background", "animal", "animal", None]


def test_white_on_black_is_an_object_and_not_void(tmp_path):
    make_pair(tmp_path, [[0, 255]])
    assert named(tmp_path) == ["background", "foreground"]
    for text in ("crack", "background\ncrack"):
        (tmp_path / "classes.txt").write_text(text)
        assert named(tmp_path) == ["background", "crack"]
    make_pair(tmp_path, [[0, 1]], name="b")
    assert named(tmp_path) == ["background", None]


def test_sixteen_bits_hold_more_than_255_classes(tmp_path):
    make_pair(tmp_path, [[0, 255, 300, 65535]], dtype=np.uint16)
    assert named(tmp_path) == ["background", "class 255", "class 300", None]


def test_colour_masks_need_a_label_map(tmp_path):
    make_pair(tmp_path, [[(0, 0, 0), (1, 1, 1)]])
    assert named(tmp_path) == ["background", "class 1"]
    make_pair(tmp_path, [[(0, 0, 0), (128, 64, 0)]])
    with pytest.raises(FegenError, match=r"128,64,0, which no labelmap\.txt"):
        open_source(tmp_path)
    text = "# label:color_rgb:parts:actions\nroad:128,64,0::\nbackground:0,0,0::\n"
    (tmp_path / "labelmap.txt").write_text(text)
    assert named(tmp_path) == ["background", "road"]


def test_subsets_number_their_classes_alike(tmp_path):
    make_pair(tmp_path / "train", [[0, 3]])
    make_pair(tmp_path / "val", [[0, 1]])
    assert open_source(tmp_path / "val").classes == open_source(tmp_path).classes


def test_lists_divide_a_dataset(tmp_path):
    for name in "abc":
        make_pair(tmp_path, name=name)
    (tmp_path / "train.txt").write_text("c\n./images/a.jpg masks/a.png\n")
    (tmp_path / "val.txt").write_text("images\\b.jpg")
    assert [load(record).source_id for record in open_source(tmp_path).records] == ["a", "c"]
    (record,) = open_source(tmp_path, SourceSettings(subset="val")).records
    assert load(record).source_id == "b"


def test_faulty_pairs_are_bad_records(tmp_path):
    for name in "abcdef":
        make_pair(tmp_path, name=name)
    (tmp_path / "classes.txt").write_text("background\ncat\ndog")
    (tmp_path / "images" / "a.jpg").unlink()
    (tmp_path / "masks" / "b.png").unlink()
    write_image(tmp_path / "images" / "c.jpg", (5, 1))
    write_mask(tmp_path / "masks" / "d.png", [[0, 1, 2, 3]])
    write_image(tmp_path / "images" / "e.png", (4, 1))
    *bad, good = open_source(tmp_path).records
    causes = ["a.jpg is missing", "b.png is missing", "c.jpg is 5x1", "value 3", *["rename"] * 2]
    for record, cause in zip(bad, causes, strict=True):
        with pytest.raises(BadRecord, match=cause):
            load(record)
    assert load(good).source_id == "f"


def test_pascal_voc_with_objects_and_image_sets(tmp_path):
    root = tmp_path / "VOCdevkit" / "VOC2012"
    (root / "ImageSets" / "Segmentation").mkdir(parents=True)
    for subset, name in {"train": "2007_000032", "val": "2007_000033"}.items():
        write_image(root / "JPEGImages" / f"{name}.jpg", (5, 1))
        write_mask(root / "SegmentationClass" / f"{name}.png", [[0, 15, 255, 15, 8]], palette=True)
        write_mask(root / "SegmentationObject" / f"{name}.png", [[0, 1, 255, 2, 3]], palette=True)
        (root / "ImageSets" / "Segmentation" / f"{subset}.txt").write_text(f"{name}\r\n")
    write_image(root / "JPEGImages" / "2007_000027.jpg")
    assert named(tmp_path) == ["background", "person", None, "person", "cat"]
    (record,) = open_source(tmp_path, SourceSettings(subset="val")).records
    photograph = load(record)
    assert photograph.source_id == "2007_000033"
    assert {a.id: a.category for a in photograph.annotations} == {1: 15, 2: 15, 3: 8}
    assert masks_of(photograph)[2].tolist() == [[0, 0, 0, 1, 0]]


def test_cityscapes(tmp_path):
    for subset in ("train", "val"):
        frame = f"{subset}/ulm/{subset}_000001_000019"
        write_image(tmp_path / f"leftImg8bit/{frame}_leftImg8bit.png", (6, 1))
        write_mask(tmp_path / f"gtFine/{frame}_gtFine_labelIds.png", [[1, 7, 26, 26, 26, 29]])
        instances = [[1, 7, 26000, 26001, 26, 29000]]
        write_mask(tmp_path / f"gtFine/{frame}_gtFine_instanceIds.png", instances, np.uint16)
        write_image(tmp_path / f"gtFine/{frame}_gtFine_color.png", (6, 1))
    assert named(tmp_path) == [None, "road", "car", "car", "car", None]
    (record,) = open_source(tmp_path).records
    assert record.source_id == "ulm/train_000001_000019"
    assert {a.id: (a.thing, a.crowd) for a in load(record).annotations} == {
        7: (False, False),
        26: (True, True),
        26000: (True, False),
        26001: (True, False),
    }


@pytest.mark.parametrize("name", ["voc_masks", "labelme_voc"])
def test_real_masks_keep_their_values(real_data, name):
    source = open_source(real_data / "exports" / name)
    assert source.classes[15] == "person"
    for record in source.records:
        with Image.open(record.files[1]) as mask:
            values = np.asarray(mask, int)
        assert (semantic_of(load(record)) == np.where(values == 255, IGNORED, values)).all()
