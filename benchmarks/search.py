"""PowerLawSearchCV beside scikit-learn's searches and Optuna, each as its users run it.

All tune LightGBM over one space on one core, with five folds where they have folds, and refit
their pick. That is then scored on rows that no search has seen. The methods that take a grid get
the space's corners and middles; those that draw settings get the same number of draws.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import optuna
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from lightgbm.callback import CallbackEnv
from live_data import data_parser, load
from scipy.stats import gmean, loguniform, randint
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.metrics import get_scorer
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    HalvingRandomSearchCV,
    RandomizedSearchCV,
    train_test_split,
)
from tables import as_numbers
from threadpoolctl import threadpool_limits

from sklearn_lcx import PowerLawSearchCV

N_DRAWS, MAX_UNTOUCHED_ROWS, WARM_UP_ROWS = 20, 40_000, 300
FIXED = {"n_estimators": 100, "n_jobs": 1, "verbose": -1, "random_state": 0}
GRID = {"learning_rate": [0.03, 0.1, 0.3], "num_leaves": [7, 31, 95], "min_child_samples": [5, 100]}
RANGES = {name: (values[0], values[-1]) for name, values in GRID.items()}
DISTRIBUTIONS = {
    name: randint(low, high + 1) if isinstance(low, int) else loguniform(low, high)
    for name, (low, high) in RANGES.items()
}


class Problem(NamedTuple):
    n_rows: int
    model: BaseEstimator
    scoring: str
    lightgbm_metric: str  # the same metric, for Optuna's pruner


PROBLEMS = {
    "adult": Problem(24_000, LGBMClassifier(**FIXED), "roc_auc", "auc"),
    "diamonds": Problem(30_000, LGBMRegressor(**FIXED), "neg_root_mean_squared_error", "rmse"),
    "flights": Problem(50_000, LGBMClassifier(**FIXED), "roc_auc", "auc"),
}


def error_of(score: float, scoring: str) -> float:
    return -score if scoring.startswith("neg_") else 100 * (1 - score)


def with_optuna(problem: Problem, X: object, y: object, seed: int) -> BaseEstimator:
    """As in Optuna's LightGBM example: one hold-out, and the median pruner after each tree."""
    strata = y if is_classifier(problem.model) else None
    X_fit, X_valid, y_fit, y_valid = train_test_split(X, y, stratify=strata, random_state=seed)

    def objective(trial: optuna.Trial) -> float:
        scores = []

        def prune(step: CallbackEnv) -> None:
            _, _, value, higher_is_better, *_ = step.evaluation_result_list[0]
            scores.append(value if higher_is_better else -value)
            trial.report(scores[-1], step.iteration)
            if trial.should_prune():
                raise optuna.TrialPruned

        settings = {
            name: trial.suggest_int(name, low, high)
            if isinstance(low, int)
            else trial.suggest_float(name, low, high, log=True)
            for name, (low, high) in RANGES.items()
        }
        model = clone(problem.model).set_params(metric=problem.lightgbm_metric, **settings)
        model.fit(X_fit, y_fit, eval_set=[(X_valid, y_valid)], callbacks=[prune])
        return scores[-1]

    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=seed),
        pruner=optuna.pruners.MedianPruner(n_warmup_steps=10),
    )
    study.optimize(objective, n_trials=N_DRAWS)
    return clone(problem.model).set_params(**study.best_params).fit(X, y)


def with_search(kind: type, space: dict, **options: object) -> Callable:
    def pick(problem: Problem, X: object, y: object, seed: int) -> BaseEstimator:
        seeded = {} if kind is GridSearchCV else {"random_state": seed}
        search = kind(problem.model, space, scoring=problem.scoring, **options, **seeded)
        return search.fit(X, y).best_estimator_

    return pick


on_grid, on_draws = partial(with_search, space=GRID), partial(with_search, space=DISTRIBUTIONS)
METHODS = {
    "GridSearchCV": on_grid(GridSearchCV),
    "HalvingGridSearchCV": on_grid(HalvingGridSearchCV),
    "PowerLawSearchCV, grid": on_grid(PowerLawSearchCV),
    "RandomizedSearchCV": on_draws(RandomizedSearchCV, n_iter=N_DRAWS),
    # By default it would draw thousands of settings, and start them on 20 rows.
    "HalvingRandomSearchCV": on_draws(
        HalvingRandomSearchCV, n_candidates=N_DRAWS, min_resources="exhaust"
    ),
    "Optuna, pruned": with_optuna,
    "PowerLawSearchCV, draws": on_draws(PowerLawSearchCV, n_iter=N_DRAWS),
}


def run(name: str, options: argparse.Namespace) -> Iterator[dict]:
    problem, (X, y) = PROBLEMS[name], load(name, options.data)
    X, n_rows = as_numbers(X), min(problem.n_rows, options.max_rows)
    y = pd.factorize(y, sort=True)[0] if is_classifier(problem.model) else y
    sizes = {"train_size": n_rows, "test_size": min(len(y) - n_rows, MAX_UNTOUCHED_ROWS)}
    for seed in range(options.seeds):
        X_seen, X_new, y_seen, y_new = train_test_split(X, y, **sizes, random_state=seed)
        # No timed search should pay for loading modules.
        PowerLawSearchCV(problem.model, {}).fit(X_seen[:WARM_UP_ROWS], y_seen[:WARM_UP_ROWS])
        for method, pick in METHODS.items():
            start = time.perf_counter()
            model = pick(problem, X_seen, y_seen, seed)
            seconds = time.perf_counter() - start
            error = error_of(get_scorer(problem.scoring)(model, X_new, y_new), problem.scoring)
            print(f"{name}, seed {seed}, {method}: {seconds:.1f} s, error {error:.2f}", flush=True)
            yield {"problem": name, "search": method, "seconds": seconds, "error": error}


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """Means over seeds, and over problems for the ratios; geometric for times and speeds."""
    by_search = runs.groupby(["problem", "search"], sort=False)
    table = by_search.agg({"seconds": gmean, "error": "mean"})
    grid = table.xs("GridSearchCV", level="search")
    table["speed / grid"] = table.seconds.rdiv(grid.seconds, level="problem")
    table["error / grid's"] = table.error.div(grid.error, level="problem")
    means = table.iloc[:, 2:].groupby("search", sort=False).agg(gmean)
    return pd.concat([table, pd.concat({"mean": means})])


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--seeds", type=int, default=1, help="how many splits to average over")
    parser.add_argument("--max-rows", type=int, default=10**9, help="fewer rows, for a quick try")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with threadpool_limits(1):
        runs = pd.DataFrame([row for name in options.only for row in run(name, options)])
    print("Errors are points of ROC AUC below 100, or the root mean squared error.")
    print(summarise(runs).round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
