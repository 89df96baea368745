"""How good is the pick, and what did it cost? Real searches over replayed estimators.

A replayed estimator makes the recorded mistakes for its training size, and is charged the
recorded time to fit and to predict. On the tables, the search's own CPU time counts too. Speed is
against 5-fold GridSearchCV, refit included, as a geometric mean. Regret is the pick's error at
full size above the best candidate's, in points of accuracy or R². On the tables a search counts
as 5 points at most, because the truth is one fit and an erratic model's can be far out. Standard
errors are between data sets. Each is raced by a model that has not seen its family.
"""

import time
import warnings
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from build_comparison import recordings_parser
from networks import without_fold
from paper import PICTURES
from problems import (
    MIN_ROWS_FOR_A_16TH,
    REGRET_CAP,
    Problem,
    RecordedProblem,
    Rows,
    lcdb_problems,
    table_problems,
)
from recordings import recording_paths
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, ShuffleSplit
from sklearn.pipeline import Pipeline

from sklearn_lcx import ClassifierSelector, RegressorSelector

TOLS = (0.0002, 0.0005, 0.002, 0.005)  # beside the default


class World:
    """Rows drawn from a problem, and the seconds charged so far. X is the row's number."""

    def __init__(self, problem: Problem, seed: int) -> None:
        rng, n_rows = problem.generator(seed), problem.sizes[-1]
        self.problem, self.rows, self.charged = problem, Rows(n_rows, rng), 0.0
        self.X, self.y = np.arange(n_rows, dtype=float)[:, None], rng.integers(2, size=n_rows)
        if isinstance(problem, RecordedProblem):
            self.y = problem.y[problem.source(self.rows, slice(None))]
        self.classes = np.unique(self.y)
        self.order = rng.permutation(len(problem.candidates))  # so that no order breaks the ties


class Replayed(BaseEstimator):
    world: World

    def __init__(self, index: int = 0) -> None:
        self.index = index

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Replayed":
        world, rows = self.world, X[:, 0].astype(int)
        candidate = world.order[self.index]
        self.fit_ = candidate, len(rows), hash((candidate, rows.sum())) % 2**31
        self.seen_, self.classes_ = np.zeros(len(world.y), bool), None
        self.seen_[rows] = True
        if is_classifier(self):
            self.classes_ = world.classes
        world.charged += world.problem.at(world.problem.fit_seconds[candidate], len(rows))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        world, problem, rows = self.world, self.world.problem, X[:, 0].astype(int)
        world.charged += problem.seconds(*self.fit_[:2], len(rows))
        arguments, y = (*self.fit_, world.rows, rows), world.y[rows]
        losses = problem.losses(*arguments)
        if (seen := self.seen_[rows]).any():
            losses = np.where(seen, problem.train_losses(*arguments), losses)
        if not is_classifier(self):
            return y + np.sqrt(losses * problem.y.var())
        return np.where(losses > 0.5, world.classes[(y == world.classes[0]).astype(int)], y)


class ReplayedClassifier(ClassifierMixin, Replayed):
    pass


class ReplayedRegressor(RegressorMixin, Replayed):
    pass


def grid(search: type, **options: object) -> Callable:
    def pick(candidates: list[Replayed], X: np.ndarray, y: np.ndarray) -> int:
        pipeline, space = Pipeline([("model", candidates[0])]), {"model": candidates}
        fitted = search(pipeline, space, return_train_score=False, **options)
        return fitted.fit(X, y).best_params_["model"].index

    return pick


def selector(**options: object) -> Callable:
    def pick(candidates: list[Replayed], X: np.ndarray, y: np.ndarray) -> int:
        kind = ClassifierSelector if is_classifier(candidates[0]) else RegressorSelector
        named = [(f"model{c.index}", c) for c in candidates]
        return kind(named, random_state=0, **options).fit(X, y).best_estimator_.index

    return pick


ONE_SPLIT = ShuffleSplit(1, test_size=0.2, random_state=0)
PEERS = {
    "grid, 5 folds": grid(GridSearchCV),
    "grid, one split": grid(GridSearchCV, cv=ONE_SPLIT),
    "halving, 5 folds": grid(HalvingGridSearchCV, random_state=0),
    "halving, one split": grid(HalvingGridSearchCV, cv=ONE_SPLIT, random_state=0),
}
SETTINGS = {"defaults": {}, "full": {"target_size": "full"}}
SETTINGS["timed"] = {"target_size": "full", "cost": "time"}
METHODS = PEERS | {name: selector(**options) for name, options in SETTINGS.items()}
DRAWN = ("defaults", "timed")
SWEEP = {f"{n}, tol={tol}": selector(tol=tol, **SETTINGS[n]) for n in DRAWN for tol in TOLS}
# Choosing for data that is not there yet: see 1/16 of the rows, be judged on all of them.
ON_A_16TH = {f"on 1/16: {name}": METHODS[name] for name in ("grid, 5 folds", "defaults")}


