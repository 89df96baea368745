"""Curves at their defaults on real tables, checked by training on the larger size.

`gain` holds 2,000 rows and asks about 10,000. `at_hand` holds 12,000 and asks about those. Each
table is forecast by a prior that has not seen it. They take about 5 and 10 minutes of one core.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from lightgbm import LGBMClassifier, LGBMRegressor
from networks import without_fold
from record import scaled
from recordings import fold_of
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from tables import TABLES, load_table

from sklearn_lcx import PowerLawLearningCurve

FEW, MANY, AT_HAND = 2000, 10_000, 12_000
MIN_TEST_ROWS, MAX_TEST_ROWS = 2500, 30_000


def usual_models(y: np.ndarray) -> dict[str, BaseEstimator]:
    quiet = {"n_jobs": 1, "verbose": -1}
    if y.dtype.kind == "f":
        forest = RandomForestRegressor(50, max_features=1 / 3, random_state=0)
        return {"lightgbm": LGBMRegressor(**quiet), "forest": forest, "linear": scaled(Ridge())}
    return {
        "lightgbm": LGBMClassifier(**quiet),
        "forest": RandomForestClassifier(50, random_state=0),
        "linear": scaled(LogisticRegression(max_iter=300)),
    }


def new_losses(
    model: BaseEstimator, X: np.ndarray, y: np.ndarray, size: int, start: int
) -> np.ndarray:
    """The loss on each new row. Their mean is the error rate, or 1 - R²."""
    new = slice(start, start + MAX_TEST_ROWS)
    said = clone(model).fit(X[:size], y[:size]).predict(X[new])
    return (said - y[new]) ** 2 / y[new].var() if y.dtype.kind == "f" else said != y[new]


def chance_of_agreeing(losses: np.ndarray) -> float:
    """How often one model's errors on the rows at hand and on the new ones are within 5%."""
    rng = np.random.default_rng(0)
    seen, new = (rng.choice(losses, (200, n)).mean(axis=1) for n in (AT_HAND, len(losses)))
    return np.mean(abs(seen - new) <= 0.05 * new)


def gain(curve: PowerLawLearningCurve, X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    before, after = (new_losses(curve.estimator, X, y, n, MANY).mean() for n in (FEW, MANY))
    found = curve.fit(X[:FEW], y[:FEW]).predict_gain(MANY)
    need = curve.required_size(target_score=1 - after)
    low, high = curve.predict_interval(MANY)
    is_worth_it = before - after > 0.05 * before
    return {
        "covered": found.low <= before - after <= found.high,
        "width": (found.high - found.low) / found.error_before,
        "width of the error's": (high - low) / found.error_before,
        "sure of a real gain": found.probability >= 0.9 if is_worth_it else np.nan,
        "called unreachable": "unreachable" in str(need),
        "no size": np.isinf(need.size),
        "no size for a real gain": np.isinf(need.size) if is_worth_it else np.nan,
    }


def at_hand(curve: PowerLawLearningCurve, X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    losses = new_losses(curve.estimator, X, y, AT_HAND, AT_HAND)
    truth = losses.mean()
    forecast = curve.fit(X[:AT_HAND], y[:AT_HAND]).predict_error(AT_HAND)
    low, high = curve.predict_interval(AT_HAND)
    # Cross-validation is what a user would do instead, and shows how much of a miss is luck.
    by_cv = PowerLawLearningCurve(**curve.get_params(deep=False))
    by_cv.set_params(train_sizes=[*curve.train_sizes_[:2], AT_HAND * 4 // 5])
    validated = by_cv.fit(X[:AT_HAND], y[:AT_HAND]).law_.observed.test[-1]
    return {
        "within 5%": abs(forecast - truth) <= 0.05 * truth,
        "5 folds within 5%": abs(validated - truth) <= 0.05 * truth,
        "same model within 5%": chance_of_agreeing(losses),
        "covered": low <= truth <= high,
        "width": (high - low) / forecast,
        "width under 25%": high - low <= 0.25 * forecast,
        "top size": curve.train_sizes_[-1],
    }


def judge(name: str, options: argparse.Namespace) -> list[dict]:
    X, y = load_table(name, options.tables)
    question, n_rows = (gain, MANY) if options.question == "gain" else (at_hand, AT_HAND)
    rows = []
    for kind, model in usual_models(y).items() if len(y) >= n_rows + MIN_TEST_ROWS else ():
        curve = PowerLawLearningCurve(model, reference=None, memory=options.memory, random_state=0)
        with without_fold(fold_of(name), "prior"), warnings.catch_warnings(action="ignore"):
            found = question(curve, X, y)
        found |= {"repeats": curve.test_scores_.shape[1], "flagged": not curve.law_.fits_well}
        rows.append({"table": name, "model": kind} | found)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question", choices=["gain", "at_hand"])
    parser.add_argument("--tables", type=Path, help="folder of NAME.npz; default: download")
    parser.add_argument("--memory", type=Path, help="folder in which to keep the curves' fits")
    parser.add_argument("--n-jobs", type=int)
    options = parser.parse_args()
    parts = Parallel(options.n_jobs)(delayed(judge)(name, options) for name in TABLES.index)
    runs = pd.DataFrame(row for part in parts for row in part).set_index(["table", "model"])
    runs = runs.astype(float)
    summary = runs.groupby("model").mean()
    summary.loc["all"], summary.loc["median"] = runs.mean(), runs.median()
    print(runs.round(2).to_string(), f"{len(runs)} curves", summary.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
