"""Opt-in: `make test-ultralytics` trains Ultralytics, offline, in an environment of its own."""

import json
import os
import re
import subprocess

import pytest

from tests.stores.exports.made import coco, fegen

PYTHON = os.environ.get("FEGEN_ULTRALYTICS_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="opt-in: make test-ultralytics")

TRAIN = """
import json, sys
import ultralytics.data.utils
from ultralytics import YOLO, settings

settings.update(sync=False)
ultralytics.data.utils.check_font = lambda font: None  # it would download one

model = YOLO(sys.argv[1])
model.train(data=sys.argv[2], epochs=1, imgsz=96, batch=8, workers=0, device="cpu",
            pretrained=False, amp=False, plots=False)
sets = [loader.dataset.labels for loader in (model.trainer.train_loader, model.trainer.test_loader)]
with open("seen.json", "w") as file:
    json.dump({
        "samples": [len(labels) for labels in sets],
        "labels": sum(len(each["cls"]) for labels in sets for each in labels),
        "names": list(model.trainer.data["names"].values()),
    }, file)
"""


@pytest.mark.parametrize("to", ["yolo", "yolo-seg", "yolo-obb", "yolo-pose"])
@pytest.mark.parametrize("real", [False, True], ids=["synthetic", "real"])
def test_one_epoch_from_scratch_rejects_no_label(made, tmp_path, request, to, real):
    store = made(coco, "--format jpg")
    if real:
        name = "person_keypoints.json" if to == "yolo-pose" else "instances.json"
        path = request.getfixturevalue("real_data") / "coco" / name
        store = made(lambda _: path, "--camera gopro --limit 20")
    out = tmp_path / "export"
    fegen("export", store, out, "--to", to)
    (tmp_path / "config").mkdir()
    offline = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false"}
    run = subprocess.run(
        [PYTHON, "-c", TRAIN, to.replace("yolo", "yolo11n") + ".yaml", out / "data.yaml"],
        cwd=tmp_path,
        env=os.environ | offline | {"YOLO_CONFIG_DIR": str(tmp_path / "config")},
        capture_output=True,
        text=True,
    )
    log = run.stdout + run.stderr
    assert run.returncode == 0, log
    assert not re.search(r"ignoring corrupt|[1-9]\d* corrupt|duplicate labels|restored", log), log
    seen = json.loads((tmp_path / "seen.json").read_text())
    summary = json.loads((out / "export.json").read_text())
    assert seen["samples"] == list(summary["samples"].values())
    assert seen["labels"] == summary["written"]["labels"]
    classes = json.loads((store / "manifest.json").read_bytes())["classes"]
    assert seen["names"] == (["person"] if to == "yolo-pose" else classes[1:])
