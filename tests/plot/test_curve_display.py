"""A curve's picture: its marks, its scale, and sharing the axes with other curves."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
from helpers import LawClassifier, numbered_rows
from sklearn.pipeline import make_pipeline

from sklearn_lcx import PowerLawDisplay, PowerLawLearningCurve, fit_power_law

SIZES = 100 * 2 ** np.arange(6)
NAME = r"_a $\oops$ model"


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def curve():
    model = make_pipeline("passthrough", LawClassifier())
    return PowerLawLearningCurve(model, reference=None, random_state=0).fit(*numbered_rows(6000))


def law(asymptote=0.1, scoring="accuracy"):
    best = 1 - asymptote
    return fit_power_law(SIZES, best + 0.5 / SIZES**0.5, best - 1 / SIZES**0.5, scoring=scoring)


def blown_up():
    return fit_power_law(SIZES, test_scores=[-1e24, -3e5, 0.5, 0.62, 0.7, 0.74], scoring="r2")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def marks(ax, marker):
    return [line.get_xydata() for line in ax.lines if line.get_marker() == marker]


def test_scores_are_drawn_with_the_range_of_their_repeats():
    scores = (0.9 - 1 / SIZES**0.5)[:, None] + [-0.02, 0.01, 0.01]
    fitted = fit_power_law(SIZES, test_scores=scores, scoring="roc_auc")
    display = fitted.plot(kind="score")
    dots, _, (bars,) = display.points_[0]
    np.testing.assert_allclose(dots.get_ydata().astype(float), scores.mean(axis=1))
    np.testing.assert_allclose(np.array(bars.get_segments())[..., 1], scores[:, :2])
    sizes, forecast = display.lines_[1].get_data()
    np.testing.assert_allclose(forecast, fitted.predict_score(sizes))
    band = display.interval_.get_paths()[0].vertices[:, 1]
    assert band.max() == pytest.approx(fitted.predict_score_interval(sizes).high.max())
    assert display.ax_.get_ylabel() == "ROC AUC: higher is better"


def test_the_rows_at_hand_are_marked_where_they_are_known(curve):
    np.testing.assert_allclose(marks(curve.plot().ax_, "D"), [[[6000, curve.predict_error(6000)]]])
    assert not marks(law().plot().ax_, "D")


def test_the_gain_is_drawn_with_its_interval_even_beyond_max_size(curve):
    ax = curve.plot(kind="score", gain_at=1e7, max_size=1e4).ax_
    gain, (bar,) = curve.predict_gain(1e7), marks(ax, "_")
    np.testing.assert_allclose(bar[:, 1] - curve.predict_score(6000), [gain.low, gain.high])
    assert ax.get_xlim()[1] > 1e7
    assert str(gain).replace("\n", " ").count(legend(ax)[4].split("\n")[1]) == 1


@pytest.mark.parametrize("target", [{"target_error": 0.01}, {"target_score": 0.99}])
@pytest.mark.parametrize(("kind", "level"), [("curve", 0.01), ("score", 0.99)])
def test_a_distant_target_is_in_view(target, kind, level):
    ax = law(0.3).plot(kind=kind, **target).ax_
    assert ax.lines[-1].get_ydata()[0] == pytest.approx(level)
    assert ax.get_ylim()[0] < level < ax.get_ylim()[1]
    assert legend(ax)[-1] == f"target: {level}"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "error"}, "kind must be"),
        ({"score_type": "train"}, "score_type must be"),
        ({"gain_at": np.inf}, "gain_at must be a finite"),
        ({"max_size": "many"}, "max_size must be a finite"),
        ({"gain_at": 1000}, "at least the 3,200"),
        ({"target_score": 95}, "between 0 and 1"),
        ({"target_error": 0.1, "target_score": 0.9}, "one of"),
        ({"kind": "loglog", "gain_at": 1e4}, "needs kind="),
    ],
)
def test_bad_options_raise_before_anything_is_drawn(options, message):
    with pytest.raises(ValueError, match=message):
        law().plot(**options)
    assert not plt.get_fignums()


def test_curves_on_one_ax_have_their_own_colours_and_names(curve):
    _, ax = plt.subplots()
    displays = [curve.plot(ax=ax, target_error=0.1), curve.plot(ax=ax, target_score=0.9)]
    displays += [law().plot(ax=ax, name=NAME), law().plot(ax=ax)]
    ax.figure.canvas.draw()
    names = [label.split(":")[0].rstrip("*") for label in legend(ax)]
    assert names[:4] == ["LawClassifier #1", "LawClassifier #2", NAME, "curve"]
    assert len(set(names)) == len(names)
    assert len({one.lines_[0].get_color() for one in displays}) == 4
    assert not any(one.lines_[2].get_visible() for one in displays)  # the training curves


@pytest.mark.parametrize(("scoring", "kind"), [("accuracy", "score"), ("f1", "curve")])
def test_unlike_curves_cannot_share_an_ax_until_it_is_cleared(scoring, kind):
    ax = law().plot().ax_
    with pytest.raises(ValueError, match=r"These axes show error rate.*same metric"):
        law(scoring=scoring).plot(ax=ax, kind=kind)
    ax.clear()
    assert law(scoring=scoring).plot(ax=ax, kind=kind).lines_[2].get_visible()


@pytest.mark.parametrize("kind", ["curve", "score", "loglog"])
@pytest.mark.parametrize("asymptotes", [[0.3], [0.1, 0.15, 0.2, 0.25, 0.3]])
def test_the_legend_covers_no_curve(kind, asymptotes):
    _, ax = plt.subplots()
    displays = [law(one).plot(ax=ax, kind=kind) for one in asymptotes]
    ax.figure.canvas.draw()
    box = ax.get_legend().get_window_extent()
    lines = [line for one in displays for line in one.lines_ if line.get_visible()]
    points = ax.transData.transform(np.vstack([line.get_xydata() for line in lines]))
    assert box.count_contains(points) == 0
    assert ax.bbox.count_contains(points) == len(points)


@pytest.mark.parametrize(("kind", "arrow"), [("curve", "^"), ("score", "v")])
def test_a_blow_up_leaves_the_axis_readable_and_its_warning_fits(kind, arrow):
    _, ax = plt.subplots(figsize=(4, 4), layout="constrained")
    blown_up().plot(ax=ax, kind=kind, name=NAME)
    ax.figure.canvas.draw()
    assert np.ptp(ax.get_ylim()) < 1
    assert marks(ax, arrow)[0][:, 0].tolist() == [100, 200]
    assert "blows up below 400 rows" in ax.get_title().replace("\n", " ")
    assert ax.figure.bbox.count_contains(ax.title.get_window_extent().corners()) == 4


def test_what_the_user_drew_before_is_kept():
    _, ax = plt.subplots()
    ax.plot(1000, -2, "*", label="last year")
    ax.set_title("Churn")
    for one in (law(scoring="r2"), blown_up()):
        one.plot(ax=ax, kind="score")
    assert ax.get_title() == "Churn\n* Take care: the trend fits badly."
    assert legend(ax)[-1] == "last year"
    assert ax.get_ylim()[0] < -2


def test_axes_that_share_their_scale_show_both_curves():
    _, (left, right) = plt.subplots(1, 2, sharey=True)
    first = law(0.5).plot(ax=left)
    law(0.1).plot(ax=right)
    assert left.get_ylim()[1] > first.lines_[0].get_ydata().max()


def test_a_stored_display_keeps_its_name():
    display = pickle.loads(pickle.dumps(PowerLawDisplay(law(), name="mine")))
    assert display.plot().ax_.get_title() == "Learning curve of mine"
