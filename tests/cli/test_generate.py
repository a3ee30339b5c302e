import os
import pty
import re
import shutil
import subprocess
import sys
import termios
from dataclasses import fields
from pathlib import Path

import click
import pytest

import fegen
from fegen.cli.generate import generate as generate_command
from fegen.jobs.settings import CameraSettings, JobSettings, RunSettings
from fegen.render.settings import RenderSettings
from fegen.sources import SourceSettings
from tests.datasets import make_coco
from tests.jobs.running import TINY, command, contents, generate, in_process

OPTIONS = [param for param in generate_command.params if isinstance(param, click.Option)]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return make_coco(tmp_path_factory.mktemp("data"))


def test_it_says_what_it_will_do_and_what_to_type_next(source, tmp_path):
    printed = generate(source, tmp_path / "my store")
    assert "6 images x 3 variants = 18 samples" in printed
    assert re.search(r"about [\d.]+ kB in 55 files", printed)
    assert re.search(r"3 of 18 variants \(17%\), [\d,]+ variants/s, .* left", printed)
    assert "\r" not in printed
    for name in "preview", "report", "verify":
        assert f"fegen {name} '{tmp_path}/my store'" in printed
    assert len(fegen.open_store(tmp_path / "my store")) == 18


@pytest.mark.parametrize(
    ("options", "filled"),
    [
        ("--camera dome", True),
        ("--camera dome --no-fill", False),
        ("--camera dome --mount level", False),
        ("--camera dome --augment similarity", False),
        ("--camera equidistant", False),
        ("--camera equidistant --mount 60", True),
    ],
)
def test_a_camera_that_looks_down_is_filled_by_default(source, tmp_path, options, filled):
    arguments = command("generate", source, tmp_path, "--size", "48x48", "--workers", 1)
    subprocess.run([*arguments, "--variants", "2", *options.split()], check=True)
    store = fegen.open_store(tmp_path)
    assert store.manifest.settings["fill"] is filled
    assert any(len(sample.views) > 1 for sample in store) == filled


def test_class_folders_are_never_filled_by_default(source, tmp_path):
    for name in "ab":
        shutil.copytree(source.parent / "images", tmp_path / "classes" / name)
    arguments = command("generate", tmp_path / "classes", tmp_path / "store", "--camera", "dome")
    subprocess.run([*arguments, "--size", "48x48", "--variants", "1", "--workers", "1"], check=True)
    assert {len(sample.views) for sample in fegen.open_store(tmp_path / "store")} == {1}


def test_a_terminal_gets_a_bar(source, tmp_path):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    arguments = command("generate", source, tmp_path, *TINY, "--workers", 1)
    subprocess.run(arguments, stderr=theirs, stdout=subprocess.DEVNULL, check=True)
    assert "| 0 of 18" in os.read(ours, 4096).decode(errors="replace")
    os.close(ours)
    os.close(theirs)


def test_help_loads_nothing_heavy():
    script = "import sys, fegen.cli; assert not {'numpy', 'dask', 'yaml'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_every_setting_is_an_option_and_every_option_a_setting():
    owners = CameraSettings, JobSettings, RunSettings, RenderSettings, SourceSettings
    settings = {field.name for owner in owners for field in fields(owner)}
    settings -= {"source", "out", "cameras", "reading", "render"}
    assert settings == {option.name for option in OPTIONS} - {"config"}


def test_the_docs_list_every_option():
    text = (Path(__file__).parents[2] / "docs/options.md").read_text()
    assert re.findall(r"^\| `(--[a-z-]+)", text, re.MULTILINE) == [o.opts[0] for o in OPTIONS]


@pytest.mark.parametrize(
    ("option", "text", "value"),
    [
        ("roll", "20", [-20, 20]),
        ("roll", "-10:30", [-10, 30]),
        ("pan", "0", [0, 0]),
        ("distance", "0.5", [0.5, 0.5]),
        ("mount", "Ceiling", 90),
        ("mount", "-30", -30),
    ],
)
def test_values_reach_the_manifest(source, tmp_path, option, text, value):
    generate(source, tmp_path, "--limit", 1, f"--{option}", text)
    assert fegen.open_store(tmp_path).manifest.settings[option] == value


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--roll", "0,5"], "not a number or a range"),
        (["--roll", "nan"], "not a number or a range"),
        (["--roll", "30:10"], "least value first"),
        (["--part", "4/4"], "count from 0"),
        (["--variants", "0"], "--variants"),
        (["--size", "64x64"], "such as"),
        (["--labels", "semantik"], "semantik"),
        (["--scheduler", "tcp://127.0.0.1:1"], "Leave out --workers"),
        (["--cluster-option", "queue=short"], "goes with --cluster"),
    ],
)
def test_wrong_options_are_refused_before_anything_is_written(source, tmp_path, options, message):
    result = in_process("generate", source, tmp_path / "out", *TINY, "--workers", 1, *options)
    assert result.exit_code
    assert message in result.output
    assert not (tmp_path / "out").exists()


def test_cameras_mix_and_jitter(source, tmp_path):
    options = ("--camera", "equidistant:190", "--jitter", "default", "--jitter-count", 2)
    generate(source, tmp_path, "--variants", 10, *options)
    assert len({sample.camera for sample in fegen.open_store(tmp_path)}) == 4


def test_augment_none_defaults_to_one_variant(source, tmp_path):
    in_process("generate", source, tmp_path, *TINY[:4], "--augment", "none", "--workers", 1)
    assert len(fegen.open_store(tmp_path)) == 6


def test_a_recipe_is_the_command_line_and_the_command_line_wins(source, tmp_path):
    recipe = tmp_path / "recipe.yaml"
    lines = [
        f"source: {source}",
        "camera: gopro",
        "size: [64, 48]",
        "variants: 9",
        "seed: 010",  # YAML's own reading: 8
        "aim: 20:30",  # 1230
        "mirror: 1e-3",  # text
        "fill: no",
        "roll: [-5, 10]",
        "keep_in_view:",
        "labels: [semantic, instances]",
        "jitter: {focal: 0.1}",
        "--jitter-count: 2",
        "split: 1:5",
    ]
    recipe.write_text("\r\n".join(lines), encoding="utf-8-sig")
    options = ("--config", recipe, "--variants", 3, "--workers", 1)
    assert in_process("generate", source, tmp_path / "a", *options).exit_code == 0
    typed = "--seed 10 --aim 20:30 --mirror 0.001 --roll -5:10 --labels semantic,instances"
    typed += " --jitter focal=0.1 --jitter-count 2 --split 1:5"
    generate(source, tmp_path / "b", *typed.split())
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("varaints: 3", "Did you mean variants?"),
        ("seed: 1\nseed: 2", "twice"),
        ("variants: many", "`variants` wrongly"),
        ("fill: perhaps", "`fill` wrongly"),
        ("- seed", "option: value"),
        ("seed: [1", "not YAML"),
    ],
)
def test_a_wrong_recipe_is_named(source, tmp_path, text, message):
    (tmp_path / "recipe.yaml").write_text(text)
    printed = generate(source, tmp_path / "out", "--config", tmp_path / "recipe.yaml", status=1)
    assert message in printed
    assert "recipe.yaml" in printed
