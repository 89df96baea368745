"""Sums, heavy tails, stray classes, copies, and scorers in every form."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import LawClassifier, Spy, errors_of, law_of, numbered_rows
from scipy import sparse
from sklearn import config_context, metrics
from sklearn.datasets import make_classification, make_multilabel_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.metrics import get_scorer, get_scorer_names, make_scorer
from sklearn.model_selection import KFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from sklearn_lcx import ClassifierSelector, PowerLawLearningCurve, RegressorSelector
from sklearn_lcx._measure.influence import influence, row_losses
from sklearn_lcx._measure.scorer_names import name_scorer

X, y = make_classification(1500, 6, flip_y=0.1, random_state=0)


def mistakes(model, X, y):
    return -np.sum(model.predict(X) != y)


@pytest.mark.parametrize("seed", range(3))
def test_a_sum_is_at_the_size_of_a_fold(seed):
    candidates = [("cheap", LawClassifier(0.1, 0.1)), ("dear", LawClassifier(0.14, 0.1))]
    selector = ClassifierSelector(candidates, scoring=mistakes, random_state=seed)
    selector.fit(*numbered_rows(30_000))
    assert selector.best_name_ == "cheap"
    assert selector.best_score_ == pytest.approx(-0.1 * 6000, rel=0.1)
    assert selector.laws_["cheap"].observed.train == pytest.approx(0.1 * 6000, rel=0.4)


def test_a_profits_perfect_score_is_that_of_a_fold(wrap):
    fitted = wrap(GaussianNB(), scoring=lambda m, X, y: 3 * np.sum(m.predict(X) == y)).fit(X, y)
    assert law_of(fitted).observed.metric.perfect_score == 3 * 300


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("scoring", ["r2", "neg_root_mean_squared_error"])
def test_rare_large_losses_are_in_the_estimate(seed, scoring):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40_000, 2))
    y = X.sum(axis=1) + 0.3 * rng.normal(size=len(X)) + 100 * (np.arange(len(X)) < 8)
    cv = KFold(5, shuffle=True, random_state=seed)
    expected = cross_val_score(Ridge(), X, y, cv=cv, scoring=scoring).mean()
    options = {"scoring": scoring, "random_state": seed}
    for fitted in (
        PowerLawLearningCurve(Ridge(), **options),
        RegressorSelector([("a", Ridge())], **options),
    ):
        law = law_of(fitted.fit(X, y))
        low, high = law.predict_score_interval(len(y))
        assert low < expected < high
        assert law.predict_score(len(y)) == pytest.approx(expected, abs=0.35)


def test_an_ordinary_race_cell_predicts_once_on_each_side(fits):
    X, y = numbered_rows(50_000)
    ClassifierSelector([("a", Spy())], scoring=get_scorer("f1"), refit=False).fit(X, y)
    assert [len(rows) for rows in fits[1].scored_] == [2000, 500]
    assert len({len(fit.X_) for fit in fits}) == len(fits)


def test_the_noise_of_average_precision_is_that_between_test_sets():
    rng, y = np.random.default_rng(0), np.arange(2000) < 100
    model, errors, noises = Spy().fit(None, y), [], []
    for _ in range(100):
        confidence = rng.normal(size=len(y)) + 2 * y
        errors.append(1 - metrics.average_precision_score(y, confidence))
        losses = row_losses(model, "decision_function", y, confidence, "average_precision")
        noises.append(errors[-1] * np.linalg.norm(influence(losses)))
    assert np.mean(noises) == pytest.approx(np.std(errors), rel=0.2)


@pytest.mark.parametrize(
    ("scoring", "model"),
    [
        ("f1_macro", KNeighborsClassifier(1)),
        ("balanced_accuracy", DecisionTreeClassifier(max_depth=3)),
        ("roc_auc", LinearDiscriminantAnalysis()),
        ("roc_auc_ovr", LinearDiscriminantAnalysis()),
        ("neg_brier_score", LinearDiscriminantAnalysis()),
    ],
)
@pytest.mark.parametrize("n_stray", [1, 3])
def test_a_stray_label_changes_no_score_and_is_named_once(wrap, scoring, model, n_stray):
    dirty = np.where(np.arange(len(y)) < n_stray, 7, y)
    with pytest.warns(UserWarning, match=r"classes \[7\]") as caught:
        found = law_of(wrap(model, scoring=scoring).fit(X, dirty)).observed
    assert len(caught) == 1
    clean = law_of(wrap(model, scoring=scoring).fit(X, y)).observed
    assert found.test[-1] == pytest.approx(clean.test[-1], abs=0.04)
    assert found.train[-1] == pytest.approx(clean.train[-1], abs=0.04)


def test_a_stray_label_asks_for_no_more_test_rows(wrap, fits):
    X, y = numbered_rows(40_000)
    y[0] = 2
    with pytest.warns(UserWarning, match="too few rows"):
        wrap(Spy(), scoring="f1_macro").fit(X, y)
    assert max(len(rows) for fit in fits for rows in fit.scored_) == 2000


@pytest.mark.parametrize(
    "form",
    [np.asarray, pd.DataFrame, pl.DataFrame, sparse.csr_array, lambda X: [*map(str, X)]],
    ids=["array", "pandas", "polars", "sparse", "texts"],
)
def test_copies_get_one_warning(wrap, form):
    rows = np.tile(np.arange(200), 3)
    with pytest.warns(UserWarning, match=r"(9\d|100)% of the test rows.*`groups`") as caught:
        wrap(Spy()).fit(form(X[rows]), y[rows])
    assert len(caught) == 1
    wrap(Spy()).fit(form(X[rows]), y[rows], groups=rows)


@pytest.mark.parametrize("n_columns", [3, 10])
def test_a_table_with_few_distinct_rows_stays_quiet(wrap, recwarn, n_columns):
    X = np.random.default_rng(0).integers(2, size=(3000, n_columns))
    wrap(Spy()).fit(X, X[:, 0])
    assert not recwarn


def accuracy_score(y, predicted):
    return np.sum(y == predicted)


def test_scorer_objects_are_recognised():
    """This rests on their repr, which scikit-learn does not promise to keep."""
    for name in get_scorer_names():
        assert name_scorer(get_scorer(name)) == name or "max_error" in name or "ratio" in name
    assert name_scorer(make_scorer(metrics.f1_score, pos_label="yes")) == "f1"
    assert name_scorer(make_scorer(metrics.f1_score, average="macro")) == "f1_macro"
    assert not name_scorer(make_scorer(metrics.accuracy_score, normalize=False))
    assert not name_scorer(make_scorer(metrics.mean_squared_error))
    assert not name_scorer(make_scorer(accuracy_score))


def test_a_named_scorer_without_weights_warns():
    """This rests on Python's message about an unexpected argument."""
    curve = PowerLawLearningCurve(Ridge(), scoring="neg_max_error")
    with pytest.warns(UserWarning, match="unweighted"):
        curve.fit(X, y, sample_weight=1 + y)


