"""Score a fitted model on as many rows as the precision needs, and no more."""

import warnings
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
    r2_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from .._forecast.metric import Metric, resolve_metric
from .ideal import IdealClassifier, IdealRegressor
from .influence import influence, row_losses
from .measurement import MIN_TEST_ROWS

MAX_TEST_ROWS = 200_000
_MISTAKES_NEEDED = 50  # in each repeat: a relative standard error of 14%
_RARE_ROWS_NEEDED = 100
_MADE_SCORER = type(make_scorer(accuracy_score))


def _accuracy(y: np.ndarray, predicted: np.ndarray, sample_weight: Any = None) -> float:
    if y.shape[1] > 1:
        return accuracy_score(y, predicted, sample_weight=sample_weight)
    return float(np.average(y[:, 0] == predicted[:, 0], weights=sample_weight))


# A scorer object spends longer on checking its input than many models spend on predicting.
_DIRECT = {"accuracy": _accuracy, "r2": r2_score}


class Evaluation(NamedTuple):
    """A score, and what the predictions behind it showed: see ``Measurement``."""

    score: float
    influence: np.ndarray | None = None
    is_constant: bool = False


class _Recorder:
    """Passes for a model, and keeps its answers by the name of the method that gave them."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.responses: dict[str, Any] = {}

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.model)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.model, name)
        if name not in ("predict", "predict_proba", "decision_function"):
            return found

        def respond(X: Any) -> Any:
            self.responses[name] = found(X)
            return self.responses[name]

        respond.__name__ = name  # scikit-learn's scorers tell the methods apart by this
        return respond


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
    ideal_score: float | None = None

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
            self.scoring, None, scores, classifier=self.classifier, ideal_score=self.ideal_score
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

    def score(self, model: Any, X: Any, y: Any, params: dict) -> float:
        """Score a model on some rows."""
        direct = _DIRECT.get(self.scoring) if isinstance(self.scoring, str) else None
        if direct and np.ndim(np.asarray(y)):  # not a sparse target
            y, predicted = (np.asarray(a).reshape(len(a), -1) for a in (y, model.predict(X)))
            return float(direct(y, predicted, **params))
        return self.call_scorer(model, X, y, params)

    def evaluate(self, model: Any, X: Any, y: Any, params: dict) -> Evaluation:
        """Score a model, and find how each row moved the score."""
        # A scorer of the user's own may look at anything, so it gets the model itself.
        recorder = _Recorder(model)
        score = self.score(recorder if self.only_predicts else model, X, y, params)
        responses = recorder.responses
        if not responses and y is not None and hasattr(model, "predict"):
            responses["predict"] = model.predict(X)
        if not responses:
            return Evaluation(score)
        method, response = responses.popitem()
        name = self.scoring if isinstance(self.scoring, str) else ""
        if (losses := row_losses(model, method, y, response, name)) is None:
            return Evaluation(score)
        is_constant = bool((response == response[0]).all())
        return Evaluation(score, influence(losses, params.get("sample_weight", 1)), is_constant)

    def score_ideal(self, X: Any, y: Any, params: dict) -> float:
        """The score of predictions without a mistake."""
        ideal = IdealClassifier(y) if self.classifier else IdealRegressor(y)
        return self.call_scorer(ideal, X, y, params)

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
