"""What the selectors and the search share: race some candidates, and refit the winner."""

import time
from collections.abc import Iterable, Mapping
from copy import deepcopy
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from .._forecast.law import Forecast
from .._forecast.text import number, rows
from .._measure.engine import Engine, warn_of_failures
from .._plot.labels import Candidate, label_candidates
from .._plot.race import N_NAMED, RaceDisplay
from .._plot.table import format_standings
from .._race.costs import Costs
from .._race.history import History
from .._race.race import Race
from .._race.schedule import make_schedule
from .._race.standings import Outcome, conclude, standings
from .base import MeasuringEstimator
from .grid import Setting
from .law import PowerLaw, as_power_law
from .scheduler import Scheduler


class RacingEstimator(MeasuringEstimator):
    """The race, for any kind of estimator. A subclass makes the candidates, and reports."""

    _model_attribute = "best_estimator_"
    _default_scoring: str | None = None
    _outcome: Outcome

    def _settings(self, random_state: Any) -> dict[str, Setting]:
        """The candidates by name."""
        raise NotImplementedError

    def _candidate(self, name: str) -> Candidate:
        """What the label of a fitted candidate is made of."""
        raise NotImplementedError

    def _report(self, race: Race, engine: Engine) -> None:
        """Set the fitted attributes that follow from ``results_``, and ``best_name_``."""
        raise NotImplementedError

    def _order(self, names: Iterable[str]) -> list[str]:
        """The candidates in the order in which they win exact ties."""
        return sorted(names)

    def _size_limits(self) -> tuple[int, float]:
        """The fewest and the most rows that the user wants in a fit of the race."""
        return 0, np.inf

    def _engine_options(self) -> dict[str, Any]:
        return {"keep_exceptions": self.error_score == "raise"}

    def _named_estimators(self) -> Mapping[str, Any]:
        # Outside fit, any draw from the distributions will do, and must not use up the user's.
        return {name: setting.estimator for name, setting in self._settings(0).items()}

    def _check_parameters(self) -> None:
        if self.cost not in ("rows", "time"):
            raise ValueError(f'cost must be "rows" or "time", got {self.cost!r}.')
        if self.tol is not None and not 0 <= check_scalar(self.tol, "tol", Real) < np.inf:
            raise ValueError(f"tol must be a finite number, 0 or more, got {self.tol!r}.")
        budget = self.time_budget
        if budget is not None and not check_scalar(budget, "time_budget", Real) > 0:
            raise ValueError(f"time_budget must be a positive number of seconds, got {budget!r}.")
        if not (isinstance(self.error_score, Real) or self.error_score == "raise"):
            raise ValueError(f'error_score must be "raise" or a number, got {self.error_score!r}.')
        _resolve_size(self.target_size, 1, "target_size")
        self._check_random_state()

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Race the candidates, and refit the winner.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows, in any form that the candidates take.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs), default=None
            Their targets, if the candidates need any.
        **params : dict
            ``groups`` for the splits, ``sample_weight`` for fitting and scoring, and anything
            else for the candidates' ``fit``. With metadata routing on, they go where requested.
            A selector gives ``name__parameter`` to the ``fit`` of that estimator alone.

        Returns
        -------
        self : object
            The fitted instance.
        """
        start = time.perf_counter()
        self._check_parameters()
        settings = self._settings(self.random_state)
        estimators = {name: setting.estimator for name, setting in settings.items()}
        scoring = self._default_scoring if self.scoring is None else self.scoring
        params, own = self._split_fit_params(settings, params)
        engine = self._start(estimators, X, y, params, scoring, own, **self._engine_options())
        self._grid_params = {name: setting.params for name, setting in settings.items()}

        race = self._make_race(engine)
        deadline = start + (self.time_budget or np.inf)
        scheduler = Scheduler(race, engine, refit=bool(self.refit), deadline=deadline)
        with engine.running():
            if callable(self.refit):  # it needs the results to choose
                scheduler.race()
                self._conclude(race, engine)
                model, self.refit_size_ = scheduler.refit(race.index[self.best_name_])
            else:
                model, self.refit_size_ = scheduler.run()
                self._conclude(race, engine)
        if self.refit:
            self.best_estimator_, self.refit_time_ = model, engine.refit_seconds
        self._metric = race.metric
        self.seconds_ = time.perf_counter() - start
        warn_of_failures(engine.measurements)
        return self

    def _split_fit_params(
        self, settings: Mapping[str, Setting], params: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
        """The fit parameters for all, and those of single candidates by name."""
        return params, {}

    def _make_race(self, engine: Engine) -> Race:
        rows, n_rows = engine.rows, engine.data.n_rows
        target = _resolve_size(self.target_size, n_rows, "target_size")
        fewest, most = self._size_limits()
        rungs = make_schedule(
            n_rows,
            int(min(rows.common_capacity(), target, most)),
            max(rows.smallest_size, fewest),
            [rows.capacity(split) for split in range(rows.n_splits)],
            min_test_rows=rows.min_test_rows,
            all_splits=rows.needs_all_splits,
            reach_top=rows.in_time_order,
        )
        names = self._order(engine.estimators)
        history = History(len(names), rungs)
        costs = Costs(history, n_rows, timed=self.cost == "time")
        return Race(names, history, costs, engine.scorer.metric_of, target, self.tol)

    def _conclude(self, race: Race, engine: Engine) -> None:
        self._outcome, laws = conclude(race)
        self.results_, laws = self._standings(laws, race.target)
        self.laws_: dict[str, PowerLaw] = {name: as_power_law(law) for name, law in laws.items()}
        names, statuses = self.results_["name"], self.results_["status"]
        self.ties_, self.unsettled_ = (names[statuses == s].tolist() for s in ("tied", "unsettled"))
        costs, n_rows = race.costs, engine.data.n_rows
        folds = 5 * sum(costs.fold_seconds(one, race.winner) for one in race.scored)
        refit = bool(self.refit) * costs.seconds(race.winner, n_rows)
        self.grid_search_seconds_ = folds / engine.n_workers + refit
        self._report(race, engine)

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
            A table like ``results_``, for the metric that decided the race. Candidates that
            stopped early have wide intervals.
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
        labels = label_candidates(self._candidates(), [*self.laws_][:N_NAMED])
        max_size = 16 * n_rows if np.isinf(target) else target
        return RaceDisplay(self.laws_, max_size, labels=labels).plot(ax=ax)

    def _candidates(self) -> dict[str, Candidate]:
        return {name: self._candidate(name) for name in self._grid_params}

    def _summary(self) -> str:
        name, metric, candidates = self.best_name_, self._metric, self._candidates()
        size = self.refit_size_ or self._outcome.posterior.n_rows
        took, grid = (number(one, digits=2) for one in (self.seconds_, self.grid_search_seconds_))
        lines = [
            f"Chose {label_candidates(candidates, [name], np.inf)[name]} in {took} s "
            f"(5-fold grid search: about {grid} s)"
        ]
        if name in self.laws_:  # a callable refit may choose one that has no score
            value = metric.write_usual(float(self.laws_[name].predict_error(size)))
            lines.append(f"Trained on {rows(size)}, its expected {metric.usual_name} is {value}.")
        lines.append(format_standings(self.results_, candidates, metric, self._outcome.target))
        return "\n".join(lines)


def _resolve_size(size: Any, n_rows: int, parameter: str) -> float:
    if isinstance(size, str) and size == "full":
        return n_rows
    if isinstance(size, bool) or not (isinstance(size, int | float | np.number) and size > 1):
        raise ValueError(
            f'{parameter} must be "full", numpy.inf or a number of rows, got {size!r}.'
        )
    return float(size)
