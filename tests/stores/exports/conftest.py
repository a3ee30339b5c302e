from functools import partial

import pytest

from tests.stores.exports.made import generated


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    return partial(generated, tmp_path_factory.getbasetemp())
