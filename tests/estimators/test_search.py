"""What the search adds to scikit-learn's, and what the selectors gain from it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import LawClassifier, Spy, numbered_rows, unequal_groups
from scipy import sparse
from scipy.stats import uniform
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from sklearn_lcx import ClassifierSelector, PowerLawSearchCV


def shuffled_rows(n_rows):
    """Rows whose numbers do not tell the folds apart."""
    X, y = numbered_rows(n_rows)
    X[:, 0] = np.random.default_rng(1).permutation(n_rows)
    return X, y


X, y = shuffled_rows(20_000)
CROSSING = [{"a": [0.4], "b": [0.5]}, {"a": [0.15], "b": [0.5]}, {"a": [0.12], "b": [6.5]}]


def test_it_ranks_at_the_rows_at_hand_unless_told_otherwise():
    search = PowerLawSearchCV(LawClassifier(), CROSSING)
    assert search.fit(X, y).best_index_ == 1
    assert search.set_params(target_size=1e6).fit(X, y).best_index_ == 2


def test_mean_scores_are_for_one_size_wherever_a_candidate_stopped():
    X, y = make_classification(6000, 10, n_informative=8, n_clusters_per_class=6, random_state=0)
    grid, options = (
        {"n_neighbors": [1, 7, 40, 120]},
        {"scoring": ["accuracy", "f1"], "refit": False},
    )
    full, raced = (
        Search(KNeighborsClassifier(), grid, cv=3, **options).fit(X, y).cv_results_
        for Search in (GridSearchCV, PowerLawSearchCV)
    )
    early = raced["stopped_early"]
    assert early.tolist() == (raced["largest_size"] < 4000).tolist()
    assert np.isnan(raced["split0_test_f1"]).tolist() == early.tolist()
    assert 0 < early.sum() < 4
    for metric in options["scoring"]:
        forecast_miss, measured_miss = (
            abs(raced[f"{kind}_test_{metric}"] - full[f"mean_test_{metric}"])[early].mean()
            for kind in ("mean", "measured")
        )
        assert forecast_miss < 0.75 * measured_miss


def test_the_spread_of_one_split_is_that_between_splits():
    X, y = shuffled_rows(10_000)
    searches = (
        Search(LawClassifier(b=0), {"a": [0.1, 0.3]}, cv=40).fit(X, y)
        for Search in (GridSearchCV, PowerLawSearchCV)
    )
    theirs, ours = (search.cv_results_ for search in searches)
    assert ours["n_fits"].max() < 3
    np.testing.assert_allclose(ours["std_test_score"], theirs["std_test_score"], rtol=0.25)


@pytest.mark.usefixtures("clock")
def test_the_winner_has_the_highest_mean_even_among_equals():
    model, grid = LawClassifier(0, 0), {"seconds_per_row": [1e-2, 1e-5, 1e-5]}
    search = PowerLawSearchCV(model, grid, cost="time").fit(X, y)
    assert search.best_index_ == search.cv_results_["mean_test_score"].argmax() > 0
    assert search.best_index_ == search.cv_results_["rank_test_score"].argmin()
    assert search.refit_time_ == pytest.approx(0.2)


def test_a_callable_refit_may_choose_a_loser():
    search = PowerLawSearchCV(LawClassifier(), CROSSING, refit=lambda results: 0).fit(X, y)
    assert (search.best_estimator_.a, len(search.best_estimator_.rows_)) == (0.4, len(X))
    assert str(search).startswith("Chose a=0.4,")
    for answer, error in [(3, IndexError), (-1, IndexError), (0.0, TypeError)]:
        with pytest.raises(error, match="refit"):
            search.set_params(refit=lambda results, answer=answer: answer).fit(X, y)


def test_a_grid_needs_no_seed_to_repeat_itself():
    model, data = DecisionTreeClassifier(max_features=2), make_classification(500, random_state=0)
    first, second = (PowerLawSearchCV(model, {"max_depth": [2, 5]}).fit(*data) for _ in range(2))
    np.testing.assert_array_equal(*(one.cv_results_["mean_test_score"] for one in (first, second)))


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, sparse.csr_array])
def test_an_ordered_column_is_noticed_in_any_container(form):
    search = PowerLawSearchCV(Spy(), {})
    assert search.fit(form(X[:500]), y[:500]).cv_results_["n_fits"] == 2
    assert search.fit(form(np.sort(X[:500], axis=0)), y[:500]).cv_results_["n_fits"] == 10


@pytest.mark.parametrize("cv", [None, KFold(5)])
def test_folds_that_differ_are_all_used(cv):
    """The rows get harder as they go on, so that the first fold alone would mislead."""
    X, y = shuffled_rows(5000)
    search = PowerLawSearchCV(LawClassifier(b=0), {"a": [0.1, 0.3]}, cv=cv)
    assert search.fit(X, y).cv_results_["n_fits"][1] == 1
    order = np.argsort(-X[:, 2])
    assert search.fit(X[order], y[order]).best_score_ == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize(
    ("cv", "groups"), [(GroupKFold(5), unequal_groups(2000)), (TimeSeriesSplit(5), None)]
)
def test_with_no_tolerance_short_splits_are_tried_too(cv, groups):
    grid, rows = {"a": [0.2, 0.2]}, (X[:2000], y[:2000])
    theirs = GridSearchCV(LawClassifier(), grid, cv=cv).fit(*rows, groups=groups).cv_results_
    ours = PowerLawSearchCV(LawClassifier(), grid, cv=cv, tol=0).fit(*rows, groups=groups)
    for column in (f"split{k}_test_score" for k in range(5)):
        np.testing.assert_allclose(ours.cv_results_[column], theirs[column], atol=0.01)


def test_an_exact_tie_goes_to_the_first_in_the_grid():
    grid = {"exit_above": [9e9, 1e9, 5e9]}
    assert PowerLawSearchCV(LawClassifier(), grid).fit(X[:500], y[:500]).best_index_ == 0


class NeedsRow(LawClassifier):
    """Fails without row 0, if its error is under 0.3."""

    def fit(self, X, y):
        if self.a < 0.3 and 0 not in X[:, 0]:
            raise ValueError("row 0 is missing")
        return super().fit(X, y)


@pytest.mark.parametrize(("rival", "best"), [(0.4, 1), (0.25, 0)])
def test_failing_on_a_whole_fold_loses_unless_all_do(rival, best):
    search = PowerLawSearchCV(NeedsRow(), {"a": [0.1, rival]}, cv=KFold(5))
    with pytest.warns(FitFailedWarning):
        assert search.fit(*numbered_rows(300)).best_index_ == best


def test_a_scorer_that_cannot_use_a_model_names_it():
    search = PowerLawSearchCV(LinearSVC(), {"C": [1]}, scoring="neg_log_loss", error_score="raise")
    with pytest.raises(AttributeError, match="LinearSVC"):
        search.fit(X[:200, 1:], y[:200])


class Fussy(GaussianNB):
    def __init__(self, limit=0):
        super().__init__()
        self.limit = limit

    def fit(self, X, y):
        if len(X) > self.limit:
            raise ZeroDivisionError("too many rows")
        return super().fit(X, y)


@pytest.mark.parametrize("limit", [0, 1000, 1999])
def test_error_score_raise_gives_the_original_error(limit):
    search = PowerLawSearchCV(Fussy(), {"limit": [limit]}, error_score="raise")
    with pytest.raises(ZeroDivisionError, match="too many rows"):
        search.fit(X[:2000], y[:2000])


def test_error_score_raise_covers_every_metric_and_the_selectors():
    options = {"scoring": ["f1", "roc_auc"], "error_score": "raise"}
    with pytest.raises(AttributeError, match="predict_proba"):
        ClassifierSelector([("a", LawClassifier())], **options).fit(X, y)


def test_error_score_raise_excuses_a_subsample_that_is_too_small():
    search = PowerLawSearchCV(KNeighborsClassifier(), {"n_neighbors": [200]}, error_score="raise")
    with pytest.warns(FitFailedWarning):
        assert search.fit(*make_classification(500, random_state=0)).best_score_ > 0.7


def test_a_failed_candidate_ranks_last_whatever_its_error_score():
    grid, options = {"alpha": ["bad", 0.5]}, {"error_score": 1}
    with pytest.warns(FitFailedWarning):
        results = PowerLawSearchCV(LawClassifier(), grid, **options).fit(X, y).cv_results_
    assert (results["mean_test_score"][0], results["rank_test_score"][0]) == (1, 2)
    selector = ClassifierSelector([(str(a), LawClassifier(alpha=a)) for a in grid["alpha"]])
    with pytest.warns(FitFailedWarning):
        results = selector.set_params(error_score=0.25).fit(X, y).results_
    assert (results["status"][1], results["measured_error"][1]) == ("failed", 0.75)


def test_column_names_of_mixed_types_are_left_to_the_estimator():
    frame = pd.DataFrame(X[:200], columns=[0, 1, "qid"])
    assert PowerLawSearchCV(Spy(), {}).fit(frame, y[:200]).n_features_in_ == 3


def test_verbose_2_prints_each_fit(capsys):
    search = PowerLawSearchCV(LawClassifier(), {"a": [0.1, 0.3]}, verbose=2).fit(X, y)
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == search.cv_results_["n_fits"].sum()
    assert lines[0].startswith("a=0.1, on 300 rows: score 0.8")


def test_candidates_with_different_score_methods_keep_their_own():
    class Harsh(LawClassifier):
        def score(self, X, y):
            return super().score(X, y) / 2

    grid = {"model": [LawClassifier(0.2), Harsh(0.1)]}
    assert PowerLawSearchCV(Pipeline([("model", Spy())]), grid).fit(X, y).best_index_ == 0


def test_a_dict_that_cannot_be_foreseen_is_reported_after_one_fit(fits):
    search = PowerLawSearchCV(Spy(), {}, scoring=lambda model, X, y: {"rows": len(model.X_)})
    with pytest.raises(ValueError, match="refit names the primary metric"):
        search.fit(X, y)
    assert len(fits) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"estimator": Spy},
        {"param_grid": None},
        {"param_grid": []},
        {"param_grid": "C"},
        {"param_distributions": {}},
        {"n_iter": 0},
        {"n_iter": 2, "n_candidates": 2},
        {"n_candidates": "many"},
        {"min_resources": 0.5},
        {"resource": "n_estimators"},
        {"refit": 1.5},
        {"refit": "auc", "scoring": ["f1", "recall"]},
        {"error_score": "ignore"},
        {"return_train_score": "yes"},
        {"pre_dispatch": None},
        {"random_state": "seed", "n_iter": 1},
        {"cv": 1},
    ],
    ids=lambda options: " ".join(options),
)
def test_a_bad_parameter_is_named_before_training(fits, options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        PowerLawSearchCV(**{"estimator": Spy(), "param_grid": {}} | options).fit(X, y)
    assert not fits


def test_a_selector_draws_settings_for_each_estimator():
    named = [(name, LawClassifier(0.3)) for name in ("drawn", "listed", "plain")]
    grid = {"drawn__a": uniform(0.1, 0.1), "listed__b": [1, 2]}
    selector = ClassifierSelector(named, param_grid=grid, n_iter=4, random_state=0).fit(X, y)
    assert sorted(name[0] for name in selector.results_["name"]) == list("ddddllp")
    assert selector.best_estimator_.a == selector.best_params_["drawn__a"] < 0.2


def test_unseeded_draws_can_be_routed_metadata(fits):
    class Tuned(Spy):
        def __init__(self, a=0):
            self.a = a

    with config_context(enable_metadata_routing=True):
        named = [("spy", Tuned().set_fit_request(note=True))]
        ClassifierSelector(named, param_grid={"spy__a": uniform()}, n_iter=2).fit(X, y, note="hi")
    assert {fit.note_ for fit in fits} == {"hi"}


def test_a_selector_races_by_the_metric_that_refit_names():
    class Eager(LawClassifier):
        def predict(self, X):
            return super().predict(X) | (X[:, 2] < 0.5)

    named = [("even", LawClassifier()), ("eager", Eager())]
    selector = ClassifierSelector(named, scoring=["f1", "recall"], random_state=0).fit(X, y)
    assert selector.best_name_ == "even"
    assert selector.score(X, y) == f1_score(y, selector.predict(X))
    assert selector.results_["mean_test_recall"].argmax() == 1
    assert selector.set_params(refit="recall").fit(X, y).best_name_ == "eager"


@pytest.mark.parametrize("routing", [False, True])
def test_a_fit_parameter_for_one_candidate(fits, routing):
    named = [("spy", Spy()), ("law", LawClassifier())]  # the second would refuse it
    with config_context(enable_metadata_routing=routing):
        ClassifierSelector(named).fit(X, y, spy__note=X[:, 0])
    assert fits
    assert all((fit.note_ == fit.X_[:, 0]).all() for fit in fits)


def test_a_step_of_every_candidate_keeps_its_fit_parameters(fits):
    named = [(name, Pipeline([("spy", Spy())])) for name in ("spy", "other")]
    ClassifierSelector(named).fit(X, y, spy__note="hi")
    assert {fit.note_ for fit in fits} == {"hi"}
