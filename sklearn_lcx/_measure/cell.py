"""One cell: a candidate trained on one subsample and scored. This is what workers run."""

import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from joblib import parallel_config
from joblib.parallel import get_active_backend
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import learning_curve
from sklearn.utils import Tags, get_tags

from .cache import Cache
from .dataset import Dataset
from .influence import block_shares
from .measurement import MIN_TEST_ROWS, Cell, Measurement
from .precision import is_precise
from .scoring import Evaluation, Scorer
from .sharing import CopyError, Prefix, SharedFit, StepStore
from .subsampling import Sample
from .warning_log import record_warnings

_MIN_TRAIN_ROWS_SCORED = 1000


class Job(NamedTuple):
    """All that a worker needs for one cell, but the data.

    The first ``min_test_rows`` of the test rows are scored, and more while the score is rough.
    ``prefix`` stands for the leading steps that other candidates have too, kept in ``store``.
    """

    cell: Cell
    estimator: Any
    scorer: Scorer
    rows: Sample
    min_test_rows: int
    key: Any
    prefix: Prefix
    store: StepStore

    def run(self, data: Dataset, cache: Cache | None) -> Measurement:
        """Measure the cell. A failure is a result like any other."""
        return _run(self, data, cache)


class _Learner(BaseEstimator):
    """An estimator, with the function that fits it on some rows, their targets and metadata."""

    def __init__(self, estimator: Any, train: Callable[[Any, Any], None]) -> None:
        self.estimator = estimator
        self.train = train

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)

    def fit(self, X: Any, y: Any = None) -> "_Learner":
        self.train(self.estimator, X)
        return self


