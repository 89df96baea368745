"""The time budget, and the refit."""

import os
import threading

import numpy as np
import pytest
from helpers import LawClassifier, numbered_rows
from joblib import parallel_config

from sklearn_lcx import ClassifierSelector

X, y = numbered_rows(20_000)
CROSSING = [("early", LawClassifier(0.15, 0.5)), ("late", LawClassifier(0.12, 6.5))]


def select(candidates, **options):
    return ClassifierSelector(candidates, random_state=0, **options).fit(X, y)


@pytest.mark.usefixtures("clock")
@pytest.mark.parametrize("cost", ["rows", "time"])
def test_time_budget(cost):
    candidates = [(name, LawClassifier(m.a, m.b, seconds_per_row=1e-3)) for name, m in CROSSING]
    candidates += [
        (f"other {k}", LawClassifier(0.14, 2 + k, seconds_per_row=1e-3)) for k in range(3)
    ]
    selector = select(candidates, time_budget=10, refit=False, cost=cost)
    assert selector.seconds_ <= 10
    assert selector.unsettled_
    assert "time ran out" in selector.results_["reason"][0]


@pytest.mark.usefixtures("clock")
def test_a_refit_that_would_overrun_gets_fewer_rows():
    with pytest.warns(UserWarning, match="too little time to refit"):
        selector = select([("a", LawClassifier(seconds_per_row=1e-3))], time_budget=10)
    assert selector.seconds_ <= 10
    assert len(selector.best_estimator_.rows_) == selector.refit_size_ > 4000
    assert selector.best_score_ == pytest.approx(0.9 - selector.refit_size_**-0.5, abs=0.015)
    assert f"Trained on {selector.refit_size_:,} rows" in str(selector)


@pytest.mark.usefixtures("clock")
@pytest.mark.parametrize("budget", [26, 52])
def test_time_for_the_refit_is_kept_first(budget):
    grid = {"law__a": np.linspace(0.1, 0.11, 50)}
    law = LawClassifier(seconds_per_row=1e-3)  # 20 s on all the rows
    selector = select([("law", law)], param_grid=grid, time_budget=budget)
    assert len(selector.best_estimator_.rows_) == selector.refit_size_ == 20_000
    assert 0.75 * budget < selector.seconds_ <= budget


@pytest.mark.usefixtures("clock")
def test_a_model_is_judged_on_the_rows_that_the_budget_gives_it():
    candidates = [
        ("slow", LawClassifier(0.095, 3, seconds_per_row=4e-3)),
        ("quick", LawClassifier(0.1, 3, seconds_per_row=1e-5)),
    ]
    assert select(candidates, target_size="full").best_name_ == "slow"
    assert select(candidates, target_size="full", time_budget=40).best_name_ == "quick"


def test_an_ample_budget_changes_nothing():
    free, limited = (select(CROSSING, time_budget=budget).results_ for budget in (None, 1e4))
    for column in ("name", "n_fits", "forecast", "probability_best", "status"):
        np.testing.assert_array_equal(free[column], limited[column])


class Located(LawClassifier):
    def fit(self, X, y):
        self.place_ = os.getpid(), threading.get_ident()
        return super().fit(X, y)


class Unpicklable(Located):
    def fit(self, X, y):
        self.lock_ = threading.Lock()
        return super().fit(X, y)


def close_pair(kind, n_jobs):
    candidates = [("a", kind(0.1, 1)), ("b", kind(0.103, 1)), ("c", kind(0.104, 1))]
    return select(candidates, target_size="full", tol=1e-5, n_jobs=n_jobs)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_an_idle_worker_refits_the_leader_and_changes_nothing(backend):
    alone = close_pair(Located, 1)
    with parallel_config(backend):
        shared = close_pair(Located, 2)
    assert shared.best_estimator_.place_ != alone.best_estimator_.place_
    assert type(shared.best_estimator_) is Located
    np.testing.assert_array_equal(shared.predict(X), alone.predict(X))
    for column in ("name", "n_fits", "forecast"):
        np.testing.assert_array_equal(shared.results_[column], alone.results_[column])


def test_a_winner_that_cannot_leave_its_worker_is_refitted_here():
    selector = close_pair(Unpicklable, 2)
    assert (selector.best_name_, selector.best_estimator_.place_[0]) == ("a", os.getpid())
