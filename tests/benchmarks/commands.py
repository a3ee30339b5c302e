"""How long a user waits for each command, beside a plain equivalent where there is one.

python -m tests.benchmarks.commands DATA_FOLDER      the folder that FEGEN_TEST_DATA names
"""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.big_coco import make_enlarged_coco
from tests.benchmarks.processes import fegen_command, watch

CALIBRATE = """
import glob, sys, cv2, numpy as np
board = np.zeros((1, 48, 3))
board[0, :, :2] = np.mgrid[:8, :6].T.reshape(-1, 2)
stop, views = (3, 50, 1e-3), []
for path in glob.glob(sys.argv[1] + "/*.jpg"):
    grey = cv2.imread(path, 0)
    found, corners = cv2.findChessboardCorners(grey, (8, 6))
    if found:
        views.append(cv2.cornerSubPix(grey, corners, (5, 5), (-1, -1), stop).reshape(1, -1, 2))
flags = cv2.CALIB_RECOMPUTE_EXTRINSIC | cv2.CALIB_FIX_SKEW | cv2.CALIB_USE_INTRINSIC_GUESS
lens = np.array([[337.0, 0, 543], [0, 337, 378], [0, 0, 1]])  # it fails without a close guess
size = grey.shape[::-1]
cv2.fisheye.calibrate([board] * len(views), views, size, lens, np.zeros(4), flags=flags)
"""
DEWARP = """
import sys, cv2, numpy as np
lens = np.array([[337.0, 0, 543], [0, 337, 378], [0, 0, 1]])
cv2.imwrite(sys.argv[2], cv2.fisheye.undistortImage(cv2.imread(sys.argv[1]), lens, np.zeros(4), Knew=lens))
"""  # noqa: E501
CHECKSUMS = 'find "$0" -type f -print0 | xargs -0 -P "$(nproc)" -n 1000 sha256sum'


def seconds(command, fresh=None):
    """The median of three runs, each without the folder `fresh`."""
    taken = []
    for _ in range(3):
        if fresh:
            shutil.rmtree(fresh, ignore_errors=True)
        taken.append(watch(command).seconds)
    return statistics.median(taken)


def row(name, ours, plain=None):
    print(f"| {name} | {ours:.2f} s | {f'{plain:.2f} s' if plain else ''} |", flush=True)


def waiting(scratch):
    sample, out = scratch / "sample", scratch / "out"
    watch(fegen_command("data", "sample", sample))
    job = fegen_command("generate", sample, out, "--camera", "gopro")
    row("fegen --help", seconds(fegen_command("--help")))
    row("the sample job", seconds(job, out))
    row("the same through make", seconds(["make", "dataset", f"OUT={out}"], out))
    shutil.rmtree(out)
    cold = watch(job, environment={"NUMBA_CACHE_DIR": str(scratch / "kernels")})
    row("the same, compiling every kernel", cold.seconds)


def on_a_store(data, scratch):
    store = scratch / "store"
    job = fegen_command("generate", data / "coco", store, "--camera", "gopro")
    row("generate --dry-run", seconds([*job, "--dry-run"]))
    watch(job)
    row("generate, with nothing left to do", seconds(job))
    row("verify", seconds(fegen_command("verify", store)), seconds(["sh", "-c", CHECKSUMS, store]))
    row("preview", seconds(fegen_command("preview", store, "-o", scratch / "sheet.png")))
    row("report", seconds(fegen_command("report", store, "-o", scratch / "report.html")))


def cameras(data, scratch):
    boards, camera, flat = data / "boards", scratch / "camera.yaml", scratch / "flat.png"
    ours = fegen_command("camera", "calibrate", boards, "--board", "8x6", "-o", camera)
    row("camera calibrate", seconds(ours), seconds([sys.executable, "-c", CALIBRATE, boards]))
    frame = boards / "Fisheye1_1.jpg"
    ours = fegen_command("camera", "dewarp", camera, frame, "-o", flat)
    row("camera dewarp", seconds(ours), seconds([sys.executable, "-c", DEWARP, frame, flat]))


def huge(data, scratch):
    source = make_enlarged_coco(data / "coco", scratch / "huge", 6, 50)
    job = watch(fegen_command("generate", source, scratch / "from-huge", "--camera", "gopro"), 0.02)
    print(f"Six photographs of 50 megapixels: {job.seconds:.1f} s, {job.peak():.0f} MB a process")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        waiting(Path(folder))
        for part in on_a_store, cameras, huge:
            part(Path(sys.argv[1]), Path(folder))
