"""A stand-in for a fitted model, through which scikit-learn's scorers get its answers."""

from typing import Any

import numpy as np

from .proxy import Proxy


class Recorder(Proxy):
    """Passes for a model, and keeps its ``response`` and the name of the ``method`` behind it.

    The model seems not to know the ``unscored`` classes: to predict one is just a mistake.
    """

    def __init__(self, model: Any, y: Any, unscored: tuple = ()) -> None:
        super().__init__(model)
        self._y = y
        self._is_scored: Any = None
        if unscored and (is_hidden := np.isin(model.classes_, unscored)).any():
            self._is_scored = ~is_hidden
            self.classes_ = np.asarray(model.classes_)[~is_hidden]
        self.method = ""
        self.response: Any = None

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._model, name)
        if name not in ("predict", "predict_proba", "decision_function"):
            return found

        def respond(X: Any) -> Any:
            if self.method != name:
                response = found(X) if self._is_scored is None else self._hide(name, found(X))
                self.method, self.response = name, response
            return self.response

        respond.__name__ = name  # scikit-learn's scorers tell the methods apart by this
        return respond

    def _hide(self, method: str, response: Any) -> np.ndarray:
        if method == "predict":
            response, truth = np.ravel(response), np.ravel(self._y)
            wrong = np.where(truth == self.classes_[0], self.classes_[-1], self.classes_[0])
            return np.where(np.isin(response, self.classes_), response, wrong)
        kept = np.asarray(response)[:, self._is_scored]
        if method == "predict_proba":
            kept = kept.astype(float) + 1e-300
            return kept / kept.sum(axis=1, keepdims=True)
        return kept[:, 1] - kept[:, 0] if kept.shape[1] == 2 else kept
