"""Runs a function where the packages of oracles.txt come first, in a process of its own.

They bring a second build of OpenCV, which must never meet ours in one process.
"""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(sys.prefix) / "oracles"

_RUNNER = """
import pickle, sys
sys.modules["torch"] = None  # dscamera would spend seconds importing it, and works without
result, sys.stdout = sys.stdout.buffer, sys.stderr
function, arguments = pickle.load(sys.stdin.buffer)
pickle.dump(function(*arguments), result)
"""


def run_oracle(function, *arguments):
    """`function` must be importable, and its arguments and result picklable."""
    if not FOLDER.is_dir():
        pytest.skip(f"needs `pip install --no-deps --target {FOLDER} -r tests/oracles.txt`")
    path = os.pathsep.join([str(FOLDER), str(Path(__file__).parent.parent)])
    done = subprocess.run(
        [sys.executable, "-c", _RUNNER],
        input=pickle.dumps((function, arguments)),
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode()
    return pickle.loads(done.stdout)
