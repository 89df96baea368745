"""Inputs on which a race can pick wrongly, or contradict itself."""

import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import LawClassifier, numbered_rows
from lightgbm import LGBMRegressor
from sklearn.datasets import load_digits, make_classification, make_friedman1
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import f1_score, make_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from sklearn_lcx import ClassifierSelector, RegressorSelector
from sklearn_lcx._race.race import Race

USUAL = [
    ("svc", SVC(C=10)),
    ("neighbours", KNeighborsClassifier()),
    ("linear", RidgeClassifier()),
    ("tree", DecisionTreeClassifier()),
]


def assert_one_story(results):
    table = pd.DataFrame(results)
    assert table.ranking_error.is_monotonic_increasing
    np.testing.assert_allclose(table.ranking_error, table.forecast, atol=1e-12)
    assert table.forecast.between(table.forecast_low, table.forecast_high).all()
    assert table.probability_best.sum() == pytest.approx(1)
    assert (table.probability_best[table.status == "beaten"] < 0.25).all()
    assert table.probability_best[0] >= table.probability_best.max() / 2
    assert table.status[0] == "winner"


def test_best_score_is_what_the_returned_model_scores():
    X, y = make_classification(12_000, n_informative=15, n_classes=3, random_state=0)
    selector = ClassifierSelector(USUAL[::2], random_state=0).fit(X[:3000], y[:3000])
    score = selector.score(X[3000:], y[3000:])
    assert selector.best_score_ == pytest.approx(score, abs=0.015)
    assert 1 - selector.results_["forecast"][0] > selector.best_score_ + 0.015


@pytest.mark.parametrize("target_size", [np.inf, "full", 500, 50_000])
@pytest.mark.parametrize("seed", range(3))
def test_the_table_tells_one_story(target_size, seed):
    selector = ClassifierSelector(USUAL, target_size=target_size, refit=False, random_state=seed)
    selector.fit(*load_digits(return_X_y=True))
    assert selector.best_name_ in ("svc", "neighbours")
    assert_one_story(selector.results_)
    assert_one_story(selector.rank_at(10_000))
    size = 1797 if target_size == "full" else target_size
    by_laws = [law.predict_error(size) for law in selector.laws_.values()]
    np.testing.assert_array_equal(by_laws, selector.results_["forecast"])


@pytest.mark.parametrize("seed", range(3))
def test_a_beaten_candidate_is_not_forecast_to_get_worse(seed):
    X, y = make_friedman1(30_000, noise=0.1, random_state=0)
    candidates = [("ridge", Ridge()), ("cubic", make_pipeline(PolynomialFeatures(3), Ridge(1e-3)))]
    selector = RegressorSelector(candidates, target_size="full", refit=False, random_state=seed)
    results = selector.fit(X[:, :5], y).results_
    assert results["forecast"][1] < 1.1 * results["measured_error"][1]


def test_a_large_grid_takes_few_rounds_and_little_room(monkeypatch):
    rounds, plan = [], Race.plan
    monkeypatch.setattr(Race, "plan", lambda race: rounds.append(1) or plan(race))
    grid = {"tree__max_depth": range(1, 6), "tree__min_samples_leaf": range(1, 401, 2)}
    selector = ClassifierSelector(USUAL[-1:], param_grid=grid, random_state=0)
    selector.fit(*make_classification(5000, 4, random_state=0))
    assert len(rounds) < 60
    assert selector.results_["n_fits"].sum() < 1300
    assert len(pickle.dumps(selector)) < 2e6
    assert_one_story(selector.results_)


@pytest.mark.parametrize("seed", range(5))
def test_a_crossing_that_never_comes_does_not_win(seed):
    X, y = make_friedman1(6000, noise=2, random_state=0)
    candidates = [
        ("forest", RandomForestRegressor(20, max_features=0.5)),
        ("boosting", LGBMRegressor(n_estimators=50, num_leaves=16, n_jobs=1, verbose=-1)),
    ]
    selector = RegressorSelector(candidates, refit=False, random_state=seed)
    assert selector.fit(pd.DataFrame(X).add_prefix("x"), y).best_name_ == "boosting"


@pytest.mark.filterwarnings("ignore::scipy.linalg.LinAlgWarning")
@pytest.mark.parametrize("seed", range(6))
def test_a_loser_does_not_change_who_else_wins(seed):
    rng = np.random.default_rng(0)
    X = rng.standard_cauchy((20_000, 6))  # on which a polynomial blows up, now and then
    y = np.sign(X) @ np.linspace(2, 1, 6) + rng.standard_normal(len(X))
    candidates = [
        ("leaves", DecisionTreeRegressor(min_samples_leaf=100)),
        ("depth", DecisionTreeRegressor(max_depth=4)),
    ]
    loser = ("poly", make_pipeline(PolynomialFeatures(2), Ridge()))
    without, beside = (
        RegressorSelector(named, refit=False, random_state=seed).fit(X, y)
        for named in (candidates, [*candidates, loser])
    )
    assert without.best_name_ == beside.best_name_ == "leaves"


@pytest.mark.parametrize("seed", range(6))
def test_near_zero_a_tie_is_relative_to_the_error(seed):
    candidates = [("a worse", LawClassifier(0.0011, 0.02)), ("b best", LawClassifier(0.0001, 0.04))]
    selector = ClassifierSelector(candidates, refit=False, random_state=seed)
    assert selector.fit(*numbered_rows(58_000, seed)).best_name_ == "b best"


IMBALANCED = make_classification(8000, weights=[0.8], n_informative=6, random_state=0)
CONTENDERS = [
    ("dummy", DummyClassifier()),
    ("linear", LogisticRegression()),
    ("neighbours", KNeighborsClassifier(25)),
    ("bayes", GaussianNB(var_smoothing=1)),
]


@pytest.mark.parametrize("as_function", [False, True])
def test_a_profit_gets_the_same_race_in_any_units(as_function):
    def race(unit):
        def profit(y, predicted):
            return unit * np.mean(predicted * (5 * y - 1))

        scoring = (lambda m, X, y: profit(y, m.predict(X))) if as_function else make_scorer(profit)
        return ClassifierSelector(CONTENDERS, scoring=scoring, random_state=0).fit(*IMBALANCED)

    small, large = race(1e-3), race(1e3)
    assert small.results_["status"][small.results_["name"] == "dummy"] == "beaten"
    for column in ("name", "status", "n_fits"):
        np.testing.assert_array_equal(small.results_[column], large.results_[column])
    assert large.best_score_ == pytest.approx(1e6 * small.best_score_, rel=1e-4)


@pytest.mark.parametrize(
    "scoring",
    [
        *("roc_auc", "average_precision", "neg_log_loss", "f1", "balanced_accuracy"),
        *(make_scorer(f1_score), lambda model, X, y: model.score(X, y)),
    ],
)
def test_every_scorer_gets_the_best_model_and_drops_a_loser_early(scoring):
    X, y = make_classification(30_000, 6, n_informative=4, weights=[0.8], random_state=0)
    candidates = [*CONTENDERS[:2], ("forest", RandomForestClassifier(5, max_depth=8))]
    selector = ClassifierSelector(candidates, scoring=scoring, refit=False, random_state=0)
    table = pd.DataFrame(selector.fit(X, y).results_).set_index("name")
    assert selector.best_name_ == "forest"
    assert table.largest_size["dummy"] < 24_000
    assert table.status["dummy"] == "beaten"
