"""What more data brings, how much is needed, and how long it takes."""

import re

import numpy as np
import pytest
from helpers import SIZES, exact_scores, noisy_scores
from hypothesis import given
from hypothesis import strategies as st

from sklearn_lcx import fit_power_law

EXACT = fit_power_law(SIZES, *exact_scores(0.1, 0.8, 0.8, 0.5))
ROUGH = fit_power_law(SIZES, *np.round(exact_scores(0.1, 0.8, 0.8, 0.5), 2), n_test=3000)


@pytest.mark.parametrize("start", [None, 500, 10_000])
def test_the_gain_of_an_exact_law(start):
    found = EXACT.predict_gain(50_000, start=start)
    assert found.start == (start or SIZES[-1])
    assert found.gain == pytest.approx(0.8 / found.start**0.5 - 0.8 / 50_000**0.5, rel=0.01)
    assert found.gain == found.error_before - found.error_after
    assert found.probability > 0.99


def test_the_luck_of_the_test_set_cancels_in_a_gain():
    small, large = (fit_power_law(SIZES, *noisy_scores(), n_test=n) for n in (300, 100_000))
    gains = [law.predict_gain(4000) for law in (small, large)]
    width = gains[0].high - gains[0].low
    assert width < np.ptp(small.predict_interval(4000)) / 2
    assert width < 2.5 * (gains[1].high - gains[1].low)


def test_gains_are_covered_on_simulated_curves():
    truth = SIZES[-1] ** -0.5 - 10_000**-0.5
    laws = [fit_power_law(SIZES, *noisy_scores(seed), n_test=2000) for seed in range(100)]
    gains = [law.predict_gain(10_000) for law in laws]
    assert np.mean([one.low <= truth <= one.high for one in gains]) >= 0.85
    assert np.mean([one.probability for one in gains]) > 0.8


def test_a_flat_curve_promises_no_gain():
    found = fit_power_law(SIZES, *noisy_scores(b=0), n_test=2000).predict_gain(10_000)
    assert found.low < 0 < found.high
    assert found.probability < 0.8


@given(seed=st.integers(0, 99), b=st.floats(0, 1), factor=st.floats(1.01, 1e6))
def test_a_gains_interval_agrees_with_its_probability(seed, b, factor):
    law = fit_power_law(SIZES, *noisy_scores(seed, b=b), n_test=2000)
    wide, narrow = (law.predict_gain(factor * SIZES[-1], level) for level in (0.9, 0.5))
    assert wide.low <= narrow.low <= wide.gain <= narrow.high <= wide.high <= wide.error_before
    assert (wide.low > 0) == (wide.probability > 0.95)
    assert (narrow.low > 0) == (wide.probability > 0.75)


def test_no_more_rows_bring_no_gain():
    found = ROUGH.predict_gain(SIZES[-1])
    assert (found.gain, found.probability) == (0, 0)


@pytest.mark.parametrize(("scoring", "perfect"), [("accuracy", 1), ("neg_log_loss", 0)])
def test_a_target_can_be_a_score(scoring, perfect):
    law = fit_power_law(SIZES, *np.add(noisy_scores(), perfect - 1), scoring=scoring)
    by_score = law.required_size(target_score=perfect - 0.15625)
    assert by_score == law.required_size(0.15625)


def test_a_size_with_no_upper_bound_gives_the_chances():
    need = ROUGH.required_size(ROUGH.predict_error(20_000))
    assert need.high == np.inf
    assert list(need.chances) == [2048, 4100, 10_000, 51_000]
    chances = list(need.chances.values())
    assert chances == sorted(chances)
    assert chances[2] < 0.5 < chances[3] <= need.probability_reachable
    assert f"{chances[2]:.0%} with 10,000 rows" in " ".join(str(need).split())


def test_a_target_with_a_fair_chance_is_not_called_unreachable():
    need = ROUGH.required_size(ROUGH.predict_interval(np.inf, 0.4).low)
    assert need.probability_reachable == pytest.approx(0.3, abs=0.02)
    assert "may be out of reach" in " ".join(str(need).split())


@pytest.mark.parametrize("unit", [1e-4, 1, 9000, 1e7])
def test_printed_answers_have_plain_numbers_and_the_metrics_name(unit):
    losses = unit * (np.array(noisy_scores()) - 1)
    law = fit_power_law(SIZES, *losses, scoring="neg_mean_absolute_error", n_test=2000)
    target = 0.165 * unit
    for answer in (law, law.predict_gain(1e4), law.required_size(target), law.diagnose(target)):
        assert "mean absolute error" in " ".join(str(answer).split())
        assert not re.search(r"\de[+-]\d", str(answer))


@pytest.mark.parametrize("size", [500, 100_000])
def test_required_size_inverts_the_law(size):
    need = EXACT.required_size(0.1 + 0.8 / size**0.5)
    assert need.size == pytest.approx(size, rel=0.01)
    assert need.probability_reachable > 0.99


def test_required_size_agrees_with_the_interval():
    need = ROUGH.required_size(0.115, confidence_level=0.5)
    assert need.low < need.size < need.high
    assert ROUGH.predict_interval(need.low, 0.5).low == pytest.approx(0.115, abs=1e-4)
    assert f"about {round(need.size, -2):,.0f} rows" in str(need)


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
        (lambda: EXACT.required_size(0.88), "target_score=0.88"),
        (lambda: EXACT.diagnose(0.88), "target_score=0.88"),
        (lambda: EXACT.required_size(target_score=88), "target_score"),
        (lambda: EXACT.required_size(0.1, target_score=0.9), "one of"),
        (lambda: EXACT.required_size(), "one of"),
        (lambda: EXACT.predict_gain(1000), "pass 3,048"),
        (lambda: EXACT.predict_gain([1e4, 1e5]), "one number"),
        (lambda: EXACT.diagnose(-1), "target_error"),
        (lambda: EXACT.predict_error([0]), "sizes"),
        (lambda: EXACT.predict_interval(10, 90), "confidence_level"),
        (lambda: EXACT.predict_fit_time(10), "fit_times"),
    ],
)
def test_bad_questions_name_the_parameter(ask, message):
    with pytest.raises(ValueError, match=message):
        ask()


def test_a_gain_of_nothing_prints_no_tiny_numbers():
    flawless = fit_power_law(SIZES, test_scores=np.ones((len(SIZES), 3)), n_test=500)
    assert not re.search(r"\de-|0\.0{7}", str(flawless.predict_gain(10_000)))


def test_an_error_given_as_a_target_score_is_refused():
    law = fit_power_law(SIZES, *noisy_scores(), scoring="roc_auc")
    with pytest.raises(ValueError, match=r"Did you mean target_error=0\.05"):
        law.required_size(target_score=0.05)
