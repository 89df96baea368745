"""Score a fitted model, and find how each row moved the score."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_classifier, is_regressor
from sklearn.metrics import check_scoring, get_scorer, log_loss, make_scorer, r2_score

from .._forecast.metric import Metric, named_metric, resolve_metric
from .ideal import ideal_model
from .influence import influence, row_losses
from .predictor import Predictor
from .recorder import Recorder
from .scorer_names import ESTIMABLE, MEANS, is_made_scorer, name_default_scoring, name_scorer


def _accuracy(y: np.ndarray, predicted: np.ndarray, sample_weight: Any = None) -> float:
    return float(np.average((y == predicted).all(axis=1), weights=sample_weight))


# A scorer object spends longer on checking its input than many models spend on predicting.
_DIRECT = {"accuracy": _accuracy, "r2": r2_score}


class ScoringError(ValueError):
    """The scorer cannot be used, at any size."""


class Evaluation(NamedTuple):
    """A score, what the model's ``response`` showed (see ``Measurement``), and that array."""

    score: float
    influence: np.ndarray | None = None
    is_constant: bool = False
    response: np.ndarray | None = None


@dataclass(frozen=True)
class Scorer:
    """A scorer, and the metric that it measures where that is known.

    ``label`` is the user's name for it, if it is one of several. With ``is_entry``, the scorer
    returns a dict, of which that is a key. With ``is_open_ended``, it need not have a perfect
    score.
    """

    scoring: Any
    metric: Metric | None
    classifier: bool
    ideal_score: float | None = None
    label: str | None = None
    is_entry: bool = False
    is_open_ended: bool = False

    @classmethod
    def resolve(cls, scoring: Any, perfect_score: float | None, *estimators: Any) -> "Scorer":
        """The scorer of one metric, for some estimators."""
        estimator = max(estimators, key=is_classifier)  # some may not tell their kind
        check_scoring(estimator, scoring)
        if scoring is None and len(own := set(map(name_default_scoring, estimators))) == 1:
            scoring = own.pop()
        metric = named_metric(name := name_scorer(scoring))
        if isinstance(scoring, str) and metric and metric.is_bounded and is_regressor(estimator):
            raise ValueError(
                f"scoring={scoring!r} is for classifiers. For a regressor, pass a scorer such as "
                "'r2' or 'neg_mean_absolute_error'."
            )
        if perfect_score is not None:
            metric = resolve_metric(name or scoring, perfect_score)
        return cls(scoring, metric, is_classifier(estimator))

    def metric_of(self, scores: Any) -> Metric:
        """The metric, checked against the scores measured, or else inferred from them."""
        try:
            metric = self.metric or resolve_metric(
                self.scoring, None, scores, classifier=self.classifier, ideal_score=self.ideal_score
            )
        except ValueError:
            if not self.is_open_ended:
                raise
            # Such as a log-likelihood. The best is given an error as large as itself, which is
            # what it would have if it were negative.
            ceiling = 2 * np.nanmax(np.append(scores, 1))
            metric = resolve_metric(self.scoring, ceiling)
        metric.check_range(scores)
        return metric

    def error_of(self, score: float) -> float:
        """A score's shortfall from perfect, as far as that can be told before all are in."""
        perfect = self.metric.perfect_score if self.metric else self.ideal_score
        return (float(score > 0) if perfect is None else perfect) - score

    @cached_property
    def name(self) -> str:
        """The name that scikit-learn has for it; empty if there is none."""
        return name_scorer(self.scoring)

    @property
    def is_mean(self) -> bool:
        """Whether it is known to be a plain mean over the rows."""
        return self.name.startswith(MEANS)

    @property
    def allows_sampling(self) -> bool:
        """Whether its score on a sample is known to estimate its score on all the rows."""
        return self.name.startswith(ESTIMABLE)

    @property
    def only_predicts(self) -> bool:
        """Whether it is scikit-learn's own, which asks a model for nothing but predictions."""
        return isinstance(self.scoring, str) or is_made_scorer(self.scoring)

    def score(self, model: Any, X: Any, y: Any, params: dict, unscored: tuple = ()) -> float:
        """Score a model on some rows, which hold none of the ``unscored`` classes."""
        if unscored and self.only_predicts:
            model = Recorder(model, y, unscored)
        direct = _DIRECT.get(self.scoring) if isinstance(self.scoring, str) else None
        # Only a classifier is sure to predict labels, which accuracy would have to check.
        if direct and not issparse(y) and self.classifier == (direct is _accuracy):
            y, predicted = (np.asarray(a).reshape(len(a), -1) for a in (y, model.predict(X)))
            return float(direct(y, predicted, **params))
        return self.call_scorer(model, X, y, params)

    def evaluate(
        self,
        model: Any,
        X: Any,
        y: Any,
        params: dict,
        *,
        blocks: np.ndarray | None = None,
        unscored: tuple = (),
    ) -> Evaluation:
        """Score a model, and find how each block of rows moved the score."""
        # A scorer of the user's own may look at anything, so it gets the model itself.
        recorder = Recorder(model, y, unscored)
        score = self.score(recorder if self.only_predicts else model, X, y, params)
        if not recorder.method and y is not None and hasattr(model, "predict"):
            recorder.predict(X)
        response = recorder.response
        if not isinstance(response, np.ndarray):
            return Evaluation(score)
        if (losses := row_losses(recorder, recorder.method, y, response, self.name)) is None:
            return Evaluation(score, response=response)
        shifts = influence(losses, params.get("sample_weight", 1), blocks)
        return Evaluation(score, shifts, bool((response == response[0]).all()), response)

    def score_ideal(self, X: Any, y: Any, params: dict) -> float:
        """The score of predictions without a mistake."""
        return self.call_scorer(ideal_model(y, classifier=self.classifier), X, y, params)

    def call_scorer(self, model: Any, X: Any, y: Any, params: dict) -> float:
        """The score, from scikit-learn's own scorer or the user's."""
        call = partial(self.answer, y=y, params=params)
        if isinstance(model, Predictor) and not self.only_predicts:
            # All the entries of a dict come from one call.
            answer = model.ask((self.label,) * (not self.is_entry), X, call)
        else:
            answer = call(model, X)
        if isinstance(answer, Mapping) != self.is_entry:
            raise ScoringError(
                f"scoring returned {answer!r}. It must always return a number, or else always a "
                "dict, of which refit names the primary metric."
            )
        return float(answer[self.label] if self.is_entry else answer)

    def answer(self, model: Any, X: Any, y: Any, params: dict) -> Any:
        """Whatever the scorer returns."""
        scorer = check_scoring(model) if self.scoring is None else get_scorer(self.scoring)
        if self.name == "neg_log_loss" and np.ndim(y) == 1:  # the rows may lack a rare class
            options = {"greater_is_better": False, "response_method": "predict_proba"}
            scorer = make_scorer(log_loss, labels=model.classes_, **options)
        arguments = (model, X) if y is None else (model, X, y)
        try:
            return scorer(*arguments, **params)
        except TypeError as error:  # a scorer does not tell in public whether it takes weights
            if "sample_weight" not in params or "sample_weight" not in str(error):
                raise
        warnings.warn("The scorer takes no sample_weight, so scores are unweighted.", stacklevel=2)
        return scorer(*arguments)
