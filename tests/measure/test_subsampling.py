"""Which rows are trained on and scored, in both estimators."""

from itertools import pairwise

import numpy as np
import pytest
from helpers import LawClassifier, Spy, law_of, numbered_rows
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris, make_regression
from sklearn.linear_model import LassoCV, LogisticRegression
from sklearn.model_selection import GroupShuffleSplit, KFold, TimeSeriesSplit
from sklearn.utils import shuffle

from sklearn_lcx import ClassifierSelector, PowerLawLearningCurve
from sklearn_lcx._measure.subsampling import stratified_order


def trained_and_tested(fit):
    return fit.X_[:, 0].astype(int), fit.scored_[0][:, 0].astype(int)


@given(counts=st.lists(st.integers(1, 200), min_size=1, max_size=6), seed=st.integers(0, 99))
def test_every_prefix_is_stratified_and_holds_every_class(counts, seed):
    strata = np.repeat(np.arange(len(counts)), counts)
    rows, rng = np.arange(len(strata)), np.random.default_rng(seed)
    order = stratified_order(rows, strata, rng, every_class_first=True)
    assert sorted(order) == list(rows)
    assert len(set(strata[order[: len(counts)]])) == len(counts)
    seen = np.cumsum(np.eye(len(counts))[strata[order]], axis=0)
    assert np.abs(seen - np.outer(rows + 1, counts) / len(rows)).max() <= len(counts)


def test_subsamples_are_nested_and_stop_at_an_eighth(fits):
    curve = PowerLawLearningCurve(Spy(), n_repeats=1, random_state=0).fit(*numbered_rows(128_000))
    assert curve.train_sizes_.tolist() == [1000, 2000, 4000, 8000, 16_000]
    assert all(set(b.X_[:, 0]) < set(a.X_[:, 0]) for a, b in pairwise(fits))


@pytest.mark.parametrize("n_rows", [300, 20_000])
def test_candidates_share_rows_and_never_test_on_training_rows(fits, n_rows):
    selector = ClassifierSelector([("a", Spy()), ("b", Spy())], refit=False, random_state=0)
    selector.fit(*numbered_rows(n_rows))
    for first, second in zip(*map(trained_and_tested, fits[:2]), strict=True):
        np.testing.assert_array_equal(first, second)
    assert not any(np.isin(*trained_and_tested(fit)).any() for fit in fits)


def test_sorted_classes_give_the_same_curve(wrap):
    X, y = load_iris(return_X_y=True)
    as_loaded, shuffled = (
        law_of(wrap(LogisticRegression(max_iter=500)).fit(*data)).observed.test
        for data in [(X, y), shuffle(X, y, random_state=0)]
    )
    np.testing.assert_allclose(as_loaded[1:], shuffled[1:], atol=0.06)


def test_a_sorted_target_gives_the_same_curve():
    X, y = make_regression(400, 5, noise=20, random_state=0)
    curve = PowerLawLearningCurve(LassoCV(cv=3), cv=3, random_state=0)
    errors = [curve.fit(X[rows], y[rows]).predict_error(400) for rows in (y.argsort(), slice(None))]
    assert errors[0] == pytest.approx(errors[1], rel=0.2)


def test_rare_classes_are_in_every_subsample(wrap, fits):
    X, y = numbered_rows(58_000)
    y[:10], y[10:12], y[12] = 2, 3, 4
    wrap(Spy()).fit(X, y)
    assert {len(fit.classes_) for fit in fits} == {5}


@pytest.mark.parametrize(
    ("scoring", "counts"), [("neg_log_loss", (1, 2)), ("roc_auc_ovr", (6, 10))]
)
def test_probability_scores_are_finite_at_the_smallest_sizes(scoring, counts):
    y = np.repeat([0, 1, 2, 3], [2000, 1000, *counts])
    X = np.random.default_rng(0).normal(y[:, None], size=(len(y), 2))
    curve = PowerLawLearningCurve(
        LogisticRegression(), train_sizes=[8, 16, 32], scoring=scoring, random_state=0
    ).fit(X, y)
    assert np.isfinite([curve.train_scores_, curve.test_scores_]).all()


@pytest.mark.parametrize("cv", [None, 3, GroupShuffleSplit(2)])
def test_no_group_is_on_both_sides(wrap, fits, cv):
    groups = np.arange(3000) // 50
    wrap(Spy(), cv=cv).fit(*numbered_rows(3000), groups=[f"g{group}" for group in groups])
    for train, test in map(trained_and_tested, fits):
        assert not np.isin(groups[train], groups[test]).any()
        assert np.ptp(groups[train]) > 1.2 * len(set(groups[train])) or len(train) > 1500


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_a_splitter_that_ignores_groups_is_refused(wrap):
    with pytest.raises(ValueError, match="same group"):
        wrap(Spy(), cv=KFold()).fit(*numbered_rows(100), groups=np.arange(100) % 7)


def test_time_order(wrap, fits):
    fitted = wrap(Spy(), cv=TimeSeriesSplit(10)).fit(*numbered_rows(2200))
    for train, test in map(trained_and_tested, fits):
        assert (np.diff(train) > 0).all()
        assert train.max() < test.min()
    assert law_of(fitted).observed.sizes[-1] == 2000


def test_a_reported_size_is_the_size_trained_on(fits):
    rows = np.arange(200)
    cv = [(rows[:20], rows[100:]), (rows[100:160], rows[:50])]
    curve = PowerLawLearningCurve(Spy(), cv=cv, train_sizes=[10, 20, 50]).fit(*numbered_rows(200))
    assert sorted(len(fit.X_) for fit in fits) == [10, 10, 20, 20, 50]
    assert np.isfinite(curve.test_scores_).sum(axis=1).tolist() == [2, 2, 1]


def test_scoring_is_bounded(fits):
    PowerLawLearningCurve(Spy(), n_repeats=1).fit(*numbered_rows(200_000))
    assert {len(rows) for fit in fits for rows in fit.scored_} == {1000, 2000}


def test_rare_mistakes_get_more_test_rows():
    curve = PowerLawLearningCurve(
        LawClassifier(0.001, 0), train_sizes=[50, 100, 200], random_state=0
    )
    curve.fit(*numbered_rows(400_000))
    np.testing.assert_allclose(1 - curve.test_scores_, 0.001, rtol=0.4)


def test_a_rare_class_gets_more_test_rows(fits):
    X, _ = numbered_rows(100_000)
    y = X[:, 0] % 200 == 0
    PowerLawLearningCurve(Spy(), n_repeats=1, scoring="f1").fit(X, y)
    assert min(y[trained_and_tested(fit)[1]].sum() for fit in fits) >= 90


@pytest.mark.parametrize("shuffled", [False, True])
def test_the_repeats_of_a_hold_out_split_differ(fits, shuffled):
    train = np.random.default_rng(0).permutation(900) if shuffled else np.arange(900)
    options = {"train_sizes": [25, 50, 100], "n_repeats": 4, "random_state": 0}
    curve = PowerLawLearningCurve(Spy(), cv=[(train, np.arange(900, 1000))], **options)
    curve.fit(*numbered_rows(1000))
    largest = [fit.X_[:, 0] for fit in fits if len(fit.X_) == 100]
    assert len({rows.sum() for rows in largest}) == 4
    assert all(np.ptp(rows) == 99 for rows in largest) != shuffled
