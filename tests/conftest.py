import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real corpora and tables; tests that need it skip without it."""
    folder = os.environ.get("SKCAUSAL_LING_DATA")
    if not folder:
        pytest.skip("SKCAUSAL_LING_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep the tests out of the user's cache folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SKCAUSAL_LING_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
