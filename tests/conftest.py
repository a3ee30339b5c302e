import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real photographs and calibrations, which is not part of the repository."""
    folder = os.environ.get("FEGEN_TEST_DATA")
    if not folder:
        pytest.skip("needs real data: set FEGEN_TEST_DATA to its folder")
    return Path(folder).resolve()
