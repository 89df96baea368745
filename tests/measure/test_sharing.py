"""Leading steps are fitted once, and no result changes."""

import gc
import weakref
from contextlib import ExitStack

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from helpers import LawClassifier, Step, numbered_rows
from imblearn.pipeline import make_pipeline as make_imblearn_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA, KernelPCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    OneHotEncoder,
    StandardScaler,
    TargetEncoder,
)
from sklearn.random_projection import GaussianRandomProjection
from sklearn.tree import ExtraTreeClassifier

from sklearn_lcx import ClassifierSelector
from sklearn_lcx._measure import engine as engine_module
from sklearn_lcx._measure import sharing
from sklearn_lcx._measure.measurement import Cell

X, y = make_classification(600, 6, n_informative=4, flip_y=0.1, random_state=0)
WEIGHTS = np.where(X[:, 0] > 0, 20.0, 1.0)
TEXTS = [" ".join(f"w{k}x{int(2 * v + 9)}" for k, v in enumerate(row)) for row in X]
FRAME = pd.DataFrame({"kind": (3 * X[:, 0]).astype(int).astype(str), "number": X[:, 1]})


class Noise(BaseEstimator):
    """Each transform changes the next, and there is no fit_transform."""

    def fit(self, X, y=None):
        self.rng_ = np.random.default_rng(0)
        return self

    def transform(self, X):
        return X + self.rng_.normal(size=X.shape)


@pytest.fixture
def calls():
    Step.calls.clear()
    Step.outputs.clear()
    return Step.calls


def start(models, data=X, labels=y, scoring="neg_log_loss", params=None, **options):
    named = {f"{k:02}": clone(model) for k, model in enumerate(models)}
    selector = ClassifierSelector([*named.items()], random_state=0, scoring=scoring, **options)
    return selector._start(named, data, labels, params or {}, scoring)


def measure(models, *arguments, sizes=(200,), repeats=(0,), **options):
    engine = start(models, *arguments, **options)
    cells = [Cell(name, n, k) for name in engine.estimators for n in sizes for k in repeats]
    with engine.running():
        return engine.measure(dict.fromkeys(cells, 1.0))


def outcomes(measured):
    return [(m.cell, m.train_score, m.test_score, m.failure, m.warnings) for m in measured]


def behind(*steps, make=make_pipeline):
    return [make(*steps, LogisticRegression(C=C)) for C in (0.1, 1)]


def assert_unchanged(monkeypatch, models, *arguments, shares=True, **options):
    options |= {"sizes": (100, 200), "repeats": (0, 1)}
    shared = measure(models, *arguments, **options)
    monkeypatch.setattr(engine_module, "shared_prefixes", lambda *_: {})
    alone = measure(models, *arguments, **options)
    assert [one.failure for one in alone] == [None] * len(alone)
    assert outcomes(shared) == outcomes(alone)
    assert any(one.shared_time for one in shared) == shares
    assert not any(one.shared_time for one in alone)


def by_name(frame):
    return frame[["x0", "x1"]] if hasattr(frame, "columns") else frame


# From scikit-learn 1.9 on, only its splitter can fix a TargetEncoder's folds.
ENCODER = TargetEncoder() if TargetEncoder().random_state is None else TargetEncoder(cv=KFold(3))
COLUMNS = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["kind"]))
CASES = {
    "partly shared": (
        [
            *behind(TfidfVectorizer(), TruncatedSVD(3)),
            *behind(TfidfVectorizer(), TruncatedSVD(5)),
            *behind(TfidfVectorizer(binary=True, use_idf=False)),
            behind(TfidfVectorizer(), TruncatedSVD(4), "passthrough")[0],
        ],
        TEXTS,
    ),
    "columns": (behind(COLUMNS), FRAME),
    "fit_transform differs": (behind(make_column_transformer((ENCODER, ["kind"]))), FRAME),
    "in place": (
        [
            *behind(StandardScaler(copy=False), Binarizer(copy=False)),
            *behind(StandardScaler(copy=False)),
        ],
        X,
    ),
    "in place after the shared steps": (
        [behind(PCA(), Binarizer(threshold=k, copy=False))[0] for k in (0.0, 1.0)],
        X,
    ),
    "skipped steps": (behind("passthrough", PCA(3), None, StandardScaler(), "passthrough"), X),
    "lambdas": (
        [
            *behind(FunctionTransformer(lambda X: X[:, :2])),
            *behind(FunctionTransformer(lambda X: X[:, 2:])),
        ],
        X,
    ),
    "set_output": (
        [
            *behind(StandardScaler(), FunctionTransformer(by_name)),
            *behind(StandardScaler().set_output(transform="pandas"), FunctionTransformer(by_name)),
        ],
        X,
    ),
    "seeds that differ": (
        [
            *behind(GaussianRandomProjection(2)),
            make_pipeline(GaussianRandomProjection(2), ExtraTreeClassifier(max_depth=3)),
        ],
        X,
    ),
    "a random transform": (behind(PCA(), Noise(), StandardScaler()), X),
    "a kernel": (behind(KernelPCA(3, kernel="precomputed")), X @ X.T),
    "frozen": ([m for n in (2, 3) for m in behind(FrozenEstimator(PCA(n).fit(X)))], X),
}


