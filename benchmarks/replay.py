"""How good is the pick, and what did it cost? Real searches over replayed classifiers.

A replayed classifier trains in no time, is charged
the recorded fit time, and misclassifies rows at the recorded rate for its training size.
Speed-up is against 5-fold GridSearchCV, refit included, as a geometric mean. Regret is the
pick's error at full size above the best candidate's, in percentage points. Prediction
time was not recorded and costs nothing here.
Each data set is raced with a prior that has not seen its family.
"""

import time
import warnings
from collections.abc import Callable
from multiprocessing import get_context

import numpy as np
import pandas as pd
from build_prior import prior_without
from recorded import Curve, lcdb_parser, load_curves
from scipy.special import ndtri
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, ShuffleSplit
from sklearn.pipeline import Pipeline

from sklearn_lcx import ClassifierSelector

SHARED_DIFFICULTY = 0.7  # assumed: the share of a row's difficulty common to all models


class World:
    """One data set's recorded curves, its rows, and the training time charged so far."""

    def __init__(self, curves: list[Curve], seed: int) -> None:
        rng = np.random.default_rng([curves[0].dataset, seed])
        self.curves = [curves[i] for i in rng.permutation(len(curves))]
        n_rows = curves[0].sizes[-1]
        self.X, self.y = np.arange(n_rows, dtype=float)[:, None], rng.integers(2, size=n_rows)
        self.difficulty, self.luck = rng.standard_normal((2, n_rows))
        self.charged = 0.0


