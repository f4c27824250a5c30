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
