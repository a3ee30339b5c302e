import os
import subprocess
import sys

import pytest

from fegen import jit

SCRIPT = """
from fegen import jit
from toy.kernels import answer
print(answer(1), "compiled" if answer.stats.cache_misses else "loaded")
"""


@pytest.fixture
def toy(tmp_path):
    """A kernel whose helper, in another file, takes a constant from a third."""
    (tmp_path / "toy").mkdir()
    for name, text in {
        "__init__": "",
        "constants": "STEP = 1",
        "helpers": "from fegen.jit import inline\nfrom toy.constants import (\n    STEP,\n)\n"
        "@inline\ndef step(x):\n    return x + STEP",
        "kernels": "from fegen.jit import kernel\nfrom toy import helpers\n"
        "@kernel\ndef answer(x):\n    return helpers.step(x)",
    }.items():
        (tmp_path / "toy" / f"{name}.py").write_text(text + "\n")

    def run(processes=1, script=SCRIPT):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        options = {"cwd": tmp_path, "env": environment, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, "-B", "-c", script]
        running = [subprocess.Popen(command, **options) for _ in range(processes)]
        return sorted(process.communicate(timeout=120)[0].strip() for process in running)

    return run


def test_one_process_compiles_and_an_edit_elsewhere_is_noticed(toy, tmp_path):
    assert toy(4) == ["2 compiled", "2 loaded", "2 loaded", "2 loaded"]
    (tmp_path / "toy/constants.py").write_text("STEP = 5\n")
    assert toy() == ["6 compiled"]
    assert not list(tmp_path.glob("toy/__pycache__"))  # so the install may be read-only


def test_a_cache_cut_short_is_mended(toy, tmp_path):
    toy()
    for path in tmp_path.rglob("*.nb[ic]"):
        path.write_bytes(b"")
    assert toy() + toy() == ["2 compiled", "2 loaded"]


def test_kernels_run_where_nothing_is_writable(toy):
    script = SCRIPT.replace("from toy", "jit.cache_folder = lambda: None\nfrom toy")
    assert toy(script=script) == ["2 compiled"]


def test_the_cache_is_private_even_with_no_home(tmp_path, monkeypatch):
    name = f"fegen-kernels-{os.getuid()}"
    (tmp_path / "file").touch()
    (tmp_path / "shared" / name).mkdir(parents=True)
    (tmp_path / "shared" / name).chmod(0o777)
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked" / name).symlink_to(tmp_path)
    homes = {"NUMBA_CACHE_DIR": "shared", "XDG_CACHE_HOME": "linked", "HOME": "file", "TMPDIR": "t"}
    for variable, folder in homes.items():
        monkeypatch.setenv(variable, str(tmp_path / folder))
    folder = jit.cache_folder.__wrapped__()
    assert (folder, folder.stat().st_mode & 0o777) == (tmp_path / "t" / name, 0o700)
