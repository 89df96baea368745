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

from .._forecast.fit import check_method
from .._measure.dataset import build_router, check_estimator_instance
from .._measure.engine import warn_of_failures
from .._measure.measurement import tabulate
from .._plot.curve import PowerLawDisplay
from .._state import stored
from .base import MeasuringEstimator
from .curve_schedule import fit_law, measure_curve
from .law import PowerLaw, as_power_law
from .references import (
    choose_references,
    estimators_of,
    final_class,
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
        doubling sizes that grow with the data, and then a larger one if the forecast for the
        rows at hand is vague: a quarter of the rows or 20,000, whichever is more. Small
        data, and data in time order, go up to the whole split.
    n_repeats : int, default=None
        Subsamples at each size. They take the splits in turn, and the default folds are shuffled
        anew for each round. By default one for each split. With the default sizes, a large
        added size may take only three, and a vague curve on small data takes up to ten.
    cv : int, cross-validation splitter or iterable of splits, default=None
        None or an int gives shuffled folds (five by default), stratified for a classifier and
        by group if ``fit`` gets ``groups``. For rows in time order, pass a
        :class:`~sklearn.model_selection.TimeSeriesSplit`: each fit then trains on the latest rows
        before its test rows.
    scoring : str, callable, list or dict, default=None
        A scikit-learn scorer, or several, which share the fits. By default, the estimator's
        ``score`` method. One that is not known to be a mean, or like one, gets whole test sets.
    perfect_score : float or dict, default=None
        The score of a model that makes no mistake. By default a callable ``scoring`` is shown
        flawless predictions to find it. If it needs more than predictions, it is taken to have 0
        if its scores are all negative, and otherwise 1. With several metrics, a dict by name.
    method : {"prior", "cortes"}, default="prior"
        How the law is fitted: see :func:`fit_power_law`.
    reference : "auto", estimator or None, default="auto"
        What :meth:`diagnose` compares with. "auto" fits extra trees and a linear model after the
        estimator's own preprocessing, on three to five splits and at most 10,000 rows. An estimator
        of your own gets ``X`` as it is, at the largest size. None leaves the bias unjudged.
    refit : bool or str, default=False
        Whether to train on all the rows as well, so that the curve can predict. A metric's name
        also makes that metric the main one, which is otherwise the first.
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
        The law of the main metric, which the curve's methods and other attributes are about.
    laws_ : dict
        The law of each metric, by name. A lone metric is named ``"score"``.
    asymptote_, amplitude_, exponent_ : float
        The law's ``a``, ``b`` and ``alpha``.
    train_sizes_ : ndarray of shape (n_sizes,)
        The sizes at which a fit succeeded.
    train_scores_, test_scores_ : ndarray of shape (n_sizes, n_repeats)
        The scores. NaN where a fit failed or was not made, as on a split shorter than the size.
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
        scoring: Any = None,
        perfect_score: float | Mapping[str, float] | None = None,
        method: str = "prior",
        reference: Any = "auto",
        refit: bool | str = False,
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
        with engine.running():
            refit_cost = bool(self.refit) * engine.data.n_rows
            measured = measure_curve(engine, name, self.train_sizes, self.n_repeats, refit_cost)
            compared = measure_references(engine, references, measured, later=refit_cost)
            if self.refit:
                self.estimator_ = engine.refit(name)

        self.laws_ = {}
        for label in engine.scorers:
            if law := fit_law(engine, measured, label, self.method):
                theirs, mine = ([one.of_metric(label) for one in s] for s in (compared, measured))
                evidence = gather_evidence(references, theirs, mine, law.observed.metric)
                self.laws_[label or "score"] = as_power_law(law, evidence)
        self.law_ = law_ = next(iter(self.laws_.values()))
        self.asymptote_, self.amplitude_ = law_.asymptote, law_.amplitude
        self.exponent_, self.baseline_error_ = law_.exponent, law_.observed.baseline_error
        fields = "train_score", "test_score", "fit_time", "score_time"
        self.train_sizes_, *tables = tabulate(measured, fields, law_.observed.test_errors.shape[1])
        self.train_scores_, self.test_scores_, self.fit_times_, self.score_times_ = tables
        self.failures_ = {one.cell[1:3]: one.failure for one in measured if one.failure}
        self.n_samples_ = engine.data.n_rows
        self._metric = law_.observed.metric
        warn_of_failures(measured + given_only(references, compared))
        return self

    predict_error = _ask_law(PowerLaw.predict_error)
    predict_train_error = _ask_law(PowerLaw.predict_train_error)
    predict_interval = _ask_law(PowerLaw.predict_interval)
    predict_score = _ask_law(PowerLaw.predict_score)
    predict_score_interval = _ask_law(PowerLaw.predict_score_interval)
    predict_fit_time = _ask_law(PowerLaw.predict_fit_time)
    predict_gain = _ask_law(PowerLaw.predict_gain)
    required_size = _ask_law(PowerLaw.required_size)
    diagnose = _ask_law(PowerLaw.diagnose)

    def plot(self, *, name: str | None = None, **options: Any) -> PowerLawDisplay:
        check_is_fitted(self)
        name = final_class(self.estimator).__name__ if name is None else name
        return self.law_.plot(name=name, **options)

    plot.__doc__ = PowerLaw.plot.__doc__

    def _summary(self) -> str:
        laws = "\n\n".join(map(str, self.laws_.values()))
        return f"Learning curve of {final_class(self.estimator).__name__}\n{laws}"
