"""Fits that fail or warn."""

import sys
import warnings

import numpy as np
import pytest
from helpers import law_of
from sklearn.datasets import load_iris, make_classification
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from sklearn_lcx import ClassifierSelector, PowerLawLearningCurve

X, y = load_iris(return_X_y=True)


def test_a_size_that_is_too_small_is_skipped_with_one_warning(wrap):
    with pytest.warns(FitFailedWarning, match="n_neighbors") as caught:
        fitted = wrap(KNeighborsClassifier(450)).fit(*make_classification(2500, random_state=0))
    assert len(caught) == 1
    assert law_of(fitted).observed.sizes.min() >= 450


def test_the_cause_of_each_failure_is_kept():
    with pytest.warns(FitFailedWarning):
        curve = PowerLawLearningCurve(KNeighborsClassifier(14), train_sizes=[9, 20, 40, 80]).fit(
            X, y
        )
    assert sorted(curve.failures_) == [(9, repeat) for repeat in range(5)]
    assert "n_neighbors = 14" in curve.failures_[9, 0]


def test_too_few_sizes_show_the_real_exception(wrap):
    with pytest.raises(ValueError, match="'max_depth' parameter of DecisionTreeClassifier"):
        wrap(DecisionTreeClassifier(max_depth=-10)).fit(X, y)


def test_a_candidate_that_needs_many_rows_stays_in_the_race():
    X, y = make_classification(10_000, 4, random_state=0)
    candidates = [
        ("hungry", KNeighborsClassifier(500)),
        ("poor", GaussianNB(priors=[1e-9, 1 - 1e-9])),
    ]
    with pytest.warns(FitFailedWarning):
        assert ClassifierSelector(candidates, random_state=0).fit(X, y).best_name_ == "hungry"


def test_candidates_that_fail_or_score_nan_rank_last():
    def scorer(model, X, y):
        return np.nan if isinstance(model, KNeighborsClassifier) else model.score(X, y)

    candidates = [
        ("broken", DecisionTreeClassifier(max_depth=-10)),
        ("nan", KNeighborsClassifier()),
        ("works", GaussianNB()),
    ]
    with pytest.warns(FitFailedWarning):
        results = ClassifierSelector(candidates, scoring=scorer).fit(X, y).results_
    assert results["status"].tolist() == ["winner", "failed", "failed"]
    assert "max_depth" in results["reason"][1]
    assert "score is nan" in results["reason"][2]


class FailsOnAllRows(GaussianNB):
    def fit(self, X, y):
        if len(X) == 150:
            raise MemoryError("too big")
        return super().fit(X, y)


def test_the_runner_up_steps_in_if_the_refit_fails():
    candidates = [("good", FailsOnAllRows()), ("stump", DecisionTreeClassifier(max_depth=1))]
    with pytest.warns(FitFailedWarning, match="too big"):
        selector = ClassifierSelector(candidates, random_state=0).fit(X, y)
    assert selector.best_name_ == "stump"
    assert isinstance(selector.best_estimator_, DecisionTreeClassifier)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_warning_from_many_fits_is_reported_once(wrap, n_jobs, capfd):
    with pytest.warns(ConvergenceWarning) as caught:
        wrap(LogisticRegression(max_iter=2), n_jobs=n_jobs, refit=True).fit(X, y)
    assert [warning.category for warning in caught].count(ConvergenceWarning) == 1
    assert capfd.readouterr() == ("", "")


class TwoPartWarning(UserWarning):
    def __init__(self, what, count):
        super().__init__(what, count)
        self.what = what

    def __str__(self):
        return f"{self.what} went wrong"


class Warns(GaussianNB):
    def fit(self, X, y):
        warnings.warn(TwoPartWarning("something", 2), stacklevel=1)
        return super().fit(X, y)


def test_a_warning_class_with_two_arguments(wrap):
    with pytest.warns(TwoPartWarning, match="something went wrong") as caught:
        wrap(Warns(), refit=True).fit(X, y)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_filter_by_module(wrap, recwarn, n_jobs):
    warnings.filterwarnings("ignore", module=r"sklearn\.")
    wrap(LogisticRegression(max_iter=2), n_jobs=n_jobs, refit=True).fit(X, y)
    assert not recwarn


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_filter_set_to_error_fails_only_the_fits_that_warn(recwarn, n_jobs):
    warnings.simplefilter("error", ConvergenceWarning)
    candidates = [("hasty", LogisticRegression(max_iter=2)), ("bayes", GaussianNB())]
    results = ClassifierSelector(candidates, n_jobs=n_jobs).fit(X, y).results_
    assert results["status"].tolist() == ["winner", "failed"]
    assert "ConvergenceWarning" in results["reason"][1]
    assert [warning.category for warning in recwarn] == [FitFailedWarning]


def test_a_bad_parameter_is_tried_once():
    """This rests on the name of a private class of scikit-learn's."""
    candidates = [("broken", DecisionTreeClassifier(max_depth=-10)), ("works", GaussianNB())]
    with pytest.warns(FitFailedWarning):
        assert ClassifierSelector(candidates).fit(X, y).results_["n_fits"][1] == 1


def test_verbose_without_a_standard_error_stream(wrap, monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert wrap(GaussianNB(), verbose=1, refit=True).fit(X, y).score(X, y) > 0.9
