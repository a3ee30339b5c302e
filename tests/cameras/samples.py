"""Made-up cameras and calibration files, one for each model and each format."""

import json
from dataclasses import replace

import numpy as np

from fegen.cameras import Camera, models
from fegen.cameras.survey import frame_grid

PIXELS = (301.5, 302.25, 322.5, 236.75)


def camera_with(lens, **changes):
    return replace(Camera("sample", (640, 480), lens, PIXELS[:2], PIXELS[2:]), **changes)


def gap(one, other):
    """The largest distance in pixels between where two cameras put the rays of the first."""
    pixels = frame_grid(one.size, 40)
    rays = one.unproject(pixels)
    seen = np.isfinite(rays[..., 0])
    return np.linalg.norm(other.project(rays[seen]) - pixels[seen], axis=-1).max()


MEI = models.Mei(1.8, -0.06, 0.17, p1=7e-4, p2=-1e-05)
KB = models.KannalaBrandt(0.02, -0.01, 0.003, -1e-05)
RADTAN = models.Pinhole(-0.2, 0.05, 7e-4, -1e-05)
RATIONAL = models.Pinhole(0.3, -0.02, 7e-4, -1e-05, 0.01, 0.6, -0.06, 0.03)
DS = models.DoubleSphere(-0.2, 0.6)
EUCM = models.ExtendedUnified(0.62, 1.1)

LENSES = {
    "mei": MEI,
    "mei, xi below 1": models.Mei(0.8, -0.2, 0.05, 0.001, 1e-3, 2e-3),
    "mei, folded by k3": models.Mei(1.2, -0.02, 0.08, -0.19),
    "kannala-brandt": KB,
    "kannala-brandt, folded": models.KannalaBrandt(-0.1),
    "double-sphere": DS,
    "double-sphere, unbounded": models.DoubleSphere(0.1, 0.4),
    "eucm": EUCM,
    "ucm": models.Unified(0.65),
    "fov": models.FieldOfView(0.93),
    "scaramuzza": models.Scaramuzza(0, -0.4, 0.15, -0.11),
    "scaramuzza, folded": models.Scaramuzza(0, -0.4, 0, 0.01, (0.001,)),
    "scaramuzza-inverse": models.ScaramuzzaInverse((1.5, 0.86, -0.06)),
    "polynomial": models.Polynomial(-0.03, 0.06, 0.007),
    "pinhole": models.Pinhole(),
    "pinhole, folded": models.Pinhole(-0.3, 0.01, 0.005, -0.007),
    "pinhole, rational": replace(RATIONAL, s1=1e-3, s2=-2e-4, s3=5e-4, s4=1e-4),
    "thin-prism": models.ThinPrism(0.02, -0.01, 7e-4, -3e-4, 0.003, -1e-05, 1e-3, -2e-3),
    "fisheye624": models.Fisheye624(
        0.02, -0.01, 3e-3, -1e-5, 1e-5, -1e-6, 7e-4, -3e-4, 1e-3, 1e-4, -2e-3, 2e-4
    ),
    "equidistant": models.Equidistant(),
    "equisolid": models.Equisolid(),
    "stereographic": models.Stereographic(),
    "orthographic": models.Orthographic(),
}

K = [301.5, 0, 322.5, 0, 302.25, 236.75, 0, 0, 1]
K_ROWS = [K[:3], K[3:6], K[6:]]
KB_TERMS = [0.02, -0.01, 0.003, -1e-05]
NAMED_PIXELS = dict(zip(("fx", "fy", "cx", "cy"), PIXELS, strict=True))


def kalibr(model, shape, distortion, terms):
    return f"""cam0:
  camera_model: {model}
  intrinsics: {[*shape, *PIXELS]}
  distortion_model: {distortion}
  distortion_coeffs: {terms}
  resolution: [640, 480]
"""


def ros(label, terms):
    return f"""image_width: 640
image_height: 480
camera_matrix: {{rows: 3, cols: 3, data: {K}}}
{label}
distortion_coefficients: {{rows: 1, cols: 5, data: {terms}}}
projection_matrix: {{rows: 3, cols: 4, data: [200, 0, 320, 0, 0, 200, 240, 0, 0, 0, 1, 0]}}
"""


def topic(stamp):
    return f"""header:
  stamp: {{secs: {stamp}}}
height: 480
width: 640
distortion_model: "equidistant"
D: {[*KB_TERMS, 0.0]}
K: {K}
binning_x: 0
roi: {{x_offset: 0, y_offset: 0, height: 0, width: 0}}
---
"""


def camodocal(model, body):
    return f"%YAML:1.0 # VINS\nmodel_type: {model}\nimage_width: 640\nimage_height: 480\n{body}"


def basalt(*cameras):
    listed = [{"camera_type": kind, "intrinsics": NAMED_PIXELS | terms} for kind, terms in cameras]
    return json.dumps({"value0": {"intrinsics": listed, "resolution": [[640, 480]] * len(listed)}})


def gyroflow(terms=KB_TERMS, **more):
    fisheye = {"camera_matrix": K_ROWS, "distortion_coeffs": terms}
    sizes = {"calib_dimension": {"w": 640, "h": 480}, "output_dimension": {"w": 640, "h": 360}}
    return json.dumps({"fisheye_params": fisheye, "digital_lens": None} | sizes | more, indent=1)


