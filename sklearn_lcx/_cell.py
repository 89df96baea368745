"""One cell: a candidate trained on one subsample and scored. This is what workers run."""

import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import learning_curve
from sklearn.utils import get_tags

from ._cache import Cache
from ._dataset import Dataset
from ._measurement import Cell, Measurement
from ._scoring import Scoring

_MIN_TRAIN_ROWS_SCORED = 1000
_LOSSES_KEPT = 2000


class Job(NamedTuple):
    """All that a worker needs for one cell, but the data.

    The first ``min_test_rows`` of ``test_rows`` are scored, and more if mistakes are rare.
    ``train_rows`` are in sampling order, and ``fit_rows`` in the order that the model sees.
    """

    cell: Cell
    estimator: Any
    scoring: Scoring
    train_rows: np.ndarray
    fit_rows: np.ndarray
    test_rows: np.ndarray
    min_test_rows: int
    key: Any


@dataclass
class _Trial(BaseEstimator):
    """The estimator and the scorer that ``learning_curve`` is given.

    Standing in for the candidate spares its metadata a second routing. Standing in for the
    scorer bounds the rows scored: it is called for the test rows, then the training rows.
    """

    job: Job
    data: Dataset
    model: Any = None
    n_test: int = 0
    row_losses: np.ndarray | None = None
    score_time: float = 0.0

    def __sklearn_clone__(self) -> "_Trial":
        return self

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.job.estimator)

    def fit(self, X: Any, y: Any = None) -> "_Trial":
        params = self.data.take_params(self.data.fit_params[self.job.cell.name], self.job.fit_rows)
        self.model = clone(self.job.estimator)
        self.model.fit(X, y, **params)
        return self

    def score_next(self, X: Any, y: Any = None) -> float:
        start = time.perf_counter()
        score = self._score_train() if self.n_test else self._score_test(X, y)
        self.score_time += time.perf_counter() - start
        return score

    def _score_test(self, X: Any, y: Any) -> float:
        job = self.job
        rows = job.test_rows[: job.min_test_rows]
        params = self.data.take_params(self.data.score_params, rows)
        score, losses = job.scoring.score(self.model, X, y, params)
        while len(rows) < min(job.scoring.test_rows_needed(score), len(job.test_rows)):
            rows = job.test_rows[: 4 * len(rows)]
            score, losses = job.scoring.score_rows(self.model, self.data, rows, job.fit_rows)
        if not np.isfinite(score):
            raise ValueError(f"The test score is {score}.")
        self.n_test, self.row_losses = len(rows), losses
        return score

    def _score_train(self) -> float:
        job = self.job
        is_accuracy = job.scoring.scorer == "accuracy"
        n_rows = max(_MIN_TRAIN_ROWS_SCORED, self.n_test // 4) if is_accuracy else self.n_test
        rows = job.train_rows[: max(n_rows, _MIN_TRAIN_ROWS_SCORED)]
        score, _ = job.scoring.score_rows(self.model, self.data, rows, job.fit_rows)
        return score if np.isfinite(score) else np.nan


def _measure(job: Job, data: Dataset) -> Measurement:
    trial = _Trial(job, data)
    _, train_score, test_score, fit_time, _ = learning_curve(
        trial,
        data.X,
        data.y,
        cv=[(job.fit_rows, job.test_rows[: job.min_test_rows])],
        train_sizes=[len(job.fit_rows)],
        scoring=_Trial.score_next,
        n_jobs=1,
        error_score="raise",
        return_times=True,
    )
    losses = None if trial.row_losses is None else trial.row_losses[:_LOSSES_KEPT].copy()
    return Measurement(
        job.cell,
        train_score.item(),
        test_score.item(),
        fit_time.item(),
        trial.score_time,
        trial.n_test,
        losses,
    )


@dataclass
class _WarningRecorder:
    """Records warnings for each thread, which ``catch_warnings`` alone cannot do safely.

    The first thread to start installs one hook for all, and the last to finish removes it.
    """

    _lock: Any = field(default_factory=threading.Lock)
    _caught: dict[int, list[list]] = field(default_factory=dict)

    def _install(self) -> None:
        self._context = warnings.catch_warnings()
        self._context.__enter__()
        show = warnings.showwarning

        def record(message: Any, category: type[Warning], *where: Any, **more: Any) -> None:
            if stack := self._caught.get(threading.get_ident()):
                stack[-1].append((category, str(message)))
            else:
                show(message, category, *where, **more)

        warnings.showwarning = record
        warnings.simplefilter("always")

    @contextmanager
    def record(self) -> Iterator[list[tuple[type[Warning], str]]]:
        thread, caught = threading.get_ident(), list[tuple[type[Warning], str]]()
        with self._lock:
            if not self._caught:
                self._install()
            self._caught.setdefault(thread, []).append(caught)
        try:
            yield caught
        finally:
            with self._lock:
                self._caught[thread].pop()
                if not self._caught[thread]:
                    del self._caught[thread]
                if not self._caught:
                    self._context.__exit__(None, None, None)


record_warnings = _WarningRecorder().record


def describe_exception(error: BaseException) -> str:
    """An exception as one message."""
    # learning_curve claims a bad parameter as its own, and keeps the original as the cause.
    if "of learning_curve must be" in str(error) and error.__cause__:
        error = error.__cause__
    return f"{type(error).__name__}: {error}"


def run_job(job: Job, data: Dataset, cache: Cache | None) -> Measurement:
    """Measure one cell. A failure is a result like any other."""

    def measure() -> Measurement:
        with record_warnings() as caught:
            measurement = _measure(job, data)
        return replace(measurement, warnings=tuple(dict.fromkeys(caught)))

    start = time.perf_counter()
    try:
        return replace(cache.get(job.key, measure), cell=job.cell) if cache else measure()
    except Exception as error:
        seconds = time.perf_counter() - start
        is_fatal = type(error).__name__ == "InvalidParameterError"  # its class is private
        cause = describe_exception(error)
        return Measurement(job.cell, fit_time=seconds, failure=cause, is_fatal=is_fatal)