def fit_deviations(valid: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Recorded fits' deviations from their mean, less the held-out sets' sampling noise.

    Two held-out sets covary only through the model, so their covariance is its variance.
    """
    valid, test = (a[np.isfinite(valid)] - np.nanmean(a) for a in (valid, test))
    both = (valid + test) / 2
    return both * np.sqrt(max(np.mean(valid * test), 0) / (np.mean(both**2) + 1e-12))


class Replayed(ClassifierMixin, BaseEstimator):
    world: World

    def __init__(self, index: int = 0) -> None:
        self.index = index

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Replayed":
        curve, rows = self.world.curves[self.index], X[:, 0].astype(int)

        def at_size(values: np.ndarray) -> float:
            return np.interp(np.log(len(rows)), np.log(curve.sizes), values)

        rng = np.random.default_rng([self.index, rows.sum()])
        nearest = abs(np.log(curve.sizes / len(rows))).argmin()
        deviation = rng.choice(fit_deviations(curve.valid[nearest], curve.test[nearest]))
        self.test_error_ = np.clip(at_size(curve.mean_error) + deviation, 0, 1)
        self.train_error_ = at_size(np.nanmean(curve.train, axis=1))
        self.shift_ = rng.integers(len(self.world.y))
        self.seen_ = np.zeros(len(self.world.y), bool)
        self.seen_[rows] = True
        self.classes_ = np.array([0, 1])
        self.world.charged += np.exp(at_size(np.log(np.nanmean(curve.seconds, axis=1) + 1e-4)))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        world, rows = self.world, X[:, 0].astype(int)
        luck = world.luck.take(rows + self.shift_, mode="wrap")
        ease = SHARED_DIFFICULTY**0.5 * world.difficulty[rows]
        ease += (1 - SHARED_DIFFICULTY) ** 0.5 * luck
        limit = np.where(self.seen_[rows], ndtri(self.train_error_), ndtri(self.test_error_))
        return world.y[rows] ^ (ease < limit)


def grid(search: type, **options: object) -> Callable:
    def pick(candidates: list[Replayed], X: np.ndarray, y: np.ndarray) -> int:
        pipeline, space = Pipeline([("model", candidates[0])]), {"model": candidates}
        fitted = search(pipeline, space, return_train_score=False, **options)
        return fitted.fit(X, y).best_params_["model"].index

    return pick


def best_at_1000_rows(candidates: list[Replayed], X: np.ndarray, y: np.ndarray) -> int:
    rows = np.arange(len(y))
    splits = [(rows[k * 1000 :][:1000], rows[5000:10000]) for k in range(5)]
    return grid(GridSearchCV, cv=splits)(candidates, X, y)


def selector(**options: object) -> Callable:
    def pick(candidates: list[Replayed], X: np.ndarray, y: np.ndarray) -> int:
        named = [(f"model{c.index}", c) for c in candidates]
        fitted = ClassifierSelector(named, random_state=0, **options).fit(X, y)
        return fitted.best_estimator_.index

    return pick


def on_a_16th(pick: Callable) -> Callable:
    """Choose for data that is not there yet: see 1/16 of the rows, be judged at full size."""
    return lambda candidates, X, y: pick(candidates, X[: len(y) // 16], y[: len(y) // 16])


ONE_SPLIT = ShuffleSplit(1, test_size=0.2, random_state=0)
METHODS = {
    "grid_5_fold": grid(GridSearchCV),
    "grid_1_split": grid(GridSearchCV, cv=ONE_SPLIT),
    "best_at_1000_rows": best_at_1000_rows,
    "halving_5_fold": grid(HalvingGridSearchCV, random_state=0),
    "halving_1_split": grid(HalvingGridSearchCV, cv=ONE_SPLIT, random_state=0),
    "grid_on_a_16th": on_a_16th(grid(GridSearchCV)),
    "lcx_asymptote": selector(),
    "lcx_full": selector(target_size="full"),
    "lcx_full_timed": selector(target_size="full", cost="time"),
    "lcx_asymptote_on_a_16th": on_a_16th(selector()),
}


def portfolios(curves: list[Curve]) -> list[list[Curve]]:
    """Per data set of 8,000 rows or more, the learners recorded up to its full size."""
    found = []
    for dataset in sorted({curve.dataset for curve in curves}):
        mine = [curve for curve in curves if curve.dataset == dataset]
        full = max(curve.sizes[-1] for curve in mine)
        mine = [c for c in mine if c.sizes[-1] == full and c.sizes[0] <= 128]
        mine = [c for c in mine if np.isfinite(c.valid[-1]).sum() >= 5]
        if full >= 8000 and len(mine) >= 8:
            found.append(mine)
    return found


def run(curves: list[Curve], seed: int) -> list[dict]:
    """Run every method on one world, in a process of its own: the clocks are replaced."""
    warnings.simplefilter("ignore")
    world = Replayed.world = World(curves, seed)
    for name in ("time", "perf_counter"):
        real = getattr(time, name)
        setattr(time, name, lambda real=real: real() + world.charged)
    truth = np.array([curve.mean_error[-1] for curve in world.curves])
    rows = []
    for name, method in METHODS.items():
        before = world.charged
        with prior_without(curves[0].fold):
            pick = method([Replayed(index) for index in range(len(truth))], world.X, world.y)
        regret = 100 * (truth[pick] - truth.min())
        rows.append({"method": name, "regret": regret, "cost": world.charged - before})
    return [row | {"speedup": rows[0]["cost"] / row["cost"]} for row in rows]


def main() -> None:
    parser = lcdb_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=6)
    options = parser.parse_args()
    folder, seeds = options.lcdb, range(options.seeds)
    jobs = [(curves, seed) for curves in portfolios(load_curves(folder)) for seed in seeds]
    with get_context("fork").Pool(maxtasksperchild=1) as pool:
        runs = pd.DataFrame([row for rows in pool.starmap(run, jobs, 1) for row in rows])
    table = runs.groupby("method", sort=False).agg(
        speedup=("speedup", lambda values: np.exp(np.log(values).mean())),
        regret=("regret", "mean"),
        std_error=("regret", "sem"),
        over_1_point=("regret", lambda values: (values > 1).mean()),
        worst=("regret", "max"),
    )
    print(f"{len(jobs) // len(seeds)} data sets, {len(seeds)} seeds", table.round(3), sep="\n")


if __name__ == "__main__":
    main()
