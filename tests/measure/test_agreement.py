"""Short cuts change what a measurement costs, and never what it means."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from helpers import law_of, numbered_rows
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_classifier
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, make_scorer
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.neighbors import KernelDensity

from sklearn_lcx import ClassifierSelector, PowerLawLearningCurve, RegressorSelector

N_ROWS = 9000  # enough for a test set to be sampled
GROUPS = np.arange(N_ROWS) // 1500
SPLITTERS = {
    "folds": KFold(3, shuffle=True, random_state=0),
    "stratified": StratifiedKFold(3),
    "shuffle": ShuffleSplit(3, test_size=0.3, random_state=0),
    "groups": GroupKFold(3),
    "one group": LeaveOneGroupOut(),
    "time": TimeSeriesSplit(3, max_train_size=2000),
}


def total_cost(y, predicted, sample_weight=None):
    costs = np.where(y, 5, 1) * (y != predicted)
    return np.sum(costs if sample_weight is None else costs * sample_weight)


def miss_in_change(y, predicted, sample_weight=None):
    return np.mean(np.diff(y - predicted) ** 2)


SCORERS = {
    "accuracy": (LogisticRegression(), "accuracy"),
    "f1": (LogisticRegression(), "f1"),
    "auc": (LogisticRegression(), "roc_auc"),
    "log loss": (LogisticRegression(), "neg_log_loss"),
    "sum": (LogisticRegression(), make_scorer(total_cost, greater_is_better=False)),
    "r2": (Ridge(), "r2"),
    "absolute": (Ridge(), "neg_mean_absolute_error"),
    "max": (Ridge(), "neg_max_error"),
    "order": (Ridge(), make_scorer(miss_in_change, greater_is_better=False)),
}
NEVER_SAMPLED = ("sum", "max", "order")


def draw(rng, *, classes):
    X = rng.normal(size=(N_ROWS, 3))
    y = X.sum(axis=1) + np.sin(np.arange(N_ROWS) / 100) + rng.normal(0, 0.5, N_ROWS)
    form = [np.asarray, pd.DataFrame, sparse.csr_array][rng.integers(3)]
    return form(X), (y > 1).astype(int) if classes else y


@pytest.mark.parametrize(
    ("scorer", "splitter"),
    [
        (scorer, splitter)
        for scorer, (model, _) in SCORERS.items()
        for splitter in SPLITTERS
        if is_classifier(model) or splitter != "stratified"
    ],
)
def test_scores_agree_with_cross_val_score(scorer, splitter):
    (model, scoring), cv = SCORERS[scorer], SPLITTERS[splitter]
    rng = np.random.default_rng(list(f"{scorer} {splitter}".encode()))
    X, y = draw(rng, classes=is_classifier(model))
    params = {"groups": GROUPS} if "group" in splitter else {}
    splits = [(np.sort(train), np.sort(test)) for train, test in cv.split(X, y, **params)]
    size = len(splits[0][0])
    with config_context(enable_metadata_routing=True):
        if scorer != "max" and rng.random() < 0.5:
            params["sample_weight"] = rng.uniform(0.2, 1, N_ROWS) * (1 + 2 * (y > 0))
            model = clone(model).set_fit_request(sample_weight=True)
            scoring = clone(get_scorer(scoring), safe=False).set_score_request(sample_weight=True)
        weights = {key: params[key] for key in params.keys() - {"groups"}}
        expected = cross_val_score(model, X, y, cv=splits, scoring=scoring, params=weights)
        options = {"cv": cv, "scoring": scoring, "random_state": 0, "refit": False}
        sizes = [size // 4, size // 2, size]
        curve = PowerLawLearningCurve(model, train_sizes=sizes, reference=None, **options)
        kind = ClassifierSelector if is_classifier(model) else RegressorSelector
        selector = kind([("only", model)], **options)
        for fitted in (curve, selector):
            low, high = law_of(fitted.fit(X, y, **params)).predict_score_interval(size)
            assert low < expected.mean() < high
            assert law_of(fitted).predict_score(size) == pytest.approx(expected.mean(), rel=0.2)
    if scorer in NEVER_SAMPLED or splitter in ("groups", "one group", "time"):
        np.testing.assert_allclose(np.sort(curve.test_scores_[-1]), np.sort(expected), rtol=1e-4)


@pytest.mark.parametrize("model", [KMeans(3, random_state=0), KernelDensity(rtol=1e-2)])
def test_a_models_own_sum_is_on_one_scale(model):
    X = np.random.default_rng(0).normal(size=(5000, 1))
    cv = KFold(2, shuffle=True, random_state=0)
    curve = PowerLawLearningCurve(model, cv=cv, train_sizes=[300, 600, 2500], random_state=0).fit(X)
    expected = cross_val_score(model, X, cv=cv)
    np.testing.assert_allclose(curve.test_scores_[-1], expected)
    np.testing.assert_allclose([curve.train_scores_, curve.test_scores_], expected.mean(), rtol=0.3)


class Witness(ClassifierMixin, BaseEstimator):
    """Keeps the numbers of the rows of every fit and prediction. It is seldom wrong."""

    fits: ClassVar = []

    def fit(self, X, y):
        self.classes_, self.trained_, self.asked_ = np.unique(y), X[:, 0].astype(int), []
        Witness.fits.append(self)
        return self

    def predict(self, X):
        self.asked_.append(X[:, 0].astype(int))
        return X[:, 1].astype(int) ^ (X[:, 2] < 0.002)


@pytest.mark.parametrize(
    "scoring", ["accuracy", "f1", SCORERS["sum"][1]], ids=["mean", "f1", "sum"]
)
@pytest.mark.parametrize("layout", ["rows", "few groups", "many groups", "time"])
def test_the_rows_of_every_fit_and_score(wrap, layout, scoring):
    Witness.fits.clear()
    rows = np.arange(15_000)
    groups = {"few groups": rows % 7, "many groups": rows % 1000}.get(layout)
    cv = TimeSeriesSplit(4) if layout == "time" else None
    wrap(Witness(), cv=cv, scoring=scoring).fit(*numbered_rows(len(rows)), groups=groups)
    units = rows if groups is None else groups
    assert len(Witness.fits) > 1
    for fit in Witness.fits:
        assert all((np.diff(some) > 0).all() for some in [fit.trained_, *fit.asked_])
        is_training = [np.isin(some, fit.trained_).all() for some in fit.asked_]
        assert not is_training[0]
        assert is_training[-1]
        tested = np.concatenate(fit.asked_[: is_training.index(True)])
        assert len(set(tested)) == len(tested)
        assert not np.isin(units[tested], units[fit.trained_]).any()
        if layout == "time":
            assert all((np.diff(some) == 1).all() for some in fit.asked_)
            assert (np.diff(np.concatenate([fit.trained_, tested])) == 1).all()
        if layout == "many groups":  # whole ones, but for the last
            assert len(set(groups[fit.trained_])) <= len(fit.trained_) // 15 + 2