def orbslam(kind, prefix, **terms):
    lines = [f"{prefix}.{key}:{value}" for key, value in (NAMED_PIXELS | terms).items()]
    return "\n".join(["%YAML:1.0", kind, *lines, "Camera.width:\t640", "Camera.height: 480"])


OCAMCALIB = """#the direct polynomial
5 -2.5e+002 0.0 1.6e-003 -2.4e-006 7.04e-009
#the inverse polynomial
3 390.0 240.0 10.0
#centre: row and column
236.75 322.5
#c, d, e
1.002 -0.004 0.008
#height and width
480 640
"""
WOODSCAPE = {
    "model": "radial_poly",
    **{"k1": 250.0, "k2": -7.5, "k3": 15.0, "k4": 1.75, "aspect_ratio": 1.004},
    **{"width": 640.0, "height": 480.0, "cx_offset": 3.0, "cy_offset": -2.75},
}
NAMED_KB = dict(zip(("k1", "k2", "k3", "k4"), KB_TERMS, strict=True))

FILES = {
    "kalibr omni": (kalibr("omni", [1.8], "radtan", [-0.06, 0.17, 7e-4, -1e-05]), MEI),
    "kalibr equidistant": (kalibr("pinhole", [], "equidistant", KB_TERMS), KB),
    "kalibr ds": (kalibr("ds", [-0.2, 0.6], "none", []), DS),
    "kalibr eucm": (kalibr("eucm", [0.62, 1.1], "none", []), EUCM),
    "kalibr fov": (kalibr("pinhole", [], "fov", [0.93]), LENSES["fov"]),
    "euroc": (
        kalibr("pinhole", [], "radial-tangential", [-0.2, 0.05, 7e-4, -1e-05]).replace(
            "coeffs", "coefficients"
        ),
        RADTAN,
    ),
    "ros equidistant": (ros("distortion_model: equidistant", KB_TERMS), KB),
    "ros melodic": (ros("camera_model: fisheye", KB_TERMS), KB),
    "ros mislabelled rational": (
        ros(
            "distortion_model: plumb_bob",
            [0.3, -0.02, 7e-4, -1e-05, 0.01, 0.6, -0.06, 0.03] + [0] * 6,
        ),
        RATIONAL,
    ),
    "ros topic": (topic(1) + topic(2), KB),
    "ros ost": (
        "# oST version 5.0 parameters\n\n[image]\n\nwidth\n640\n\nheight\n480\n\n[narrow]\n\n"
        "camera matrix\n301.5 0 322.5\n0 302.25 236.75\n0 0 1\n\n"
        "distortion\n-0.2 0.05 7e-4 -1e-05 0\n\nrectification\n1 0 0\n0 1 0\n0 0 1\n",
        RADTAN,
    ),
    "camodocal mei": (
        camodocal(
            "MEI",
            "mirror_parameters: {xi: 1.8}\n"
            "distortion_parameters: {k1: -0.06, k2: 0.17, p1: 7e-4, p2: -1e-05}\n"
            "projection_parameters: {gamma1: 301.5, gamma2: 302.25, u0: 322.5, v0: 236.75}\n",
        ),
        MEI,
    ),
    "camodocal kannala-brandt": (
        camodocal(
            "KANNALA_BRANDT",
            "projection_parameters: {k2: 0.02, k3: -0.01, k4: 0.003, k5: -1e-05,\n"
            "  mu: 301.5, mv: 302.25, u0: 322.5, v0: 236.75}\n",
        ),
        KB,
    ),
    "camodocal pinhole": (
        camodocal(
            "PINHOLE",
            "distortion_parameters: {k1: -0.2, k2: 0.05, p1: 7e-4, p2: -1e-05}\n"
            f"projection_parameters: {NAMED_PIXELS}\n",
        ),
        RADTAN,
    ),
    "basalt ds": (basalt(("ds", {"xi": -0.2, "alpha": 0.6})), DS),
    "basalt ucm": (basalt(("ucm", {"alpha": 0.65})), LENSES["ucm"]),
    "gyroflow": (gyroflow(), KB),
    "gyroflow undistorted": (gyroflow([0, 0, 0, 0]), models.Pinhole()),
    "gyroflow insta360": (
        gyroflow([-0.06, 0.17, 0, 7e-4, -1e-05, 1.8], distortion_model="insta360"),
        MEI,
    ),
    "colmap": (
        "# one camera\n7 OPENCV_FISHEYE 640 480 301.5 302.25 323 237.25 0.02 -0.01 0.003 -1e-05\n",
        KB,
    ),
    "orb-slam3": (orbslam('Camera.type: "KannalaBrandt8"', "Camera1", **NAMED_KB), KB),
    "orb-slam2": (orbslam("", "Camera", k1=-0.2, k2=0.05, p1=7e-4, p2=-1e-05), RADTAN),
}
FILES = {name: (text, camera_with(lens)) for name, (text, lens) in FILES.items()} | {
    "ocamcalib": (
        OCAMCALIB,
        camera_with(LENSES["scaramuzza"], focal=(250, 250.5), skew=2, shear=-1),
    ),
    "woodscape": (
        json.dumps({"intrinsic": WOODSCAPE}),
        camera_with(LENSES["polynomial"], focal=(250, 251)),
    ),
    "fegen": (json.dumps(camera_with(DS).to_dict()), camera_with(DS)),
}
