"""Diagnose models that were made to underfit and to overfit, and follow the first advice.

Each curve gets 2,000 rows of a table and its default settings. All else is scored on other rows.

- A verdict is *right* if it is "high bias" for a model made to underfit, and "high variance" for
  one made to overfit. Any other verdict is wrong, "high bias and variance" included.
- A fault is *real* if a well-tuned model has an error at least a tenth lower.
- Advice *helps* if the error falls when it is carried out. Advice that cannot be carried out,
  such as new features where the model has them all, and no advice at all, count as misses.
- A well-tuned model is *accused* if it is told to change the model, and that does not help.

The rules were tuned on the tables of folds 0 and 1 only.
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from networks import without_fold
from record import LIGHTGBM_FIXED, MAX_CLASSES_FOR_GRID, scaled
from recordings import fold_of
from sklearn import ensemble, linear_model, neighbors, tree
from sklearn.base import BaseEstimator, clone
from tables import TABLES, load_table

from sklearn_lcx import PowerLaw, PowerLawLearningCurve

AT_HAND, MORE, N_VALIDATION, N_TEST = 2000, 8000, 500, 4000
N_JUNK = 300
TUNING_FOLDS = ("0", "1")
RIGHT = {"underfit": "high bias", "overfit": "high variance"}


class Case(NamedTuple):
    """A model, the columns that it is given, and a more regularised version of it."""

    made_to: str
    model: BaseEstimator
    columns: str = "all"
    regularised: BaseEstimator | None = None


class Table:
    """A table's rows at hand, rows to buy, rows to tune on and untouched rows."""

    def __init__(self, name: str, folder: Path | None) -> None:
        X, self.y = load_table(name, folder)
        X, self.y = X[: MORE + N_VALIDATION + N_TEST], self.y[: MORE + N_VALIDATION + N_TEST]
        junk = np.random.default_rng(0).standard_normal((len(X), N_JUNK))
        self.columns = {"all": X, "first": X[:, :1], "junk": np.hstack([X, junk])}
        self.classify = self.y.dtype.kind == "i"
        end = len(X) - min(N_TEST, len(X) // 3)
        self.test, self.validation = slice(end, None), slice(end - N_VALIDATION, end)
        self.n_more = min(MORE, end - N_VALIDATION)

    def error(
        self, model: BaseEstimator, columns: str, n_rows: int = AT_HAND, on: slice | None = None
    ) -> float:
        X, y, on = self.columns[columns], self.y, on or self.test
        model = clone(model)
        seeds = [key for key in model.get_params() if key.endswith("random_state")]
        model.set_params(**dict.fromkeys(seeds, 0)).fit(X[:n_rows], y[:n_rows])
        return 1 - model.score(X[on], y[on])


def cases(table: Table) -> dict[str, Case]:
    k = int(table.classify)
    single = (tree.DecisionTreeRegressor, tree.DecisionTreeClassifier)[k]
    nearest = (neighbors.KNeighborsRegressor, neighbors.KNeighborsClassifier)[k]
    ridge = (linear_model.Ridge, linear_model.RidgeClassifier)[k]
    return {
        "tree of depth 2": Case("underfit", single(max_depth=2)),
        "ridge, huge penalty": Case("underfit", scaled(ridge(30_000))),
        "ridge on one column": Case("underfit", scaled(ridge()), "first"),
        "unpruned tree": Case("overfit", single(), "all", single(min_samples_leaf=10)),
        "one neighbour": Case("overfit", scaled(nearest(1)), "all", scaled(nearest(10))),
        "ridge, junk columns": Case("overfit", scaled(ridge(1e-3)), "junk", scaled(ridge(1000))),
        "well tuned": Case("fit", tuned(table)),
    }


def named_models(table: Table) -> dict[str, BaseEstimator]:
    """The models that advice may name, as a user would write them."""
    if table.classify:
        return {
            "extra trees": ensemble.ExtraTreesClassifier(50, min_samples_leaf=3, max_features=0.5),
            "logistic regression": scaled(linear_model.LogisticRegression()),
        }
    return {
        "extra trees": ensemble.ExtraTreesRegressor(50, min_samples_leaf=3, max_features=0.5),
        "ridge regression": scaled(linear_model.RidgeCV(np.logspace(-2, 5, 8))),
    }


def tuned(table: Table) -> BaseEstimator:
    """The best of a few good models, on rows that serve for nothing else."""
    forest = ensemble.RandomForestClassifier if table.classify else ensemble.RandomForestRegressor
    lightgbm = LGBMClassifier if table.classify else LGBMRegressor
    _, linear = named_models(table).values()
    models = [linear, forest(40, max_features=1 / 3, min_samples_leaf=1 if table.classify else 3)]
    if not table.classify or table.y.max() < MAX_CLASSES_FOR_GRID:
        models += [lightgbm(num_leaves=n, n_estimators=70, **LIGHTGBM_FIXED) for n in (4, 16)]
    return min(models, key=lambda model: table.error(model, "all", on=table.validation))


def follow(advice: str, table: Table, case: Case) -> float:
    """The error once a piece of advice has been carried out; NaN if it cannot be."""
    for name, model in named_models(table).items():
        if name in advice:
            return table.error(model, case.columns)
    if "more training data" in advice:
        return table.error(case.model, case.columns, table.n_more)
    if "regularise more" in advice and case.regularised is not None:
        return table.error(case.regularised, case.columns)
    if "add informative features" in advice and case.columns == "first":
        return table.error(case.model, "all")
    return np.nan


def measure(table: Table, case: Case) -> PowerLaw:
    X, y = table.columns[case.columns][:AT_HAND], table.y[:AT_HAND]
    return PowerLawLearningCurve(case.model, random_state=0).fit(X, y).law_


def outcomes(name: str, folder: Path | None) -> Iterator[dict]:
    table = Table(name, folder)
    made = cases(table)
    best = table.error(made["well tuned"].model, "all")
    for label, case in made.items():
        with without_fold(fold_of(name), "prior"):
            diagnosis = measure(table, case).diagnose(size=AT_HAND)
        advice = next(iter(diagnosis.advice), "")
        yield {
            "table": name,
            "model": label,
            "made_to": case.made_to,
            "verdict": diagnosis.verdict,
            "advice": advice,
            "error": table.error(case.model, case.columns),
            "after": follow(advice, table, case),
            "best": best,
        }


def summarise(results: pd.DataFrame) -> pd.Series:
    helps = results.after < results.error
    is_right = results.verdict == results.made_to.map(RIGHT)
    is_made, is_tuned = results.made_to != "fit", results.made_to == "fit"
    is_real = is_made & (results.best <= 0.9 * results.error)
    is_accused = results.advice.str.contains("model|regularise") & ~helps
    shares = {
        "verdict right": is_right[is_made],
        "  where the fault is real": is_right[is_real],
        "first advice helps": helps[is_made],
        "  where the fault is real ": helps[is_real],
        "  where it can be carried out": helps[is_made & results.after.notna()],
        "well tuned: accused": is_accused[is_tuned],
        **{
            f"well tuned: {verdict}": (results.verdict == verdict)[is_tuned]
            for verdict in ("good fit", *RIGHT.values())
        },
    }
    return pd.Series({key: f"{one.mean():.0%} of {len(one)}" for key, one in shares.items()})


def report(results: pd.DataFrame) -> None:
    is_seen = results.table.map(TABLES.fold).isin(TUNING_FOLDS)
    parts = {"tuned on": results[is_seen], "held out": results[~is_seen], "all": results}
    print(pd.DataFrame({key: summarise(part) for key, part in parts.items() if len(part)}), "\n")
    by_model = pd.crosstab(results.model, results.verdict)
    by_model["advice helps"] = (results.after < results.error).groupby(results.model).sum()
    print(by_model.to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="tables to use; default: all in tables.csv")
    parser.add_argument("--tables", type=Path, help="folder of NAME.npz; default: download")
    options = parser.parse_args()
    with warnings.catch_warnings(action="ignore"):  # of rare classes, and of repeated rows
        names = options.names or TABLES.index
        report(pd.DataFrame(one for name in names for one in outcomes(name, options.tables)))


if __name__ == "__main__":
    main()
