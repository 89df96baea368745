"""How often 90% intervals hold the truth, on data whose rows are not clean and independent.

The truth is the mean score of models trained on fresh data of the same size, each tested on a
further fresh set of the size of a fold.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import TimeSeriesSplit

from sklearn_lcx import ClassifierSelector, PowerLawLearningCurve, RegressorSelector

N_TRUTHS = 300


def sites(n_rows: int, rng: np.random.Generator) -> tuple:
    """1,000 rows a site, each with its own slopes and offset."""
    groups = np.arange(n_rows) // 1000
    X = rng.normal(size=(n_rows, 5))
    slopes = 1 + 0.7 * rng.normal(size=(groups[-1] + 1, 5))
    offsets = rng.normal(size=groups[-1] + 1)
    return X, (X * slopes[groups]).sum(axis=1) + offsets[groups] + rng.normal(size=n_rows), groups


def patients(n_rows: int, rng: np.random.Generator) -> tuple:
    """50 near-identical rows a patient."""
    groups = np.arange(n_rows) // 50
    centres = rng.normal(size=(groups[-1] + 1, 10))
    is_ill = centres[:, :3].sum(axis=1) + rng.normal(size=len(centres)) > 0
    return centres[groups] + 0.05 * rng.normal(size=(n_rows, 10)), is_ill[groups], groups


def drifting_series(n_rows: int, rng: np.random.Generator) -> tuple:
    """Slopes that follow a random walk."""
    X = rng.normal(size=(n_rows, 5))
    slopes = 1 + 0.005 * rng.normal(size=X.shape).cumsum(axis=0)
    return X, (X * slopes).sum(axis=1) + rng.normal(size=n_rows), None


def heavy_tails(n_rows: int, rng: np.random.Generator) -> tuple:
    """One target in 2,500 is 100 too high."""
    X = rng.normal(size=(n_rows, 4))
    noise = 0.5 * rng.normal(size=n_rows) + 100 * (rng.random(n_rows) < 4e-4)
    return X, X.sum(axis=1) + noise, None


def rare_class(n_rows: int, rng: np.random.Generator) -> tuple:
    """One row in 100 is positive."""
    y = rng.random(n_rows) < 0.01
    return rng.normal(size=(n_rows, 10)) + 0.7 * y[:, None], y, None


class Problem(NamedTuple):
    draw: Callable[[int, np.random.Generator], tuple]
    n_rows: int
    model: Any
    scoring: str
    cv: Any = None


PROBLEMS = [
    Problem(sites, 10_000, Ridge(), "r2"),
    Problem(patients, 5_000, LogisticRegression(), "accuracy"),
    Problem(drifting_series, 6_000, Ridge(), "neg_mean_squared_error", TimeSeriesSplit(5)),
    Problem(heavy_tails, 20_000, Ridge(), "r2"),
    Problem(heavy_tails, 20_000, Ridge(), "neg_mean_squared_error"),
    Problem(rare_class, 10_000, LogisticRegression(), "roc_auc"),
    Problem(rare_class, 10_000, LogisticRegression(), "average_precision"),
    Problem(rare_class, 10_000, LogisticRegression(), "f1"),
]


def true_score(problem: Problem) -> float:
    rng, n_rows, scores = np.random.default_rng(10**6), problem.n_rows, []
    for _ in range(N_TRUTHS):
        X, y, _ = problem.draw(n_rows + n_rows // (6 if problem.cv else 5), rng)
        model = clone(problem.model).fit(X[:n_rows], y[:n_rows])
        scores.append(get_scorer(problem.scoring)(model, X[n_rows:], y[n_rows:]))
    return float(np.mean(scores))


def intervals(problem: Problem, seed: int) -> list[tuple[float, float]]:
    """Those of the curve and of a selector, at the rows at hand."""
    X, y, groups = problem.draw(problem.n_rows, np.random.default_rng(seed))
    options = {"scoring": problem.scoring, "cv": problem.cv, "refit": False, "random_state": seed}
    curve = PowerLawLearningCurve(problem.model, **options).fit(X, y, groups=groups)
    kind = ClassifierSelector if is_classifier(problem.model) else RegressorSelector
    selector = kind([("only", problem.model)], target_size="full", **options)
    laws = curve.law_, selector.fit(X, y, groups=groups).laws_["only"]
    return [law.predict_score_interval(problem.n_rows) for law in laws]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    n_runs = parser.parse_args().runs
    warnings.simplefilter("ignore")  # of small fits that never predict the rare class
    print(f"{'data':16} {'scoring':23} {'truth':>6}  covered (median width): curve, selector")
    for problem in PROBLEMS:
        truth = true_score(problem)
        low, high = np.transpose([intervals(problem, seed) for seed in range(n_runs)])
        covered, width = ((low <= truth) & (truth <= high)).mean(1), np.median(high - low, axis=1)
        cells = ", ".join(f"{c:4.0%} ({w:.3f})" for c, w in zip(covered, width, strict=True))
        print(f"{problem.draw.__name__:16} {problem.scoring:23} {truth:6.3f}  {cells}")
    print(f"{time.process_time():.0f} s of CPU time")


if __name__ == "__main__":
    main()
