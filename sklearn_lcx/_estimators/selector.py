"""Choose among estimators by racing their learning curves."""

import time
from collections.abc import Callable, Mapping
from copy import deepcopy
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils import ClassifierTags, RegressorTags, Tags, check_scalar, get_tags
from sklearn.utils.validation import check_is_fitted

from .._forecast.law import Forecast
from .._measure.engine import warn_of_failures
from .._plot.race import RaceDisplay
from .._plot.table import format_standings
from .._race.costs import Costs
from .._race.history import History
from .._race.race import Race
from .._race.schedule import make_schedule
from .._race.standings import Outcome, conclude, standings
from .._state import stored
from .base import MeasuringEstimator
from .grid import check_named, expand
from .law import PowerLaw, as_power_law
from .scheduler import Scheduler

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
        Lists of values by ``name__parameter``. Each setting becomes a candidate.
    scoring : str or callable, default=None
        A scikit-learn scorer; by default ``"{scoring}"``.
    perfect_score : float, default=None
        The score of a model that makes no mistake. By default a callable ``scoring`` is shown
        flawless predictions to find it. If it needs more than predictions, it is taken to have 0
        if its scores are all negative, and otherwise 1.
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
    refit : bool, default=True
        Whether to train the winner on all the rows, so that the selector can predict.
    memory : str, path or joblib.Memory, default=None
        Where to keep finished fits, so that a second run does not repeat them.
    n_jobs : int, default=None
        Fits to run at once; -1 uses every core.
    random_state : int, RandomState instance or None, default=None
        Seeds the splits, the subsamples and any candidate that has no seed of its own.
    verbose : int, default=0
        1 shows a progress bar.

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
        An estimate of the time that 5-fold grid search would take on as many workers.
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


