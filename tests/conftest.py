import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of conformance cases and labelled data, which is not part of this repository."""
    folder = Path(os.environ.get("SEMHUB_SHARED", Path(__file__).parents[2] / "shared"))
    if not folder.is_dir():
        pytest.skip("the conformance cases are absent: set SEMHUB_SHARED")
    return folder
