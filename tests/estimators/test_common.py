"""scikit-learn's contract."""

import inspect
import pickle
import warnings
from unittest.mock import Mock

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_validate, learning_curve
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_html_repr
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_lcx import (
    ClassifierSelector,
    PowerLawLearningCurve,
    PowerLawSearchCV,
    RegressorSelector,
)

X, y = load_iris(return_X_y=True)


# The checks feed in broken data on purpose, and have their own view of each warning.
@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [
        PowerLawLearningCurve(LogisticRegression(), cv=2, n_repeats=2),
        PowerLawLearningCurve(LogisticRegression(), cv=2, n_repeats=2, refit=True),
        PowerLawLearningCurve(Ridge(), cv=2, refit=True),
        ClassifierSelector([("a", LogisticRegression()), ("b", GaussianNB())], tol=0.1),
        RegressorSelector([("a", Ridge(0.01)), ("b", Ridge(100))], tol=0.1),
        PowerLawSearchCV(LogisticRegression(), {"C": [0.1, 1]}, cv=2, tol=0.1),
        PowerLawSearchCV(Ridge(), {"alpha": [0.01, 100]}, cv=2, tol=0.1, error_score="raise"),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_inside_and_around_a_pipeline(wrap):
    inner = wrap(make_pipeline(StandardScaler(), GaussianNB()), refit=True)
    scores = cross_validate(make_pipeline(StandardScaler(), inner), X, y, cv=3)["test_score"]
    assert scores.min() > 0.9


def test_inside_grid_search(wrap):
    estimator = wrap(DecisionTreeClassifier(), refit=True)
    (key,) = (key for key in estimator.get_params() if key.endswith("__max_depth"))
    assert GridSearchCV(estimator, {key: [1, 3]}, cv=3).fit(X, y).best_params_ == {key: 3}


def test_acts_as_the_refitted_classifier(wrap):
    fitted = wrap(SVC(), refit=True, scoring="f1_macro").fit(X, y)
    plain = SVC().fit(X, y)
    np.testing.assert_array_equal(fitted.decision_function(X), plain.decision_function(X))
    np.testing.assert_array_equal(fitted.classes_, plain.classes_)
    assert fitted.score(X[:120], y[:120]) != plain.score(X[:120], y[:120])
    assert not hasattr(fitted, "predict_proba")
    assert not hasattr(wrap(SVC()), "predict")


def test_repr_clone_and_pickle_before_and_after_fit(wrap):
    estimator = wrap(GaussianNB(), refit=True)
    with pytest.raises(NotFittedError):
        estimator.plot()
    for _ in range(2):
        assert "GaussianNB" in repr(clone(estimator))
        assert type(estimator).__name__ in estimator_html_repr(estimator)
        assert str(pickle.loads(pickle.dumps(estimator))) == str(estimator)
        estimator.fit(X, y)
    assert "90% interval" in str(estimator)
    assert "90% interval" in estimator._repr_mimebundle_()["text/html"]


def test_changes_no_global_state(wrap):
    def state():
        legacy = np.random.get_state()  # noqa: NPY002
        return legacy[1].tobytes(), legacy[2], list(warnings.filters)

    before = state()
    wrap(DecisionTreeClassifier(), refit=True).fit(X, y)
    assert state() == before


@pytest.mark.parametrize(
    "kind", [PowerLawLearningCurve, PowerLawSearchCV, ClassifierSelector, RegressorSelector]
)
def test_every_parameter_is_documented(kind):
    for name in inspect.signature(kind).parameters:
        assert f"{name} : " in kind.__doc__


def test_the_curve_is_fitted_through_learning_curve(monkeypatch):
    spy = Mock(wraps=learning_curve)
    monkeypatch.setattr("sklearn_lcx._measure.cell.learning_curve", spy)
    curve = PowerLawLearningCurve(GaussianNB(), reference=None).fit(X, y)
    assert spy.call_count == curve.test_scores_.size


def test_the_notebook_display_keeps_a_name_as_text():
    """This rests on two private hooks of scikit-learn's."""
    selector = ClassifierSelector([("<b>(", GaussianNB())]).fit(X, y)
    html = selector._repr_mimebundle_()["text/html"]
    assert "&lt;b&gt;(" in html
    assert "<b>(" not in html
    assert "sk-estimator" in html
