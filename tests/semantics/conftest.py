import os

import pytest

from skcausal_ling import Window
from skcausal_ling.semantics import make_space
from tests.semantics.toys import farm


@pytest.fixture(scope="session")
def farm_corpus(tmp_path_factory):
    return farm(tmp_path_factory.mktemp("farm"))


@pytest.fixture
def space(farm_corpus):
    return make_space(
        farm_corpus, pos=["NOUN", "PROPN"], context=Window(1), n_clusters=2, n_components=None
    )


@pytest.fixture(scope="session")
def model():
    """The smallest transformer that serves. Tests download it only where they are told to."""
    if not os.environ.get("SKCAUSAL_LING_TEST_MODELS"):
        pytest.skip("SKCAUSAL_LING_TEST_MODELS is not set")
    return "sentence-transformers/all-MiniLM-L6-v2"