class _Selector(MeasuringEstimator):
    """The race, for any kind of estimator."""

    _model_attribute = "best_estimator_"
    _kind: str
    _default_scoring: str
    _outcome: Outcome

    def __init__(
        self,
        estimators: list[tuple[str, Any]],
        *,
        target_size: float | str = np.inf,
        param_grid: Mapping | list[Mapping] | None = None,
        scoring: str | Callable | None = None,
        perfect_score: float | None = None,
        cv: Any = None,
        tol: float | None = None,
        cost: str = "rows",
        time_budget: float | None = None,
        refit: bool = True,
        memory: Any = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimators = estimators
        self.target_size = target_size
        self.param_grid = param_grid
        self.scoring = scoring
        self.perfect_score = perfect_score
        self.cv = cv
        self.tol = tol
        self.cost = cost
        self.time_budget = time_budget
        self.refit = refit
        self.memory = memory
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _given_estimators(self) -> dict[str, Any]:
        return check_named(self.estimators, reserved=super().get_params(deep=False))

    def _named_estimators(self) -> Mapping[str, Any]:
        settings = expand(self._given_estimators(), self.param_grid)
        return {name: setting.estimator for name, setting in settings.items()}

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
        if self.cost not in ("rows", "time"):
            raise ValueError(f'cost must be "rows" or "time", got {self.cost!r}.')
        if self.tol is not None and not 0 <= check_scalar(self.tol, "tol", Real) < np.inf:
            raise ValueError(f"tol must be a finite number, 0 or more, got {self.tol!r}.")
        budget = self.time_budget
        if budget is not None and not check_scalar(budget, "time_budget", Real) > 0:
            raise ValueError(f"time_budget must be a positive number of seconds, got {budget!r}.")
        for name, estimator in self._given_estimators().items():
            if (found := get_tags(estimator).estimator_type) not in (self._kind, None):
                raise ValueError(f"estimators must be {self._kind}s, but {name!r} is a {found}.")
        _resolve_size(self.target_size, 1, "target_size")

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        """Race the candidates, and refit the winner.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows, in any form that the candidates take.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            Their targets.
        **params : dict
            ``groups`` for the splits, ``sample_weight`` for fitting and scoring, and anything
            else for the candidates' ``fit``. With metadata routing on, they go where requested.

        Returns
        -------
        self : object
            The fitted selector.
        """
        start = time.perf_counter()
        self._check_parameters()
        settings = expand(self._given_estimators(), self.param_grid)
        estimators = {name: setting.estimator for name, setting in settings.items()}
        scoring = self._default_scoring if self.scoring is None else self.scoring
        engine = self._start(estimators, X, y, params, scoring)

        rows, n_rows = engine.rows, engine.data.n_rows
        target = _resolve_size(self.target_size, n_rows, "target_size")
        capacities = [rows.capacity(split) for split in range(rows.n_splits)]
        top = int(min(rows.common_capacity(), target))
        rungs = make_schedule(
            n_rows,
            top,
            rows.smallest_size,
            capacities,
            min_test_rows=rows.min_test_rows,
            all_splits=rows.needs_all_splits,
            reach_top=rows.in_time_order,
        )
        history = History(len(estimators), rungs)
        costs = Costs(history, n_rows, timed=self.cost == "time")
        race = Race(sorted(estimators), history, costs, engine.scorer.metric_of, target, self.tol)
        deadline = start + (self.time_budget or np.inf)
        scheduler = Scheduler(race, engine, refit=self.refit, deadline=deadline)
        with engine.running():
            model, self.refit_size_ = scheduler.run()
        if self.refit:
            self.best_estimator_ = model

        self._grid_params = {name: setting.params for name, setting in settings.items()}
        self._outcome, laws = conclude(race)
        self.results_, laws = self._standings(laws, target)
        self.laws_: dict[str, PowerLaw] = {name: as_power_law(law) for name, law in laws.items()}
        names, statuses = self.results_["name"], self.results_["status"]
        self.best_name_, self.best_params_ = names[0], self._grid_params[names[0]]
        self.best_score_ = float(laws[names[0]].predict_score(self.refit_size_ or n_rows))
        self.ties_, self.unsettled_ = (names[statuses == s].tolist() for s in ("tied", "unsettled"))
        folds = sum(5 * costs.seconds(one, 0.8 * n_rows, 0.2 * n_rows) for one in race.scored)
        refit = self.refit * costs.seconds(race.winner, n_rows)
        self.grid_search_seconds_ = folds / engine.n_workers + refit
        self._metric = race.metric
        self.seconds_ = time.perf_counter() - start
        warn_of_failures(engine.measurements)
        return self

    def _standings(self, laws: Mapping[str, Forecast], size: float) -> tuple[dict, dict]:
        table, laws = standings(self._outcome, laws, size)
        return table | {"params": np.array([self._grid_params[n] for n in table["name"]])}, laws

    def rank_at(self, size: float | str) -> dict[str, np.ndarray]:
        """Rank the candidates at another size, from the measurements already made.

        Parameters
        ----------
        size : float or "full"
            The training size, as in ``target_size``.

        Returns
        -------
        dict of ndarray
            A table like ``results_``. Candidates that stopped early have wide intervals.
        """
        check_is_fitted(self)
        size = _resolve_size(size, self._outcome.posterior.n_rows, "size")
        if size == self._outcome.target:
            return deepcopy(self.results_)
        return self._standings(self.laws_, size)[0]

    def crossing_size(self, first: str, second: str) -> float:
        """Find the training size at which two candidates change places for the last time.

        Parameters
        ----------
        first, second : str
            Their names.

        Returns
        -------
        float
            The number of rows; NaN if their laws do not cross.
        """
        check_is_fitted(self)
        if unknown := {first, second} - self.laws_.keys():
            raise ValueError(f"{unknown.pop()!r} is not among the measured {list(self.laws_)}.")
        return self.laws_[first].crossing_size(self.laws_[second])

    def plot(self, *, ax: Any = None) -> RaceDisplay:
        """Draw every candidate's curve, where it stopped, the crossings and the winner.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure.

        Returns
        -------
        RaceDisplay
            The figure, the axes and the artists.
        """
        check_is_fitted(self)
        target, n_rows = self._outcome.target, self._outcome.posterior.n_rows
        return RaceDisplay(self.laws_, 16 * n_rows if np.isinf(target) else target).plot(ax=ax)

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

    def _summary(self) -> str:
        size = self.refit_size_ or self._outcome.posterior.n_rows
        score = self.laws_[self.best_name_].predict_score(size)
        return (
            f"Chose {self.best_name_} in {self.seconds_:,.1f} s "
            f"(5-fold grid search: about {self.grid_search_seconds_:,.1f} s)\n"
            f"Trained on {size:,} rows, its expected {self._metric.name} is {score:.3g}.\n"
            + format_standings(self.results_, self._outcome.target)
        )


def _resolve_size(size: Any, n_rows: int, parameter: str) -> float:
    if isinstance(size, str) and size == "full":
        return n_rows
    if isinstance(size, bool) or not (isinstance(size, int | float | np.number) and size > 1):
        raise ValueError(
            f'{parameter} must be "full", numpy.inf or a number of rows, got {size!r}.'
        )
    return float(size)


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
