"""Cheap models that show what can be reached on the same rows, and what guessing reaches."""

from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import Pipeline

from .encoding import Encoder
from .warning_log import record_warnings

GUESSES = ("usual", "rare")
_MAX_OUTPUTS = 100  # classes or targets: every node of a tree holds a number for each


def split_model(estimator: Any) -> tuple[list[Any], Any]:
    """The steps that prepare the features, and the model that they lead to.

    It looks inside wrappers, such as a search or a ``TransformedTargetRegressor``.
    """
    if isinstance(estimator, Pipeline):
        *own, last = (step for _, step in estimator.steps)
        steps, model = split_model(last)
        return [step for step in own if hasattr(step, "transform")] + steps, model
    params = estimator.get_params(deep=False) if hasattr(estimator, "get_params") else {}
    for name in ("regressor", "estimator"):
        if hasattr(inner := params.get(name), "fit"):
            return split_model(inner)
    return [], estimator


class _Reference(BaseEstimator):
    """A model that needs no tuning, behind the user's own preprocessing ``steps``.

    ``kind`` is "flexible" or "simple", or one of the ``GUESSES``: always the usual answer, or
    always the rarest class.
    """

    # With routing on, weights reach the scorer only if the user's model asks for that.
    __metadata_request__fit = {"sample_weight": True}  # noqa: RUF012
    __metadata_request__score = {"sample_weight": False}  # noqa: RUF012

    def __init__(self, kind: str, steps: Any = (), random_state: int | None = None) -> None:
        self.kind = kind
        self.steps = steps
        self.random_state = random_state

    def _columns_of(self, y: np.ndarray) -> np.ndarray:
        """The target as columns of numbers."""
        return y.reshape(len(y), -1).astype(float)

    def _make_model(self, X: np.ndarray, y: np.ndarray) -> Any:
        raise NotImplementedError

    def _make_forest(self, cls: type, X: np.ndarray) -> Any:
        return cls(
            int(np.clip(len(X) // 20, 10, 30)),  # on few rows, a tree's cost is all overhead
            max_depth=30,  # splits on rare words peel off a few rows at a time
            min_samples_leaf=3,
            max_features=min(X.shape[1], 25),
            random_state=self.random_state,
        )

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **_: Any) -> Self:
        """Fit the steps and the model. Other metadata is meant for the user's model."""
        self.steps_ = clone(list(self.steps))
        for step in self.steps_:
            can_fuse = hasattr(step, "fit_transform")  # which may cross-fit, and so differ
            X = step.fit_transform(X, y) if can_fuse else step.fit(X, y).transform(X)
        y = y.toarray() if issparse(y) else np.asarray(y)
        y = y.ravel() if y.size == len(y) else y
        with record_warnings():  # the user can do nothing about these
            if self.kind in GUESSES:
                X = np.zeros((len(y), 1))
            elif (targets := self._columns_of(y)).shape[1] > _MAX_OUTPUTS:
                raise ValueError("There are too many outputs for a cheap model.")
            else:
                self.steps_.append(encoder := Encoder())
                X = encoder.fit_transform(X, targets)
            self.model_ = self._make_model(X, y).fit(X, y, sample_weight=sample_weight)
        return self

    def _ask(self, method: str, X: Any) -> Any:
        for step in self.steps_:
            X = step.transform(X)
        return getattr(self.model_, method)(X)

    def predict(self, X: Any) -> Any:
        """The predicted targets."""
        return self._ask("predict", X)


class ReferenceClassifier(ClassifierMixin, _Reference):
    """Extra trees, logistic regression, or one answer for every row."""

    def _columns_of(self, y: np.ndarray) -> np.ndarray:
        columns = y.reshape(len(y), -1).T
        return np.hstack([column[:, None] == np.unique(column) for column in columns])

    def _make_model(self, X: np.ndarray, y: np.ndarray) -> Any:
        if self.kind == "flexible":
            return self._make_forest(ExtraTreesClassifier, X)
        if self.kind == "simple":  # the more features, the less each is expected to tell
            return LogisticRegression(C=min(10 / X.shape[1], 1), max_iter=30)
        if self.kind == "usual":
            return DummyClassifier()
        labels, counts = np.unique(y, return_counts=True)
        # Of equal classes, the usual answer is the first, so this takes the last.
        return DummyClassifier(strategy="constant", constant=labels[::-1][[counts[::-1].argmin()]])

    @property
    def classes_(self) -> Any:
        """The class labels."""
        return self.model_.classes_

    def predict_proba(self, X: Any) -> Any:
        """The probability of each class."""
        return self._ask("predict_proba", X)


class ReferenceRegressor(RegressorMixin, _Reference):
    """Extra trees, ridge regression, or one answer for every row."""

    def _make_model(self, X: np.ndarray, y: np.ndarray) -> Any:
        if self.kind == "flexible":
            return self._make_forest(ExtraTreesRegressor, X)
        return RidgeCV(np.logspace(-2, 5, 8)) if self.kind == "simple" else DummyRegressor()
