"""The part of their documentation that the three effect estimators share."""

from typing import Any

SHARED = """\
outcome_model : estimator, default=None
        Predicts the outcome from all columns: a classifier, or a regressor for a numeric outcome.
        The default is a super learner of two penalised regressions and boosted trees.
    propensity_model : classifier, default=None
        Predicts a variable from the other columns. If given, its inverse probabilities are the
        weights that balancing starts from. Under ``method="paper"`` the default is a main-terms
        logistic model.
    cv : int or splitter, default=5
        Folds for cross-fitting. An integer gives stratified folds that keep groups together.
    pos_label : label, default=None
        The one label to explain, against all the others. Of two labels, the default is the second:
        in the order of a categorical ``y``, or else sorted. Of more, the default is every label.
    outcome_type : {"binary", "multiclass", "ordinal", "numeric"}, default=None
        Needed only if ``y`` holds a few whole numbers, which may be ratings or codes.
    group_column : label or list of two labels, default=None
        Takes the groups from X. Of two columns (speaker and verb), the first sets the folds and
        the weighting. By default, if ``fit`` gets no groups, a column with a name like speaker,
        participant or document gives them; ``[]`` means none.
    priming : list of labels, default=None
        Columns that hold an earlier choice. By default they are known by their names, or by having
        the outcome's labels as levels; ``[]`` means none.
    weighting : {"row", "group"}, default="row"
        Average over rows, or give each group the same weight as the paper does.
    method : {"robust", "paper"}, default="robust"
        ``"paper"`` is Chambaz and Desagulier's estimator as printed. It does not adjust for groups,
        and its intervals are too narrow where overlap is poor; use it only to replicate.
    by : label or list of labels, default=None
        Also estimate the effects within the levels of a factor, along a number, or within the
        combinations of several columns; see ``subgroups``.
    n_jobs : int, default=None
        Number of parallel jobs. Results do not depend on it.
    random_state : int, RandomState or None, default=0
        Seeds the folds and any model that has no seed of its own.

    Attributes
    ----------
    roles_ : DataFrame
        Each ``column``, its ``role``, its ``reference`` level, the ``reason`` for any decision
        and its ``code``, and whether it is ``compared`` within or between groups.
    outcome_name_, outcome_type_ : label, str
        The name of ``y``, and what kind of outcome it was taken for.
    classes_ : ndarray or None
        The labels of the outcome; None for a number.
    pos_label_ : label or None
        The label that is explained, if only one is.
    weights_ : Series
        The weight of each learner in the outcome model.
    outcome_predictions_ : DataFrame
        For each row with an outcome, what was ``observed`` (of two labels, whether it is
        ``pos_label_``) and its ``probability``, its ``prediction``, or a column for each label.
        They are held out, except under ``method="paper"``.
    scores_ : Series
        How well those predictions fit: the C index and accuracy, or R² and the RMSE.
    flagged_columns_ : DataFrame
        Each ``column`` that is an id or free text or that gives the outcome away, the ``reason``
        and its ``code``, and whether it was ``set_aside``.
    group_names_ : list
        The names of the groupings.
    n_rows_, n_groups_ : int
        The rows with an outcome, and their groups; without groups, each row counts as one.
    coding_ : str or None
        How `Annotator` made the columns of X, if it did.

    References
    ----------
    Chambaz, A. and Desagulier, G. (2014). Predicting is not explaining: targeted learning of the
    dative alternation. HAL hal-01073005.

    Hirshberg, D. A. and Wager, S. (2021). Augmented minimax linear estimation. *Annals of
    Statistics* 49(6), 3206-3227."""


def with_shared_parameters(cls: Any) -> Any:
    if cls.__doc__:
        # From Python 3.13 the compiler strips the indentation of docstrings.
        indented = "\n    {shared}" in cls.__doc__
        text = SHARED if indented else SHARED.replace("\n    ", "\n")
        cls.__doc__ = cls.__doc__.replace("{shared}", text)
    return cls
