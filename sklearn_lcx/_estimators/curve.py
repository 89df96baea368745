"""Measure a learning curve and extrapolate it."""

from collections.abc import Callable, Mapping
from inspect import signature
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_scalar
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.validation import check_is_fitted

from .._forecast.fit import MIN_SIZES, check_method, fit_observed, observe
from .._forecast.text import rows
from .._measure.dataset import build_router, check_estimator_instance
from .._measure.engine import describe_failures, warn_of_failures
from .._measure.measurement import Cell, MeasurementError, tabulate
from .._measure.pooling import effective_test_rows
from .._state import stored
from .base import MeasuringEstimator
from .diagnosis import Diagnosis
from .law import PowerLaw, as_power_law
from .references import (
    choose_references,
    estimators_of,
    gather_evidence,
    given_only,
    measure_references,
)


def _ask_law(method: Callable) -> Any:
    """A method of the curve that is answered by its law."""

    def call(self: "PowerLawLearningCurve", *args: Any, **kwargs: Any) -> Any:
        check_is_fitted(self)
        return method(self.law_, *args, **kwargs)

    call.__name__ = call.__qualname__ = method.__name__
    call.__doc__ = method.__doc__
    call.__signature__ = signature(method)  # type: ignore[attr-defined]
    return call


@stored
class PowerLawLearningCurve(MeasuringEstimator):
    """Measure an estimator on small subsamples, and forecast its error with more data.

    The test error is modelled as ``a + b / n**alpha`` at ``n`` training rows. An *error* is
    the scorer's shortfall from its perfect score.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn estimator or pipeline. An unset ``random_state`` is seeded.
    train_sizes : array-like of shape (n_sizes,), default=None
        Three or more numbers of rows, or fractions of a training split. By default five
        doubling sizes, up to an eighth of the rows but at least 2,000 rows and 200 groups. Small
        data, and data in time order, go up to the whole split.
    n_repeats : int, default=None
        Subsamples at each size. They take the splits in turn; by default one for each split.
    cv : int, cross-validation splitter or iterable of splits, default=None
        None or an int gives shuffled folds (five by default), stratified for a classifier and
        by group if ``fit`` gets ``groups``. For rows in time order, pass a
        :class:`~sklearn.model_selection.TimeSeriesSplit`: each fit then trains on the latest rows
        before its test rows.
    scoring : str or callable, default=None
        A scikit-learn scorer. By default, the estimator's ``score`` method. One that is not
        known to be a mean, or like one, is given whole test sets.
    perfect_score : float, default=None
        The score of a model that makes no mistake. By default a callable ``scoring`` is shown
        flawless predictions to find it. If it needs more than predictions, it is taken to have 0
        if its scores are all negative, and otherwise 1.
    method : {"prior", "cortes"}, default="prior"
        How the law is fitted: see :func:`fit_power_law`.
    reference : "auto", estimator or None, default="auto"
        What :meth:`diagnose` compares with. "auto" fits extra trees and a linear model after the
        estimator's own preprocessing, on at most 10,000 rows in all. An estimator of your own gets
        ``X`` as it is, at the largest size. None fits nothing, and leaves the bias unjudged.
    refit : bool, default=False
        Whether to train on all the rows as well, so that the curve can predict.
    memory : str, path or joblib.Memory, default=None
        Where to keep finished fits, so that a second run does not repeat them.
    n_jobs : int, default=None
        Fits to run at once; -1 uses every core. It does not change the result.
    random_state : int, RandomState instance or None, default=None
        Seeds the splits, the subsamples and the estimator.
    verbose : int, default=0
        1 shows a progress bar.

    Attributes
    ----------
    law_ : PowerLaw
        The fitted law.
    asymptote_, amplitude_, exponent_ : float
        The law's ``a``, ``b`` and ``alpha``.
    train_sizes_ : ndarray of shape (n_sizes,)
        The sizes at which a fit succeeded.
    train_scores_, test_scores_ : ndarray of shape (n_sizes, n_repeats)
        The scores. NaN where a fit failed, or a split is shorter than the size.
    fit_times_, score_times_ : ndarray of shape (n_sizes, n_repeats)
        Seconds spent on fitting, and on scoring the test and training rows.
    failures_ : dict
        The cause of each failed fit, by ``(size, repeat)``.
    baseline_error_ : float or None
        The error of a model that ignores the features, if the scorer has a name.
    n_samples_ : int
        The number of rows passed to ``fit``.
    estimator_ : estimator
        The estimator trained on all the rows, with ``refit=True``.
    n_features_in_ : int
        The number of features, if ``X`` has columns.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they are all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.svm import SVC
    >>> from sklearn_lcx import PowerLawLearningCurve
    >>> X, y = load_digits(return_X_y=True)
    >>> curve = PowerLawLearningCurve(SVC(), random_state=0).fit(X, y)
    >>> bool(curve.predict_error(20_000) < curve.predict_error(1_000))
    True
    """

    _model_attribute = "estimator_"

    def __init__(
        self,
        estimator: Any,
        *,
        train_sizes: ArrayLike | None = None,
        n_repeats: int | None = None,
        cv: Any = None,
        scoring: str | Callable | None = None,
        perfect_score: float | None = None,
        method: str = "prior",
        reference: Any = "auto",
        refit: bool = False,
        memory: Any = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.train_sizes = train_sizes
        self.n_repeats = n_repeats
        self.cv = cv
        self.scoring = scoring
        self.perfect_score = perfect_score
        self.method = method
        self.reference = reference
        self.refit = refit
        self.memory = memory
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _given_estimators(self) -> Mapping[str, Any]:
        check_estimator_instance(self.estimator, "estimator")
        return {type(self.estimator).__name__: self.estimator}

    def get_metadata_routing(self) -> MetadataRouter:
        """Get the routing of metadata to the estimator, its references, the scorer and ``cv``.

        Returns
        -------
        MetadataRouter
            The routing.
        """
        own = self._given_estimators()
        references = choose_references(self.estimator, self.reference, self.scoring)
        return build_router(self, {**own, **estimators_of(references)}, self.scoring, self.cv)

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Measure the learning curve and fit the power law.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows, in any form that the estimator takes.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs), default=None
            Their targets.
        **params : dict
            ``groups`` for the splits, ``sample_weight`` for fitting and scoring, and anything
            else for the estimator's ``fit``. With metadata routing on, they go where requested.

        Returns
        -------
        self : object
            The fitted curve.
        """
        check_method(self.method)
        if self.n_repeats is not None:
            check_scalar(self.n_repeats, "n_repeats", Integral, min_val=1)
        (name,) = own = self._given_estimators()
        references = choose_references(self.estimator, self.reference, self.scoring)
        engine = self._start({**own, **estimators_of(references)}, X, y, params, self.scoring)
        n_repeats = self.n_repeats or engine.rows.n_splits
        costs = {
            Cell(name, size, repeat): float(size)
            for size in engine.rows.resolve_sizes(self.train_sizes).tolist()
            for repeat in range(n_repeats)
            if size <= engine.rows.capacity(repeat)
        }
        with engine.running():
            refit_cost = self.refit * engine.data.n_rows
            measured = engine.measure(costs, later=refit_cost)
            fields = ("train_score", "test_score", "fit_time", "score_time")
            sizes, train, test, fit_times, score_times = tabulate(measured, fields, n_repeats)
            if len(sizes) < MIN_SIZES:
                raise MeasurementError(
                    f"A power law needs {MIN_SIZES} sizes, but fits succeeded at {len(sizes)}.\n"
                    + describe_failures(measured)
                )
            if sizes[-1] < engine.rows.common_capacity() <= max(cell.size for cell in costs):
                raise MeasurementError(
                    f"No fit on a whole training split succeeded.\n{describe_failures(measured)}"
                )
            metric = engine.scorer.metric_of([train, test])
            baseline_score = engine.baseline_score()
            compared = measure_references(engine, references, measured, later=refit_cost)
            if self.refit:
                self.estimator_ = engine.refit(name)

        n_test = engine.count_test_rows([one for one in measured if one.cell.size == sizes[-1]])
        self.baseline_error_ = (
            None if baseline_score is None else float(metric.flip(baseline_score))
        )
        observed = observe(sizes, train, test, n_test, metric, self.baseline_error_)
        n_effective = effective_test_rows(measured, metric)
        self.law_ = as_power_law(
            fit_observed(observed, self.method, fit_times, n_effective),
            gather_evidence(references, compared, measured, metric),
        )
        self.asymptote_, self.amplitude_ = self.law_.asymptote, self.law_.amplitude
        self.exponent_ = self.law_.exponent
        self.train_sizes_, self.train_scores_, self.test_scores_ = sizes, train, test
        self.fit_times_, self.score_times_ = fit_times, score_times
        self.failures_ = {one.cell[1:3]: one.failure for one in measured if one.failure}
        self.n_samples_ = engine.data.n_rows
        self._metric = metric
        warn_of_failures(measured + given_only(references, compared))
        return self

    predict_error = _ask_law(PowerLaw.predict_error)
    predict_train_error = _ask_law(PowerLaw.predict_train_error)
    predict_interval = _ask_law(PowerLaw.predict_interval)
    predict_score = _ask_law(PowerLaw.predict_score)
    predict_score_interval = _ask_law(PowerLaw.predict_score_interval)
    predict_fit_time = _ask_law(PowerLaw.predict_fit_time)
    required_size = _ask_law(PowerLaw.required_size)
    plot = _ask_law(PowerLaw.plot)

    def diagnose(
        self,
        target_error: float | None = None,
        *,
        target_score: float | None = None,
        size: float | None = None,
    ) -> Diagnosis:
        """Tell whether the problem is bias or variance, and what to try.

        Parameters
        ----------
        target_error : float, default=None
            The error that would be good enough. By default, the model is judged against
            what its ``reference`` reached on the same rows.
        target_score : float, default=None
            The score that would be good enough, in place of ``target_error``.
        size : float, default=None
            The training size to judge. By default, all the rows passed to ``fit``.

        Returns
        -------
        Diagnosis
            The verdict, the numbers behind it and advice. It prints as a paragraph, and plots.
        """
        check_is_fitted(self)
        size = self.n_samples_ if size is None else size
        return self.law_.diagnose(target_error, target_score=target_score, size=size)

    def _summary(self) -> str:
        low, high = self.predict_interval(self.n_samples_)
        return (
            f"Learning curve of {type(self.estimator).__name__}, by {self._metric.name}\n"
            f"{self.law_}\n"
            f"forecast    : {self.predict_error(self.n_samples_):.3g} at {rows(self.n_samples_)} "
            f"(90% interval {low:.3g} to {high:.3g})"
        )
