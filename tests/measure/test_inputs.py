"""Data, metadata, scorers and parameters as users bring them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import Spy, errors_of, law_of, numbered_rows
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, make_classification, make_multilabel_classification
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.model_selection import cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from sklearn_lcx import ClassifierSelector, PowerLawLearningCurve, RegressorSelector
from sklearn_lcx._forecast.metric import resolve_metric
from sklearn_lcx._measure.scoring import Scorer

X, y = make_classification(300, 5, flip_y=0.1, random_state=0)
WEIGHTS = np.random.default_rng(0).uniform(0.1, 3, len(y))
TABLE = {"word": ["a", "b", None] * 100, "number": [None, *X[1:, 0]]}


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame(TABLE, index=np.arange(300)[::-1]),
        pl.DataFrame(TABLE),
        sparse.csr_array(X),
        [f"text {k}" for k in range(300)],
        np.zeros((300, 4, 4), np.uint8),
    ],
    ids=["pandas", "polars", "sparse", "texts", "images"],
)
def test_data_reaches_the_estimator_as_it_is(wrap, fits, data):
    wrap(Spy(), refit=True).fit(data, y)
    assert {type(rows) for fit in fits for rows in [fit.X_, *fit.scored_]} == {type(data)}


def test_a_frame_through_a_column_transformer(wrap):
    frame = pd.DataFrame({"word": np.where(y, "yes", "no"), "number": TABLE["number"]})
    columns = make_column_transformer((OneHotEncoder(), ["word"]), (SimpleImputer(), ["number"]))
    fitted = wrap(make_pipeline(columns, LogisticRegression()), refit=True).fit(frame, y)
    assert fitted.score(frame, y) == 1
    assert fitted.feature_names_in_.tolist() == ["word", "number"]


def test_texts(wrap):
    texts = [f"{'good' if label else 'bad'} film {k}" for k, label in enumerate(y)]
    fitted = wrap(make_pipeline(TfidfVectorizer(), LogisticRegression()), refit=True).fit(texts, y)
    assert fitted.predict(["good"]) == 1


def test_a_precomputed_kernel(wrap):
    kernel = wrap(SVC(kernel="precomputed")).fit(X @ X.T, y)
    assert_allclose(errors_of(kernel), errors_of(wrap(SVC(kernel="linear")).fit(X, y)))


@pytest.mark.parametrize(
    "labels",
    [
        np.where(y, "b", "a"),
        y.astype(bool).tolist(),
        pd.Categorical(np.where(y, "b", "a")),
        pd.Series(np.where(y, "b", "a"), index=np.arange(300)[::-1], dtype="category"),
        pl.Series(np.where(y, "b", "a")),
    ],
    ids=["strings", "booleans", "categorical", "series", "polars"],
)
def test_labels_of_any_type(wrap, labels):
    expected = errors_of(wrap(GaussianNB()).fit(X, y))
    assert_array_equal(errors_of(wrap(GaussianNB()).fit(X, labels)), expected)


def test_a_missing_label_is_named(wrap):
    with pytest.raises(ValueError, match="missing labels"):
        wrap(GaussianNB()).fit(X, pd.Series(["a", "b", None] * 100))


def test_a_scorer_object_forecasts_as_its_name_does(wrap):
    named, custom = (wrap(GaussianNB(), scoring=s).fit(X, y) for s in ("f1", get_scorer("f1")))
    assert law_of(named).predict_interval(1e4) == law_of(custom).predict_interval(1e4)


def test_multilabel_targets(wrap):
    X, Y = make_multilabel_classification(200, random_state=0)
    assert wrap(DecisionTreeClassifier(), refit=True).fit(X, Y).predict(X).shape == Y.shape


def test_multi_output_regression():
    selector = RegressorSelector([("stiff", Ridge(1e4)), ("free", Ridge())], random_state=0)
    assert selector.fit(X, X[:, :2]).best_name_ == "free"


def test_no_target():
    curve = PowerLawLearningCurve(KMeans(3), random_state=0).fit(X)
    assert curve.predict_score(1000) < 0


def test_other_peoples_estimators():
    X, y = make_classification(1500, weights=[0.99], class_sep=2, flip_y=0, random_state=0)
    candidates = [
        ("smote", make_sampling_pipeline(SMOTE(), LogisticRegression())),
        ("lightgbm", LGBMClassifier(n_estimators=10, n_jobs=1, verbose=-1)),
    ]
    frame = pd.DataFrame(X).add_prefix("x")
    with pytest.warns(FitFailedWarning, match="smote, at sizes.*n_neighbors"):
        selector = ClassifierSelector(candidates, scoring="roc_auc", random_state=0).fit(frame, y)
    assert (selector.results_["measured_error"] < 0.15).all()


def test_weights_and_other_fit_parameters_follow_the_rows(wrap, fits):
    X, y = numbered_rows(300)
    wrap(Spy(), refit=True).fit(X, y, sample_weight=WEIGHTS.tolist(), note="hello")
    for fit in fits:
        assert_array_equal(fit.weight_, WEIGHTS[fit.X_[:, 0].astype(int)])
        assert fit.note_ == "hello"


@pytest.mark.parametrize("scoring", [None, "f1"])
def test_weights_count_in_fitting_and_scoring(scoring):
    train, test = np.arange(200), np.arange(200, 300)
    model = make_pipeline(StandardScaler(), GaussianNB())
    curve = PowerLawLearningCurve(model, cv=[(train, test)], scoring=scoring)
    curve.fit(X, y, sample_weight=WEIGHTS)
    model.fit(X[train], y[train], gaussiannb__sample_weight=WEIGHTS[train])
    expected = get_scorer(scoring or "accuracy")(
        model, X[test], y[test], sample_weight=WEIGHTS[test]
    )
    assert curve.test_scores_[-1, 0] == pytest.approx(expected)


def test_weights_of_one_equal_none(wrap):
    weighted = wrap(GaussianNB()).fit(X, y, sample_weight=np.ones(300))
    assert_allclose(errors_of(weighted), errors_of(wrap(GaussianNB()).fit(X, y)))


def test_a_scorer_without_weights_warns_once(wrap):
    with pytest.warns(UserWarning, match="unweighted") as caught:
        wrap(GaussianNB(), scoring=lambda m, X, y: m.score(X, y)).fit(X, y, sample_weight=WEIGHTS)
    assert len(caught) == 1


def test_metadata_routing(wrap):
    params = {"sample_weight": WEIGHTS, "groups": np.arange(300) // 10}
    expected = errors_of(wrap(GaussianNB()).fit(X, y, **params))
    with config_context(enable_metadata_routing=True):
        with pytest.raises(ValueError, match="sample_weight"):
            wrap(GaussianNB()).fit(X, y, **params)
        model = (
            GaussianNB().set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        )
        assert_allclose(errors_of(wrap(model).fit(X, y, **params)), expected)
        nested = cross_validate(wrap(model, refit=True), X, y, params=params, cv=2)
        assert nested["test_score"].min() > 0.7


@pytest.mark.parametrize(
    "name", ["accuracy", "r2", "neg_mean_squared_error", "neg_mean_absolute_error"]
)
def test_row_wise_scores_match_scikit_learn(name):
    model = (GaussianNB() if name == "accuracy" else Ridge()).fit(X, y)
    scored = Scorer.resolve(name, None, model).score(model, X, y, {"sample_weight": WEIGHTS})
    assert scored == pytest.approx(get_scorer(name)(model, X, y, sample_weight=WEIGHTS))


def test_every_named_scorer_has_a_known_perfect_score():
    unbounded = {"mutual_info_score", "positive_likelihood_ratio"}
    for name in set(get_scorer_names()) - unbounded:
        assert resolve_metric(name, None).perfect_score == (0 if name.startswith("neg_") else 1)


def test_a_custom_scorer_can_state_its_perfect_score(wrap):
    def percent(model, X, y):
        return 100 * model.score(X, y)

    with pytest.raises(ValueError, match="perfect_score"):
        wrap(GaussianNB(), scoring=percent).fit(X, y)
    fitted = wrap(GaussianNB(), scoring=percent, perfect_score=100).fit(X, y)
    plain = wrap(GaussianNB(), scoring=lambda model, X, y: model.score(X, y)).fit(X, y)
    assert_allclose(errors_of(fitted), 100 * errors_of(plain))


def test_eighty_rows_get_wide_intervals_and_five_an_error(wrap):
    assert np.ptp(law_of(wrap(GaussianNB()).fit(X[:80], y[:80])).predict_interval(1000)) > 0.1
    with pytest.raises(ValueError, match="n_samples=5"):
        wrap(GaussianNB()).fit(X[:5], y[:5])


@pytest.mark.parametrize(
    "options",
    [
        {"scoring": "acuracy"},
        {"scoring": ["accuracy", "accuracy"]},
        {"scoring": ["accuracy", "acuracy"]},
        {"scoring": [get_scorer("f1")]},
        {"scoring": {}},
        {"scoring": {"three": 3}},
        {"refit": "auc", "scoring": ["accuracy", "f1"]},
        {"perfect_score": 1, "scoring": ["accuracy", "f1"]},
        {"perfect_score": {"auc": 1}, "scoring": ["accuracy", "f1"]},
        {"cv": 1},
        {"cv": "five"},
        {"cv": [(np.arange(50), np.arange(40, 60))]},
        {"n_jobs": "all"},
        {"n_jobs": 0},
        {"refit": "yes"},
        {"memory": 3},
        {"verbose": "loud"},
        {"random_state": "seed"},
        {"perfect_score": np.inf},
    ],
    ids=str,
)
def test_a_bad_shared_parameter_is_named_before_training(wrap, fits, options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        wrap(Spy(), **options).fit(X, y)
    assert not fits


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (PowerLawLearningCurve(Spy(), train_sizes=[10, 20, 1000]), "train_sizes"),
        (PowerLawLearningCurve(Spy(), train_sizes=[10, 20]), "train_sizes"),
        (PowerLawLearningCurve(Spy(), train_sizes=[0.1, 20, 30]), "train_sizes"),
        (PowerLawLearningCurve(Spy(), n_repeats=0), "n_repeats"),
        (PowerLawLearningCurve(Spy(), method="paper"), "method"),
        (PowerLawLearningCurve(Spy), "estimator"),
        (ClassifierSelector([("a", Spy()), ("a", Spy())]), "duplicate name 'a'"),
        (ClassifierSelector([Spy()]), "estimators"),
        (ClassifierSelector([("a__b", Spy())]), "estimators"),
        (ClassifierSelector([("a", Spy()), ("b", Ridge())]), "'b' is a regressor"),
        (ClassifierSelector([("a", Spy())], target_size="all"), "target_size"),
        (ClassifierSelector([("a", Spy())], cost="money"), "cost"),
        (ClassifierSelector([("a", Spy())], tol=-1), "tol"),
        (ClassifierSelector([("a", Spy())], time_budget=0), "time_budget"),
        (ClassifierSelector([("a", Spy())], param_grid={"b__C": [1]}), "param_grid"),
        (ClassifierSelector([("a", Spy())], param_grid={"a__C": [1]}), "'C'"),
    ],
)
def test_a_bad_parameter_is_named_before_training(fits, estimator, message):
    with pytest.raises((ValueError, TypeError), match=message):
        estimator.fit(X, y)
    assert not fits


def test_fractions_of_the_training_split():
    curve = PowerLawLearningCurve(GaussianNB(), train_sizes=[0.25, 0.5, 1.0])
    assert curve.fit(*load_iris(return_X_y=True)).train_sizes_.tolist() == [30, 60, 120]