@pytest.mark.parametrize("case", CASES)
def test_sharing_changes_no_result(monkeypatch, case):
    assert_unchanged(monkeypatch, *CASES[case])


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc", get_scorer("f1")])
def test_other_scorers(monkeypatch, scoring):
    assert_unchanged(monkeypatch, behind(PCA(3)), scoring=scoring)


def test_a_subclass_is_fitted_alone(monkeypatch):
    models = behind(PCA(), RandomUnderSampler(), make=make_imblearn_pipeline)
    assert_unchanged(monkeypatch, models, shares=False)


def test_an_output_that_cannot_be_copied_is_not_shared(monkeypatch):
    lazy = FunctionTransformer(lambda texts: (text for text in texts))
    models = [behind(lazy, TfidfVectorizer(binary=binary))[0] for binary in (False, True)]
    assert_unchanged(monkeypatch, models, TEXTS, shares=False)


def test_a_random_transform_does_not_depend_on_the_rows_that_others_were_scored_on():
    data = make_classification(6000, random_state=0)
    cells = [Cell("00", 200, 0, 2000), Cell("01", 200, 0, 3000)]
    together, alone = (
        start(behind(Noise()), *data).measure(dict.fromkeys(some, 1.0))[-1:]
        for some in (cells, cells[1:])
    )
    assert outcomes(together) == outcomes(alone)


def test_fit_parameters(monkeypatch):
    params = {"standardscaler__sample_weight": WEIGHTS, "sample_weight": WEIGHTS[::-1]}
    assert_unchanged(monkeypatch, behind(StandardScaler()), params=params)


def test_steps_with_other_fit_parameters_are_not_the_same():
    models = {name: make_pipeline(StandardScaler(), LogisticRegression()) for name in "abc"}
    params = {"a": {"standardscaler__sample_weight": WEIGHTS}, "b": {}, "c": {}}
    assert sharing.shared_prefixes(models, params).keys() == {"b", "c"}


@pytest.mark.parametrize("params", [{}, {"sample_weight": WEIGHTS}])
def test_metadata_routing(monkeypatch, params):
    with config_context(enable_metadata_routing=True):
        models = [
            make_pipeline(
                StandardScaler().set_fit_request(sample_weight=weighs),
                LogisticRegression(C=C).set_fit_request(sample_weight=True),
            )
            for weighs in (True, False)
            for C in (0.01, 0.1)
        ]
        scoring = get_scorer("neg_log_loss").set_score_request(sample_weight=True)
        assert_unchanged(monkeypatch, models, scoring=scoring, params=params)


def test_a_callable_scorer_gets_a_pipeline_of_its_own_and_raw_rows(monkeypatch):
    def scorer(model, X, y):
        assert (type(model), len(model), X.shape[1]) == (Pipeline, 2, 6)
        score = model.score(X, y)
        model[0].components_[0] *= 0.1
        return score

    assert_unchanged(monkeypatch, behind(PCA(3)), scoring=scorer)


