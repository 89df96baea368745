"""The same result on any workers, even if one dies."""

import warnings

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, KilledWorker, LocalCluster
from helpers import LawClassifier, errors_of, numbered_rows
from sklearn.datasets import make_classification
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import ExtraTreeClassifier

from sklearn_lcx import ClassifierSelector, PowerLawLearningCurve
from sklearn_lcx._measure.pool import _is_worker_death

X, y = make_classification(8000, random_state=0)  # large enough to reach workers as a memmap
UNSEEDED = make_pipeline(ExtraTreeClassifier())


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_a_seed_fixes_the_result(wrap, backend):
    estimator = wrap(UNSEEDED, cv=ShuffleSplit(3))
    expected = errors_of(estimator.fit(X, y))
    before = list(warnings.filters), warnings.showwarning
    with joblib.parallel_config(backend=backend, n_jobs=2):
        np.testing.assert_array_equal(errors_of(estimator.fit(X, y)), expected)
    assert (warnings.filters, warnings.showwarning) == before


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_of_text_give_the_same_result_on_workers(frame):
    model = make_pipeline(OrdinalEncoder(), ExtraTreeClassifier())
    curve = PowerLawLearningCurve(model, n_repeats=2, random_state=0)
    for seed in (0, 1):  # a worker must not answer from the data of the run before
        codes = np.random.default_rng(seed).integers(3, size=200_000)
        table = frame({"word": np.array(["a", "b", "c"])[codes], "number": np.roll(codes, 1)})
        labels = np.arange(200_000) % 2
        local, remote = (curve.set_params(n_jobs=n).fit(table, labels).test_scores_ for n in (1, 2))
        np.testing.assert_array_equal(local, remote)


def test_a_candidate_that_kills_its_worker_ranks_last(tmp_path):
    candidates = [
        ("killer", LawClassifier(0.05, 2, exit_above=200)),
        ("good", LawClassifier(0.1)),
        ("fair", LawClassifier(0.12)),
    ]
    selector = ClassifierSelector(candidates, n_jobs=2, memory=tmp_path, random_state=0)
    with pytest.warns(FitFailedWarning, match="killer.*killed its worker"):
        selector.fit(*numbered_rows(10_000))
    assert selector.results_["name"].tolist() == ["good", "fair", "killer"]


class Counted(np.ndarray):
    """Counts the times that the whole array leaves this process."""

    n_sent = 0

    def __reduce_ex__(self, protocol):
        Counted.n_sent += 1
        return np.asarray, (self.view(np.ndarray),)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_dask_cluster_gets_the_data_once_and_gives_the_local_result():
    candidates = [(str(depth), ExtraTreeClassifier(max_depth=depth)) for depth in (6, 10, 14)]
    selector = ClassifierSelector(candidates, n_jobs=-1, random_state=0)
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(host="127.0.0.1", processes=True, **options) as cluster,
        Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        remote = selector.fit(X.view(Counted), y).results_
        n_tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert Counted.n_sent == 1
    assert min(n_tasks.values()) > 0
    local = selector.set_params(n_jobs=1).fit(X, y).results_
    np.testing.assert_array_equal(remote["ranking_error"], local["ranking_error"])


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_dask_cluster_with_one_thread(wrap):
    estimator = wrap(UNSEEDED, cv=2)
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(host="127.0.0.1", protocol="tcp://", processes=False, **options) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        remote = errors_of(estimator.fit(X, y))
    np.testing.assert_array_equal(remote, errors_of(estimator.fit(X, y)))


def test_the_death_of_a_dask_worker_is_recognised():
    """This rests on the name of a class, since dask need not be installed."""
    assert _is_worker_death(KilledWorker("task", None, 1))
