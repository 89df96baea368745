"""Verdicts and advice, and the evidence behind them."""

import numpy as np
import pytest
from helpers import SIZES, exact_scores, unequal_groups
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor, Ridge
from sklearn.metrics import get_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from sklearn_lcx import PowerLawLearningCurve, fit_power_law

X, y = make_friedman1(1000, n_features=5, noise=0.5, random_state=0)
SQUARED = ["r2", "neg_mean_squared_error", "neg_root_mean_squared_error"]
NEWTON = "newton-cholesky"  # the default solver of scikit-learn 1.6 makes a new SciPy warn


def curve(model, X, y, **options):
    return PowerLawLearningCurve(model, random_state=0, **options).fit(X, y)


def words(diagnosis):
    return " ".join(str(diagnosis).split())


@pytest.fixture(scope="module")
def shallow():
    return curve(DecisionTreeRegressor(max_depth=3), X, 1000 * y, scoring=SQUARED[2])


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
        return curve(make_pipeline(*steps), X, y, scoring=scoring).diagnose()

    narrow = diagnose(X[:, :1], LinearRegression())
    assert (narrow.verdict, narrow.advice[0]) == ("high bias", "add informative features")
    assert diagnose(X, LinearRegression()).verdict == "good fit"
    assert diagnose(X, PolynomialFeatures(3), LinearRegression()).verdict == "high variance"
    wild = diagnose(X, PolynomialFeatures(4), LinearRegression())
    tamed = diagnose(X, PolynomialFeatures(4), StandardScaler(), Ridge(10))
    assert wild.verdict == "high variance"
    assert tamed.removable_error < wild.removable_error / 2


@pytest.mark.parametrize("scoring", SQUARED)
@pytest.mark.parametrize(
    ("depth", "verdict", "kind"),
    [(3, "high bias", "richer"), (None, "high variance", "better regularised")],
)
def test_a_tree_has_the_same_fault_in_any_units(scoring, depth, verdict, kind):
    diagnosis = curve(DecisionTreeRegressor(max_depth=depth), X, y, scoring=scoring).diagnose()
    assert diagnosis.verdict == verdict
    assert diagnosis.advice[0] == f"use a {kind} model, such as extra trees"
    assert diagnosis.reference_error < 0.8 * diagnosis.test_error


def test_a_small_error_is_still_bias_if_another_model_avoids_it():
    diagnosis = curve(LinearRegression(), X, 10 * X[:, 0] + np.sin(6 * X[:, 1])).diagnose()
    assert diagnosis.test_error < 0.05 * diagnosis.guessing_error
    assert diagnosis.verdict == "high bias"


def test_a_model_that_loses_to_its_regularised_twin_is_not_told_to_get_richer():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1000, 130))
    y = 0.04 * X.sum(axis=1) + rng.standard_normal(1000)
    diagnosis = curve(LinearRegression(), X, y).diagnose()
    assert diagnosis.verdict == "high variance"
    assert diagnosis.advice[0] == "use a better regularised model, such as ridge regression"


@pytest.mark.parametrize("scoring", [None, "r2", "neg_mean_poisson_deviance"])
@pytest.mark.parametrize("model", [PoissonRegressor(solver=NEWTON), ExtraTreesRegressor(5)])
def test_pure_noise_is_never_a_good_fit(model, scoring):
    noise = 1 + np.random.default_rng(0).poisson(3, 300)
    diagnosis = curve(model, X[:300], noise, scoring=scoring).diagnose()
    assert diagnosis.verdict != "good fit"
    if diagnosis.verdict != "bias unknown":
        assert "not clearly better than guessing" in words(diagnosis)
        assert "add informative features" in diagnosis.advice


def test_a_target_that_guessing_meets_makes_no_good_fit():
    fitted = curve(Ridge(), X[:300], np.random.default_rng(0).random(300))
    assert fitted.diagnose(target_score=-0.5).verdict != "good fit"
    with pytest.raises(ValueError, match="no better than guessing"):
        fitted.diagnose(target_error=1.5)


