"""Choose among estimators by racing their learning curves."""

from collections.abc import Callable, Collection, Mapping
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils import ClassifierTags, RegressorTags, Tags, get_tags

from .._measure.engine import Engine
from .._plot.labels import Candidate
from .._race.race import Race
from .._state import stored
from .cv_results import score_columns
from .grid import Setting, check_named, expand_named
from .racing import RacingEstimator

_DOCSTRING = """Choose the {kind} that will be best with more data, from fits on subsamples.

    Every candidate starts small, and gets a larger fit while its expected improvement on the
    leader is worth the cost. When no fit is worth its cost, the leader is refitted.

    Parameters
    ----------
    estimators : list of (str, estimator)
        The candidates. Their parameters can be set as ``name__parameter``.
    target_size : float or "full", default=numpy.inf
        The training size at which the candidates are ranked: the asymptote, ``"full"`` for
        the rows passed to ``fit``, or a number of rows. Use ``"full"`` if no more data is
        coming.
    param_grid : dict or list of dicts, default=None
        Lists of values, or SciPy distributions, by ``name__parameter``. Each setting becomes a
        candidate.
    n_iter : int, default=None
        The settings to draw at random for each estimator. By default every combination of its
        lists is tried, or 10 settings if it has a distribution.
    scoring : str, callable, list or dict, default=None
        A scikit-learn scorer; by default ``"{scoring}"``. Several metrics are measured on the
        same fits. The one that ``refit`` names, or else the first, decides the race.
    perfect_score : float or dict, default=None
        The score of a model that makes no mistake; by name for several metrics. By default a
        callable ``scoring`` is shown flawless predictions to find it. If it needs more than
        predictions, it is taken to have 0 if its scores are all negative, and otherwise 1.
    cv : int, cross-validation splitter or iterable of splits, default=None
        As in :class:`PowerLawLearningCurve`.
    tol : float, default=None
        The difference in error that counts as a tie; the larger, the shorter the race. By
        default 0.001 for R2 and metrics between 0 and 1, but at most 3% of the leader's error.
        For other metrics it is 0.5% of that error. Beyond 30,000 rows it shrinks with their cube
        root.
    cost : {{"rows", "time"}}, default="rows"
        What the race economises. With ``"rows"`` a seed fixes the result. With ``"time"``
        slow losers go early and a tie goes to the cheaper model, but runs can differ.
    time_budget : float, default=None
        Seconds for the race and the refit. No fit starts that is forecast to overrun. If the
        winner cannot be refitted on all the rows in time, it gets fewer, with a warning.
    refit : bool or str, default=True
        Whether to train the winner on all the rows, so that the selector can predict. The name
        of a metric does so too, and makes that metric decide.
    error_score : "raise" or float, default=numpy.nan
        The score to report for a candidate that fails, which ranks last in any case. ``"raise"``
        raises its error, unless it failed only on a small subsample and did well on a larger one.
    memory : str, path or joblib.Memory, default=None
        Where to keep finished fits, so that a second run does not repeat them.
    n_jobs : int, default=None
        Fits to run at once; -1 uses every core.
    random_state : int, RandomState instance or None, default=None
        Seeds the splits, the subsamples and any candidate that has no seed of its own.
    verbose : int, default=0
        1 shows a progress bar, and 2 also prints each fit.

    Attributes
    ----------
    best_name_ : str
        The winner's name, with its settings if it came from ``param_grid``.
    best_params_ : dict
        The winner's settings from ``param_grid``.
    best_score_ : float
        The score that ``best_estimator_`` is expected to get on new rows. The forecast at
        ``target_size`` is in ``results_``.
    best_estimator_ : estimator
        The refitted winner, with ``refit=True``.
    refit_size_ : int
        The rows that it was trained on.
    refit_time_ : float
        The seconds that this took.
    results_ : dict of ndarray
        One row for each candidate, the winner first, ready for a DataFrame. The columns are
        described in :ref:`results`.
    laws_ : dict
        The :class:`PowerLaw` of each candidate that could be measured, by name.
    ties_ : list of str
        The candidates that could not be told apart from the winner.
    unsettled_ : list of str
        The candidates that could still have won when ``time_budget`` ran out.
    seconds_ : float
        The wall time of ``fit``.
    grid_search_seconds_ : float
        A low estimate of the time that 5-fold grid search would take on as many workers.
    n_features_in_ : int
        The number of features, if ``X`` has columns.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they are all strings.

    Examples
    --------
    >>> from sklearn.datasets import make_{problem}
    >>> from sklearn.dummy import Dummy{Kind}
    >>> from sklearn.linear_model import {model}
    >>> from sklearn_lcx import {Kind}Selector
    >>> X, y = make_{problem}(n_samples=10_000, random_state=0)
    >>> candidates = [("constant", Dummy{Kind}()), ("linear", {model}())]
    >>> {Kind}Selector(candidates, random_state=0).fit(X, y).best_name_
    'linear'
    """


