"""COCO annotations of any length or photograph size, made from a few hundred real ones."""

import json
from collections import defaultdict

import cv2
import numpy as np

_ANNOTATIONS_AN_IMAGE = 860_000 / 118_000  # as in train2017


def make_big_coco(coco, out, images):
    """Repeat the records of the folder `coco` under new ids, in the new folder `out`.

    Crowded images are thinned until annotations number as in train2017.
    """
    real = json.loads((coco / "instances.json").read_bytes())
    out.mkdir()
    (out / "images").symlink_to((coco / "images").resolve())
    bodies = defaultdict(list)
    for annotation in real["annotations"]:
        del annotation["id"]
        bodies[annotation.pop("image_id")].append(json.dumps(annotation)[:-1])
    chosen = [real["images"][k % len(real["images"])] for k in range(images)]
    with (out / "instances.json").open("w", encoding="utf-8") as file:
        listed = [{**image, "id": k} for k, image in enumerate(chosen, 1)]
        file.write(f'{{"categories": {json.dumps(real["categories"])}, ')
        file.write(f'"images": {json.dumps(listed)}, "annotations": [')
        count = 0
        for k, image in enumerate(chosen, 1):
            room = round((k + 4) * _ANNOTATIONS_AN_IMAGE) - count
            for body in bodies[image["id"]][:room]:
                count += 1
                file.write(f'{", " if count > 1 else ""}{body}, "image_id": {k}, "id": {count}}}')
        file.write("]}")
    return out


def make_enlarged_coco(coco, out, images, megapixels):
    """The last photographs of `coco`, enlarged and given a sensor's noise, without their crowds."""
    real = json.loads((coco / "instances.json").read_bytes())
    (out / "images").mkdir(parents=True)
    real["images"], scales = real["images"][-images:], {}
    for each in real["images"]:
        image = cv2.imread(coco / "images" / each["file_name"])
        scale = scales[each["id"]] = (megapixels * 3e6 / image.size) ** 0.5
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        image = cv2.add(image, np.random.default_rng(0).integers(0, 8, image.shape, np.uint8))
        cv2.imwrite(out / "images" / each["file_name"], image)
        each["height"], each["width"] = image.shape[:2]
    real["annotations"] = [
        each | {"segmentation": [[x * scale for x in part] for part in each["segmentation"]]}
        for each in real["annotations"]
        if (scale := scales.get(each["image_id"])) and not each["iscrowd"]
    ]
    (out / "instances.json").write_text(json.dumps(real))
    return out