@pytest.mark.filterwarnings("ignore:.*do not sum to one")
@pytest.mark.parametrize("scoring", ["accuracy", "f1_micro", "neg_log_loss"])
def test_multilabel_targets_dense_or_sparse(wrap, scoring):
    X, Y = make_multilabel_classification(200, n_classes=3, allow_unlabeled=False, random_state=0)
    model = OneVsRestClassifier(GaussianNB(var_smoothing=0.1))
    options = {"scoring": scoring, "cv": KFold(2)}
    expected = cross_val_score(model, X, Y, **options)[0]
    for labels in (Y, sparse.csr_array(Y))[: 1 if scoring == "neg_log_loss" else 2]:
        observed = law_of(wrap(model, **options).fit(X, labels)).observed
        assert observed.metric.flip(observed.test_errors[-1, 0]) == pytest.approx(expected)


def test_a_named_scorer_whose_perfect_score_depends_on_the_data(wrap, fits):
    fitted = wrap(GaussianNB(), scoring="mutual_info_score").fit(X, y)
    assert law_of(fitted).observed.metric.perfect_score == pytest.approx(np.log(2), abs=1e-3)
    with pytest.raises(ValueError, match="Pass `perfect_score`"):
        wrap(Spy(), scoring="positive_likelihood_ratio").fit(X, y)
    assert not fits


def test_accuracy_is_refused_for_regressors():
    selector = RegressorSelector([("a", Ridge())], scoring="accuracy")
    for estimator in (selector, PowerLawLearningCurve(Ridge(), scoring="accuracy")):
        with pytest.raises(ValueError, match=r"for classifiers.*'r2'"):
            estimator.fit(X, y)


def test_names_do_not_decide_whose_request_counts():
    def errors(names, requests, **params):
        models = [
            GaussianNB().set_fit_request(sample_weight=False).set_score_request(sample_weight=one)
            for one in requests
        ]
        selector = ClassifierSelector([*zip(names, models, strict=True)], random_state=0)
        return errors_of(selector.fit(X, y, **params))[0, 0]

    weights = 1 + 9 * (X[:, 0] > 0)
    with config_context(enable_metadata_routing=True):
        first, second = (errors(n, [True, False], sample_weight=weights) for n in ("ab", "ba"))
        assert first == second != errors("ab", [False, False])
        with pytest.raises(ValueError, match="set_score_request"):
            errors("ab", ["mine", "yours"], mine=weights, yours=1 / weights)
