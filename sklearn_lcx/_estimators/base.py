"""What the curve, the selectors and the search share as scikit-learn estimators."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_scalar, get_tags
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from .._forecast.metric import Metric
from .._forecast.text import as_html
from .._measure.dataset import Dataset, build_router, make_dataset, route_score_params
from .._measure.engine import Engine
from .._measure.scoring import Scorer
from .._measure.several import resolve_scorers


def _model_has(method: str) -> Callable[["MeasuringEstimator"], bool]:
    def check(self: "MeasuringEstimator") -> bool:
        if not self.refit:
            raise AttributeError(f"{method} needs refit=True.")
        fitted = getattr(self, self._model_attribute, None)
        models = self._estimators_to_expect() if fitted is None else [fitted]
        return all(hasattr(model, method) for model in models)

    return check


def delegate(method: str, returns: str) -> Any:
    """A method that the refitted estimator answers, if it has it."""

    def call(self: "MeasuringEstimator", X: Any) -> Any:
        return getattr(self._model, method)(X)

    call.__name__ = call.__qualname__ = method
    call.__doc__ = f"""Call ``{method}`` on the refitted estimator, if it has that method.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows, in any form that the estimator takes.

        Returns
        -------
        ndarray
            {returns}
        """
    return available_if(_model_has(method))(call)


class MeasuringEstimator(MetaEstimatorMixin, BaseEstimator):
    """Measures some estimators, and then acts as the one that it refitted."""

    _model_attribute: str
    _scorer: Scorer
    _metric: Metric
    _growth = ""  # what a larger size stands for

    def _given_estimators(self) -> Mapping[str, Any]:
        """The user's estimators by name; raises if they are not valid."""
        raise NotImplementedError

    def _named_estimators(self) -> Mapping[str, Any]:
        """The estimators to measure."""
        return self._given_estimators()

    def _estimators_to_expect(self) -> Iterable[Any]:
        """Before ``fit``, a method is there if all of these have it."""
        return self._named_estimators().values()

    def _estimators_if_valid(self) -> Mapping[str, Any]:
        try:
            return self._given_estimators()
        except (TypeError, ValueError):  # fit reports it; clone and repr must still work
            return {}

    def _summary(self) -> str:
        raise NotImplementedError

    def _start(
        self,
        estimators: Mapping[str, Any],
        X: Any,
        y: Any,
        params: dict[str, Any],
        scoring: Any,
        own_params: Mapping[str, dict[str, Any]] | None = None,
        **engine_options: Any,
    ) -> Engine:
        """Check the parameters and the data that all have, before any training."""
        check_scalar(self.verbose, "verbose", Integral, min_val=0)
        check_scalar(self.n_jobs, "n_jobs", (Integral, type(None)))
        self._check_random_state()
        if y is None and get_tags(self).target_tags.required:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        data = make_dataset(self, estimators, X, y, params, own_params or {})
        scorers = self._scorers(scoring, estimators, data)
        self._scorer = scorers[0]
        try:
            validate_data(self, data.X, skip_check_array=True)
        except TypeError:  # column names of mixed types: whether those will do is for the estimator
            validate_data(self, np.empty((0, data.X.shape[1])), skip_check_array=True)
        for stale in (self._model_attribute, "_metric", "refit_time_"):
            self.__dict__.pop(stale, None)
        engine = Engine(estimators, data, scorers, self, **engine_options)
        engine.warn_of_data()
        self._growth = engine.rows.describe_growth()
        return engine

    def _check_random_state(self) -> None:
        if not isinstance(self.random_state, Integral | np.random.RandomState | None):
            raise ValueError(f"random_state must be an int or None, got {self.random_state!r}.")

    def _scorers(self, scoring: Any, estimators: Mapping[str, Any], data: Dataset) -> list[Scorer]:
        """A scorer for each metric, the primary one first."""
        check_scalar(self.refit, "refit", (bool, np.bool_, str))
        scorers = resolve_scorers(scoring, self.perfect_score, self.refit, estimators, data)
        if isinstance(self.refit, str) and self.refit not in (scorers[0].label, scoring):
            raise ValueError(f"refit must be True, False or a metric's name, got {self.refit!r}.")
        return scorers

    def __sklearn_is_fitted__(self) -> bool:
        return "_metric" in vars(self)

    @property
    def _model(self) -> Any:
        check_is_fitted(self)
        if not hasattr(self, self._model_attribute):
            raise NotFittedError(f"This {type(self).__name__} was not fitted with refit=True.")
        return getattr(self, self._model_attribute)

    @property
    def classes_(self) -> np.ndarray:
        """The class labels of the refitted classifier."""
        return self._model.classes_

    predict = delegate("predict", "The predicted targets.")
    predict_proba = delegate("predict_proba", "The probability of each class.")
    predict_log_proba = delegate("predict_log_proba", "The log probability of each class.")
    decision_function = delegate("decision_function", "The confidence in each class.")

    @available_if(_model_has("fit"))
    def score(self, X: Any, y: Any = None, **params: Any) -> float:
        """Score the refitted estimator with ``scoring``, or with the primary one of its metrics.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows, in any form that the estimator takes.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs), default=None
            Their targets.
        **params : dict
            Metadata for the scorer, such as ``sample_weight``.

        Returns
        -------
        float
            The score; higher is better.
        """
        model, scorer = self._model, self._scorer
        params = route_score_params(self, params, None if scorer.is_entry else scorer.label)
        return scorer.call_scorer(model, X, y, params)

    def get_metadata_routing(self) -> MetadataRouter:
        """Get the routing of metadata to the estimators, the scorer and the splitter.

        Returns
        -------
        MetadataRouter
            The routing.
        """
        return build_router(self, self._named_estimators(), self.scoring, self.cv)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if not (estimators := list(self._estimators_if_valid().values())):
            return tags
        wrapped = [get_tags(estimator) for estimator in estimators]
        # Input will do if one estimator takes it: the others fail, and rank last.
        for name in ("sparse", "allow_nan", "pairwise"):
            setattr(tags.input_tags, name, any(getattr(t.input_tags, name) for t in wrapped))
        tags.input_tags.positive_only = all(t.input_tags.positive_only for t in wrapped)
        tags.target_tags.required |= any(t.target_tags.required for t in wrapped)
        tags.target_tags.multi_output = all(t.target_tags.multi_output for t in wrapped)
        if self.refit and {t.estimator_type for t in wrapped} in ({"classifier"}, {"regressor"}):
            tags.estimator_type = wrapped[0].estimator_type
            tags.classifier_tags = deepcopy(wrapped[0].classifier_tags)
            tags.regressor_tags = deepcopy(wrapped[0].regressor_tags)
        if tags.classifier_tags:
            multi_label = (t.classifier_tags and t.classifier_tags.multi_label for t in wrapped)
            tags.classifier_tags.multi_label = all(multi_label)
        return tags

    def __str__(self) -> str:
        if not self.__sklearn_is_fitted__():
            return repr(self)
        return "\n".join(filter(None, [self._summary(), self._growth]))

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        """Put the summary above scikit-learn's diagram in a notebook."""
        bundle = super()._repr_mimebundle_(**kwargs)
        if self.__sklearn_is_fitted__():
            bundle["text/plain"] = str(self)
            bundle["text/html"] = as_html(str(self)) + bundle.get("text/html", "")
        return bundle