class _Trial:
    """One model: fitted by ``learning_curve``, then scored on no more rows than it needs."""

    def __init__(self, job: Job, data: Dataset) -> None:
        self.job, self.data = job, data
        self.model: Any = None
        self.shared: SharedFit | None = None

    @property
    def seconds_saved(self) -> float:
        return self.shared.seconds_saved if self.shared else 0.0

    def fit(self) -> float:
        """Fit the model, and return the seconds that it took."""
        rows = self.job.rows
        *_, fit_times, _ = learning_curve(
            # clone would copy a bound method's object, and the data with it.
            _Learner(self.job.estimator, lambda model, X: self._train(model, X)),
            self.data.X,
            None,  # it would refuse a sparse y, as it would route metadata a second time
            cv=[(rows.fit, rows.test[:1])],
            train_sizes=[len(rows.fit)],
            scoring=lambda *_: 0.0,  # it would score every training row
            n_jobs=1,
            error_score="raise",
            return_times=True,
        )
        return fit_times.item()

    def _train(self, model: Any, X: Any) -> None:
        job, data, rows = self.job, self.data, self.job.rows.fit
        y, params = data.take_targets(rows), data.take_params(data.fit_params[job.cell.name], rows)
        if job.prefix:
            shared = SharedFit(job.store, job.prefix, rows, job.cell.repeat)
            try:
                self.model = shared.fit(model, X, y, params, private=not job.scorer.only_predicts)
                self.shared = shared
                return
            except CopyError:  # start again, on rows that no step has altered
                model, (X, y) = clone(job.estimator), data.take(rows, job.estimator, rows)
        model.fit(X, y, **params)
        self.model = model

    def _model_and_input(self, rows: np.ndarray) -> tuple[Any, Any]:
        take = partial(self.data.take_features, rows, self.model, self.job.rows.fit)
        if self.shared:
            with suppress(CopyError):
                return self.shared.transform(self.model, rows, take)
        return self.model, take()

    def _targets_and_params(self, rows: np.ndarray) -> tuple[Any, dict[str, Any]]:
        return self.data.take_targets(rows), self.data.take_params(self.data.score_params, rows)

    def score_test(self) -> tuple[Evaluation, int]:
        """Score ever more test rows, each predicted once. Return the outcome and their number."""
        scorer, rows = self.job.scorer, self.job.rows
        done, found, n_rows = np.zeros(0, int), Evaluation(np.nan), self.job.min_test_rows
        while True:
            new = len(done) + np.argsort(rows.test[len(done) : n_rows])
            done, n_rows = np.concatenate([done, new]), 4 * n_rows
            found = scorer.evaluate(
                *self._model_and_input(rows.test[new]),
                *self._targets_and_params(rows.test[done]),
                blocks=rows.blocks[done],
                unscored=rows.unscored,
                earlier=found.response,
            )
            can_go_on = len(done) < len(rows.test) and found.response is not None
            if not can_go_on or is_precise(scorer, found, len(done)):
                break
        if not np.isfinite(found.score):
            raise ValueError(f"The test score is {found.score}.")
        return found, len(done)

    def _score(self, rows: np.ndarray) -> float:
        arguments = *self._model_and_input(rows), *self._targets_and_params(rows)
        return self.job.scorer.score(*arguments, self.job.rows.unscored)

    def _is_sum(self, rows: np.ndarray, score: float) -> bool:
        """Whether the scores of two halves of the rows add up to that of the whole."""
        with record_warnings(), suppress(Exception):  # a half may be too small for the scorer
            halves = sum(self._score(half) for half in np.array_split(rows, 2))
            return bool(np.isclose(halves, score, rtol=1e-4, atol=0))
        return False

    def score_train(self, n_test: int) -> float:
        """The training score, on the scale of a test score on so many rows."""
        job, scorer = self.job, self.job.scorer
        if not scorer.allows_sampling:
            n_rows = n_test
        elif job.cell.n_test:
            n_rows = max(job.min_test_rows, MIN_TEST_ROWS) // 4
        else:
            n_rows = n_test // 4 if scorer.name == "accuracy" else n_test
            n_rows = max(n_rows, _MIN_TRAIN_ROWS_SCORED)
        rows = np.sort(job.rows.train[:n_rows])
        score = self._score(rows) if len(rows) else np.nan
        if not scorer.allows_sampling and 1 < len(rows) < n_test and self._is_sum(rows, score):
            score *= n_test / len(rows)
        return score if np.isfinite(score) else np.nan

    def block_shares(self, n_test: int) -> np.ndarray | None:
        """See ``Measurement``."""
        rows = self.job.rows
        if not rows.is_clustered:
            return None
        params = self.data.take_params(self.data.score_params, rows.test[:n_test])
        return block_shares(rows.blocks[:n_test], params.get("sample_weight", 1))


def _measure(job: Job, data: Dataset) -> Measurement:
    trial = _Trial(job, data)
    fit_time = trial.fit()
    saved_in_fit, start = trial.seconds_saved, time.perf_counter()
    test, n_test = trial.score_test()
    train_score = trial.score_train(n_test)
    return Measurement(
        job.cell,
        train_score,
        test.score,
        fit_time + saved_in_fit,
        time.perf_counter() - start + trial.seconds_saved - saved_in_fit,
        n_test,
        test.influence,
        test.is_constant,
        shared_time=trial.seconds_saved,
        block_shares=trial.block_shares(n_test),
        error=job.scorer.error_of(test.score),
    )


def _is_invalid_parameter(error: BaseException | None) -> bool:
    return type(error).__name__ == "InvalidParameterError"  # its class is private


def describe_exception(error: BaseException) -> str:
    """An exception as one message."""
    # learning_curve claims a bad parameter as its own, and keeps the original as the cause.
    if _is_invalid_parameter(error) and _is_invalid_parameter(error.__cause__):
        error = error.__cause__ or error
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
        cause, is_fatal = describe_exception(error), _is_invalid_parameter(error)
        return Measurement(job.cell, fit_time=seconds, failure=cause, is_fatal=is_fatal)
    finally:
        if job.prefix:
            job.store.end_cell()
