"""The reference models: what they are given, what they cost, and when there are none."""

import pickle
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from scipy import sparse
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from sklearn_lcx import PowerLawLearningCurve

rng = np.random.default_rng(0)
X = rng.standard_normal((300, 3))
y = X[:, 0] ** 2 + 0.1 * rng.standard_normal(300)
STUMP = DecisionTreeRegressor(max_depth=1)


def curve(model, **options):
    return PowerLawLearningCurve(model, **{"n_repeats": 2, "random_state": 0} | options)


def finds_bias(fitted):
    diagnosis = fitted.diagnose()
    return diagnosis.verdict == "high bias" and "richer" in diagnosis.advice[0]


@pytest.fixture
def forests():
    """The calls of the flexible reference's `fit`."""
    fit = ExtraTreesRegressor.fit
    with patch.object(ExtraTreesRegressor, "fit", autospec=True, side_effect=fit) as spy:
        yield spy.call_args_list


def test_a_frame_with_categories_and_gaps():
    kind = np.random.default_rng(1).choice(["a", "b", "c", None], 300)
    gappy = pd.array(np.where(X[:, 1] > 1, None, X[:, 1]), dtype="Float64")
    frame = pd.DataFrame({"kind": pd.Categorical(kind), "gappy": gappy, "empty": np.nan})
    model = LGBMRegressor(n_estimators=1, n_jobs=1, verbose=-1)
    diagnosis = curve(model).fit(frame, (kind == "b") + 0.01 * X[:, 2]).diagnose()
    assert diagnosis.reference_error < 0.01


def test_text_goes_through_the_pipeline():
    rng = np.random.default_rng(1)
    words = rng.integers(600, size=(300, 8))
    words[:, 0] = rng.integers(4, size=300)
    texts = [" ".join(f"w{word}" for word in row) for row in words]
    model = make_pipeline(TfidfVectorizer(), DecisionTreeClassifier(max_depth=1))
    assert finds_bias(curve(model).fit(texts, words[:, 0].astype(str)))


def test_a_pipeline_inside_a_wrapper_hides_the_same_columns():
    def wrapped(columns):
        keep = FunctionTransformer(lambda X: X[:, columns])
        return curve(TransformedTargetRegressor(make_pipeline(keep, Ridge()))).fit(X, y)

    assert finds_bias(wrapped([0]))
    assert wrapped([1, 2]).diagnose().advice[0] == "add informative features"


def test_several_outputs():
    assert finds_bias(curve(STUMP).fit(X, X[:, :2] ** 2))
    assert finds_bias(curve(DecisionTreeClassifier(max_depth=1)).fit(X, X > 0))


@pytest.mark.parametrize(
    ("cv", "params"), [(TimeSeriesSplit(3), {}), (None, {"groups": np.arange(300) // 5})]
)
def test_groups_and_time_order(cv, params):
    assert finds_bias(curve(Ridge(), cv=cv, n_repeats=None).fit(X, y, **params))


@pytest.mark.parametrize("routing", [False, True])
def test_a_reference_gets_the_weights(routing):
    weights = np.arange(300) % 2
    with config_context(enable_metadata_routing=routing):
        model = Ridge()
        if routing:
            model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        fitted = curve(model).fit(X, np.where(weights, y, 100), sample_weight=weights)
    assert fitted.diagnose().reference_error < 0.5


def test_other_metadata_is_left_to_the_model():
    assert finds_bias(curve(STUMP).fit(X, y, check_input=True))


def peeks(model, X, y):
    return -np.abs(model.coef_).sum()


@pytest.mark.parametrize(
    ("model", "features", "options"),
    [
        (SVR(kernel="precomputed"), X @ X.T, {}),
        (KMeans(2, n_init=1), X, {}),
        (Ridge(), X, {"scoring": peeks}),
        (Ridge(), X, {"reference": None}),
    ],
    ids=["kernel", "unsupervised", "own scorer", "switched off"],
)
def test_without_a_reference_bias_is_quietly_left_unjudged(model, features, options):
    fitted = curve(model, **options).fit(features, X[:, 0] + X[:, 1] ** 2 / 2)
    assert not fitted.failures_
    assert fitted.diagnose().verdict != "good fit"
    assert "Bias cannot be judged" in fitted.diagnose().reasons[-1]


def test_a_reference_of_ones_own():
    diagnosis = curve(Ridge(), reference=RandomForestRegressor(5)).fit(X, y).diagnose()
    assert diagnosis.advice[0] == "use a richer model, such as your RandomForestRegressor"
    with pytest.warns(FitFailedWarning, match="your Ridge"):
        assert not curve(STUMP, reference=Ridge(-1)).fit(X, y).failures_


def test_a_bad_reference_is_refused():
    with pytest.raises(TypeError, match="reference"):
        curve(Ridge(), reference="forest").fit(X, y)
    with pytest.raises(ValueError, match="Pass `scoring`"):
        curve(PoissonRegressor(), reference=Ridge()).fit(X, y)


def test_references_leave_the_curve_as_it_is_and_keep_no_data():
    with_them, without = (curve(STUMP, reference=one).fit(X, y) for one in ("auto", None))
    np.testing.assert_array_equal(with_them.test_scores_, without.test_scores_)
    saved = pickle.dumps(with_them)
    assert len(saved) < len(pickle.dumps(without)) + 1000
    assert pickle.loads(saved).diagnose() == with_them.diagnose()


def test_memory_keeps_the_references(tmp_path, forests):
    first = curve(STUMP, memory=tmp_path).fit(X, y).diagnose()
    forests.clear()
    assert curve(STUMP, memory=tmp_path).fit(X, y).diagnose() == first
    assert len(forests) == 1  # the probe


def test_rows_and_features_are_bounded(forests):
    n_rows, rng = 30_000, np.random.default_rng(1)
    columns = rng.integers(100_000, size=n_rows)
    columns[::2] = 77_777
    wide = sparse.csr_array(
        (1 + rng.random(n_rows), (np.arange(n_rows), columns)), (n_rows, 100_000)
    )
    fitted = curve(DummyRegressor(), scoring="r2", train_sizes=[6000, 12_000, 24_000])
    assert fitted.fit(wide, 1.0 * (columns == 77_777)).diagnose().reference_error < 0.2
    assert [call.args[1].shape for call in forests] == [(10_000, 250)] * 2


def test_too_many_classes_get_no_reference():
    def reference(n_classes):
        fitted = curve(DummyClassifier(), scoring="accuracy")
        return fitted.fit(np.zeros((1500, 1)), np.arange(1500) % n_classes).diagnose().reference

    assert reference(50)
    assert reference(150) is None
