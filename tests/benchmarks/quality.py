"""Anti-aliasing, as PSNR against 6x6 supersampling where the source shrinks more than 2x.

python -m tests.benchmarks.quality COCO_FOLDER [FIRST_PHOTOGRAPH]
"""

import sys
from collections import Counter

import numpy as np

import fegen
from fegen.sources import open_source
from tests.render import oracle

CASES = [
    ("gopro", None, None),
    ("dome", None, None),
    ("gopro", None, (0.8, 1.2)),
    ("gopro", None, (2.0, 3.0)),
    ("gopro", (160, 120), None),
]


def main(folder, first="200"):
    records = open_source(folder).records
    images = [records[int(first) + i].load(Counter()).image for i in range(12)]
    print("| camera | distance | area, dB | worst variant | bilinear, dB |\n|---|---|---|---|---|")
    for name, size, distance in CASES:
        camera = fegen.load_camera(name, size)
        rays = oracle.subpixel_rays(camera)
        errors = {"area": [], "bilinear": []}
        for variant, image in enumerate(images):
            samples = {
                how: fegen.render_variant(
                    image, camera, variant=variant, distance=distance, interpolation=how
                )
                for how in errors
            }
            homography = samples["area"].views[0].homography
            positions = oracle.source_positions(camera, homography)
            shrunk = oracle.inside(positions, image.shape) & (oracle.shrinkage(positions) > 2)
            if shrunk.sum() > 100:
                truth = oracle.supersampled(image, rays, homography, shrunk)
                for how, sample in samples.items():
                    errors[how].append(sample.image[shrunk] - truth)
        area, bilinear = (oracle.psnr(np.concatenate(each)) for each in errors.values())
        worst = min(map(oracle.psnr, errors["area"]))
        label = "{} {}x{}".format(name, *camera.size)
        print(f"| {label} | {distance or 'default'} | {area:.1f} | {worst:.1f} | {bilinear:.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
