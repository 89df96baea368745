"""One cell: a candidate trained on one subsample and scored. This is what workers run."""

import time
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from joblib import parallel_config
from joblib.parallel import get_active_backend
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import learning_curve
from sklearn.utils import get_tags

from .cache import Cache
from .dataset import Dataset
from .measurement import Cell, Measurement
from .scoring import Evaluation, Scorer
from .sharing import CopyError, Prefix, SharedFit, StepStore
from .warning_log import record_warnings

_MIN_TRAIN_ROWS_SCORED = 1000


class Job(NamedTuple):
    """All that a worker needs for one cell, but the data.

    The first ``min_test_rows`` of ``test_rows`` are scored and, unless the cell is to be
    compared with others, more if mistakes are rare.
    ``train_rows`` are in sampling order, and ``fit_rows`` in the order that the model sees.
    ``prefix`` stands for the leading steps that other candidates have too, kept in ``store``.
    """

    cell: Cell
    estimator: Any
    scorer: Scorer
    train_rows: np.ndarray
    fit_rows: np.ndarray
    test_rows: np.ndarray
    min_test_rows: int
    key: Any
    prefix: Prefix
    store: StepStore

    def run(self, data: Dataset, cache: Cache | None) -> Measurement:
        """Measure the cell. A failure is a result like any other."""
        return _run(self, data, cache)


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
    test: Evaluation = field(default_factory=lambda: Evaluation(np.nan))
    score_time: float = 0.0
    shared: SharedFit | None = None
    saved_in_fit: float = 0.0

    def __sklearn_clone__(self) -> "_Trial":
        return self

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.job.estimator)

    def fit(self, X: Any, y: Any = None) -> "_Trial":
        job, data = self.job, self.data
        params = data.take_params(data.fit_params[job.cell.name], job.fit_rows)
        if job.prefix:
            shared = SharedFit(job.store, job.prefix, job.fit_rows, job.cell.repeat)
            private = not job.scorer.only_predicts
            try:
                self.model = shared.fit(job.estimator, X, y, params, private=private)
                self.shared, self.saved_in_fit = shared, shared.seconds_saved
                return self
            except CopyError:  # start again, on rows that no step has altered
                X, y = data.take(job.fit_rows, job.estimator, job.fit_rows)
        self.model = clone(job.estimator)
        self.model.fit(X, y, **params)
        return self

    def _arguments(self, rows: np.ndarray, X: Any = None, y: Any = None) -> tuple:
        """What the scorer needs for some rows. ``X`` and ``y`` are those rows, if at hand."""
        data, model = self.data, self.model
        take = partial(data.take_features, rows, model, self.job.fit_rows)
        if self.shared:
            try:
                model, X = self.shared.transform(model, rows, take if X is None else lambda: X)
            except CopyError:
                X = None  # a step may have altered it
        X, y = take() if X is None else X, data.take_targets(rows) if y is None else y
        return model, X, y, data.take_params(data.score_params, rows)

    def score_next(self, X: Any, y: Any = None) -> float:
        start = time.perf_counter()
        score = self._score_train() if self.n_test else self._score_test(X, y)
        self.score_time += time.perf_counter() - start
        return score

    def _score_test(self, X: Any, y: Any) -> float:
        job, scorer = self.job, self.job.scorer
        rows = job.test_rows[: job.min_test_rows]
        if job.cell.n_test:
            self.test = scorer.evaluate(*self._arguments(rows, X, y))
        else:
            score = scorer.score(*self._arguments(rows, X, y))
            while len(rows) < min(scorer.test_rows_needed(score), len(job.test_rows)):
                rows = job.test_rows[: 4 * len(rows)]
                score = scorer.score(*self._arguments(rows))
            self.test = Evaluation(score)
        if not np.isfinite(self.test.score):
            raise ValueError(f"The test score is {self.test.score}.")
        self.n_test = len(rows)
        return self.test.score

    def _score_train(self) -> float:
        job = self.job
        n_rows = self.n_test // 4 if job.scorer.scoring == "accuracy" else self.n_test
        n_rows = job.min_test_rows // 4 if job.cell.n_test else max(n_rows, _MIN_TRAIN_ROWS_SCORED)
        score = job.scorer.score(*self._arguments(job.train_rows[:n_rows]))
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
    saved = trial.shared.seconds_saved if trial.shared else 0.0
    return Measurement(
        job.cell,
        train_score.item(),
        test_score.item(),
        fit_time.item() + trial.saved_in_fit,
        trial.score_time + saved - trial.saved_in_fit,
        trial.n_test,
        trial.test.influence,
        trial.test.is_constant,
        shared_time=saved,
    )


def describe_exception(error: BaseException) -> str:
    """An exception as one message."""
    # learning_curve claims a bad parameter as its own, and keeps the original as the cause.
    if "of learning_curve must be" in str(error) and error.__cause__:
        error = error.__cause__
    return f"{type(error).__name__}: {error}"


def dask_client() -> Any:
    """The client behind joblib's active back end, if that is dask."""
    return getattr(get_active_backend()[0], "client", None)


def _run(job: Job, data: Dataset, cache: Cache | None) -> Measurement:
    def measure() -> Measurement:
        # Even at n_jobs=1, dask would run learning_curve's fit elsewhere, and lose the trial.
        here = parallel_config("threading") if dask_client() else nullcontext()
        with here, record_warnings() as caught:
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
    finally:
        if job.prefix:
            job.store.end_cell()
