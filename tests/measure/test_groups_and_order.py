"""Groups are the unit of sampling and of noise, and rows keep their order."""

import numpy as np
import pytest
from helpers import Spy, law_of, numbered_rows
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    GroupKFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_lcx import PowerLawLearningCurve, RegressorSelector
from sklearn_lcx._forecast.metric import named_metric
from sklearn_lcx._measure.influence import block_shares, influence
from sklearn_lcx._measure.measurement import MAX_SPLITS, N_BLOCKS, Cell, Measurement
from sklearn_lcx._measure.pooling import effective_test_rows
from sklearn_lcx._race.history import History
from sklearn_lcx._race.schedule import Rung, make_schedule


def sites(seed):
    rng, groups = np.random.default_rng(seed), np.arange(10_000) // 1000
    X = rng.normal(size=(len(groups), 3))
    y = (X * (1 + rng.normal(size=(10, 3)))[groups]).sum(axis=1) + rng.normal(size=len(groups))
    return X, y, groups


def patients(n_patients, n_rows, seed=0):
    rng, groups = np.random.default_rng(seed), np.arange(n_patients * n_rows) // n_rows
    centres = rng.normal(size=(n_patients, 4))
    return centres[groups] + 0.01 * rng.normal(size=(len(groups), 4)), centres, groups