def run(source: Path | Problem, seed: int) -> list[dict]:
    """Run every method on one world, in a process of its own: the clocks are replaced."""
    warnings.simplefilter("ignore")
    is_table = isinstance(source, Path)
    problem = next(table_problems(source)) if is_table else source
    world = Replayed.world = World(problem, seed)
    time.time = time.perf_counter = lambda: time.process_time() + world.charged
    clock = time.time if is_table else lambda: world.charged
    kind = ReplayedClassifier if problem.counts_mistakes else ReplayedRegressor
    jobs = [
        (name, method, len(world.y))
        for name, method in (METHODS | SWEEP if is_table else METHODS).items()
    ]
    if len(world.y) >= MIN_ROWS_FOR_A_16TH:
        jobs += [(name, method, len(world.y) // 16) for name, method in ON_A_16TH.items()]
    truth, found = 100 * problem.error[world.order, -1], []
    for search, members in problem.searches.items():
        indices, seconds = np.flatnonzero(np.isin(world.order, members)), []
        for name, method, size in jobs:
            start = clock()
            with without_fold(problem.fold, "comparison"):
                pick = method([*map(kind, indices)], world.X[:size], world.y[:size])
            seconds.append(clock() - start)
            regret = min(truth[pick] - truth[indices].min(), REGRET_CAP if is_table else np.inf)
            row = {"data": problem.name, "search": search, "method": name, "regret": regret}
            found.append(row | {"log_speed": np.log(seconds[0] / seconds[-1])})
    return found


def run_all(sources: list, n_seeds: int) -> pd.DataFrame:
    jobs = [(source, seed) for source in sources for seed in range(n_seeds)]
    with get_context("fork").Pool(maxtasksperchild=1) as pool:
        return pd.DataFrame([row for rows in pool.starmap(run, jobs, 1) for row in rows])


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    measures = ["log_speed", "regret"]
    means = runs.groupby("method", sort=False)[measures].mean()
    errors = runs.groupby(["method", "data"])[measures].mean().groupby("method").sem()
    speed = np.exp(means.log_speed)
    columns = {"speed": speed, "speed_se": speed * errors.log_speed}
    table = pd.DataFrame(columns | {"regret": means.regret, "regret_se": errors.regret})
    return table.loc[means.index]


def draw(table: pd.DataFrame) -> None:
    _, ax = plt.subplots(figsize=(7, 4.2), layout="constrained")
    labels = {"defaults": "selector, defaults", "timed": 'selector, "full" and timed'}
    for setting, color in zip(DRAWN, ("C1", "C0"), strict=True):
        line = table[table.index.str.startswith(setting)].sort_values("speed")
        ax.plot(
            line.speed, line.regret, ".-", color=color, label=f"{labels[setting]}, as tol grows"
        )
        ax.plot(*table.loc[setting, ["speed", "regret"]], "o", color=color, markersize=9)
    ax.plot([], "o", color="0.5", markersize=9, label="the default tol")
    for name, peer in table.loc[list(PEERS)].iterrows():
        ax.errorbar(peer.speed, peer.regret, peer.regret_se, fmt="s", color="0.2", capsize=2)
        shift, side = (-8, "right") if peer.speed > 3 else (8, "left")  # clear of the lines
        ax.annotate(
            name, (peer.speed, peer.regret), (shift, -9), textcoords="offset points", ha=side
        )
    ax.set(xscale="log", xlabel="speed, against 5-fold grid search", ylim=(0, None))
    ax.set_xticks([1, 2, 5, 10, 20], ["1x", "2x", "5x", "10x", "20x"])
    ax.xaxis.set_minor_formatter("")
    ax.set_ylabel("regret, in points (lower is better)")
    ax.legend(loc="upper left", frameon=False, fontsize="small")
    plt.savefig(PICTURES / "speed_and_regret.png", dpi=100)


def main() -> None:
    parser = recordings_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=4)
    options = parser.parse_args()
    runs = run_all(recording_paths(options.recordings), options.seeds)
    for search, mine in [*runs.groupby("search"), ("both", runs)]:
        print(f"\n{search}: {mine.data.nunique()} tables", summarise(mine).round(3), sep="\n")
    draw(summarise(runs))
    database = list(lcdb_problems(options.lcdb, "accuracy", MIN_ROWS_FOR_A_16TH))
    table = summarise(run_all(database, options.seeds)).round(3)
    print(f"\ndatabase: {len(database)} data sets", table, sep="\n")


if __name__ == "__main__":
    main()
