"""Forecasts of regression curves, measured here. The prior has seen no regression curve.

Curves stop at 1/4 or 1/16 of 16,000 rows. Misses are relative to the error found by training
on 16,000 rows and testing on others.
"""

import numpy as np
import pandas as pd
from forecast import judge
from joblib import Parallel, delayed
from live_data import data_parser, load, with_preprocessing
from sklearn.datasets import make_friedman1, make_friedman3, make_regression
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from sklearn_lcx import PowerLawLearningCurve, fit_power_law

TARGET = 16_000
SIZES = TARGET // 2 ** np.arange(8, 1, -1)
MODELS = [
    Ridge(),
    KNeighborsRegressor(),
    DecisionTreeRegressor(random_state=0),
    RandomForestRegressor(15, max_features=0.3, random_state=0),
    HistGradientBoostingRegressor(max_iter=50, random_state=0),
]


def tasks(problem: str, X: object, y: object, model: object) -> list[dict]:
    X, X_new, y, y_new = train_test_split(X, y, train_size=TARGET, test_size=20_000, random_state=0)
    model = with_preprocessing(model, X).fit(X, y)
    rows = []
    for scoring in ("neg_mean_squared_error", "neg_mean_absolute_error"):
        truth = -get_scorer(scoring)(model, X_new, y_new)
        curve = PowerLawLearningCurve(model, train_sizes=SIZES, scoring=scoring, random_state=0)
        curve.fit(X, y)
        for shown in (slice(0, 5), slice(2, 7)):
            scores = (curve.train_scores_[shown], curve.test_scores_[shown])
            law = fit_power_law(
                SIZES[shown], *scores, scoring=scoring, n_test=curve.law_.observed.n_test
            )
            row = judge(law, TARGET, truth)
            relative = {name: row[name] / truth for name in row if name != "coverage"}
            rows.append(row | relative | {"problem": problem})
    return rows


def main() -> None:
    folder = data_parser(__doc__).parse_args().data
    flights, _ = load("flights", folder)
    ratings, rating = load("insteval", folder)
    problems = {
        "diamonds": load("diamonds", folder),
        "flights (distance)": (flights.drop(columns="distance"), flights.distance),
        "insteval": (ratings.drop(columns="student"), rating),
        "friedman1": make_friedman1(36_000, noise=1, random_state=0),
        "friedman3": make_friedman3(36_000, noise=0.1, random_state=0),
        "linear": make_regression(36_000, 30, noise=100, random_state=0),
    }
    jobs = (
        delayed(tasks)(name, *data, model) for name, data in problems.items() for model in MODELS
    )
    table = pd.DataFrame([row for rows in Parallel(-1)(jobs) for row in rows]).set_index("problem")
    summary = table.groupby("problem", sort=False).mean()
    summary.loc["all"] = table.mean()
    print(f"{len(table)} tasks", summary.round(3), sep="\n")


if __name__ == "__main__":
    main()
