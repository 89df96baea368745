"""Recognise scikit-learn's own metrics, and tell which of them a sample of rows can estimate."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from sklearn import metrics
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline

# Scorers' names, by how they start: means over rows, and smooth functions of such means.
MEANS = ("accuracy", "neg_log_loss", "neg_mean_")
ESTIMABLE = (
    *MEANS,
    *("average_precision", "balanced_accuracy", "d2_", "explained_variance", "f1", "jaccard"),
    *("matthews", "neg_brier", "neg_median_", "neg_root_mean_", "precision", "r2", "recall"),
    *("roc_auc", "top_k_accuracy"),
)

_MADE_SCORER = type(metrics.make_scorer(metrics.accuracy_score))
# Options that leave a metric the kind of number that it is.
_OPTIONS = (
    r", (response_method=(\(.*?\)|\[.*?\]|'\w+')|(pos_label|zero_division)=[^,)]*|average=binary)"
)


def split_scoring(scoring: Any) -> dict[Any, Any]:
    """The user's metrics by name, checked. A lone one is under None."""
    if isinstance(scoring, list | tuple | set | frozenset):
        if not all(isinstance(one, str) for one in scoring) or len(set(scoring)) < len(scoring):
            raise ValueError(
                f"A list as scoring must hold distinct names, got {scoring!r}. For callables, "
                "pass a dict by name."
            )
        names = scoring if isinstance(scoring, list | tuple) else sorted(scoring)
        scoring = {name: name for name in names}
    if not isinstance(scoring, Mapping):
        scoring = {None: scoring}
    elif not (scoring and all(isinstance(name, str) for name in scoring)):
        raise ValueError(f"scoring must have one or more metrics by name, got {scoring!r}.")
    for one in scoring.values():
        if isinstance(one, str) and one not in metrics.get_scorer_names():
            raise ValueError(f"scoring={one!r} is not in sklearn.metrics.get_scorer_names().")
        if not (one is None or isinstance(one, str) or callable(one)):
            raise ValueError(f"scoring takes names and callables, got {one!r}.")
    return dict(scoring)


def is_made_scorer(scoring: Any) -> bool:
    """Whether it comes from ``make_scorer`` or ``get_scorer``."""
    return type(scoring) is _MADE_SCORER


def _recipe(scorer: Any) -> str:
    """A scorer shows its metric in public only through its repr."""
    return re.sub(_OPTIONS, "", repr(scorer))


@cache
def _names_by_recipe() -> dict[str, str]:
    return {_recipe(metrics.get_scorer(name)): name for name in metrics.get_scorer_names()}


def name_scorer(scoring: Any) -> str:
    """The name of the scikit-learn scorer that ``scoring`` amounts to; empty if there is none."""
    if not is_made_scorer(scoring):
        return scoring if isinstance(scoring, str) else ""
    functions = filter(callable, vars(scoring).values())
    # A function of the user's may have the name of one of scikit-learn's.
    if any(getattr(metrics, getattr(one, "__name__", ""), None) is one for one in functions):
        return _names_by_recipe().get(_recipe(scoring), "")
    return ""


def name_default_scoring(estimator: Any) -> str | None:
    """The name of the metric behind ``estimator.score``, if it is scikit-learn's usual one."""
    while isinstance(estimator, Pipeline):
        estimator = estimator[-1]
    usual = {
        ClassifierMixin.score: "accuracy",
        KNeighborsClassifier.score: "accuracy",
        RegressorMixin.score: "r2",
    }
    return usual.get(getattr(type(estimator), "score", None))
