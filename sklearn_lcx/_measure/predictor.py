"""A fitted model that is asked about rows by their numbers, and answers for each only once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .proxy import Proxy

_METHODS = ("predict", "predict_proba", "predict_log_proba", "decision_function", "score_samples")


class Predictor(Proxy):
    """Passes for a model whose ``X`` is an array of row numbers.

    ``prepare(rows)`` gives the model, or its last steps, and the input for some rows.
    """

    def __init__(self, model: Any, prepare: Callable[[np.ndarray], tuple[Any, Any]]) -> None:
        super().__init__(model)
        self._prepare = prepare
        self._by_row: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self._answers: dict[tuple[Any, bytes], Any] = {}

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._model, name)
        if name not in _METHODS:
            return found

        def respond(rows: np.ndarray) -> Any:
            return self._respond(name, rows)

        respond.__name__ = name  # scikit-learn's scorers tell the methods apart by this
        return respond

    def ask(self, key: Any, rows: np.ndarray, question: Callable[[Any, Any], Any]) -> Any:
        """``question(model, X)`` for the real model and input, once for each key and rows."""
        if (entry := (key, rows.tobytes())) not in self._answers:
            self._answers[entry] = question(*self._prepare(rows))
        return self._answers[entry]

    def _respond(self, method: str, rows: np.ndarray) -> Any:
        def call(model: Any, X: Any) -> Any:
            return getattr(model, method)(X)

        known, responses = self._by_row.get(method, (rows[:0], np.zeros(0)))
        if len(new := np.setdiff1d(rows, known)):
            response = self.ask(method, new, call)
            # Such as the probabilities of several outputs: it cannot be cut into rows.
            if not (isinstance(response, np.ndarray) and response.shape[:1] == new.shape):
                return self.ask(method, rows, call)
            responses = np.concatenate([responses, response]) if len(known) else response
            known = np.concatenate([known, new])
            self._by_row[method] = known, responses
        order = known.argsort(kind="stable")
        return responses[order[np.searchsorted(known, rows, sorter=order)]]
