"""The picture of a diagnosis."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
from data.write_0_1_0 import FOLDER
from helpers import SIZES, exact_scores
from sklearn.datasets import make_friedman1
from sklearn.tree import DecisionTreeRegressor

from sklearn_lcx import PowerLawLearningCurve, fit_power_law


@pytest.fixture(autouse=True)
def _close():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def curve():
    X, y = make_friedman1(500, n_features=5, random_state=0)
    return PowerLawLearningCurve(DecisionTreeRegressor(), random_state=0).fit(X, y)


def spans(bars):
    return np.array([(bar.get_x(), bar.get_x() + bar.get_width()) for bar in bars])


def test_each_remedy_reaches_from_what_it_leaves_to_todays_error(curve):
    found, ax = curve.diagnose(target_score=0.9), plt.subplots()[1]
    display = found.plot(ax=ax)
    assert (display.ax_, display.figure_) == (ax, ax.figure)
    left = [found.error_with_more_data, found.remaining_error, found.reference_error]
    removed = [*display.bars_["removed by more data"], *display.bars_["removed by a better model"]]
    starts = [found.test_error, found.test_error, found.compared_error]
    np.testing.assert_allclose(spans(removed), np.column_stack([left, starts]))
    stays = spans(display.bars_["error that stays"])
    np.testing.assert_allclose(stays[:, 1], [found.test_error, *left])
    lines = {name: line.get_xdata()[0] for name, line in display.lines_.items()}
    assert lines == pytest.approx({"target": 0.1, "guessing": found.guessing_error})


def test_no_target_is_drawn_unless_one_was_given(curve):
    assert list(curve.diagnose().plot().lines_) == ["guessing"]


@pytest.mark.parametrize("size", [None, np.inf])
def test_bare_scores_promise_no_better_model(size):
    display = fit_power_law(SIZES, *exact_scores(0.1, 0.1, 0.1, 0.5)).diagnose(size=size).plot()
    assert "removed by a better model" not in display.bars_
    assert display.ax_.get_title("left") == "Bias unknown"


def test_a_diagnosis_from_release_0_1_0_draws():
    old = pickle.loads((FOLDER / "objects.pickle").read_bytes())["diagnosis"]
    removed = spans(old.plot().bars_["removed by more data"])
    np.testing.assert_allclose(removed, [(old.remaining_error, old.test_error)])
