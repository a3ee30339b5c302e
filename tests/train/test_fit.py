import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from filelock import FileLock
from PIL import Image
from safetensors.numpy import load_file

from fegen import load_camera, open_store
from fegen.train import checkpoints
from fegen.train.evaluate import evaluate
from fegen.train.runs import load_model
from tests.train.painted import CLASSES, TINY, disc_store, refusal, succeeds, write_store

BRIEF = (*TINY, "--steps", 1, "--freeze", 4)


def weights(run):
    return load_file(run / "weights.safetensors")


def test_a_segmenter_learns_and_logs(segmenter, discs_test):
    report = evaluate(segmenter, discs_test)
    assert report.mean_iou > 0.8
    rows = list(csv.DictReader((segmenter / "history.csv").read_text().splitlines()))
    assert float(rows[-1]["loss"]) < float(rows[0]["loss"]) / 2
    assert [row["step"] for row in rows if row["mean_iou"]] == ["25", "50"]
    assert float(rows[-1]["mean_iou"]) == pytest.approx(report.mean_iou)
    assert float(rows[-1]["labelled"]) == pytest.approx(np.pi / 4, abs=0.05)
    assert Image.open(segmenter / "curves.png").width > 600
    files = {path.name for path in segmenter.iterdir()} - {".lock"}
    assert files == {"run.json", "weights.safetensors", "history.csv", "curves.png"}


@pytest.mark.parametrize(
    ("store", "options"),
    [
        ("discs_train", ("--crop", 48, "--class-weights", "--freeze", 3)),
        ("swatches", ("--input-size", 32, "--freeze", 3)),
    ],
)
def test_an_interrupted_run_resumes_to_the_same_weights(
    store, options, request, tmp_path, monkeypatch
):
    store = request.getfixturevalue(store)
    options = *TINY, "--steps", 4, *options
    succeeds("fit", store, tmp_path / "whole", *options)
    write, written = checkpoints.save_file, []

    def interrupted_in_the_second_write(tensors, path, notes):
        if written:
            path.write_bytes(b"half a file")
            raise KeyboardInterrupt
        written.append(write(tensors, path, notes))

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "save_file", interrupted_in_the_second_write)
        refusal("fit", store, tmp_path / "cut", *options, "--checkpoint-every", 2)
    assert "unfinished" in succeeds("evaluate", tmp_path / "cut", store)
    assert "after step 2" in succeeds("fit", store, tmp_path / "cut", *options, "--workers", 1)
    np.testing.assert_equal(weights(tmp_path / "cut"), weights(tmp_path / "whole"))


def test_a_finished_run_is_kept(discs_train, discs_test, tmp_path):
    run = tmp_path / "run"
    succeeds("fit", discs_train, run, *BRIEF)
    written = (run / "weights.safetensors").stat().st_mtime_ns
    succeeds("fit", shutil.copytree(discs_train, tmp_path / "moved"), run, *BRIEF)
    assert "--seed 0, not 1" in refusal("fit", discs_train, run, *BRIEF, "--seed", 1)
    assert "another training store" in refusal("fit", discs_test, run, *BRIEF)
    assert (run / "weights.safetensors").stat().st_mtime_ns == written


def test_a_failed_start_does_not_bind_the_folder(discs_train, tmp_path):
    assert "--device tpu" in refusal("fit", discs_train, tmp_path, "--device", "tpu")
    with FileLock(tmp_path / ".lock"):
        assert "Another process" in refusal("fit", discs_train, tmp_path)
    succeeds("fit", discs_train, tmp_path, *BRIEF, "--mixed")


