"""What the selectors choose, and what they spend."""

import time

import numpy as np
import pandas as pd
import pytest
from helpers import LawClassifier, numbered_rows
from sklearn.datasets import load_digits, make_classification, make_friedman1
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Perceptron, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from sklearn_lcx import ClassifierSelector, RegressorSelector

X, y = numbered_rows(20_000)
CROSSING = [("early", LawClassifier(0.15, 0.5)), ("late", LawClassifier(0.12, 6.5))]  # at 40,000


def select(candidates, **options):
    return ClassifierSelector(candidates, random_state=0, **options).fit(X, y)


def test_figure_1_the_late_winner_is_chosen_though_it_loses_at_every_size():
    selector = select(CROSSING)
    assert selector.best_name_ == "late"
    late = selector.laws_["late"].observed
    assert (late.test > 0.15 + 0.5 / late.sizes**0.5).all()
    assert 20_000 < selector.crossing_size("early", "late") < 100_000
    assert selector.rank_at("full")["name"].tolist() == ["early", "late"]


@pytest.mark.parametrize(("size", "winner"), [("full", "early"), (1000, "early"), (1e6, "late")])
def test_target_size(size, winner):
    selector = select(CROSSING, target_size=size)
    assert selector.best_name_ == winner
    assert selector.results_["largest_size"].max() <= (16_000 if size == "full" else size)


def test_results_drop_into_a_frame():
    selector = select([*CROSSING, ("poor", LawClassifier(0.4, 0.5))])
    table = pd.DataFrame(selector.results_).set_index("name")
    assert table["rank"].tolist() == [1, 2, 3]
    assert table.ranking_error.is_monotonic_increasing
    assert table.forecast.between(table.forecast_low, table.forecast_high).all()
    assert (table.forecast == table.asymptote).all()
    assert table.probability_best.sum() == pytest.approx(1)
    assert table.status.tolist() == ["winner", "beaten", "beaten"]
    assert table.largest_size["poor"] < 16_000
    assert selector.best_score_ == selector.laws_["late"].predict_score(20_000)


def test_a_lone_survivor_costs_little_more_than_its_refit(tmp_path):
    log = tmp_path / "log"
    select([("good", LawClassifier(0.05, 0.2, log=log)), ("poor", LawClassifier(0.45, 0.2))])
    *raced, refit = (int(line.split()[1]) for line in log.read_text().splitlines())
    assert refit == 20_000
    assert sum(raced) < 20_000 / 6


def test_order_and_n_jobs_do_not_matter():
    X, y = make_classification(6000, flip_y=0.2, random_state=0)
    candidates = [
        (f"tree {d}", DecisionTreeClassifier(max_depth=d, max_features=8)) for d in (2, 4, 6, 8)
    ]
    tables = [
        pd.DataFrame(ClassifierSelector(named, n_jobs=n_jobs, random_state=0).fit(X, y).results_)
        for named, n_jobs in [(candidates, 1), (candidates[::-1], 2)]
    ]
    pd.testing.assert_frame_equal(*(table.drop(columns="seconds") for table in tables))


def test_ties_are_reported():
    selector = select([("b", LawClassifier()), ("a", LawClassifier()), ("c", LawClassifier(0.3))])
    assert {selector.best_name_, *selector.ties_} == {"a", "b"}


def test_a_lucky_fit_does_not_win():
    class Lucky(LawClassifier):
        def fit(self, X, y):
            self.a = 0.02 if len(X) < 500 else 0.3
            return super().fit(X, y)

    assert select([("lucky", Lucky(b=0.1)), ("steady", LawClassifier(0.15))]).best_name_ == "steady"


def test_a_model_that_starts_late_is_not_dropped_early():
    X, y = make_classification(20_000, 4, class_sep=2, random_state=0)
    candidates = [
        ("late", DecisionTreeClassifier(min_samples_leaf=200)),
        ("poor", GaussianNB(priors=[1e-9, 1 - 1e-9])),
        ("constant", DummyClassifier()),
    ]
    assert ClassifierSelector(candidates, random_state=0).fit(X, y).best_name_ == "late"


def test_on_small_data_the_pick_matches_cross_validation():
    X, y = load_digits(return_X_y=True)
    X, y = X[:600], y[:600]
    named = {
        "svc": SVC(C=10),
        "knn": KNeighborsClassifier(9),
        "nb": GaussianNB(),
        "p": Perceptron(),
    }
    selector = ClassifierSelector(named, target_size="full", random_state=0).fit(X, y)
    assert selector.best_name_ == max(named, key=lambda k: cross_val_score(named[k], X, y).mean())
    assert selector.results_["largest_size"][0] == 480


@pytest.mark.usefixtures("clock")
def test_with_time_as_cost_a_tie_goes_to_the_cheaper_model():
    slow, fast = (LawClassifier(seconds_per_row=seconds) for seconds in (1e-2, 1e-5))
    selector = select([("a slow", slow), ("b fast", fast)], cost="time", target_size="full")
    assert selector.best_name_ == "b fast"
    assert selector.seconds_ < selector.grid_search_seconds_ / 10


@pytest.mark.usefixtures("clock")
def test_a_fixed_overhead_is_not_multiplied_into_the_time_of_a_grid_search():
    class Sluggish(LawClassifier):
        def fit(self, X, y):
            time.sleep(1)
            return super().fit(X, y)

    candidates = [(str(a), Sluggish(a, b=0.1)) for a in (0.02, 0.3, 0.4, 0.45)]
    selector = select(candidates, target_size="full")
    assert selector.results_["n_fits"].min() == 1
    assert selector.grid_search_seconds_ == pytest.approx(4 * 5 + 1, rel=0.5)


@pytest.mark.usefixtures("clock")
def test_with_time_as_cost_a_slow_loser_goes_early():
    candidates = [
        ("winner", LawClassifier(0.1, seconds_per_row=1e-5)),
        ("slow", LawClassifier(0.11, 2, seconds_per_row=1e-2)),
    ]
    by_rows, by_time = (select(candidates, cost=cost).results_ for cost in ("rows", "time"))
    assert by_time["largest_size"][1] < by_rows["largest_size"][1]


def test_param_grid_expands_each_candidate_over_its_own_keys():
    candidates = [("law", LawClassifier()), ("other", LawClassifier(0.3))]
    selector = select(candidates, param_grid={"law__a": [0.2, 0.1], "law__b": [0.5, 0.6]})
    assert len(selector.results_["name"]) == 5
    assert selector.best_params_["law__a"] == selector.best_estimator_.a == 0.1
    assert selector.best_name_.startswith("law(a=0.1, ")


def test_candidates_are_parameters():
    selector = ClassifierSelector([("svc", SVC()), ("nb", GaussianNB())])
    selector.set_params(svc__C=3, nb=Perceptron(), nb__alpha=0.5)
    assert selector.get_params()["svc__C"] == 3
    assert repr(selector.estimators[1]) == "('nb', Perceptron(alpha=0.5))"


def test_a_regression_race_is_free_of_units():
    X, y = make_friedman1(6000, 5, noise=1, random_state=0)
    selector = RegressorSelector(
        [("ridge", Ridge()), ("knn", KNeighborsRegressor())],
        scoring="neg_mean_squared_error",
        random_state=0,
    )
    plain, scaled = (selector.fit(X, unit * y).results_ for unit in (1, 1e6))
    assert plain["name"][0] == "knn"
    np.testing.assert_allclose(scaled["ranking_error"], 1e12 * plain["ranking_error"], rtol=1e-4)
