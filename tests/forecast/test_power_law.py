"""fit_power_law, on numbers alone."""

import dataclasses
import re

import numpy as np
import pytest
from helpers import SIZES, exact_scores, noisy_scores
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy import stats

from sklearn_lcx import fit_power_law
from sklearn_lcx._forecast.spread import DEGREES_OF_FREEDOM, expected_excess

METHODS = ["prior", "cortes"]
AHEAD = [2048, 10_000, 1e6, np.inf]


@pytest.mark.parametrize("method", METHODS)
@given(a=st.floats(0.05, 0.4), alpha=st.floats(0.3, 1.3), ratio=st.sampled_from([1, 0.4, 0.1]))
def test_clean_data_overrules_the_prior(method, a, alpha, ratio):
    b = 0.9 * a * 64**alpha
    noise = 1e-6 * np.random.default_rng(0).standard_normal((2, len(SIZES), 3))
    train, test = np.array(exact_scores(a, b, ratio * b, alpha))[..., None] + noise
    law = fit_power_law(SIZES, train, test, method=method)
    assert_allclose([law.asymptote, law.exponent, law.amplitude], [a, alpha, b], rtol=0.03)
    assert_allclose(law.predict_train_error(1e4), a - ratio * b / 1e4**alpha, rtol=0.03)
    assert law.fits_well


@pytest.mark.parametrize(("n_sizes", "has_train"), [(3, True), (4, False)])
def test_clean_data_from_few_sizes_and_one_repeat(n_sizes, has_train):
    train, test = exact_scores(0.1, 0.7, 0.3, 0.6, SIZES[:n_sizes])
    law = fit_power_law(SIZES[:n_sizes], train if has_train else None, test)
    assert_allclose([law.asymptote, law.exponent], [0.1, 0.6], rtol=0.03)


@pytest.mark.parametrize("method", METHODS)
def test_forecasts_follow_the_printed_equation(method):
    law = fit_power_law(SIZES, *noisy_scores(), method=method)
    a, b, alpha = map(float, re.search(r"= (\S+) \+ (\S+) / n\^(\S+)", repr(law)).groups())
    assert_allclose(law.predict_error(AHEAD), a + b / np.array(AHEAD) ** alpha, rtol=1e-3)
    assert_allclose(law.predict_score(AHEAD), 1 - law.predict_error(AHEAD))
    assert_allclose(law.predict_score_interval(AHEAD).low, 1 - law.predict_interval(AHEAD).high)


def test_the_result_is_immutable():
    law = fit_power_law(SIZES, *noisy_scores())
    with pytest.raises(dataclasses.FrozenInstanceError):
        law.asymptote = 0
    with pytest.raises(ValueError, match="read-only"):
        law.observed.test_errors[0] = 0


@pytest.mark.parametrize("method", METHODS)
@given(
    scores=arrays(float, (2, 4, 2), elements=st.floats(0.5, 1)),
    n_test=st.sampled_from([None, 10, 10**6]),
)
def test_any_curve_gets_ordered_finite_forecasts_in_range(method, scores, n_test):
    train = np.maximum(*scores) if scores[0, 0, 0] > 0.6 else scores[0].clip(None, scores[1].min())
    train[0] = np.maximum(train[0], scores[1, 0])  # or else it is refused as upside down
    law = fit_power_law(SIZES[:4], train, scores[1], n_test=n_test, method=method)
    sizes = [1, *AHEAD]
    (low, high), inner = law.predict_interval(sizes), law.predict_interval(sizes, 0.5)
    ordered = [0 * low, low, inner.low, law.predict_error(sizes), inner.high, high, 1 + 0 * low]
    assert (np.diff(ordered, axis=0) >= -1e-12).all()
    need = law.required_size(0.1)
    assert need.low <= need.size <= need.high
    assert 0 <= need.probability_reachable <= 1
    assert "nan" not in str(law) + str(law.diagnose())


