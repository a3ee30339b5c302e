"""Labels against each annotation warped alone by the oracle."""

import json
from collections import Counter

import cv2
import numpy as np
import pytest
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

import fegen
from fegen import render_variant
from fegen.photograph import Annotation
from fegen.regions import labelled_photograph
from fegen.render.renderer import Renderer
from fegen.render.settings import RenderSettings
from fegen.render.texture import Texture
from fegen.sources import open_source
from tests.render import oracle
from tests.render.scenes import discs, noise, scene, small_camera, variants


def check_instance(instance, truth):
    mask = instance.mask
    assert (mask != truth).sum() <= max(2, 0.001 * truth.sum())
    assert instance.area == mask.sum()
    assert instance.bbox == cv2.boundingRect(mask.view(np.uint8))


@pytest.mark.parametrize("fill", [False, True])
@pytest.mark.parametrize("name", ["gopro", "dome"])
def test_instances_and_classes_are_exact_under_overlap_and_occlusion(name, fill):
    scenes = [scene(number) for number in range(4)]
    fillers = [texture for texture, _ in scenes[1:]]
    for sample in variants(small_camera(name), scenes[0][0], 8, fillers, fill=fill):
        found = {(each.view, each.annotation_id): each for each in sample.instances}
        semantic = np.full(sample.semantic.shape, 255, np.uint8)
        for number, view in enumerate(sample.views):
            positions = oracle.source_positions(sample.camera, view.homography)
            positions[semantic != 255] = np.nan
            semantic[oracle.inside(positions, (120, 160))] = 0
            masks = scenes[view.source_id][1]
            for i in sorted(range(len(masks)), key=lambda i: -masks[i].sum()):
                truth = oracle.nearest(masks[i], positions, False)
                semantic[truth] = i + 1
                if (number, i) in found:
                    check_instance(found[number, i], truth)
                    assert found[number, i].category == i + 1
                else:
                    assert truth.sum() <= 10
        assert (sample.semantic == semantic).mean() > 0.999


def test_real_instances_match_pycocotools_masks_warped_alone(real_data):
    coco, camera = COCO(real_data / "coco/instances.json"), fegen.load_camera("gopro")
    rays, checked = camera.rays(), 0
    for record in open_source(real_data / "coco").records[::20]:
        (sample,) = variants(camera, Texture(record.load(Counter())), 1)
        positions = oracle.through(rays, sample.views[0].homography)
        for each in sample.instances:
            annotation = coco.anns[each.annotation_id]
            check_instance(each, oracle.nearest(coco.annToMask(annotation) > 0, positions, False))
            assert each.crowd == bool(annotation["iscrowd"])
            checked += 1
    assert checked > 50


def test_visible_fraction_is_the_share_of_the_source_mask_in_view():
    camera, masks = fegen.load_camera("gopro"), discs((320, 240), 6)
    fractions = []
    for variant in range(12):
        sample = render_variant(noise((320, 240)), camera, masks=masks, variant=variant)
        for each in sample.instances:
            y, x = np.nonzero(masks[each.annotation_id])
            rays = (
                np.stack([x, y, np.ones_like(x)], -1) @ np.linalg.inv(sample.views[0].homography).T
            )
            truth = oracle.inside(camera.project(rays), camera.size[::-1]).mean()
            assert each.visible_fraction == pytest.approx(truth, abs=0.03)
            fractions.append(truth)
    assert min(fractions) < 0.3
    assert max(fractions) == 1


def test_the_rotated_box_is_tight_around_the_mask():
    bar = cv2.line(np.zeros((120, 160), np.uint8), (40, 30), (120, 90), 1, 9) > 0
    sample = render_variant(noise((160, 120)), "gopro", masks=[bar], variant=0, aim=(0, 10))
    (instance,) = sample.instances
    x, y, width, height, degrees = instance.rotated_box
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    rows, columns = np.nonzero(instance.mask)
    along, across = np.array([[cos, sin], [-sin, cos]]) @ [columns + 0.5 - x, rows + 0.5 - y]
    for offsets, side in (along, width), (across, height):
        assert side / 2 - 0.8 < -offsets.min() <= side / 2 - 0.49
        assert side / 2 - 0.8 < offsets.max() <= side / 2 - 0.49
    assert width * height < 0.6 * instance.bbox[2] * instance.bbox[3]


def test_a_box_is_warped_by_its_whole_outline():
    head_on = {"aim": (0, 0), "pan": (0, 0), "tilt": (0, 0), "roll": (0, 0), "distance": (0.4, 0.4)}
    sample = render_variant(noise((640, 480)), "gopro", boxes=[[80, 60, 480, 360]], **head_on)
    steps = np.linspace(0, 1, 201)
    outline = [
        (80 + 480 * a, 60 + 360 * b) for t in steps for a, b in [(t, 0), (t, 1), (0, t), (1, t)]
    ]
    rays = np.c_[np.array(outline) - 0.5, np.ones(len(outline))]
    pixels = sample.camera.project(rays @ np.linalg.inv(sample.views[0].homography).T) + 0.5
    (instance,) = sample.instances
    x, y, width, height = instance.bbox
    assert not instance.has_mask
    assert [x, y, x + width, y + height] == pytest.approx([*pixels.min(0), *pixels.max(0)], abs=1)


