"""Wall time and quality of the pick on real data, beside scikit-learn's searches.

Every search refits its winner, which is then scored on rows that no search has seen.
"""

import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from live_data import data_parser, load, load_digit_images, with_preprocessing
from paper import PICTURES
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    ParameterGrid,
    ShuffleSplit,
    train_test_split,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from sklearn_lcx import ClassifierSelector
from sklearn_lcx._engine import Engine

MAX_ROWS = 30_000  # so that 5-fold search with an SVC ends in minutes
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
GRID = {
    "max_depth": [6, 10, 14, 20, None],
    "max_features": [1, 2, 4, 8],
    "min_samples_leaf": [1, 2, 4, 8, 16],
}


def problems(folder: Path | None) -> Iterator[tuple]:
    for name in ("letter", "adult", "shuttle", "flights", "mnist"):
        X, y = load_digit_images(folder, 8) if name == "mnist" else load(name, folder)
        yield name, X, y, {label: with_preprocessing(one, X) for label, one in USUAL.items()}
    forest = RandomForestClassifier(30, random_state=0)
    settings = {str(params): clone(forest).set_params(**params) for params in ParameterGrid(GRID)}
    yield "letter, 100 forests", *load("letter", folder), settings


def searches(candidates: dict, n_jobs: int, seed: int) -> dict:
    def search(kind: type, **options: object) -> object:
        models = list(candidates.values())
        return kind(
            Pipeline([("model", models[0])]),
            {"model": models},
            return_train_score=False,
            n_jobs=n_jobs,
            **options,
        )

    def selector(**options: object) -> object:
        named = list(candidates.items())
        return ClassifierSelector(named, n_jobs=n_jobs, random_state=seed, **options)

    one_split = ShuffleSplit(1, test_size=0.2, random_state=seed)
    thousands = [(np.arange(1000) + 1000 * k, np.arange(5000, 10_000)) for k in range(5)]
    return {
        "grid, 5 folds": search(GridSearchCV),
        "grid, 1 split": search(GridSearchCV, cv=one_split),
        "halving, 5 folds": search(HalvingGridSearchCV, random_state=seed),
        "halving, 1 split": search(HalvingGridSearchCV, cv=one_split, random_state=seed),
        "best at 1,000 rows": search(GridSearchCV, cv=thousands),
        "lcx, full and timed": selector(target_size="full", cost="time"),
        "lcx, defaults": selector(),
    }


def timed_fit(search: object, X: object, y: object) -> tuple[float, float]:
    """Seconds in all, and seconds in which the engine was training or scoring."""
    training = 0.0

    def timed(method: object) -> object:
        def call(*args: object, **kwargs: object) -> object:
            nonlocal training
            start = time.perf_counter()
            try:
                return method(*args, **kwargs)
            finally:
                training += time.perf_counter() - start

        return call

    with patch.multiple(Engine, measure=timed(Engine.measure), refit=timed(Engine.refit)):
        start = time.perf_counter()
        search.fit(X, y)
        return time.perf_counter() - start, training or np.nan


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--n-jobs", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="run the searches whose name holds this")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = []
    for problem, X, y, candidates in problems(options.data):
        n_rows = min(int(0.75 * len(y)), MAX_ROWS)
        X, X_new, y, y_new = train_test_split(X, y, train_size=n_rows, random_state=options.seed)
        warm_up = searches(dict(list(candidates.items())[:11]), options.n_jobs, 0)["grid, 1 split"]
        warm_up.fit(X[:300], y[:300])
        for name, search in searches(candidates, options.n_jobs, options.seed).items():
            if options.only in name:
                seconds, training = timed_fit(search, X, y)
                error = 100 * (1 - search.score(X_new[:40_000], y_new[:40_000]))
                rows.append((problem, name, seconds, error, 100 * (1 - training / seconds)))
                if (problem, name) == ("letter", "lcx, defaults"):
                    search.plot().figure_.savefig(PICTURES / "race.png", dpi=90)
                print("{}: {}: {:.1f} s, error {:.2f}, bookkeeping {:.1f}%".format(*rows[-1]))
    table = pd.DataFrame(rows, columns=["problem", "search", "seconds", "error", "bookkeeping"])
    summary = table.groupby("search", sort=False).agg(
        seconds=("seconds", lambda values: np.exp(np.log(values).mean())), error=("error", "mean")
    )
    print(summary.round(2))


if __name__ == "__main__":
    main()
