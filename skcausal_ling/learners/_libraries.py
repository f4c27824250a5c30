"""The libraries of learners that can be asked for by name."""

from __future__ import annotations

from typing import Any

from sklearn.tree import DecisionTreeClassifier

from skcausal_ling.learners._boosting import BoostingClassifier, BoostingRegressor
from skcausal_ling.learners._forest import ForestClassifier
from skcausal_ling.learners._ndl import NDLClassifier
from skcausal_ling.learners._polymars import PolyMARSClassifier
from skcausal_ling.learners._ridge import RidgeLogisticClassifier, RidgeRegressor

LIBRARIES = ("default", "paper")


def library(name: str = "default", task: str = "classification") -> list[tuple[str, Any]]:
    """Return a list of named learners, to use as it is or to extend.

    Parameters
    ----------
    name : {"default", "paper"}, default="default"
        ``"default"`` has two penalised regressions and boosted trees. ``"paper"`` has the
        five learners of Chambaz and Desagulier, which are all classifiers.
    task : {"classification", "regression"}, default="classification"
        Whether the outcome is a label or a number.

    Examples
    --------
    >>> [name for name, learner in library("paper")]
    ['glm', 'tree', 'forest', 'polymars', 'ndl']
    """
    if task not in ("classification", "regression"):
        raise ValueError(f"task={task!r} must be 'classification' or 'regression'.")
    if task == "regression":
        if name != "default":
            raise ValueError(f"A numeric outcome has only the library 'default', not {name!r}.")
        return [
            ("glm", RidgeRegressor()),
            ("pairs", RidgeRegressor(interactions=True)),
            ("boosting", BoostingRegressor()),
        ]
    if name == "default":
        return [
            ("glm", RidgeLogisticClassifier()),
            ("pairs", RidgeLogisticClassifier(interactions=True)),
            ("boosting", BoostingClassifier()),
        ]
    if name == "paper":
        return [
            ("glm", RidgeLogisticClassifier(flexible=False, alpha=1e-4)),
            # The node sizes are rpart's; it prunes by errors, and this tree by impurity.
            (
                "tree",
                DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7, ccp_alpha=2e-3),
            ),
            ("forest", ForestClassifier(n_estimators=1000)),
            ("polymars", PolyMARSClassifier()),
            ("ndl", NDLClassifier()),
        ]
    raise ValueError(f"There is no library of learners named {name!r}. Use one of {LIBRARIES}.")
