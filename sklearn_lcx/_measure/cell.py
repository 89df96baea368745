"""One cell: a candidate trained on one subsample and scored. This is what workers run."""

import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from joblib import parallel_config
from joblib.parallel import get_active_backend
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import learning_curve
from sklearn.utils import Tags, get_tags

from .assess import assess
from .cache import Cache
from .dataset import Dataset, fit_model
from .measurement import Cell, Measurement
from .predictor import Predictor
from .scoring import ScoringError
from .sharing import CopyError, Prefix, SharedFit, StepStore
from .subsampling import Assessment
from .warning_log import record_warnings


class Job(NamedTuple):
    """All that a worker needs for one cell, but the data.

    There is an assessment for each metric, the primary one first. All have the same fit rows.
    ``prefix`` stands for the leading steps that other candidates have too, kept in ``store``.
    """

    cell: Cell
    estimator: Any
    assessments: list[Assessment]
    key: Any
    prefix: Prefix
    store: StepStore
    keeps_exception: bool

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
    """One model, fitted by ``learning_curve``."""

    def __init__(self, job: Job, data: Dataset) -> None:
        self.job, self.data, self.rows = job, data, job.assessments[0].rows
        self.model: Any = None
        self.shared: SharedFit | None = None

    @property
    def seconds_saved(self) -> float:
        return self.shared.seconds_saved if self.shared else 0.0

    def fit(self) -> float:
        """Fit the model, and return the seconds that it took."""
        rows = self.rows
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
        job, data, rows = self.job, self.data, self.rows.fit
        y, params = data.take_targets(rows), data.take_params(data.fit_params[job.cell.name], rows)
        if job.prefix:
            shared = SharedFit(job.store, job.prefix, rows, job.cell.repeat)
            private = not all(one.scorer.only_predicts for one in job.assessments)
            try:
                self.model = shared.fit(model, X, y, params, private=private)
                self.shared = shared
                return
            except CopyError:  # start again, on rows that no step has altered
                model, (X, y) = clone(job.estimator), data.take(rows, job.estimator, rows)
        self.model = fit_model(model, X, y, params)

    def model_and_input(self, rows: np.ndarray) -> tuple[Any, Any]:
        take = partial(self.data.take_features, rows, self.model, self.rows.fit)
        if self.shared:
            with suppress(CopyError):
                return self.shared.transform(self.model, rows, take)
        return self.model, take()


def _measure(job: Job, data: Dataset) -> Measurement:
    trial = _Trial(job, data)
    fit_time = trial.fit()
    saved_in_fit, start = trial.seconds_saved, time.perf_counter()
    model, found = Predictor(trial.model, trial.model_and_input), {}
    for assessment in job.assessments:
        label = assessment.scorer.label
        try:
            found[label] = assess(job.cell, model, assessment, data.for_metric(label))
        except Exception as error:  # the other metrics may still be known
            found[label] = _failure(job, error)
    times: dict[str, Any] = {
        "fit_time": fit_time + saved_in_fit,
        "score_time": time.perf_counter() - start + trial.seconds_saved - saved_in_fit,
        "shared_time": trial.seconds_saved,
    }
    others = {label: replace(one, **times) for label, one in found.items()}
    return replace(others.pop(job.assessments[0].scorer.label), others=others)


def _failure(job: Job, error: Exception) -> Measurement:
    is_fatal = _is_invalid_parameter(error) or isinstance(error, ScoringError)
    failure = Measurement(job.cell, failure=describe_exception(error), is_fatal=is_fatal)
    if job.keeps_exception:
        with suppress(Exception):  # one that cannot travel would break the pool
            cloudpickle.loads(cloudpickle.dumps(_original(error)))
            return replace(failure, exception=_original(error))
    return failure


def _is_invalid_parameter(error: BaseException | None) -> bool:
    return type(error).__name__ == "InvalidParameterError"  # its class is private


def _original(error: Any) -> Any:
    """``learning_curve`` claims a bad parameter as its own, and keeps the original as the cause."""
    is_claimed = _is_invalid_parameter(error) and _is_invalid_parameter(error.__cause__)
    return error.__cause__ if is_claimed else error


def describe_exception(error: BaseException) -> str:
    """An exception as one message."""
    error = _original(error)
    return f"{type(error).__name__}: {error}"


def dask_client() -> Any:
    """The client behind joblib's active back end, if that is dask."""
    return getattr(get_active_backend()[0], "client", None)


class _UnscoredError(Exception):
    """Carries a measurement past the cache, which must not keep a failure."""


def _run(job: Job, data: Dataset, cache: Cache | None) -> Measurement:
    def measure() -> Measurement:
        # Even at n_jobs=1, dask would run learning_curve's fit elsewhere, and lose the trial.
        here = parallel_config("threading") if dask_client() else nullcontext()
        with here, record_warnings() as caught:
            measurement = _measure(job, data)
        if not all(one.failure for one in measurement.by_metric):
            measurement = replace(measurement, warnings=tuple(dict.fromkeys(caught)))
        if any(one.failure for one in measurement.by_metric):
            raise _UnscoredError(measurement)
        return measurement

    start = time.perf_counter()
    try:
        found = cache.get(job.key, measure) if cache else measure()
        # It may have been stored under another name.
        others = {label: replace(one, cell=job.cell) for label, one in found.others.items()}
        return replace(found, cell=job.cell, others=others)
    except _UnscoredError as error:
        return error.args[0]
    except Exception as error:
        return replace(_failure(job, error), fit_time=time.perf_counter() - start)
    finally:
        if job.prefix:
            job.store.end_cell()