def test_each_prefix_is_fitted_once_and_transforms_each_set_of_rows_once(calls):
    # More prefixes than a store keeps, and not side by side.
    models = [
        make_pipeline(Step("first"), Step(f"second {k}"), LogisticRegression(C=C))
        for C in (0.1, 1, 10)
        for k in range(6)
    ]
    measure(models, sizes=(100, 200))
    assert calls["first"] == calls["second 0"] == calls["second 5"] == 2
    assert calls["first transforms"] == calls["second 5 transforms"] == 2 * 3


def test_a_selector_shares_over_its_grid(calls):
    pipeline = make_pipeline(Step(), RidgeClassifier())
    grid = {"p__ridgeclassifier__alpha": np.geomspace(1, 1e3, 8)}
    selector = ClassifierSelector([("p", pipeline)], param_grid=grid, random_state=0).fit(X, y)
    assert calls["step"] < selector.results_["n_fits"].sum() / 2


def test_times_are_those_of_a_fit_alone_and_seconds_those_spent():
    engine = start(behind(Step(seconds=0.3)))
    with engine.running():
        first, second = (engine.measure({Cell(name, 200, 0): 1})[0] for name in engine.estimators)
    assert first.shared_time == 0
    assert min(first.seconds, first.fit_time, second.fit_time, second.shared_time) > 0.29
    assert 0 < second.seconds < 0.25


def test_each_candidate_reports_a_shared_warning_or_failure(calls):
    with pytest.warns(UserWarning, match="a shared warning"):
        measured = measure(behind(Step(trouble="warn")))
    assert all((UserWarning, "a shared warning") == one.warnings[0][:2] for one in measured)
    assert calls["step"] == 1
    measured = measure(behind(Step(trouble="fail")))
    assert [one.failure for one in measured] == ["ValueError: a shared failure"] * 2
    assert all(one.is_fatal for one in measure(behind(PCA(n_components="many"))))


def test_nothing_outlives_the_run(calls):
    engine = start(behind(Step()))
    with engine.running():
        engine.measure({Cell(name, 200, 0): 1 for name in engine.estimators})
    gc.collect()
    assert Step.outputs
    assert not any(output() is not None for output in Step.outputs)


def test_an_idle_worker_lets_go(monkeypatch):
    monkeypatch.setattr(sharing, "_SECONDS_KEPT", 0.05)
    rebuild, arguments = sharing.StepStore().__reduce__()
    store = rebuild(*arguments)
    step = weakref.ref(store.steps("rows", (b"step",))[0])
    store.end_cell()
    timer = store._timer
    del store
    timer.join()
    assert step() is None


def on_workers(log):
    """Twelve slow candidates behind one step: the processes that fitted it, and the results."""
    slow = [LawClassifier(0.1 + k / 100, seconds_per_row=1e-3) for k in range(12)]
    models = [make_pipeline(Step(log=log), model) for model in slow]
    measured = measure(models, *numbered_rows(600), "accuracy", n_jobs=2)
    return log.read_text().split(), outcomes(measured)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("backend", ["threading", "loky", "dask"])
def test_each_worker_fits_the_prefix_at_most_once(tmp_path, backend):
    with ExitStack() as stack:
        if backend == "dask":
            options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
            cluster = stack.enter_context(LocalCluster(host="127.0.0.1", **options))
            stack.enter_context(Client(cluster))
        stack.enter_context(joblib.parallel_config(backend=backend))
        processes, found = on_workers(tmp_path / "log")
    assert len(processes) == len(set(processes)) <= 2
    with joblib.parallel_config(backend="sequential"):
        assert found == on_workers(tmp_path / "other")[1]


@pytest.mark.usefixtures("calls")
def test_memory_and_the_death_of_a_worker(tmp_path):
    log = tmp_path / "log"
    lasts = [LawClassifier(0.1), LawClassifier(exit_above=0), LawClassifier(0.2)]
    models = [make_pipeline(Step(log=log), last) for last in lasts]
    arguments = (*numbered_rows(600), "accuracy")
    first = measure(models, *arguments, n_jobs=2, memory=tmp_path)
    assert [one.is_fatal for one in first] == [False, True, False]
    log.write_text("")
    again = measure(models[::2], *arguments, memory=tmp_path)
    assert [one.test_score for one in again] == [one.test_score for one in first[::2]]
    assert len(log.read_text().splitlines()) == 2  # each candidate's probe