def test_other_files_are_left_alone(discs_train, tmp_path):
    (tmp_path / "history.csv").write_text("mine")
    assert "holds other files" in refusal("fit", discs_train, tmp_path, *BRIEF)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_init_carries_classes_over_by_name(segmenter, tmp_path):
    classes = ("background", "green", "blue", "red")
    store = disc_store(tmp_path / "store", classes=classes)
    succeeds("fit", store, tmp_path / "run", *BRIEF, "--init", segmenter, "--lr", 1e-9)
    found = {c["name"]: c["iou"] for c in evaluate(tmp_path / "run", store).to_dict()["classes"]}
    assert min(found[name] for name in CLASSES) > 0.8


def test_frozen_stages_stay_and_the_others_move(segmenter, discs_test, tmp_path):
    succeeds("fit", discs_test, tmp_path, *TINY, "--steps", 1, "--init", segmenter)
    before, after = weights(segmenter), weights(tmp_path)
    moved = {key[:8] for key in before if not np.array_equal(before[key], after[key])}
    assert {key for key in moved if key.startswith("stages")} == {"stages.2", "stages.3"}


def test_more_than_255_classes(tmp_path, one_thread):
    classes = ("background", *map(str, range(298)), "red", "green")
    store = disc_store(tmp_path / "store", count=4, classes=classes)
    succeeds("fit", store, tmp_path / "run", *TINY, "--steps", 20, "--lr", 0.05, "--freeze", 4)
    sample = open_store(store)[0]
    labels = load_model(tmp_path / "run").segment(sample.image)
    assert np.mean(labels[sample.semantic == 300] == 300) > 0.5


def test_a_store_with_nothing_labelled_is_refused(tmp_path, one_thread):
    blank = np.zeros((64, 64, 3), np.uint8), np.full((64, 64), 255, np.uint8)
    store = write_store(tmp_path / "store", [blank], CLASSES, load_camera("dome", (64, 64)))
    assert "no labelled pixel" in refusal("fit", store, tmp_path / "run", *BRIEF)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--steps", 0), "--steps is 0"),
        (("--lr", "nan"), "--lr is nan"),
        (("--seed", -1), "--seed is -1"),
        (("--model", "fcn8s", "--freeze", 1), "fcn8s has no use for --freeze"),
        (("--per-class", 5), "fpn18 has no use for --per-class"),
        (("--model", "resnet50"), "has no class labels"),
        (("--device", "cuda:63"), "CUDA devices"),
        (("--batch", 1, "--crop", 32), "raise --batch"),
        (("--val", "nowhere"), "is not a store"),
        (("--init", "nowhere"), "is not a run"),
    ],
)
def test_bad_options_are_named(discs_train, tmp_path, options, cause):
    assert cause in refusal("fit", discs_train, tmp_path, *options)


def test_init_must_be_the_same_network(segmenter, discs_train, tmp_path):
    message = refusal("fit", discs_train, tmp_path, "--model", "fcn8s", "--init", segmenter)
    assert "holds fpn18" in message


def test_damaged_and_newer_runs_are_refused(segmenter, discs_test, tmp_path):
    description = json.loads((segmenter / "run.json").read_text())
    (tmp_path / "run.json").write_text(json.dumps(description))
    assert "no weights yet" in refusal("evaluate", tmp_path, discs_test)
    (tmp_path / "weights.safetensors").write_bytes(b"cut short")
    assert "weights.safetensors is damaged" in refusal("evaluate", tmp_path, discs_test)
    (tmp_path / "run.json").write_text(json.dumps(description | {"format_version": 2}))
    assert "Upgrade fegen" in refusal("evaluate", tmp_path, discs_test)
    (tmp_path / "run.json").write_text("{")
    assert "run.json is damaged" in refusal("evaluate", tmp_path, discs_test)


def test_without_the_extra_it_says_what_to_install(discs_train, tmp_path):
    program = "import sys; sys.modules['torch'] = None; from fegen.train.cli import main; main()"
    command = [sys.executable, "-c", program, "fit", discs_train, tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert "fegen[train]" in result.stderr and "Traceback" not in result.stderr


def test_help_loads_nothing_heavy():
    program = "import sys, fegen.train.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
