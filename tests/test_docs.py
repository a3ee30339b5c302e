"""Run each page's `sh` and `python` examples in order, in a folder with the files that they name.

Examples that need a cluster or a download are `console` blocks.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from tests.cameras.rendered import photograph_boards
from tests.cameras.samples import FILES
from tests.datasets import make_coco

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# The real commands, except that `make` only plans, nothing is installed, and jobs are brief.
PRELUDE = """
set -e
make() { command make --dry-run --directory "$ROOT" "$@"; }
pip() { :; }
source() { :; }
fegen() {
    [[ $1 != generate ]] || set -- "$@" --variants 2 --workers 1
    command fegen "$@"
}
fegen-train() {
    case "$*" in
        fit*svm*) set -- "$@" --words 8 ;;
        fit*) set -- "$@" --no-pretrained --steps 1 --batch 1 --crop 64 --val-samples 2 ;;
    esac
    command fegen-train "$@"
}
"""
BRIEF = "steps=400", "steps=1, batch=1, pretrained=False"


def run(folder, *command):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "ROOT": str(ROOT), "OMP_NUM_THREADS": "1"}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, f"{command[-1]}\n{result.stdout}\n{result.stderr}"


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    run(folder, "fegen", "data", "sample", "coco")

    for seed, name in enumerate(["person", "car"]):
        made = make_coco(folder / "made" / name, images=10, seed=seed).parent
        shutil.copytree(made / "images", folder / "photographs" / name)
    (folder / "photos").mkdir()
    Image.open(photograph_boards(folder / "photos")[0]).save(folder / "still.jpg")
    make_coco(folder / "my-frames", images=2, size=(96, 96))
    shutil.copytree(folder / "my-frames/images", folder / "frames")
    camera = FILES["kalibr ds"][0]
    (folder / "camchain.yaml").write_text(camera + camera.replace("cam0", "cam1"))
    (folder / "my-camera.yaml").symlink_to(ROOT / "calib/dome.yaml")
    (folder / "pipelines").symlink_to(ROOT / "pipelines")
    run(folder, "sh", "-c", "fegen generate coco store --camera gopro --size 160x120 --variants 3")
    return folder


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, files, tmp_path):
    shutil.copytree(files, tmp_path, symlinks=True, dirs_exist_ok=True)
    for language, code in examples(page):
        if language == "sh":
            run(tmp_path, "bash", "-c", PRELUDE + code)
        else:
            (tmp_path / "example.py").write_text(code.replace(*BRIEF))
            run(tmp_path, sys.executable, "example.py")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
