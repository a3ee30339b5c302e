"""Projections by other people's code. These functions run in the oracles' process."""

from dataclasses import astuple

import numpy as np

from tests.cameras.samples import K_ROWS, LENSES, NAMED_PIXELS, PIXELS

SKEW = 0.7
COLMAP = {
    "SIMPLE_PINHOLE": [300, 321, 238],
    "PINHOLE": [*PIXELS],
    "SIMPLE_RADIAL": [300, 321, 238, 0.01],
    "RADIAL": [300, 321, 238, -0.1, 0.02],
    "OPENCV": [*PIXELS, -0.2, 0.05, 7e-4, -3e-4],
    "FULL_OPENCV": [*PIXELS, 0.3, -0.02, 7e-4, -3e-4, 0.01, 0.6, -0.06, 0.03],
    "SIMPLE_FISHEYE": [300, 321, 238],
    "FISHEYE": [*PIXELS],
    "SIMPLE_RADIAL_FISHEYE": [300, 321, 238, 0.01],
    "RADIAL_FISHEYE": [300, 321, 238, 0.02, -0.01],
    "OPENCV_FISHEYE": [*PIXELS, *astuple(LENSES["kannala-brandt"])[1:]],
    "THIN_PRISM_FISHEYE": [*PIXELS, *astuple(LENSES["thin-prism"])[1:]],
    "RAD_TAN_THIN_PRISM_FISHEYE": [*PIXELS, *astuple(LENSES["fisheye624"])[1:]],
    "FOV": [*PIXELS, 0.93],
    "EUCM": [*PIXELS, 0.62, 1.1],
}


def project_all(wide, ahead, folder):
    """Pixels by name: of the `wide` rays, or of those `ahead` where a tool stops at 90 degrees."""
    import cv2
    import pycolmap
    from ds_msp.models import eucm, kb, ocam, ucm
    from dscamera import DSCamera

    def terms(name):
        return astuple(LENSES[name])[1:]

    def opencv(points, coefficients):
        return cv2.projectPoints(points, zero, zero, matrix, np.array(coefficients))[0][:, 0]

    zero, matrix = np.zeros(3), np.array(K_ROWS)
    skewed = matrix + np.array([[0, SKEW, 0], [0, 0, 0], [0, 0, 0]])
    xi, k1, k2, _, p1, p2 = terms("mei")
    omni = cv2.omnidir.projectPoints(wide[None], zero, zero, skewed, xi, np.array([k1, k2, p1, p2]))
    xi, k1, k2, k3, p1, p2 = terms("mei, xi below 1")
    sphere = DSCamera(img_size=(480, 640), intrinsic=NAMED_PIXELS | {"xi": -0.2, "alpha": 0.6})
    direct = [term * 100**power for power, term in enumerate([-250, 0, 1.6e-3, -2.4e-6, 7.04e-9])]
    results = {
        "mei": omni[0][0],
        "mei, xi below 1": opencv(wide + np.array([0, 0, xi]), [k1, k2, p1, p2, k3]),
        "kannala-brandt": kb.KannalaBrandtModel(*PIXELS, *terms("kannala-brandt")).project(wide)[0],
        "equidistant": kb.KannalaBrandtModel(*PIXELS).project(wide)[0],
        "double-sphere": sphere.world2cam(wide)[0],
        "eucm": eucm.EUCMModel(*PIXELS, *terms("eucm")).project(wide)[0],
        "ucm": ucm.UCMModel(*PIXELS, *terms("ucm")).project(wide)[0],
        "stereographic": ucm.UCMModel(*PIXELS, 0.5).project(wide)[0],
        "scaramuzza": ocam.OCamModel(*PIXELS[2:], 1, 0, 0, *direct).project(wide)[0],
        "orthographic": ucm.UCMModel(*PIXELS, 1.0).project(ahead)[0],
        "pinhole, rational": opencv(ahead, terms("pinhole, rational")),
    }
    scene = pycolmap.Reconstruction()
    for place, (model, parameters) in enumerate(COLMAP.items()):
        camera = pycolmap.Camera(
            camera_id=place + 1, model=model, width=640, height=480, params=parameters
        )
        scene.add_camera(camera)
        results[model] = camera.img_from_cam(ahead)
    scene.write_text(folder)
    return results
