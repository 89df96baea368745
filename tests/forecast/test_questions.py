"""Data needed, time needed, and the diagnosis."""

import numpy as np
import pytest
from helpers import SIZES, exact_scores
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from sklearn_lcx import PowerLawLearningCurve, fit_power_law

EXACT = fit_power_law(SIZES, *exact_scores(0.1, 0.8, 0.8, 0.5))
ROUGH = fit_power_law(SIZES, *np.round(exact_scores(0.1, 0.8, 0.8, 0.5), 2), n_test=3000)


@pytest.mark.parametrize("size", [500, 100_000])
def test_required_size_inverts_the_law(size):
    need = EXACT.required_size(0.1 + 0.8 / size**0.5)
    assert need.size == pytest.approx(size, rel=0.01)
    assert need.probability_reachable > 0.99


def test_required_size_agrees_with_the_interval():
    need = ROUGH.required_size(0.115, confidence_level=0.5)
    assert need.low < need.size < need.high
    assert ROUGH.predict_interval(need.low, 0.5).low == pytest.approx(0.115, abs=1e-4)
    assert f"{need.size:,.0f} rows" in str(need)


def test_an_unreachable_target_gets_no_number():
    need = ROUGH.required_size(0.02)
    assert need.size == np.inf
    assert need.probability_reachable < 0.1
    assert "probably unreachable" in str(need)


@pytest.mark.parametrize(("overhead", "exponent"), [(0, 1), (0.05, 1), (0.001, 2)])
def test_fit_time(overhead, exponent):
    def seconds(sizes):
        return overhead + 0.2 * (sizes / 2048) ** exponent

    law = fit_power_law(SIZES, *exact_scores(0.1, 0.8, 0.8, 0.5), fit_times=seconds(SIZES))
    assert 1 / 2 < law.predict_fit_time(32_000) / seconds(32_000) < 2


def test_crossing_size():
    late = fit_power_law(SIZES, *exact_scores(0.09, 1.8, 0.5, 0.5))
    assert EXACT.crossing_size(late) == pytest.approx(10_000, rel=0.01)
    assert np.isnan(EXACT.crossing_size(fit_power_law(SIZES, *exact_scores(0.2, 1, 1, 0.5))))


@pytest.mark.parametrize(
    ("a", "b", "target", "verdict"),
    [
        (0.3, 0.2, 0.1, "high bias"),
        (0.05, 3.0, 0.06, "high variance"),
        (0.2, 3.0, 0.05, "high bias and variance"),
        (0.05, 0.2, 0.1, "good fit"),
    ],
)
def test_four_verdicts(a, b, target, verdict):
    sizes = SIZES * 2
    train, test = exact_scores(a, b, b, 0.5, sizes)
    diagnosis = fit_power_law(sizes, train.clip(None, 1), test).diagnose(target)
    assert diagnosis.verdict == verdict
    assert diagnosis.removable_error == pytest.approx(b / 64, rel=0.03)
    assert diagnosis.remaining_error == pytest.approx(a, rel=0.03)
    assert bool(diagnosis.advice) == (verdict != "good fit")


@pytest.mark.parametrize("scoring", [None, "neg_mean_squared_error"])
@pytest.mark.parametrize("seed", range(3))
def test_diagnosis_on_eighty_rows(scoring, seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((80, 4))
    y = X.sum(axis=1) + 0.5 * rng.standard_normal(80)

    def diagnose(X, *steps):
        curve = PowerLawLearningCurve(make_pipeline(*steps), scoring=scoring, random_state=0)
        return curve.fit(X, y).diagnose()

    narrow = diagnose(X[:, :1], LinearRegression())
    assert narrow.verdict == "high bias"
    assert "a quarter" in narrow.judged_against
    assert diagnose(X, LinearRegression()).verdict == "good fit"
    wild = diagnose(X, PolynomialFeatures(4), LinearRegression())
    tamed = diagnose(X, PolynomialFeatures(4), StandardScaler(), Ridge(10))
    assert wild.verdict == "high variance"
    assert tamed.removable_error < wild.removable_error / 2


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: EXACT.required_size(5), "target_error"),
        (lambda: EXACT.diagnose(-1), "target_error"),
        (lambda: EXACT.predict_error([0]), "sizes"),
        (lambda: EXACT.predict_interval(10, 90), "confidence_level"),
        (lambda: EXACT.predict_fit_time(10), "fit_times"),
    ],
)
def test_bad_questions_name_the_parameter(ask, message):
    with pytest.raises(ValueError, match=message):
        ask()
