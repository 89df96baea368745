"""Data needed, and time needed."""

import numpy as np
import pytest
from helpers import SIZES, exact_scores

from sklearn_lcx import fit_power_law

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
