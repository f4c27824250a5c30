"""Every public estimator is documented as scikit-learn's are."""

import inspect
import pkgutil
import re
from importlib import import_module

import pytest
from sklearn.base import BaseEstimator

import skcausal_ling

PACKAGES = [
    import_module(f"skcausal_ling.{found.name}")
    for found in pkgutil.iter_modules(skcausal_ling.__path__)
    if found.ispkg
]
PUBLIC = [
    getattr(package, name) for package in PACKAGES for name in getattr(package, "__all__", ())
]
ESTIMATORS = [
    item
    for item in PUBLIC
    if inspect.isclass(item) and issubclass(item, BaseEstimator) and hasattr(item, "fit")
]


def sections(item):
    _, *parts = re.split(r"^([A-Z][\w ]+)\n-{4,}\n", inspect.cleandoc(item.__doc__), flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda item: item.__name__)
def test_an_estimator_has_a_full_docstring(estimator):
    found, parameters = sections(estimator), set(inspect.signature(estimator).parameters)
    needed = {"Attributes", "See Also", "References", "Examples"}
    assert needed - {name for name, text in found.items() if text.strip()} == set()
    entries = re.findall(r"^(\w[\w, ]*?)(?: :|$)", found.get("Parameters", ""), flags=re.M)
    assert parameters - {name for entry in entries for name in entry.split(", ")} == set()


def test_the_estimators_are_found():
    assert {skcausal_ling.VariableEffects, skcausal_ling.PMIWeighter} <= set(ESTIMATORS)