@pytest.mark.parametrize("scoring", ["f1", get_scorer("f1")], ids=["name", "scorer"])
@pytest.mark.parametrize("share", [0.49, 0.51])
@pytest.mark.parametrize(("noise", "verdict"), [(0.1, "good fit"), (1.2, "high bias")])
def test_the_verdict_does_not_hang_on_the_majority_class(scoring, share, noise, verdict):
    signal = X[:500, 0] + noise * np.random.default_rng(0).standard_normal(500)
    labels = signal > np.quantile(signal, 1 - share)
    diagnosis = curve(
        LogisticRegression(solver=NEWTON), X[:500], labels, scoring=scoring
    ).diagnose()
    assert diagnosis.verdict == verdict
    assert diagnosis.guessing_error == pytest.approx(1 / 3, abs=0.02)


def test_a_metric_by_which_a_guess_is_flawless_cannot_show_a_good_fit():
    fitted = curve(DecisionTreeClassifier(max_depth=1), X[:300], X[:300, 0] > 0.3, scoring="recall")
    assert fitted.diagnose().verdict == "bias unknown"
    assert "judge by another metric" in words(fitted.diagnose())


def test_a_linear_model_is_not_called_richer():
    X = np.random.default_rng(0).standard_normal((500, 20))
    diagnosis = curve(DecisionTreeRegressor(max_depth=1), X, X.sum(axis=1)).diagnose()
    assert diagnosis.advice[0].startswith("try ridge regression")


def test_a_reference_is_compared_on_the_same_splits():
    groups = unequal_groups(1000)
    fitted = PowerLawLearningCurve(ExtraTreesRegressor(10), scoring=SQUARED[1], random_state=0)
    diagnosis = fitted.fit(X, y + 100 * (groups == 0), groups=groups).diagnose()
    assert diagnosis.compared_error == pytest.approx(diagnosis.reference_error, rel=0.5)


def test_no_richer_model_is_advised_where_none_does_better():
    X, y = load_diabetes(return_X_y=True)
    diagnosis = curve(Ridge(), X[:100], y[:100]).diagnose()
    assert diagnosis.advice[0] == "add informative features"
    assert "richer" not in words(diagnosis)
    assert "not clearly better" in words(diagnosis)


def test_forecasts_and_measurements_are_worded_apart(shallow):
    diagnosis = shallow.diagnose()
    text, measured = words(diagnosis), shallow.law_.observed.test[-1]
    forecast = f"root mean squared error is forecast to be {diagnosis.test_error:,.0f} on new rows"
    assert f"With 1,000 rows the {forecast}" in text
    assert f"Measured on the same test rows, this model has {measured:,.0f} after" in text
    assert f"(extra trees) has {diagnosis.reference_error:,.0f}" in text


def test_a_target_can_be_a_score_and_the_law_has_the_evidence_too(shallow):
    assert shallow.diagnose(target_score=-1000) == shallow.diagnose(1000)
    assert shallow.law_.diagnose(target_score=-1000, size=1000) == shallow.diagnose(1000)
    assert shallow.diagnose(target_score=-4000).verdict == "good fit"
    with pytest.raises(ValueError, match="one of target_error and target_score"):
        shallow.diagnose(1000, target_score=-1000)


def test_features_are_advised_only_if_the_better_model_misses_the_target(shallow):
    reached = shallow.diagnose().reference_error
    assert shallow.diagnose(1.1 * reached).advice == ("use a richer model, such as extra trees",)
    assert "add informative features" in shallow.diagnose(0.5 * reached).advice


def test_bare_scores_do_not_judge_bias_without_a_target():
    law = fit_power_law(SIZES, *exact_scores(0.3, 0.2, 0.2, 0.5))
    assert law.diagnose().verdict == law.diagnose(baseline_error=0.5).verdict == "bias unknown"
    assert "Bias cannot be judged" in words(law.diagnose())
    assert law.diagnose(baseline_error=0.3).verdict == "high bias"
    assert "richer" not in words(law.diagnose(0.1))
