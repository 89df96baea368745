"""Score a fitted model on as many rows as the precision needs, and no more."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import (
    accuracy_score,
    check_scoring,
    get_scorer_names,
    log_loss,
    make_scorer,
    mean_absolute_error,
    mean_squared_error,
    r2_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline

from .._forecast.metric import Metric, resolve_metric
from .measurement import MIN_TEST_ROWS

MAX_TEST_ROWS = 200_000
_MISTAKES_NEEDED = 50  # in each repeat: a relative standard error of 14%
_RARE_ROWS_NEEDED = 100
_MADE_SCORER = type(make_scorer(accuracy_score))


def _accuracy(y: np.ndarray, predicted: np.ndarray, sample_weight: Any = None) -> float:
    if y.shape[1] > 1:
        return accuracy_score(y, predicted, sample_weight=sample_weight)
    # accuracy_score spends longer on checking its input than many models spend on predicting.
    return float(np.average(y[:, 0] == predicted[:, 0], weights=sample_weight))


def _squared(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return (y.astype(float) - predicted) ** 2


class _RowWise(NamedTuple):
    """A metric that averages a loss over rows, so that models can be compared row by row."""

    function: Callable[..., float]
    sign: int
    loss: Callable[[np.ndarray, np.ndarray], np.ndarray]


_ROW_WISE = {
    "accuracy": _RowWise(_accuracy, 1, np.not_equal),
    "r2": _RowWise(r2_score, 1, _squared),
    "neg_mean_squared_error": _RowWise(mean_squared_error, -1, _squared),
    "neg_mean_absolute_error": _RowWise(
        mean_absolute_error, -1, lambda y, p: _squared(y, p) ** 0.5
    ),
}


class Evaluation(NamedTuple):
    """A score and, for a row-wise metric, what the predictions behind it showed."""

    score: float
    row_losses: np.ndarray | None = None  # relative to their mean
    is_constant: bool = False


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


@dataclass(frozen=True)
class Scorer:
    """A scorer, by name where it has one, and the metric that it measures where that is known."""

    scoring: Any
    metric: Metric | None
    classifier: bool

    @classmethod
    def resolve(cls, scoring: Any, perfect_score: float | None, estimator: Any) -> "Scorer":
        """Check the user's ``scoring``."""
        if isinstance(scoring, str) and scoring not in get_scorer_names():
            raise ValueError(f"scoring={scoring!r} is not in sklearn.metrics.get_scorer_names().")
        if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
            raise ValueError(f"scoring must be one name or one callable, got {scoring!r}.")
        check_scoring(estimator, scoring)
        scorer = name_default_scoring(estimator) if scoring is None else scoring
        is_known = isinstance(scorer, str) or perfect_score is not None
        metric = resolve_metric(scorer, perfect_score) if is_known else None
        return cls(scorer, metric, is_classifier(estimator))

    def metric_of(self, scores: Any) -> Metric:
        """The metric, checked against the scores measured, or else inferred from them."""
        metric = self.metric or resolve_metric(
            self.scoring, None, scores, classifier=self.classifier
        )
        metric.check_range(scores)
        return metric

    @property
    def only_predicts(self) -> bool:
        """Whether it is scikit-learn's own, which asks a model for nothing but predictions."""
        return isinstance(self.scoring, str) or type(self.scoring) is _MADE_SCORER

    def min_test_rows(self, rarest_share: float) -> int:
        """The fewest test rows to score: all but accuracy hinge on the rarest class."""
        if self.scoring == "accuracy":
            return MIN_TEST_ROWS
        return max(MIN_TEST_ROWS, int(_RARE_ROWS_NEEDED / max(rarest_share, 1e-9)))

    def test_rows_needed(self, score: float) -> float:
        """Enough rows to hold a countable number of mistakes, where errors are rates."""
        is_rate = self.metric.is_bounded if self.metric else self.classifier and 0 <= score <= 1
        return _MISTAKES_NEEDED / max(1 - score, 1e-9) if is_rate else 0

    def score(self, model: Any, X: Any, y: Any, params: dict) -> Evaluation:
        """Score a model on some rows."""
        row_wise = _ROW_WISE.get(self.scoring) if isinstance(self.scoring, str) else None
        if row_wise and np.ndim(np.asarray(y)):  # not a sparse target
            y, predicted = (np.asarray(a).reshape(len(a), -1) for a in (y, model.predict(X)))
            score = row_wise.sign * row_wise.function(y, predicted, **params)
            losses = row_wise.loss(y, predicted).mean(axis=1) * params.get("sample_weight", 1)
            relative = (
                (losses / losses.mean()).astype(np.float32) if 0 < losses.mean() < np.inf else None
            )
            return Evaluation(float(score), relative, (predicted == predicted[0]).all())
        return Evaluation(self.call_scorer(model, X, y, params))

    def call_scorer(self, model: Any, X: Any, y: Any, params: dict) -> float:
        """The score, from scikit-learn's own scorer."""
        scorer = check_scoring(model, self.scoring)
        if self.scoring == "neg_log_loss":  # the test rows may lack a rare class
            options = {"greater_is_better": False, "response_method": "predict_proba"}
            scorer = make_scorer(log_loss, labels=model.classes_, **options)
        arguments = (model, X) if y is None else (model, X, y)
        try:
            return float(scorer(*arguments, **params))
        except TypeError as error:
            if "sample_weight" not in params or "sample_weight" not in str(error):
                raise
        warnings.warn("The scorer takes no sample_weight, so scores are unweighted.", stacklevel=2)
        return float(scorer(*arguments))
