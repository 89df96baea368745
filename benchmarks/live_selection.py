"""Wall time and quality of the pick on real data, beside scikit-learn's searches.

Every search refits its winner, which is then scored on rows that no search has seen.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import parallel_config
from lightgbm import LGBMClassifier
from live_data import data_parser, load, load_digit_images, with_preprocessing
from record import LIGHTGBM_FIXED, LIGHTGBM_SETTINGS
from scipy.stats import gmean
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    ShuffleSplit,
    train_test_split,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from tables import as_numbers
from threadpoolctl import threadpool_limits

from sklearn_lcx import ClassifierSelector

MAX_UNTOUCHED_ROWS, WARM_UP_ROWS = 40_000, 300
PEERS = ("grid", "halving", "five-fold")
SELECTORS = {
    "timed": {"target_size": "full", "cost": "time"},
    "rows": {"target_size": "full"},
    "defaults": {},
}
USUAL = {
    "naive Bayes": GaussianNB(),
    "LDA": LinearDiscriminantAnalysis(),
    "logistic": LogisticRegression(),
    "linear SVM": LinearSVC(random_state=0),
    "RBF SVM": SVC(C=10),
    "neighbours": KNeighborsClassifier(),
    "tree": DecisionTreeClassifier(random_state=0),
    "forest": RandomForestClassifier(random_state=0),
    "extra trees": ExtraTreesClassifier(random_state=0),
    "boosting": HistGradientBoostingClassifier(random_state=0),
    "network": MLPClassifier(early_stopping=True, random_state=0),
}
# Rows for the usual classifiers: few enough that a search with a kernel SVM takes under a minute.
USUAL_ROWS = {
    "letter": 15_000,
    "adult": 24_000,
    "shuttle": 30_000,
    "flights": 20_000,
    "mnist": 8000,
}


class Candidates(NamedTuple):
    """The same candidates, as the selector takes them and as scikit-learn's searches do."""

    named: list[tuple[str, BaseEstimator]]
    named_grid: list[dict] | None
    pipeline: Pipeline
    grid: list[dict]


def portfolio(X: object, without: str | None = None) -> Candidates:
    named = [(name, with_preprocessing(one, X)) for name, one in USUAL.items() if name != without]
    models = [model for _, model in named]
    return Candidates(named, None, Pipeline([("model", models[0])]), [{"model": models}])


def last_step_grid(pipeline: Pipeline, *grids: dict) -> Candidates:
    def prefixed(prefix: str) -> list[dict]:
        return [{f"{prefix}__{key}": values for key, values in grid.items()} for grid in grids]

    step = pipeline.steps[-1][0]
    return Candidates([("model", pipeline)], prefixed(f"model__{step}"), pipeline, prefixed(step))


def lightgbm_12(X: object) -> Candidates:
    grids = [{key: [value] for key, value in setting.items()} for setting in LIGHTGBM_SETTINGS]
    return last_step_grid(make_pipeline(LGBMClassifier(**LIGHTGBM_FIXED, random_state=0)), *grids)


def lightgbm_54(X: object) -> Candidates:
    grid = {
        "num_leaves": [7, 31, 127],
        "min_child_samples": [5, 20, 100],
        "learning_rate": [0.03, 0.1, 0.3],
        "colsample_bytree": [0.5, 1.0],
    }
    model = LGBMClassifier(**LIGHTGBM_FIXED, random_state=0)
    return last_step_grid(with_preprocessing(model, X), grid)


def linear_on_words(X: object) -> Candidates:
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression())
    return last_step_grid(pipeline, {"C": np.geomspace(0.01, 1000, 12)})


@dataclass(frozen=True)
class Problem:
    data: str
    n_rows: int
    candidates: Callable[[object], Candidates]  # from X, whose columns decide the preprocessing
    selectors: tuple[str, ...]
    scoring: str = "accuracy"
    prepare: Callable[[object], object] = lambda X: X


# One-hot columns would make the forests on 300,000 rows take several minutes more.
large_flights = partial(Problem, "flights", 300_000, selectors=("timed",), prepare=as_numbers)
USUAL_PROBLEMS = {
    f"usual_{data}": Problem(data, n_rows, portfolio, ("timed", "defaults"))
    for data, n_rows in USUAL_ROWS.items()
}
PROBLEMS = {
    "flights_portfolio": large_flights(partial(portfolio, without="RBF SVM")),
    "flights_grid": large_flights(lightgbm_12),
    "adult_grid": Problem("adult", 24_000, lightgbm_54, ("rows",), scoring="roc_auc"),
    "text_grid": Problem("reviews", 20_000, linear_on_words, ("rows",), prepare=lambda X: X.text),
} | USUAL_PROBLEMS