@pytest.mark.parametrize("cv", [GroupKFold(5), LeaveOneGroupOut()], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_sites_that_differ_are_all_tested_and_widen_the_interval(cv, seed):
    X, y, groups = sites(seed)
    scores = cross_val_score(Ridge(), X, y, groups=groups, cv=cv)
    noise = scores.std() / np.sqrt(len(scores))
    options = {"cv": cv, "random_state": seed}
    for fitted in (
        PowerLawLearningCurve(Ridge(), **options),
        RegressorSelector([("a", Ridge())], **options),
    ):
        law = law_of(fitted.fit(X, y, groups=groups))
        low, high = law.predict_score_interval(len(y))
        assert law.predict_score(len(y)) == pytest.approx(scores.mean(), abs=0.6 * noise)
        assert high - low > 3 * noise
        assert "10 are too few to forecast for more groups" in str(fitted)


class GoodAtOneSite(RegressorMixin, BaseEstimator):
    """The columns are the site and the target."""

    def __init__(self, site=0, miss=1.0):
        self.site = site
        self.miss = miss

    def fit(self, X, y):
        return self

    def predict(self, X):
        return X[:, 1] + self.miss * (X[:, 0] != self.site)


@pytest.mark.parametrize("site", range(5))
def test_no_one_fold_decides_a_race(site):
    _, y, groups = sites(0)
    candidates = [("local", GoodAtOneSite(site, 2)), ("steady", GoodAtOneSite(-1, 1))]
    selector = RegressorSelector(candidates, scoring="neg_mean_absolute_error", random_state=0)
    selector.fit(np.column_stack([groups // 2, y]), y, groups=groups // 2)
    assert selector.best_name_ == "steady"
    assert selector.laws_["local"].observed.test == pytest.approx(1.6)


@pytest.mark.parametrize("groups_a_fold", [1, 2, 6])
def test_pooled_noise_is_that_of_the_groups_however_they_are_folded(groups_a_fold):
    by_group = np.random.default_rng(0).uniform(1, 3, 12)
    fits = []
    for repeat, groups in enumerate(np.arange(12).reshape(-1, groups_a_fold)):
        blocks = np.repeat(groups, 10)
        error = by_group[groups].mean()
        fit = {"influence": influence(by_group[blocks], 1, blocks), "error": error}
        fit |= {"block_shares": block_shares(blocks), "n_test": len(blocks)}
        fits.append(Measurement(Cell("a", 50, repeat), test_score=-error, **fit))
    history = History(1, [Rung(50, range(len(fits)), 10)])
    history.add(0, fits)
    noise = np.linalg.norm(history.influence) * -history.test.item()
    assert noise == pytest.approx(by_group.std(ddof=1) / np.sqrt(12), rel=1e-5)


def test_a_schedule_takes_each_split_once_and_a_bounded_number_at_a_time():
    rungs = make_schedule(10_000, 9900, 8, [9900] * 100, all_splits=True)
    assert len(rungs[0].repeats) == MAX_SPLITS
    assert sorted(k for rung in rungs if rung.size == 9900 for k in rung.repeats) == [*range(100)]


@pytest.mark.parametrize("cv", [LeaveOneGroupOut(), LeaveOneOut()], ids=str)
def test_one_row_folds_are_merged(wrap, cv):
    X, centres, groups = patients(300, 1)
    y = centres[:, 0] + centres[:, 1] ** 2 > 1
    groups = groups if isinstance(cv, LeaveOneGroupOut) else None
    model = KNeighborsClassifier(1)
    law = law_of(wrap(model, cv=cv).fit(X, y, groups=groups))
    assert law.observed.test_errors.shape[1] <= 10
    low, high = law.predict_score_interval(len(y) - 1)
    nearest = KNeighborsClassifier(1).fit(X, y).kneighbors()[1][:, 0]
    assert low < np.mean(y == y[nearest]) < high < low + 0.4


def test_more_data_means_more_patients():
    def labelled(n_patients, n_rows, seed):
        X, centres, groups = patients(n_patients, n_rows, seed)
        return X, (centres.sum(axis=1) > 0)[groups], groups

    model = KNeighborsClassifier(1)
    reached = 1 - model.fit(*labelled(1000, 1, 1)[:2]).score(*labelled(4000, 1, 2)[:2])
    X, y, groups = labelled(100, 40, 0)
    curve = PowerLawLearningCurve(model, random_state=0).fit(X, y, groups=groups)
    assert curve.train_sizes_.tolist() == [200, 400, 800, 1600, 3200]
    needed = curve.required_size(reached)
    assert needed.low < 40 * 1000 < needed.high
    assert np.isfinite(needed.size)
    assert "more groups like these 100, at about 40 rows a group" in str(curve)


@pytest.mark.parametrize("scoring", ["f1", "roc_auc"])
@pytest.mark.parametrize("n_ill", [3, 5])
def test_every_default_fold_holds_an_ill_patient(wrap, scoring, n_ill):
    X, _, groups = patients(20, 50)
    y = groups < n_ill
    fitted = wrap(LogisticRegression(), scoring=scoring)
    errors = law_of(fitted.fit(X + 5 * y[:, None], y, groups=groups)).observed.test_errors
    assert errors.shape[1] % n_ill == 0
    assert (errors[-1] < 0.1).all()


def test_a_step_that_lags_a_column():
    X = np.random.default_rng(0).normal(size=(15_000, 1))
    lag = FunctionTransformer(lambda X: np.roll(X, 1, axis=0))
    model, y = make_pipeline(lag, Ridge()), np.roll(X[:, 0], 1)
    options = {"cv": TimeSeriesSplit(4), "random_state": 0}
    curve = PowerLawLearningCurve(model, **options).fit(X, y)
    assert np.nanmin([curve.train_scores_, curve.test_scores_]) > 0.95
    selector = RegressorSelector([("lag", model), ("mean", DummyRegressor())], **options).fit(X, y)
    assert selector.best_score_ > 0.99
    assert "longer history" in str(selector)


class NeedsSortedQueries(Spy):
    """Like a ranker."""

    def fit(self, X, y):
        self.check(X)
        return super().fit(X, y)

    def score(self, X, y):
        self.check(X)
        return 0.5

    def check(self, X):
        if (np.diff(X[:, 0] // 10) < 0).any():
            raise ValueError("qid must be sorted")


@pytest.mark.parametrize("groups", [None, np.arange(1000) // 10], ids=["rows", "groups"])
def test_a_model_that_needs_sorted_queries(groups):
    curve = PowerLawLearningCurve(NeedsSortedQueries()).fit(*numbered_rows(1000), groups=groups)
    assert (curve.test_scores_ == 0.5).all()


def test_a_partial_refit_in_time_order_takes_the_latest_rows():
    curve = PowerLawLearningCurve(Spy(), cv=TimeSeriesSplit(3))
    engine = curve._start({"spy": Spy()}, *numbered_rows(400), {}, None)
    assert engine.refit("spy", 150).X_[:, 0].tolist() == [*range(250, 400)]


def test_intervals_allow_for_drift_that_few_windows_show():
    """The truth is the mean over series of this kind: noise, and the walk since the mid-window."""
    n_rows, step, covered = 1200, 0.025, []
    truth = 1 + step**2 * (n_rows / 3 + n_rows / 12)
    options = {"cv": TimeSeriesSplit(5), "scoring": "neg_mean_squared_error", "reference": None}
    for rng in map(np.random.default_rng, range(40)):
        y = rng.normal(size=n_rows) + step * rng.normal(size=n_rows).cumsum()
        curve = PowerLawLearningCurve(DummyRegressor(), **options).fit(y[:, None], y)
        low, high = curve.predict_interval(n_rows)
        covered.append(low <= truth <= high)
    assert np.mean(covered) >= 0.85


def test_scatter_that_is_borrowed_from_few_splits_counts_for_more():
    def rows_worth(n_splits):
        errors = np.resize([0.9, 1.1], n_splits)
        errors = 1 + 0.1 * (errors - 1) / errors.std(ddof=1)
        shares = np.eye(N_BLOCKS)
        cells = [(Cell("a", 100, k), error) for k, error in enumerate(errors)]
        fits = [
            Measurement(cell, test_score=-error, error=error, block_shares=shares[cell.repeat])
            for cell, error in [*cells, (Cell("a", 200, 0), errors[0])]
        ]
        return effective_test_rows(fits, named_metric("neg_mean_squared_error"))

    assert rows_worth(4) < 0.6 * rows_worth(20)
