"""A model that makes no mistake, to learn the perfect score of a user's own scorer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin


class _Ideal(BaseEstimator):
    def __init__(self, y: Any) -> None:
        self.y = y

    def fit(self, X: Any, y: Any) -> Self:
        """Nothing is left to learn."""
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The targets."""
        return np.asarray(self.y)


class IdealRegressor(RegressorMixin, _Ideal):
    """Answers with the targets that it was given."""

    score = None  # the real model's could be any metric


class IdealClassifier(ClassifierMixin, _Ideal):
    """Answers with the labels that it was given, and is sure of them."""

    score = None

    @property
    def classes_(self) -> np.ndarray:
        """The distinct labels."""
        return np.unique(self.y)

    def predict_proba(self, X: Any) -> np.ndarray:
        """1 for each row's label, and 0 for the others."""
        return (np.ravel(self.y)[:, None] == self.classes_).astype(float)

    def decision_function(self, X: Any) -> np.ndarray:
        """1 for each row's label, and -1 for the others; one column for two classes."""
        confidence = 2 * self.predict_proba(X) - 1
        return confidence[:, 1] if len(self.classes_) == 2 else confidence


def ideal_model(y: Any, *, classifier: bool) -> _Ideal:
    """A model that predicts ``y``."""
    return IdealClassifier(y) if classifier else IdealRegressor(y)
