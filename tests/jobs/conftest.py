from functools import cache

import pytest

from tests.datasets import make_coco
from tests.jobs.running import contents, in_process


@pytest.fixture
def source(tmp_path):
    return make_coco(tmp_path / "data")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


class LongJob:
    """64 shards: long enough to interrupt."""

    options = ("--camera", "gopro", "--size", "192x144", "--variants", "20")

    def __init__(self, folder):
        self.source = make_coco(folder / "data", images=128)
        self.undisturbed = cache(lambda format="png": self._made(folder / format, format))

    def arguments(self, out, *options):
        return ["generate", self.source, out, *self.options, *options]

    def _made(self, out, format):
        result = in_process(*self.arguments(out, "--format", format, "--workers", 1))
        assert result.exit_code == 0, result.output
        return contents(out)


@pytest.fixture(scope="session")
def job(tmp_path_factory):
    return LongJob(tmp_path_factory.mktemp("long"))
