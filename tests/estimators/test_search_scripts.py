"""Typical search scripts, each run under scikit-learn's name and under ours."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.stats import loguniform, randint, spearmanr
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_blobs, make_classification, make_regression
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import fbeta_score, get_scorer, make_scorer, ndcg_score, recall_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    HalvingGridSearchCV,
    HalvingRandomSearchCV,
    RandomizedSearchCV,
    TimeSeriesSplit,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KernelDensity, KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from sklearn_lcx import PowerLawSearchCV

# On so few rows either search picks among close candidates by luck, so each grid has a clear best.
X, y = make_classification(600, 8, n_informative=5, class_sep=1.5, random_state=0)
y_xor = ((X[:, 0] > np.median(X[:, 0])) ^ (X[:, 1] > np.median(X[:, 1]))).astype(int)
X_line, y_line = make_regression(600, 8, noise=20, random_state=0)
GROUPS, WEIGHTS = np.arange(600) // 10, 1.0 + (X[:, 0] > 0)
TREE = DecisionTreeClassifier(random_state=0)
METHODS = ["predict", "predict_proba", "decision_function", "transform", "inverse_transform"]
ATTRIBUTES = ["best_estimator_", "best_index_", "best_params_", "best_score_", "refit_time_"]
SCRIPTS = {}


def script(kind=GridSearchCV):
    return lambda function: SCRIPTS.setdefault(function.__name__, (kind, function))


@script()
def a_list_of_grids(Search):
    grids = [{"kernel": ["linear"], "C": [1e-4, 1e-3]}, {"kernel": ["rbf"], "gamma": [0.1, 10]}]
    return Search(SVC(), grids, cv=3, return_train_score=True).fit(X, y)


@script()
def steps_swapped_in_a_pipeline_on_a_frame(Search):
    pipeline = Pipeline([("reduce", "passthrough"), ("model", GaussianNB())])
    grid = {"reduce": [PCA(1), "passthrough"], "model": [GaussianNB(), KNeighborsClassifier()]}
    return Search(pipeline, param_grid=grid).fit(pd.DataFrame(X).add_prefix("x"), pd.Series(y))


@script(RandomizedSearchCV)
def distributions(Search):
    space = {"ridge__alpha": loguniform(1, 1e5)}
    model = make_pipeline(StandardScaler(), Ridge())
    options = {"scoring": "neg_root_mean_squared_error", "random_state": 3, "pre_dispatch": 2}
    return Search(model, param_distributions=space, **options).fit(X_line, y_line)


@script(RandomizedSearchCV)
def draws_from_lists(Search):
    space = {"max_depth": [1, 6], "min_samples_leaf": [1, 300, 400]}
    return Search(TREE, space, n_iter=5, random_state=np.random.RandomState(1)).fit(X, y_xor)


@script()
def several_metrics(Search):
    scoring = {"f2": make_scorer(fbeta_score, beta=2), "auc": "roc_auc", "acc": "accuracy"}
    options = {"scoring": scoring, "refit": "auc", "return_train_score": True}
    return Search(KNeighborsClassifier(), {"n_neighbors": [1, 9]}, **options).fit(X, y)


@script()
def several_metrics_without_a_refit(Search):
    return Search(TREE, {"max_depth": [1, 6]}, scoring=["f1", "recall"], refit=False).fit(X, y)


@script()
def a_scorer_that_returns_a_dict(Search):
    def scorer(model, X, y):
        return {
            "leaves": -model.get_n_leaves(),
            "recall": recall_score(y, model.predict(X), average="macro"),
        }

    return Search(TREE, {"max_depth": [1, 6]}, scoring=scorer, refit="recall").fit(X, y_xor)


@script()
def the_simplest_within_one_standard_deviation(Search):
    def simplest(results):
        best = results["mean_test_score"].argmax()
        bound = results["mean_test_score"][best] - results["std_test_score"][best]
        return np.flatnonzero(results["mean_test_score"] >= bound)[0]

    return Search(Ridge(), {"alpha": [1e4, 1, 0.1]}, refit=simplest).fit(X_line, y_line)


@script()
def a_setting_that_fails(Search):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        search = Search(TREE, {"max_depth": [-1, 1, 6]}, error_score=0).fit(X, y_xor)
    assert FitFailedWarning in [one.category for one in caught]
    return search


@script()
def groups_and_routed_weights(Search):
    with config_context(enable_metadata_routing=True):
        model = LogisticRegression(solver="newton-cholesky").set_fit_request(sample_weight=True)
        scorer = get_scorer("neg_log_loss").set_score_request(sample_weight=True)
        search = Search(model, {"C": [1e-3, 1]}, scoring=scorer, cv=GroupKFold(3))
        return search.fit(X, y, groups=GROUPS, sample_weight=WEIGHTS)


@script()
def rows_in_time_order(Search):
    return Search(Ridge(), {"alpha": [1, 300]}, cv=TimeSeriesSplit(3)).fit(X_line, y_line)


@script()
def texts(Search):
    documents = [" ".join(f"w{k}v{round(v) + 9}" for k, v in enumerate(row)) for row in X]
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    grid = {"countvectorizer__ngram_range": [(1, 1)], "countvectorizer__max_features": [2, None]}
    return Search(model, grid, cv=3).fit(documents, np.array(["no", "yes"])[y])


@script()
def a_precomputed_kernel(Search):
    return Search(SVC(kernel="precomputed"), {"C": [1e-5, 0.1]}).fit(X @ X.T, y)


@script()
def a_density_with_a_negative_likelihood(Search):
    return Search(KernelDensity(), {"bandwidth": [0.03, 0.4, 3]}).fit(X[:, :2])


@script()
def a_density_with_a_positive_likelihood(Search):
    return Search(KernelDensity(), {"bandwidth": [0.0003, 0.004, 0.03]}).fit(X[:, :2] / 100)


@script()
def a_transformer(Search):
    return Search(PCA(), {"n_components": [1, 4]}).fit(X[:, :5] @ np.tri(5))


@script()
def clusters(Search):
    blobs, _ = make_blobs(600, random_state=0)
    return Search(KMeans(random_state=0), {"n_clusters": [1, 3]}).fit(blobs)


class Survival(BaseEstimator):
    def __init__(self, n_columns=1):
        self.n_columns = n_columns

    def fit(self, X, y):
        self.model_ = Ridge().fit(X[y["event"], : self.n_columns], y["time"][y["event"]])
        return self

    def predict(self, X):
        return self.model_.predict(X[:, : self.n_columns])

    def score(self, X, y):
        return spearmanr(self.predict(X), y["time"]).statistic


@script()
def a_structured_target(Search):
    target = np.array([*zip(y > 0, y_line, strict=True)], [("event", bool), ("time", float)])
    return Search(Survival(), {"n_columns": [2, 8]}).fit(X_line, target)


class Ranker(BaseEstimator):
    """The query is the first column."""

    def __init__(self, n_columns=1):
        self.n_columns = n_columns

    def fit(self, X, y, qid):
        assert (qid == X[:, 0]).all()
        assert (np.diff(qid) >= 0).all()
        self.model_ = Ridge().fit(X[:, 1 : 1 + self.n_columns], y)
        return self

    def predict(self, X):
        return self.model_.predict(X[:, 1 : 1 + self.n_columns])

    def score(self, X, y):
        queries = [X[:, 0] == query for query in np.unique(X[:, 0])]
        whole = [rows for rows in queries if rows.sum() == 10]
        return ndcg_score([y[rows] for rows in whole], [self.predict(X[rows]) for rows in whole])


@script()
def a_ranker(Search):
    search = Search(Ranker(), {"n_columns": [1, 8]}, cv=GroupKFold(3))
    relevance = np.digitize(y_line, [-50, 50, 150])
    return search.fit(np.column_stack([GROUPS, X_line]), relevance, groups=GROUPS, qid=GROUPS)


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_gives_the_same_under_both_names(name):
    kind, run = SCRIPTS[name]
    theirs, ours = run(kind), run(PowerLawSearchCV)
    for attribute in [*ATTRIBUTES, *METHODS, "score_samples", "classes_"]:
        assert hasattr(ours, attribute) == hasattr(theirs, attribute), attribute
    assert (ours.n_splits_, ours.multimetric_) == (theirs.n_splits_, theirs.multimetric_)
    assert type(ours.scorer_) is type(theirs.scorer_)
    assert len(pd.DataFrame(ours.cv_results_)) == len(theirs.cv_results_["params"])

    for key, expected in theirs.cv_results_.items():
        found = ours.cv_results_[key]
        assert type(found) is type(expected)
        if key.startswith("param"):
            assert repr(list(found)) == repr(list(expected))
        assert getattr(found, "dtype", None) == getattr(expected, "dtype", None), key
    if hasattr(theirs, "best_index_"):
        assert ours.best_index_ == theirs.best_index_
        clone(ours.estimator).set_params(**ours.best_params_)
    if hasattr(theirs, "best_score_"):
        metric = ours.refit if ours.multimetric_ else "score"
        means = ours.cv_results_[f"mean_test_{metric}"]
        assert means[ours.best_index_] == means.max() == ours.best_score_
        assert ours.cv_results_[f"rank_test_{metric}"][ours.best_index_] == 1
        assert ours.best_score_ == pytest.approx(theirs.best_score_, rel=0.1)


@pytest.mark.parametrize("method", [*METHODS, "score_samples", "score"])
def test_the_methods_answer_the_same(method):
    model, grid = LogisticRegression(solver="newton-cholesky"), {"C": [1e-5, 1]}
    if not hasattr(model, method):
        model, grid = PCA(), {"n_components": [5]}
    arguments = (X[:, :5], y) if method == "score" else (X[:, :5],)
    theirs, ours = (
        getattr(Search(model, grid, cv=2).fit(X[:, :5], y), method)(*arguments)
        for Search in (GridSearchCV, PowerLawSearchCV)
    )
    np.testing.assert_allclose(ours, theirs)


def test_with_no_tolerance_every_split_has_scikit_learns_score():
    """The first folds are the longer ones here, so the race takes them in another order."""
    options = {"cv": 4, "scoring": ["r2", "neg_mean_absolute_error"], "refit": "r2"}
    data, grid = (X_line[:598], y_line[:598]), {"alpha": [1, 100]}
    theirs = GridSearchCV(Ridge(), grid, **options).fit(*data).cv_results_
    ours = PowerLawSearchCV(Ridge(), grid, tol=0, **options).fit(*data).cv_results_
    for key in theirs:
        if key.startswith("split"):  # the longer training splits are cut by one row
            np.testing.assert_allclose(ours[key], theirs[key], rtol=0.005)
    np.testing.assert_allclose(ours["std_test_r2"], theirs["std_test_r2"], rtol=0.1)


def test_nested_in_cross_validation_and_in_a_pipeline():
    def scores(Search):
        model = make_pipeline(
            Search(PCA(), {"n_components": [1, 3]}), Search(SVC(), {"C": [1e-3, 1]}, cv=3)
        )
        return cross_validate(model, *load_iris(return_X_y=True), cv=2)["test_score"]

    np.testing.assert_allclose(scores(PowerLawSearchCV), scores(GridSearchCV))


def test_a_halving_script_over_rows():
    def run(Search):
        options = {"factor": 2, "min_resources": 150, "max_resources": 400, "random_state": 0}
        return Search(SVC(), {"gamma": [1e-5, 0.1, 100]}, **options).fit(X, y)

    with pytest.warns(UserWarning, match="factor has no effect"):
        ours = run(PowerLawSearchCV)
    theirs = run(HalvingGridSearchCV)
    assert ours.best_params_ == theirs.best_params_
    assert {key for key in theirs.cv_results_ if "train" not in key} <= ours.cv_results_.keys()
    assert (ours.n_resources_[0], ours.n_resources_[-1], ours.n_candidates_[0]) == (150, 400, 3)


def test_a_halving_script_over_trees():
    options = {"resource": "n_estimators", "max_resources": 6, "min_resources": 2, "cv": 2}
    theirs, ours = (
        Search(
            RandomForestClassifier(random_state=0),
            param_distributions={"max_depth": randint(1, 9)},
            n_candidates=3,
            random_state=0,
            **options,
        ).fit(X, y)
        for Search in (HalvingRandomSearchCV, PowerLawSearchCV)
    )
    assert ours.best_estimator_.n_estimators == theirs.best_estimator_.n_estimators == 6
    assert [*ours.cv_results_["param_max_depth"]] == [*theirs.cv_results_["param_max_depth"][:3]]