@pytest.mark.parametrize("method", METHODS)
@given(unit=st.floats(-12, 12).map(lambda power: 10**power))
def test_units_of_a_loss_change_only_the_units_of_the_answer(method, unit):
    losses = np.array(noisy_scores()) - 1
    options = {"scoring": "neg_mean_squared_error", "n_test": 500, "method": method}
    plain, scaled = (fit_power_law(SIZES, *losses * u, **options) for u in (1, unit))
    assert_allclose(np.divide(scaled.predict_interval(AHEAD), unit), plain.predict_interval(AHEAD))
    assert_allclose(scaled.exponent, plain.exponent)


def test_intervals_cover_simulated_curves():
    truth = 0.15 + 1 / 32_000**0.5
    intervals = [
        fit_power_law(SIZES, *noisy_scores(seed, 1 + seed % 5), n_test=2000).predict_interval(
            32_000
        )
        for seed in range(200)
    ]
    low, high = np.transpose(intervals)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.85
    assert np.mean(high - low) < 0.06


def test_a_small_shared_test_set_widens_the_interval():
    small, large = (
        np.ptp(fit_power_law(SIZES, *noisy_scores(), n_test=n).predict_interval(4000))
        for n in (100, 100_000)
    )
    assert small > max(2 * large, 3 * np.sqrt(0.17 * 0.83 / 100))


@pytest.mark.parametrize(
    ("errors", "cause"),
    [
        ([0.2, 0.2, 0.2, 0.2, 0.2, 0.2], "flat"),
        ([0.01, 0, 0, 0, 0, 0], "zero"),
        ([0.1, 0.12, 0.15, 0.18, 0.22, 0.25], "rises"),
        ([0.3, 0.25, 0.45, 0.3, 0.22, 0.2], "peak"),
        ([0.45, 0.45, 0.45, 0.45, 0.44, 0.2], "far from the law"),
    ],
)
def test_a_bad_fit_says_so(errors, cause):
    law = fit_power_law(SIZES, 1 - 0.8 * np.array(errors), 1 - np.array(errors), n_test=5000)
    assert not law.fits_well
    assert cause in law.misfit
    assert "fits badly" in str(law)
    if cause not in ("flat", "zero"):
        regular = fit_power_law(SIZES, *noisy_scores(a=0.2), n_test=5000)
        assert np.ptp(law.predict_interval(1e5)) > np.ptp(regular.predict_interval(1e5))


def test_the_check_judges_the_law_that_is_reported():
    # The paper's Figure 5: a law that suits the last sizes is far above the first ones.
    train, test = [0, 0, 0, 0.006, 0.0366], [0.2017, 0.1851, 0.1606, 0.1322, 0.0895]
    law = fit_power_law(500 * 2 ** np.arange(5), *1 - np.array([train, test]), n_test=6737)
    assert law.predict_error(500) > 0.25
    assert "far from the law" in law.misfit


@pytest.mark.parametrize("first", [-1e24, -1e6, -500])
def test_a_blow_up_does_not_steer_the_forecast(first):
    law = fit_power_law(SIZES[:5], test_scores=[first, -5, 0.6, 0.7, 0.75], scoring="r2")
    settled = fit_power_law(SIZES[2:5], test_scores=[0.6, 0.7, 0.75], scoring="r2")
    assert_allclose(law.predict_interval(AHEAD), settled.predict_interval(AHEAD))
    assert 0.1 < law.predict_error(1e4) < 0.22
    assert "blows up below 256 rows" in law.misfit


def test_zero_training_error_does_not_halve_the_asymptote():
    law = fit_power_law(SIZES, np.ones(6), noisy_scores(a=0.2, b=0.5)[1], n_test=2000)
    assert 0.15 < law.asymptote < 0.215
    assert law.predict_train_error(1e5) == pytest.approx(0, abs=1e-9)
    assert law.diagnose(0.05).verdict == "high bias"


