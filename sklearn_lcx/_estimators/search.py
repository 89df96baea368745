"""A race over a grid, behind the interface of scikit-learn's searches."""

import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring
from sklearn.utils import Tags, check_scalar, get_tags

from .._measure.dataset import Dataset, check_estimator_instance
from .._measure.engine import Engine
from .._measure.scoring import Scorer
from .._measure.several import resolve_scorers
from .._plot.labels import Candidate
from .._race.race import Race
from .._state import stored
from .base import delegate
from .cv_results import make_cv_results, score_columns
from .grid import N_DRAWS, Setting, check_grids, expand, has_distribution
from .racing import RacingEstimator

_MANY_DRAWS = 60  # 19 times in 20, one of so many is among the best 5% of all settings


@stored
class PowerLawSearchCV(RacingEstimator):
    """Search over parameters by racing the candidates on subsamples.

    It replaces :class:`~sklearn.model_selection.GridSearchCV`,
    :class:`~sklearn.model_selection.RandomizedSearchCV` and the halving searches by a change of
    name. Every candidate starts on a few hundred rows, and gets more while it could still win.
    Read more in :doc:`search`.

    Parameters
    ----------
    estimator : estimator
        Any estimator or pipeline. It needs a ``score`` method, unless ``scoring`` is given.
    param_grid : dict or list of dicts, default=None
        Lists of values, or SciPy distributions, by parameter.
    param_distributions : dict or list of dicts, default=None
        In place of ``param_grid``. Settings are then always drawn at random.
    n_iter : int, default=None
        The settings to draw. By default every combination in ``param_grid`` is tried; with
        distributions or ``param_distributions``, 10 are drawn. A seed draws the same settings
        as in ``RandomizedSearchCV``.
    scoring : str, callable, list or dict, default=None
        As in ``GridSearchCV``. Of several metrics, the one that ``refit`` names, or else the
        first, decides the race.
    n_jobs : int, default=None
        Fits to run at once; -1 uses every core.
    refit : bool, str or callable, default=True
        Whether to train the best candidate on all the rows. A string also names the metric that
        decides. A callable gets ``cv_results_``, and returns the index of the one to train.
    cv : int, cross-validation splitter or iterable of splits, default=None
        The same splits as in ``GridSearchCV``, except that a number of folds keeps ``groups``
        together. The race uses as many of them as it needs.
    verbose : int, default=0
        1 shows a progress bar, and 2 also prints each fit.
    pre_dispatch : int or str, default="2*n_jobs"
        The most fits that are sent to the workers ahead of time.
    error_score : "raise" or float, default=numpy.nan
        The score to report for a candidate that fails, which ranks last in any case. ``"raise"``
        raises its error, unless it failed only on a small subsample and did well on a larger one.
    return_train_score : bool, default=False
        Whether ``cv_results_`` has the training scores.
    random_state : int, RandomState instance or None, default=None
        Seeds the draws, the subsamples and any candidate that has no seed of its own. With
        None, a search that draws no settings still gives the same result every time.
    target_size : float or "full", default="full"
        The training size at which the candidates are ranked: the rows passed to ``fit``, a
        number of rows, or ``numpy.inf`` for the asymptote.
    perfect_score : float or dict, default=None
        As in :class:`ClassifierSelector`. A score that has no upper limit, such as a
        log-likelihood, needs none.
    tol : float, default=None
        The difference in score that counts as a tie, as in :class:`ClassifierSelector`. The
        larger, the shorter the race; 0 cross-validates every candidate.
    cost : {"rows", "time"}, default="rows"
        What the race economises. With ``"time"`` slow losers go early and a tie goes to the
        cheaper model, but runs can differ.
    time_budget : float, default=None
        Seconds for the race and the refit, as in :class:`ClassifierSelector`.
    memory : str, path or joblib.Memory, default=None
        Where to keep finished fits, so that a second run does not repeat them.
    n_candidates : int or "exhaust", default=None
        The halving searches' name for ``n_iter``. ``"exhaust"`` draws 60 settings.
    resource : str, default="n_samples"
        The race always adds rows. If this names a parameter, every candidate gets
        ``max_resources`` as its value.
    min_resources : int or str, default=None
        The rows of the first fits, if more than the race would start with.
    max_resources : int or str, default=None
        The most rows of any fit but the refit.
    factor : float, default=None
        Has no effect, and warns if it is set: the race sets its own pace.
    aggressive_elimination : bool, default=False
        Has no effect, and warns if it is set.

    Attributes
    ----------
    cv_results_ : dict of ndarray
        One row for each candidate, in the grid's order: see :ref:`cv_results`.

        Candidates stop at different sizes, where their scores cannot be compared. So
        ``mean_test_score`` is a **forecast for the same size for all**, ``target_size``, less any
        charge for being slow under ``cost="time"`` or ``time_budget``. Sorting by it gives the
        order of ``rank_test_score``. What was measured is in ``measured_test_score``, at
        ``largest_size`` rows, as are the times and the training scores.
    best_index_ : int
        The best candidate's row in ``cv_results_``. With several metrics and ``refit=False``
        there is none, nor are there ``best_params_`` and ``best_score_``.
    best_params_ : dict
        Its settings.
    best_score_ : float
        Its ``mean_test_score``, unless ``refit`` is a callable.
    best_name_ : str
        Its name in ``results_`` and ``laws_``.
    best_estimator_ : estimator
        The refitted candidate, unless ``refit=False``.
    refit_time_ : float
        The seconds that the refit took.
    refit_size_ : int
        The rows that it was trained on.
    scorer_ : callable or dict
        The scorer, or the scorers by name.
    multimetric_ : bool
        Whether the metrics have names.
    n_splits_ : int
        The number of cross-validation splits.
    n_iterations_ : int
        The rounds of the race. Each has more rows, or more splits, than the one before.
    n_resources_, n_candidates_ : list of int
        The training rows and the candidates of each round.
    results_, laws_, ties_, unsettled_, seconds_, grid_search_seconds_ : object
        As in :class:`ClassifierSelector`.
    n_features_in_ : int
        The number of features, if ``X`` has columns.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they are all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.svm import SVC
    >>> from sklearn_lcx import PowerLawSearchCV
    >>> X, y = load_digits(return_X_y=True)
    >>> search = PowerLawSearchCV(SVC(), {"gamma": [0.00001, 0.001, 0.1]}).fit(X, y)
    >>> search.best_params_
    {'gamma': 0.001}
    """

    def __init__(
        self,
        estimator: Any,
        param_grid: Mapping | list[Mapping] | None = None,
        *,
        param_distributions: Mapping | list[Mapping] | None = None,
        n_iter: int | None = None,
        scoring: str | Callable | Collection | None = None,
        n_jobs: int | None = None,
        refit: bool | str | Callable = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        random_state: int | np.random.RandomState | None = None,
        target_size: float | str = "full",
        perfect_score: float | Mapping[str, float] | None = None,
        tol: float | None = None,
        cost: str = "rows",
        time_budget: float | None = None,
        memory: Any = None,
        n_candidates: int | str | None = None,
        resource: str = "n_samples",
        min_resources: int | str | None = None,
        max_resources: int | str | None = None,
        factor: float | None = None,
        aggressive_elimination: bool = False,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.param_distributions = param_distributions
        self.n_iter = n_iter
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.refit = refit
        self.cv = cv
        self.verbose = verbose
        self.pre_dispatch = pre_dispatch
        self.error_score = error_score
        self.return_train_score = return_train_score
        self.random_state = random_state
        self.target_size = target_size
        self.perfect_score = perfect_score
        self.tol = tol
        self.cost = cost
        self.time_budget = time_budget
        self.memory = memory
        self.n_candidates = n_candidates
        self.resource = resource
        self.min_resources = min_resources
        self.max_resources = max_resources
        self.factor = factor
        self.aggressive_elimination = aggressive_elimination

    transform = delegate("transform", "The transformed rows.")
    inverse_transform = delegate("inverse_transform", "The rows in the original space.")
    score_samples = delegate("score_samples", "The score of each row.")

    def _given_estimators(self) -> dict[str, Any]:
        check_estimator_instance(self.estimator, "estimator")
        return {"estimator": self.estimator}

    def _estimators_to_expect(self) -> list[Any]:
        return [self.estimator]

    def _check_parameters(self) -> None:
        super()._check_parameters()
        self._given_estimators()
        check_scalar(self.return_train_score, "return_train_score", (bool, np.bool_))
        check_scalar(self.pre_dispatch, "pre_dispatch", (Integral, str))
        if not (isinstance(self.refit, bool | np.bool_ | str) or callable(self.refit)):
            raise ValueError(f"refit must be a bool, a name or a callable, got {self.refit!r}.")
        words = {
            "n_candidates": ["exhaust"],
            "min_resources": ["exhaust", "smallest"],
            "max_resources": ["auto"],
        }
        for name, allowed in words.items():
            value = getattr(self, name)
            if not (value in (None, *allowed) or (isinstance(value, Integral) and int(value) > 0)):
                raise ValueError(f"{name} must be a positive int or in {allowed}, got {value!r}.")
        for name in ("factor", "aggressive_elimination"):
            if getattr(self, name):
                warnings.warn(
                    f"{name} has no effect: the race decides by itself who gets more rows. Remove "
                    "it, and pass a larger tol if you want a shorter search.",
                    stacklevel=3,
                )

    def _grids(self) -> list[Mapping]:
        given = [n for n in ("param_grid", "param_distributions") if getattr(self, n) is not None]
        if len(given) != 1:
            raise ValueError("Pass either param_grid or param_distributions.")
        if not (grids := check_grids(getattr(self, given[0]), given[0])):
            raise ValueError(f"{given[0]} is an empty list, so there is no candidate.")
        if self.resource == "n_samples":
            return grids
        if not isinstance(self.max_resources, Integral) or any(self.resource in g for g in grids):
            raise ValueError(
                f"resource={self.resource!r} needs its value in max_resources, and no place in "
                f"{given[0]}."
            )
        return [{**grid, self.resource: [self.max_resources]} for grid in grids]

    def _n_draws(self) -> int | None:
        """The settings to draw, or None to try them all."""
        if self.n_iter is not None and self.n_candidates is not None:
            raise ValueError("Pass either n_iter or n_candidates: they mean the same.")
        asked: Any = self.n_iter if self.n_candidates is None else self.n_candidates
        if asked is None and (self.param_grid is None or has_distribution(self._grids())):
            return N_DRAWS
        return _MANY_DRAWS if self.n_candidates == "exhaust" else asked

    def _settings(self, random_state: Any) -> dict[str, Setting]:
        return expand(self.estimator, self._grids(), self._n_draws(), random_state)

    def _candidate(self, name: str) -> Candidate:
        return Candidate("", self._grid_params[name])

    def _order(self, names: Iterable[str]) -> list[str]:
        return list(names)

    def _size_limits(self) -> tuple[int, float]:
        limits = self.min_resources, self.max_resources
        fewest, most = (0 if one is None or isinstance(one, str) else one for one in limits)
        return (fewest, most or np.inf) if self.resource == "n_samples" else (0, np.inf)

    def _engine_options(self) -> dict[str, Any]:
        return super()._engine_options() | {
            "default_seed": None if self._n_draws() else 0,
            "exact_folds": True,
            "pre_dispatch": self.pre_dispatch,
        }

    def _scorers(self, scoring: Any, estimators: Mapping[str, Any], data: Dataset) -> list[Scorer]:
        scorers = resolve_scorers(scoring, self.perfect_score, self.refit, estimators, data)
        return [replace(scorer, is_open_ended=True) for scorer in scorers]

    def _report(self, race: Race, engine: Engine) -> None:
        results, primary, history = self.results_, engine.scorer, race.history
        with_train = self.return_train_score
        scores = score_columns(race, engine, results, self.error_score, with_train=with_train)
        self.cv_results_ = make_cv_results(race, engine, results, self._grid_params, scores)
        self.multimetric_, self.n_splits_ = primary.label is not None, engine.rows.n_splits
        self.n_iterations_ = int(history.last.max()) + 1
        self.n_resources_ = history.sizes[: self.n_iterations_].tolist()
        self.n_candidates_ = [int((history.last >= k).sum()) for k in range(self.n_iterations_)]

        names = [*self._grid_params]
        index = self._ask_refit() if callable(self.refit) else names.index(results["name"][0])
        self.best_name_ = names[index]
        for stale in ("best_index_", "best_params_", "best_score_"):
            self.__dict__.pop(stale, None)
        if self.refit or not self.multimetric_:
            self.best_index_, self.best_params_ = index, self.cv_results_["params"][index]
            if not callable(self.refit):
                self.best_score_ = self.cv_results_[f"mean_test_{primary.label or 'score'}"][index]

        best = engine.estimators[self.best_name_]
        if self.multimetric_ and not primary.is_entry:
            self.scorer_ = {
                n: check_scoring(best, one.scoring) for n, one in engine.scorers.items()
            }
        else:
            self.scorer_ = check_scoring(best, self.scoring)

    def _ask_refit(self) -> int:
        index = self.refit(self.cv_results_)  # type: ignore[operator]
        if not isinstance(index, Integral):
            raise TypeError(f"refit must return an integer, got {index!r}.")
        if not 0 <= int(index) < len(self._grid_params):
            raise IndexError(f"refit returned {index}, which is out of range for cv_results_.")
        return int(index)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self._estimators_if_valid():  # it is of its estimator's kind, whatever that is
            wrapped = deepcopy(get_tags(self.estimator))
            tags.estimator_type = wrapped.estimator_type
            tags.classifier_tags = wrapped.classifier_tags
            tags.regressor_tags = wrapped.regressor_tags
        return tags
