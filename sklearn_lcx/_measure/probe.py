"""One small fit whose outcome shows what no digest can: the files and services that code reads."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from numbers import Real
from typing import Any, NamedTuple

import joblib
import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline

from .cache import Cache
from .dataset import Dataset, fit_model
from .fingerprint import fingerprint
from .measurement import Cell, Measurement
from .sources import Sources
from .subsampling import Assessment
from .warning_log import record_warnings

# The number of threads changes the order of sums, and so the last digits of a result.
_TOLERANCE, _TOLERANCE_IN_FLOAT32 = 1e-9, 1e-5


class Outcome(NamedTuple):
    """Some arrays in brief: a digest of what is exact, and weighted sums of their floats."""

    exact: str
    sums: np.ndarray
    slack: np.ndarray

    @classmethod
    def of(cls, outputs: list[Any]) -> "Outcome":
        """Summarise arrays, frames and numbers."""
        exact: list[Any] = []
        sums, magnitudes, tolerance = [], [], _TOLERANCE
        for array in _arrays(outputs):
            if array.dtype.kind != "f" or not array.size:
                exact.append(repr(array.tolist()) if array.dtype.hasobject else array)
                continue
            if array.itemsize < 8:
                tolerance = _TOLERANCE_IN_FLOAT32
            table, is_finite = array.reshape(len(array), -1), np.isfinite(array)
            exact += [is_finite, str(array[~is_finite].tolist())]
            table = np.nan_to_num(table, posinf=0, neginf=0)
            weights = np.random.default_rng(0).uniform(-1, 1, len(table))
            sums.append(weights @ table)
            magnitudes.append(np.hypot.reduce(np.abs(table), dtype=float))
        return cls(joblib.hash(exact), np.concatenate(sums), tolerance * np.concatenate(magnitudes))

    def matches(self, other: "Outcome") -> bool:
        """Whether the two differ by no more than rounding."""
        return self.exact == other.exact and not any(abs(self.sums - other.sums) > self.slack)


def _arrays(outputs: Iterable[Any]) -> Iterator[np.ndarray]:
    for output in outputs:
        if sparse.issparse(output):
            matrix = output.tocoo()
            yield from (matrix.row, matrix.col, matrix.data)
        elif hasattr(output, "columns"):  # each column has its own type
            yield from (np.asarray(output[name]) for name in output.columns)
        elif isinstance(output, list | tuple) and all(hasattr(one, "shape") for one in output):
            yield from _arrays(output)  # such as the probabilities of several outputs
        elif isinstance(output, list | tuple):
            yield np.array(repr(output), object)
        else:
            yield np.atleast_1d(output)


def _estimators_in(value: Any, seen: set[int]) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for one in value:
            yield from _estimators_in(one, seen)
    elif hasattr(value, "get_params") and not isinstance(value, type) and id(value) not in seen:
        seen.add(id(value))
        yield value
        yield from _estimators_in([*getattr(value, "__dict__", {}).values()], seen)


def _responses(model: Any, X: Any) -> Iterator[Any]:
    """All that a model shows of itself, since a small fit may predict one class whatever it is."""
    for method in ("predict", "predict_proba", "decision_function", "transform"):
        with suppress(Exception):
            yield getattr(model, method)(X)
    for part in _estimators_in(model, set()):
        # A parameter that was read from a file may start to matter only on more rows.
        with suppress(Exception):
            settings = part.get_params(deep=False).values()
            yield np.array([one for one in settings if isinstance(one, Real)], float)
        if isinstance(part, Pipeline):
            with suppress(Exception):  # an inner pipeline may expect other columns
                features = X
                for _, step in part.steps[:-1]:
                    if hasattr(step, "transform"):
                        features = step.transform(features)
                        yield features.copy() if hasattr(features, "copy") else features


class Report(NamedTuple):
    """A probe's outcome, the variables that it added to, and the constants that it ran with.

    The last may differ from the caller's: a worker keeps a module as it first imported it.
    """

    outcome: Outcome
    logs: set[str]
    constants: list[tuple[str, str]]


class Probe(NamedTuple):
    """A job that fits and scores an estimator, and answers with a ``Report`` as its ``model``."""

    cell: Cell
    estimator: Any
    assessments: list[Assessment]

    def run(self, data: Dataset, cache: Cache | None) -> Measurement:
        """Whatever goes wrong is left for the candidate's cells to meet and report."""
        code, sources = (self.estimator, [one.scorer for one in self.assessments]), Sources()
        with record_warnings(), suppress(Exception):
            before = fingerprint(code, sources, follow_imports=True).counts
            outcome = Outcome.of(self._outputs(data))
            after = fingerprint(code, sources, follow_imports=True)
            logs = {name for name in before if after.counts.get(name, 0) > before[name]}
            constants = sorted(one for one in after.constants if one[0] not in logs)
            return Measurement(self.cell, model=Report(outcome, logs, constants))
        return Measurement(self.cell)

    def _outputs(self, data: Dataset) -> list[Any]:
        model, first = clone(self.estimator), self.assessments[0].rows
        train = first.fit

        def score(judged: Any, assessment: Assessment) -> float:
            scorer, rows, _ = assessment
            test = np.sort(rows.test)
            params = data.take_params(data.for_metric(scorer.label).score_params, test)
            return scorer.score(judged, *data.take(test, model, train), params, rows.unscored)

        params = data.take_params(data.fit_params[self.cell.name], train)
        fit_model(model, *data.take(train, model, train), params)
        outputs: list[Any] = [score(model, one) for one in self.assessments]
        outputs += _responses(model, data.take_features(np.sort(first.test), model, train))
        for one in self.assessments:
            if one.scorer.classifier and callable(one.scorer.scoring):
                with suppress(Exception):  # guesses make every kind of mistake that has a price
                    guesser = DummyClassifier(strategy="uniform", random_state=0)
                    outputs.append(score(guesser.fit(*data.take(train, model, train)), one))
        return outputs