def test_training_error_above_test_error():
    _, test = noisy_scores(a=0.2, b=0.5)
    law = fit_power_law(SIZES, test - 0.03, test, n_test=2000)
    assert 0.17 < law.asymptote < 0.23


def test_scores_as_users_hold_them():
    train, test = noisy_scores()
    expected = fit_power_law(SIZES, train, test).predict_error(AHEAD)
    backwards = fit_power_law(SIZES[::-1].tolist(), train[::-1].tolist(), test[::-1].tolist())
    long_form = fit_power_law(np.repeat(SIZES, 5), train.ravel(), test.ravel())
    assert_allclose(backwards.predict_error(AHEAD), expected)
    assert_allclose(long_form.predict_error(AHEAD), expected)

    ragged = [row[: 1 + k % 3].tolist() for k, row in enumerate(test)]
    holed = np.where(np.eye(6, 5), np.nan, test)
    for scores in [(train, ragged), (train, holed), (None, test), (train[:, 0], test[:, 0])]:
        assert_allclose(fit_power_law(SIZES, *scores).predict_error(1e4), 0.16, atol=0.025)


def test_a_hard_fold_that_stops_early_does_not_bend_the_curve():
    _, test = exact_scores(0.1, 0.5, 0.5, 0.5)
    errors = np.outer(1 - test, [1, 2])
    errors[3:, 1] = np.nan
    means = fit_power_law(SIZES, None, 1 - errors).observed.test
    assert_allclose(means, 1.5 * (1 - test), rtol=0.1)


TRAIN, TEST = noisy_scores()


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((SIZES, 100 * TRAIN, 100 * TEST), {}, "percentages"),
        ((SIZES, 1 - TRAIN, 1 - TEST), {}, "errors passed as scores"),
        ((SIZES, None, 1 - TEST), {}, "errors passed as scores"),
        ((SIZES[:5], None, [0.2, 0.19, 0.18, 0.175, 0.17]), {}, "errors passed as scores"),
        ((SIZES[:5], None, [0.3, 0.25, 0.26, 0.2, 0.18]), {}, "errors passed as scores"),
        ((SIZES, TEST), {}, "pass them by name"),
        ((SIZES, TRAIN, TEST), {"scoring": "neg_log_loss"}, "look like errors"),
        ((SIZES[:2], TRAIN[:2], TEST[:2]), {}, "3 or more"),
        ((SIZES, TRAIN, TEST.T), {}, "test_scores must have a row for each"),
        ((SIZES / 4096, TRAIN, TEST), {}, "train_sizes"),
        ((SIZES, TRAIN, TEST), {"method": "best"}, "method"),
        ((SIZES, TRAIN, TEST), {"n_test": 0}, "n_test"),
        ((SIZES, TRAIN, TEST), {"scoring": "acuracy"}, "scoring"),
        ((SIZES, None, TEST), {"method": "cortes"}, "train_scores"),
    ],
)
def test_bad_input_names_its_cause(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        fit_power_law(*arguments, **options)


@pytest.mark.parametrize("t", [0, 0.5, 4])
def test_expected_excess_matches_integration(t):
    integral = stats.t(DEGREES_OF_FREEDOM).expect(lambda x: x - t, lb=t)
    assert expected_excess(np.array(t)) == pytest.approx(integral)


def test_a_training_curve_that_falls_before_it_rises_is_continued_from_its_end():
    train = 1 - np.array([0.12, 0.06, 0.03, 0.02, 0.03, 0.04])
    law = fit_power_law(SIZES, train, exact_scores(0.1, 1, 1, 0.5)[1], n_test=2000)
    assert law.predict_train_error(SIZES[-1]) == pytest.approx(0.04)


def test_a_training_error_that_stays_at_zero_prints_as_zero():
    law = fit_power_law(SIZES, np.ones(len(SIZES)), exact_scores(0.1, 1, 1, 0.5)[1])
    assert re.search(r"train error += 0$", str(law), re.MULTILINE)