def test_keypoints_land_on_their_dots_and_swap_when_mirrored():
    points = np.array([[100.5, 90.5, 2], [220.5, 140.5, 1], [0, 0, 0]])
    y, x = np.mgrid[:240, :320] + 0.5
    dots = [255 * np.exp(-((x - px) ** 2 + (y - py) ** 2) / 8) for px, py, _ in points[:2]]
    image = np.dstack([*dots, 0 * x]).round().astype(np.uint8)
    seen = Counter()
    for variant in range(40):
        sample = render_variant(
            image,
            "gopro",
            masks=[np.ones((240, 320), bool)],
            keypoints=[points],
            keypoint_names=["left_eye", "right_eye", "nose"],
            variant=variant,
        )
        mirrored = np.linalg.det(sample.views[0].homography) < 0
        found = sample.instances[0].keypoints[[1, 0, 2] if mirrored else [0, 1, 2]]
        assert not found[2].any()
        for channel in 0, 1:
            dot = sample.image[..., channel].astype(float)
            if not dot.any():
                assert not found[channel].any()
                seen["out of view"] += 1
            elif not (dot[[0, -1]].any() or dot[:, [0, -1]].any()):
                rows, columns = np.indices(dot.shape) + 0.5
                centre = [np.average(each, weights=dot**3) for each in (columns, rows)]
                assert np.hypot(*(found[channel, :2] - centre)) < 0.5
                assert found[channel, 2] == points[channel, 2]
                seen[mirrored] += 1
    assert len(seen) == 3


def test_a_keypoint_under_another_photograph_is_invisible():
    grid = np.stack(np.meshgrid(np.arange(10, 160, 20), np.arange(10, 120, 20), [2]), -1)
    annotation = Annotation(0, 1, keypoints=grid.reshape(-1, 3).astype(float))
    whole = [np.ones((120, 160), bool)]
    texture = Texture(labelled_photograph(0, noise((160, 120)), [annotation], whole))
    hidden = 0
    for sample in variants(small_camera("dome"), texture, 4, labels=("keypoints",), fill=True):
        for each in sample.instances:
            rays = (annotation.keypoints * [1, 1, 0.5] - [0.5, 0.5, 0]) @ np.linalg.inv(
                sample.views[each.view].homography
            ).T
            pixels = sample.camera.project(rays)
            own = oracle.nearest(each.mask, pixels, False)
            assert ((each.keypoints[:, 2] > 0) == own).all()
            hidden += (~own & ~np.isnan(pixels[:, 0])).sum()
    assert hidden > 100


def test_slivers_are_counted_and_left_out():
    masks = np.zeros((2, 48, 64), bool)
    masks[0, 5:8, 5:8] = masks[1, 20:22, 20:25] = True
    photograph = labelled_photograph(0, noise((64, 48)), [Annotation(i, 1) for i in (0, 1)], masks)
    camera, notes = fegen.load_camera("gopro", (64, 48)), Counter()
    renderer = Renderer([camera], RenderSettings(augment="none"), ("semantic", "instances"), 2)
    sample = renderer.render(Texture(photograph), 0, notes)
    assert [each.annotation_id for each in sample.instances] == [1]
    assert notes == {"instances under 10 pixels": 1}
    assert sample.semantic.sum() == 19


def test_hundreds_of_instances_and_classes():
    ids = np.arange(400).reshape(20, 20).repeat(6, 0).repeat(8, 1)
    sample = render_variant(
        noise((160, 120)),
        "gopro",
        semantic=ids.astype(np.uint16),
        masks=[coco_mask.encode(np.asfortranarray(ids == i, np.uint8)) for i in range(400)],
        categories=range(400),
        variant=0,
        aim=(0, 0),
        distance=(0.5, 0.5),
    )
    assert sample.semantic.dtype == np.uint16
    assert sample.semantic[0, 0] == 65535
    assert len(sample.instances) > 380
    for each in sample.instances[::7]:
        assert (each.mask == (sample.semantic == each.category)).all()


def test_real_panoptic_segments(real_data):
    folder = real_data / "coco_panoptic"
    source = open_source(folder)
    truths = json.loads((folder / "panoptic_examples.json").read_text())["annotations"]
    for record in source.records:
        truth = next(each for each in truths if each["image_id"] == record.source_id)
        ids = cv2.imread(folder / "panoptic_examples" / truth["file_name"]) @ [65536, 256, 1]
        renderer = Renderer([fegen.load_camera("gopro")], RenderSettings(), source.labels, 134)
        sample = renderer.render(Texture(record.load(Counter())), 0, Counter())
        positions = oracle.source_positions(sample.camera, sample.views[0].homography)
        ours = np.array([0, *(each.annotation_id for each in sample.segments)])[sample.panoptic]
        assert (ours == oracle.nearest(ids, positions, 0)).mean() > 0.999
        assert 0 < len(sample.instances) < len(sample.segments)
