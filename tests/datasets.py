"""Small synthetic datasets, the same for the same arguments."""

import json
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask

# COCO's ids and names. blott16 keeps the first four, in labels 1, 3, 12 and 11, and drops the cup.
CATEGORIES = {1: "person", 3: "car", 18: "dog", 62: "chair", 47: "cup"}
KEYPOINTS = ["nose", "left_eye", "right_eye", "left_wrist", "right_wrist"]
SKELETON = [[1, 2], [1, 3], [2, 4], [3, 5]]


def texture(rng, size):
    """An (H, W, 3) image with broad colour and fine grain, and no pixel near black."""
    coarse = Image.fromarray(rng.integers(60, 220, (6, 8, 3), np.uint8))
    smooth = np.asarray(coarse.resize(size, Image.Resampling.BICUBIC), np.int16)
    return (smooth + rng.integers(-12, 13, (size[1], size[0], 1))).clip(32, 255).astype(np.uint8)


def make_coco(
    folder, images=6, size=(96, 72), seed=0, keypoints=False, objects=4, crowd=True, suffix=".jpg"
):
    """Write `folder`/instances.json and `folder`/images/, and return the JSON's path.

    Image ids count from 1. Each image has `objects` overlapping polygons, tinted by category and
    led by a person, who has keypoints if asked. The first image also has a crowd, as RLE.
    """
    folder = Path(folder)
    (folder / "images").mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    width, height = size
    document = {"images": [], "annotations": [], "categories": []}
    for category, name in sorted(CATEGORIES.items()):
        pose = {"keypoints": KEYPOINTS, "skeleton": SKELETON} if keypoints and category == 1 else {}
        document["categories"].append({"id": category, "name": name, **pose})

    def annotate(image_id, category, segmentation, rle, **extra):
        document["annotations"].append(
            {
                "id": 101 + len(document["annotations"]),
                "image_id": image_id,
                "category_id": category,
                "segmentation": segmentation,
                "bbox": coco_mask.toBbox(rle).tolist(),
                "area": int(coco_mask.area(rle)),
                "iscrowd": 0,
                **extra,
            }
        )

    for image_id in range(1, images + 1):
        pixels = texture(rng, size)
        for k in range(objects):
            category = list(CATEGORIES)[(image_id + k) % len(CATEGORIES) if k else 0]
            centre = rng.uniform(0.3, 0.7, 2) * size
            angles = np.linspace(0, 2 * np.pi, 7, endpoint=False) + rng.uniform(0, 1)
            radii = rng.uniform(0.7, 1, (7, 1)) * 0.3 / (1 + 0.25 * (k % 4)) * np.array(size)
            corners = centre + radii * np.stack([np.cos(angles), np.sin(angles)], axis=1)
            polygon = corners.round(2).ravel().tolist()
            rle = coco_mask.frPyObjects([polygon], height, width)[0]
            inside = coco_mask.decode(rle).astype(bool)
            tint = np.random.default_rng(category).integers(20, 128, 3, np.uint8)
            pixels[inside] = pixels[inside] // 2 + tint
            pose = {}
            if keypoints and category == 1:
                points = ((centre + corners[:5]) / 2).round(2).tolist()
                pose = {"keypoints": [v for point in points for v in (*point, 2)]}
                pose["num_keypoints"] = len(points)
            annotate(image_id, category, [polygon], rle, **pose)
        if crowd and image_id == 1:
            mask = np.zeros((height, width), np.uint8, order="F")
            mask[height // 12 : height // 3 + 1, width // 12 : width // 2 + 1] = 1
            edges = np.flatnonzero(np.diff(mask.ravel("F"), prepend=0))
            counts = np.diff([0, *edges, mask.size]).tolist()
            runs = {"size": [height, width], "counts": counts}
            pose = {"keypoints": [0] * 15, "num_keypoints": 0} if keypoints else {}
            annotate(image_id, 1, runs, coco_mask.encode(mask), iscrowd=1, **pose)
        name = f"{image_id:012d}{suffix}"
        Image.fromarray(pixels).save(folder / "images" / name, quality=95)
        document["images"].append(
            {"id": image_id, "file_name": name, "width": width, "height": height}
        )
    path = folder / "instances.json"
    path.write_text(json.dumps(document), encoding="utf-8")
    return path


def semantic_of(photograph):
    return photograph.region_class[photograph.regions]


def masks_of(photograph):
    """Each annotation's boolean mask, by its id."""
    regions, owners = photograph.members.T
    return {
        annotation.id: np.isin(photograph.regions, regions[owners == k])
        for k, annotation in enumerate(photograph.annotations)
    }


def write_image(path, size=(20, 10)):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(texture(np.random.default_rng(0), size)).save(path)
    return path


def load(record, notes=None):
    """Load a record as a worker does: audited, and after a trip through pickle."""
    record = pickle.loads(pickle.dumps(record))
    photograph = record.load(Counter() if notes is None else notes)
    record.audit(Counter())
    return photograph
