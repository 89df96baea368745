"""The labels and the numbers of a race, drawn and printed."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from helpers import LawClassifier, LawRegressor, numbered_rows
from sklearn.linear_model import Ridge
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline
from sklearn.svm import SVR

from sklearn_lcx import ClassifierSelector, PowerLawSearchCV
from sklearn_lcx._plot.labels import Candidate, label_candidates

X, y = numbered_rows(3000)


def legend(fitted):
    display = fitted.plot()
    display.figure_.canvas.draw()
    plt.close(display.figure_)
    return [" ".join(text.get_text().split()) for text in display.ax_.get_legend().get_texts()]


@pytest.mark.parametrize(
    ("grid", "expected"),
    [
        ({"a__b__C": [1, 10_000.0], "same": [1]}, ["C=1", "C=10000"]),
        ({"a__C": [1, 2], "b__C": [1]}, ["C=1", "C=2"]),
        ([{"a__C": [1]}, {"b__C": [1]}], ["a__C=1", "b__C=1"]),
        ({"C": [0.100001, 0.100002, 1 / 3]}, ["C=0.100001", "C=0.100002", "C=0.333"]),
        ({"m": [SVR(), Ridge(1), Ridge(2)]}, ["m=SVR", "m=Ridge(alpha=1)", "m=Ridge(alpha=2)"]),
        ({"f": [lambda: 0, lambda: 1, np.mean]}, ["f=<lambda> #1", "f=<lambda> #2", "f=mean"]),
        ({"C": [0.1234, 0.12341]}, ["C=0.1234", "C=0.12341"]),
        ({"max_features": [1, 1.0]}, ["max_features=1", "max_features=1.0"]),
        ({"weights": [None, {0: 1}]}, ["weights=None", "weights={0: 1}"]),
        ({"C": [1, 1]}, ["defaults #1", "defaults #2"]),
        ([{}, {"C": [1]}], ["defaults", "C=1"]),
    ],
)
def test_labels_show_what_differs(grid, expected):
    candidates = {str(k): Candidate("", one) for k, one in enumerate(ParameterGrid(grid))}
    assert [*label_candidates(candidates, [*candidates]).values()] == expected


def test_of_many_parameters_those_that_tell_the_shown_apart_come_first():
    grid = ParameterGrid({key: [0, 1] for key in "abcdefgh"})
    candidates = {str(k): Candidate("m", one) for k, one in enumerate(grid)}
    labels = label_candidates(candidates, ["0", "1", "2"])
    assert labels["1"] == "m(a=0, g=0, h=1, ...)"
    labels = label_candidates(candidates, [str(2**k) for k in range(7)])
    assert len({label for label in labels.values() if "#" not in label}) == 7


def test_a_candidate_with_few_parameters_shows_them_all():
    grid = ParameterGrid([{key: [0, 1] for key in "abcde"}, {"f": [1]}])
    candidates = {str(k): Candidate("", one) for k, one in enumerate(grid)}
    assert label_candidates(candidates, ["0", "32"])["32"] == "f=1"


def test_the_legend_of_a_long_pipeline():
    step = "step" + "_a_step_with_a_very_long_name" * 3
    grid = {f"m__{step}__a": [0.1, 0.100001, 0.3], f"m__{step}__b": [1]}
    selector = ClassifierSelector([("m", Pipeline([(step, LawClassifier())]))], param_grid=grid)
    found = [label.removesuffix(" (winner)") for label in legend(selector.fit(X, y))[:3]]
    assert sorted(found) == ["m(a=0.1)", "m(a=0.100001)", "m(a=0.3)"]


def test_long_names_are_not_cut():
    named = [(f"{'a long name ' * 12}{a}", LawClassifier(a)) for a in (0.1, 0.3)]
    assert legend(ClassifierSelector(named).fit(X, y))[1] == named[1][0]


def test_large_losses_are_written_out_under_their_name():
    grid = {"a": [14_000.0, 50_000.0]}
    search = PowerLawSearchCV(LawRegressor(), grid, scoring="neg_mean_squared_error").fit(X, y)
    text, axes = str(search), search.plot().ax_
    axes.figure.canvas.draw()
    plt.close(axes.figure)
    assert "e+" not in text
    assert text.startswith("Chose a=14000 in ")
    assert f"its expected mean squared error is {-search.best_score_:,.0f}." in text
    assert "Test mean squared error with 3,000 rows:" in text
    assert axes.get_ylabel() == "mean squared error"
    assert "20,000" in [label.get_text() for label in axes.get_yticklabels()]


def test_a_score_is_printed_as_a_score():
    search = PowerLawSearchCV(LawClassifier(), {"a": [0.1, 0.4]}, scoring="f1").fit(X, y)
    *_, title, _, first, _ = str(search).splitlines()
    middle, low, _, high = (word.strip("()") for word in first.split()[2:6])
    assert title == "Test F1 with 3,000 rows:"
    assert float(low) < float(middle) == round(search.best_score_, 3) < float(high)
