"""Plots, summaries and the progress bar."""

import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from helpers import SIZES, LawClassifier, exact_scores, numbered_rows

from sklearn_lcx import ClassifierSelector, PowerLawLearningCurve, fit_power_law

X, y = numbered_rows(6000)
NAME = r"_<b>$\oops$</b>"


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def labels(display):
    display.figure_.canvas.draw()
    return [text.get_text() for text in display.ax_.get_legend().get_texts()]


def test_the_curve_is_solid_where_measured_and_dashed_beyond():
    curve = PowerLawLearningCurve(LawClassifier(), random_state=0).fit(X, y)
    _, ax = plt.subplots()
    display = curve.plot(ax=ax, max_size=1e5)
    measured, forecast = display.lines_[:2]
    assert display.ax_ is ax
    assert (measured.get_linestyle(), forecast.get_linestyle()) == ("-", "--")
    assert forecast.get_xdata()[[0, -1]].tolist() == [curve.train_sizes_[-1], 1e5]
    np.testing.assert_allclose(forecast.get_ydata(), curve.predict_error(forecast.get_xdata()))
    assert display.ax_.lines[-1].get_ydata()[0] == curve.asymptote_
    assert labels(display)[-1].startswith("with unlimited rows: ")


def test_the_log_log_view_shows_the_papers_two_lines():
    law = fit_power_law(SIZES, *exact_scores(0.2, 1, 1, 0.5), method="cortes")
    total, _, difference, _ = law.plot(kind="loglog").lines_
    np.testing.assert_allclose(total.get_ydata(), 0.4)
    np.testing.assert_allclose(difference.get_ydata(), 2 / difference.get_xdata() ** 0.5)


@pytest.mark.parametrize("kind", ["curve", "loglog"])
def test_a_curve_at_zero_can_be_drawn(kind):
    display = fit_power_law(SIZES, np.ones(6), np.ones(6)).plot(kind=kind)
    assert labels(display)
    assert "fits badly" in display.ax_.get_title()


def test_a_race_of_fifty_names_only_the_best():
    grid = {"law__a": np.linspace(0.1, 0.4, 50)}
    selector = ClassifierSelector([("law", LawClassifier())], param_grid=grid, random_state=0)
    display = selector.fit(X, y).plot()
    assert len(display.lines_) == 50
    assert labels(display)[0] == f"{selector.best_name_} (winner)"
    assert labels(display)[7] == "43 more"


def test_a_name_stays_text():
    selector = ClassifierSelector([(NAME, LawClassifier())]).fit(X, y)
    assert labels(selector.plot())[0].startswith(NAME)
    html = selector._repr_mimebundle_()["text/html"]
    assert "&lt;b&gt;" in html
    assert NAME not in html


def test_matplotlib_is_needed_only_to_plot():
    script = (
        "import sys; sys.modules['matplotlib'] = None; import sklearn_lcx;"
        "sklearn_lcx.fit_power_law([10, 20, 40], None, [0.7, 0.8, 0.85]).plot()"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "ImportError: plot() needs matplotlib" in result.stderr


def test_progress_bar(wrap, capsys):
    wrap(LawClassifier()).fit(X, y)
    assert capsys.readouterr() == ("", "")
    wrap(LawClassifier(), verbose=1).fit(X, y)
    shown = capsys.readouterr().err
    assert "100%" in shown
    assert "left" in shown
