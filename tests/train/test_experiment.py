import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from PIL import Image

from fegen import open_store
from fegen.cli.generate import generate
from pipelines.segmentation.experiment import experiment
from pipelines.segmentation.overhead import ellipses, read_frames, score_frames
from pipelines.segmentation.protocol import COMPARISONS, PROTOCOLS, RECIPES, read_protocol
from tests.datasets import make_coco


def test_every_arm_has_a_recipe_that_names_its_mount_and_fill():
    arms = {cell.arm for cells in COMPARISONS.values() for cell in cells}
    assert arms == {path.stem for path in RECIPES.iterdir()}
    for path in RECIPES.iterdir():
        assert {"mount", "fill"} <= set(yaml.safe_load(path.read_text()))
        parsed = generate.make_context("generate", [".", "out", "--config", str(path)])
        assert parsed.params["classes"] == "blott16"


@pytest.mark.parametrize("path", sorted(PROTOCOLS.iterdir()), ids=lambda path: path.stem)
def test_the_protocols_are_valid(path):
    protocol = read_protocol(path.stem)
    assert protocol.fit.resolved(protocol.fit.model).steps
    for options in protocol.splits.values():
        typed = [f"--{name}={value}" for name, value in options.items()]
        generate.make_context("generate", [".", "out", "--camera", "gopro", *typed])


def write_frames(folder):
    box = [60, 40, 20, 50, 30]
    image = 100 + 100 * ellipses([box], (80, 120))
    Image.fromarray(image).save(folder / "frame.png")
    labels = {
        "images": [{"id": "a", "file_name": "frame.png"}],
        "annotations": [{"image_id": "a", "bbox": box}],
    }
    (folder / "frames.json").write_text(json.dumps(labels))
    return folder / "frames.json"


def test_an_ellipse_turns_clockwise_in_its_box():
    mask = ellipses([(100, 100, 40, 160, 45)], (200, 200))
    assert mask.sum() == pytest.approx(np.pi * 20 * 80, rel=0.05)
    assert mask[50, 150] and not mask[50, 50]


def test_real_frames_are_scored_on_person_alone(tmp_path):
    class Bright:
        classes = ("background", "car", "person")

        def segment(self, image, size):
            return np.where(image[..., 0] > 150, 2, 1).astype(np.uint8)

    report = score_frames(Bright(), read_frames(write_frames(tmp_path)), 80)
    assert [each["iou"] for each in report["classes"]] == [1, 1]


def test_the_real_frames_are_read(real_data):
    frames = read_frames(real_data / "overhead" / "youtube_val.json")
    assert sum(map(len, frames.values())) == 143
    assert all(map(Path.is_file, frames))


def test_an_experiment_runs_resumes_and_keeps_its_splits_apart(tmp_path, one_thread):
    coco, out, protocol = make_coco(tmp_path / "coco"), tmp_path / "out", tmp_path / "tiny.yaml"
    part = {"variants": 1}
    plan = {
        "comparisons": ["augmentation", "real"],
        "arms": ["similarity"],
        "seeds": [0, 1],
        "scale": 0.1,
        "splits": {
            name: part | {"split": split}
            for name, split in (("train", ":3"), ("val", "3:4"), ("test", "4:"))
        },
        "warm_up": 1,
        "fit": {"model": "fpn18", "steps": 1, "batch": 2, "freeze": 4, "pretrained": False},
    }
    protocol.write_text(yaml.safe_dump(plan))

    def run(*more):
        arguments = (
            coco,
            out,
            "--protocol",
            protocol,
            "--real",
            write_frames(tmp_path),
            "--workers",
            1,
            *more,
        )
        return CliRunner().invoke(experiment, list(map(str, arguments)), catch_exceptions=False)

    printed = run().stdout
    scores = [json.loads(path.read_text()) for path in out.glob("runs/*/gopro-test.json")]
    ious = [100 * each["mean_iou"] for each in scores]
    assert f"{np.mean(ious):.1f} ± {np.std(ious, ddof=1):.1f}" in printed
    assert "de-warped" in printed and "Real ceiling frames" in printed
    assert json.loads((out / "runs/similarity-0/run.json").read_text())["init"]
    train, test = (
        {view.source_id for sample in open_store(out / "stores" / name) for view in sample.views}
        for name in ("similarity-train", "gopro-test")
    )
    assert (len(train), len(test), len(train | test)) == (3, 2, 5)
    assert printed.endswith(run("--tables").stdout)
    protocol.write_text(yaml.safe_dump(plan | {"scale": 0.2}))
    assert "another protocol" in run().stderr