class _Selector(RacingEstimator):
    """A race between named estimators of one kind."""

    _kind: str

    def __init__(
        self,
        estimators: list[tuple[str, Any]],
        *,
        target_size: float | str = np.inf,
        param_grid: Mapping | list[Mapping] | None = None,
        n_iter: int | None = None,
        scoring: str | Callable | Collection | None = None,
        perfect_score: float | Mapping[str, float] | None = None,
        cv: Any = None,
        tol: float | None = None,
        cost: str = "rows",
        time_budget: float | None = None,
        refit: bool | str = True,
        error_score: float | str = np.nan,
        memory: Any = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimators = estimators
        self.target_size = target_size
        self.param_grid = param_grid
        self.n_iter = n_iter
        self.scoring = scoring
        self.perfect_score = perfect_score
        self.cv = cv
        self.tol = tol
        self.cost = cost
        self.time_budget = time_budget
        self.refit = refit
        self.error_score = error_score
        self.memory = memory
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _given_estimators(self) -> dict[str, Any]:
        return check_named(self.estimators, reserved=super().get_params(deep=False))

    def _settings(self, random_state: Any) -> dict[str, Setting]:
        return expand_named(self._given_estimators(), self.param_grid, self.n_iter, random_state)

    def _candidate(self, name: str) -> Candidate:
        params = self._grid_params[name]
        family = next((key.partition("__")[0] for key in params), name)
        return Candidate(family, {key.partition("__")[2]: params[key] for key in params})

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the parameters.

        Parameters
        ----------
        deep : bool, default=True
            Whether to add each candidate, and its parameters as ``name__parameter``.

        Returns
        -------
        dict
            The parameters by name.
        """
        params = super().get_params(deep=deep)
        for name, estimator in self._estimators_if_valid().items() if deep else ():
            params[name] = estimator
            params |= {f"{name}__{key}": value for key, value in estimator.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters, replace a candidate by its name, or set its ``name__parameter``.

        Parameters
        ----------
        **params : dict
            The new values.

        Returns
        -------
        self : object
            The selector.
        """
        self.estimators = params.pop("estimators", self.estimators)
        named = self._estimators_if_valid()
        if named.keys() & params.keys():
            self.estimators = [(name, params.pop(name, one)) for name, one in named.items()]
        return super().set_params(**params)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        for name, estimator in self._given_estimators().items():
            if (found := get_tags(estimator).estimator_type) not in (self._kind, None):
                raise ValueError(f"estimators must be {self._kind}s, but {name!r} is a {found}.")

    def _split_fit_params(
        self, settings: Mapping[str, Setting], params: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
        named = self._given_estimators()
        common, own = dict(params), {family: dict[str, Any]() for family in named}
        for key in params:
            family, _, parameter = key.partition("__")
            # What names a step of every candidate is for that step, whatever else has its name.
            is_step = all(family in getattr(one, "named_steps", ()) for one in named.values())
            if parameter and family in named and not is_step:
                own[family][parameter] = common.pop(key)
        return common, {name: own[setting.family] for name, setting in settings.items()}

    def _report(self, race: Race, engine: Engine) -> None:
        results = self.results_
        self.best_name_ = name = results["name"][0]
        self.best_params_ = self._grid_params[name]
        size = self.refit_size_ or engine.data.n_rows
        self.best_score_ = float(self.laws_[name].predict_score(size))
        if isinstance(self.error_score, Real):
            has_failed = results["status"] == "failed"
            results["measured_error"][has_failed] = race.metric.flip(float(self.error_score))
        if engine.scorer.label is not None:
            order = [race.index[name] for name in results["name"]]
            for key, column in score_columns(race, engine, results, self.error_score).items():
                if key.startswith(("mean_", "measured_")):
                    results[key] = column[order]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.target_tags.required = self._kind, True
        if self._kind == "classifier":
            tags.classifier_tags = tags.classifier_tags or ClassifierTags()
        else:
            tags.regressor_tags = tags.regressor_tags or RegressorTags()
        return tags

    def _get_params_html(self, deep: bool = False, **options: Any) -> Any:
        # scikit-learn's notebook table would read the candidates' names as patterns and markup.
        return super()._get_params_html(deep=False, **options)


@stored
class ClassifierSelector(_Selector):
    __doc__ = _DOCSTRING.format(
        kind="classifier",
        Kind="Classifier",
        scoring="accuracy",
        problem="classification",
        model="LogisticRegression",
    )
    _kind, _default_scoring = "classifier", "accuracy"


@stored
class RegressorSelector(_Selector):
    __doc__ = _DOCSTRING.format(
        kind="regressor", Kind="Regressor", scoring="r2", problem="regression", model="Ridge"
    )
    _kind, _default_scoring = "regressor", "r2"
