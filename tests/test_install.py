"""Each way of installing gives a `fegen` that works outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="installs the committed tree")
@pytest.mark.parametrize("way", ["folder", "wheel", "git"])
def test_an_installed_fegen_has_its_data(tmp_path, way):
    pip, clone, site = [sys.executable, "-m", "pip"], tmp_path / "clone", tmp_path / "site"
    run("git", "clone", "--quiet", ROOT, clone)
    what = f"git+{clone.as_uri()}" if way == "git" else clone
    if way == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, clone)
        (what,) = tmp_path.glob("*.whl")
    run(*pip, "install", "--no-deps", "--no-compile", "--target", site, what)

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in run(sys.executable, "-c", "import fegen; print(fegen.__file__)", **outside)
    for command in (
        "data sample sample",
        "generate sample store --camera dome --classes blott16 --variants 1 --workers 1",
        "report store -o report.html",
    ):
        run(site / "bin/fegen", *command.split(), **outside)
    assert len(list(tmp_path.glob("store/images/*/*.png"))) == 5
    assert "motorcycle" in (tmp_path / "report.html").read_text()
