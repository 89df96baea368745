"""What the curve chooses to measure, and its answers for real models."""

import numpy as np
import pytest
from helpers import LawClassifier, numbered_rows
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_array_equal
from sklearn.datasets import make_classification, make_friedman1
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.tree import DecisionTreeRegressor

from sklearn_lcx import PowerLawLearningCurve

QUIET = {"n_jobs": 1, "verbose": -1}


def measure(model, X, y, **options):
    options = {"reference": None, "random_state": 0} | options
    return PowerLawLearningCurve(model, **options).fit(X, y)


def test_more_rows_give_a_larger_top_size():
    curves = [measure(LawClassifier(b=3), *numbered_rows(n)) for n in (2000, 12_000, 50_000)]
    assert (np.diff([curve.train_sizes_[-1] for curve in curves]) > 0).all()


def test_only_a_vague_curve_goes_on_to_a_larger_size():
    X, y = make_friedman1(12_000, n_features=5, noise=1, random_state=0)
    flat, steep = (measure(model, X, y) for model in (LinearRegression(), DecisionTreeRegressor()))
    assert flat.train_sizes_[-1] < 5000
    assert steep.train_sizes_.tolist() == [*flat.train_sizes_, 9600]


@pytest.mark.parametrize(("groups", "n_splits"), [(None, 3), (np.arange(30_000) // 10, 5)])
def test_a_large_further_size_gets_fewer_splits_unless_they_differ(groups, n_splits):
    X, y = make_friedman1(30_000, n_features=5, noise=1, random_state=0)
    curve = PowerLawLearningCurve(DecisionTreeRegressor(max_features=1), reference=None)
    curve.fit(X, y, groups=groups)
    assert curve.train_sizes_[-1] == 20_000
    assert np.isfinite(curve.test_scores_).sum(axis=1).tolist() == [5] * 5 + [n_splits]


def test_a_vague_curve_on_few_rows_repeats_and_a_seed_fixes_it():
    X, y = make_friedman1(300, noise=1, random_state=0)
    first, second = (measure(DecisionTreeRegressor(), X, y) for _ in range(2))
    assert first.test_scores_.shape[1] == 10
    assert len(set(first.test_scores_[-1])) == 10
    assert_array_equal(first.test_scores_, second.test_scores_)


@pytest.mark.parametrize("given", [{"n_repeats": 5}, {"train_sizes": [30, 60, 120]}])
def test_what_the_user_gives_is_all_that_is_measured(given):
    curve = measure(DecisionTreeRegressor(), *make_friedman1(300, random_state=0), **given)
    assert curve.test_scores_.shape[1] == 5
    assert curve.train_sizes_[-1] == given.get("train_sizes", [240])[-1]


def test_the_forecast_for_the_rows_at_hand_is_near_and_called_a_forecast():
    X, y = make_friedman1(32_000, n_features=5, noise=1, random_state=0)
    model, scoring = LGBMRegressor(n_estimators=50, **QUIET), "neg_root_mean_squared_error"
    curve = measure(model, X[:12_000], y[:12_000], scoring=scoring)
    truth = -get_scorer(scoring)(model.fit(X[:12_000], y[:12_000]), X[12_000:], y[12_000:])
    assert curve.predict_error(12_000) == pytest.approx(truth, rel=0.05)
    assert np.ptp(curve.predict_interval(12_000)) < 0.25 * truth
    assert curve.predict_gain(20_000).start == 12_000
    (line,) = [line for line in str(curve).splitlines() if "12,000" in line]
    assert line.startswith("forecast")


@pytest.mark.parametrize("seed", range(2))
def test_what_more_rows_reach_on_a_rare_class_is_reachable(seed):
    shape = {"n_informative": 8, "n_redundant": 0, "n_clusters_per_class": 4, "flip_y": 0}
    X, y = make_classification(40_000, 8, weights=[0.96], random_state=seed, **shape)
    model, metrics = LGBMClassifier(n_estimators=40, **QUIET), ["roc_auc", "average_precision"]
    curve = measure(model, X[:2000], y[:2000], scoring=metrics)
    model.fit(X[:12_000], y[:12_000])
    for metric, law in curve.laws_.items():
        truth = get_scorer(metric)(model, X[12_000:], y[12_000:])
        low, high = law.predict_score_interval(12_000)
        assert low < truth < high
        assert law.required_size(target_score=truth).probability_reachable > 0.5
        assert law.predict_gain(12_000).probability > 0.9


def test_least_squares_is_forecast_from_beyond_its_peak():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1600, 100))
    y = X.sum(axis=1) + 5 * rng.standard_normal(1600)
    sizes, scoring = [25, 50, 100, 200, 400], "neg_mean_squared_error"
    curve = measure(LinearRegression(), X, y, train_sizes=sizes, scoring=scoring)
    assert curve.predict_error(1600) == pytest.approx(25 * (1 + 100 / 1499), rel=0.12)
    assert "peak" in curve.law_.misfit


def test_several_metrics_get_a_law_each_from_the_same_fits(tmp_path):
    X, y = numbered_rows(1000)
    options, log = {"train_sizes": [100, 200, 400], "n_repeats": 2}, tmp_path / "fits"
    both = measure(LawClassifier(log=log), X, y, scoring=["accuracy", "f1"], **options)
    assert len(log.read_text().splitlines()) == 6
    assert both.law_ is both.laws_["accuracy"]
    for metric, law in both.laws_.items():
        alone = measure(LawClassifier(), X, y, scoring=metric, **options)
        assert_array_equal(law.predict_interval(5000), alone.predict_interval(5000))
        assert str(law) in str(both)


def test_refit_names_the_main_metric():
    X, y = make_classification(300, random_state=0)
    scoring = {"right": "accuracy", "loss": "neg_log_loss"}
    curve = measure(LogisticRegression(), X, y, scoring=scoring, refit="loss", n_repeats=2)
    assert curve.law_ is curve.laws_["loss"]
    assert (curve.test_scores_ < 0).all()
    assert curve.score(X, y) == get_scorer("neg_log_loss")(curve.estimator_, X, y)