def make_search(name: str, candidates: Candidates, seed: int, **shared: object) -> BaseEstimator:
    if name in SELECTORS:
        options = SELECTORS[name] | {"param_grid": candidates.named_grid, "random_state": seed}
        return ClassifierSelector(candidates.named, **options, **shared)
    kind = partial(HalvingGridSearchCV, random_state=seed) if name == "halving" else GridSearchCV
    cv = 5 if name == "five-fold" else ShuffleSplit(1, test_size=0.2, random_state=seed)
    return kind(candidates.pipeline, candidates.grid, cv=cv, return_train_score=False, **shared)


def warm_up(candidates: Candidates, X: object, y: object, n_jobs: int) -> None:
    """Start the workers and load both sides' modules, so that no timed search pays for it."""
    X, y = X[:WARM_UP_ROWS], y[:WARM_UP_ROWS]
    make_search("grid", candidates, 0, n_jobs=n_jobs).fit(X, y)
    dummies = [(strategy, DummyClassifier(strategy=strategy)) for strategy in ("prior", "uniform")]
    ClassifierSelector(dummies, n_jobs=n_jobs).fit(X, y)


def searches_for(problem: Problem, asked: list[str]) -> list[str]:
    names = [problem.selectors if name == "selector" else [name] for name in asked]
    return list(dict.fromkeys(name for group in names for name in group))


def run(name: str, options: argparse.Namespace) -> Iterator[dict]:
    problem, folder = PROBLEMS[name], options.data
    X, y = load_digit_images(folder, 8) if problem.data == "mnist" else load(problem.data, folder)
    X, n_rows = problem.prepare(X), min(problem.n_rows, options.max_rows)
    candidates, scorer = problem.candidates(X), get_scorer(problem.scoring)
    sizes = {"train_size": n_rows, "test_size": min(len(y) - n_rows, MAX_UNTOUCHED_ROWS)}
    shared = {"scoring": problem.scoring, "n_jobs": options.n_jobs}
    for seed in range(options.seeds):
        X_seen, X_new, y_seen, y_new = train_test_split(X, y, **sizes, random_state=seed)
        warm_up(candidates, X_seen, y_seen, options.n_jobs)
        for method in searches_for(problem, options.searches):
            search = make_search(method, candidates, seed, **shared)
            start = time.perf_counter()
            search.fit(X_seen, y_seen)
            seconds = time.perf_counter() - start
            error = 100 * (1 - scorer(search.best_estimator_, X_new, y_new))
            print(f"{name}, seed {seed}, {method}: {seconds:.1f} s, error {error:.2f}", flush=True)
            yield {"problem": name, "search": method, "seconds": seconds, "error": error}


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """Means over seeds, then over the usual_* problems; geometric for times and speeds."""

    def means(table: pd.DataFrame, by: list[str]) -> pd.DataFrame:
        kinds = {"error": "mean", "error - grid's": "mean"}
        return table.groupby(by, sort=False).agg({name: kinds.get(name, gmean) for name in table})

    table = means(runs.set_index(["problem", "search"]), ["problem", "search"])
    seconds, errors = table.seconds.unstack(), table.error.unstack()
    if "grid" in seconds:
        table["error - grid's"] = table.error.sub(errors.grid, level="problem")
        table["speed / grid"] = table.seconds.rdiv(seconds.grid, level="problem")
    if "grid" in seconds and "halving" in seconds:
        faster = seconds[["grid", "halving"]].min(axis=1)
        table["speed / faster peer"] = table.seconds.rdiv(faster, level="problem")
    usual = table[table.index.isin(USUAL_PROBLEMS, level="problem")]
    return pd.concat([table, pd.concat({"usual, mean": means(usual, ["search"])})])


def parse_options() -> argparse.Namespace:
    parser = data_parser(__doc__)
    parser.add_argument(
        "--only",
        nargs="+",
        choices=[*PROBLEMS, "usual"],
        default=list(PROBLEMS),
        help="the problems to run; usual is short for every usual_*",
    )
    parser.add_argument(
        "--searches",
        nargs="+",
        choices=[*PEERS, "selector", *SELECTORS],
        default=["grid", "halving", "selector"],
        help="grid and halving use one split; selector is each problem's own setting of it",
    )
    parser.add_argument("--seeds", type=int, default=1, help="how many splits to average over")
    parser.add_argument("--n-jobs", type=int, default=1, help="workers, of one thread each")
    parser.add_argument("--max-rows", type=int, default=np.inf, help="fewer rows, for a quick try")
    options = parser.parse_args()
    asked = {*options.only, *(USUAL_PROBLEMS if "usual" in options.only else ())}
    options.only = [name for name in PROBLEMS if name in asked]
    return options


def main() -> None:
    options = parse_options()
    warnings.simplefilter("ignore")
    with threadpool_limits(1), parallel_config("loky", inner_max_num_threads=1):
        runs = pd.DataFrame([row for name in options.only for row in run(name, options)])
    print(summarise(runs).round(2).to_string())


if __name__ == "__main__":
    main()
