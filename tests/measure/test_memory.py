"""Long runs survive, and the cache is never stale."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import joblib
import numpy as np
import pytest
import sklearn
from helpers import LawClassifier, Spy, numbered_rows
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_lcx import ClassifierSelector, PowerLawLearningCurve
from sklearn_lcx._measure.fingerprint import fingerprint

X, y = numbered_rows(6000)


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log").touch()
    return tmp_path / "log"


def fits_in(log):
    return log.read_text().splitlines()


def curve(log, a=0.1, **options):
    options = {"train_sizes": [50, 100, 200], "n_repeats": 2, "memory": log.parent} | options
    return PowerLawLearningCurve(LawClassifier(a, log=log), **options)


def test_a_second_run_and_a_new_size_repeat_no_fit(log):
    first = curve(log, refit=True).fit(X, y)
    second = curve(log, refit=True, n_jobs=2).fit(X, y)
    assert len(fits_in(log)) == 7
    np.testing.assert_array_equal(first.test_scores_, second.test_scores_)
    curve(
        log, train_sizes=[50, 100, 200, 400], memory=joblib.Memory(str(log.parent), verbose=0)
    ).fit(X, y)
    assert len(fits_in(log)) == 9


def test_a_new_candidate_repeats_no_fit(log):
    candidates = [(str(a), LawClassifier(a, log=log)) for a in (0.1, 0.11, 0.105)]
    for count in (2, 3):
        ClassifierSelector(candidates[:count], memory=log.parent).fit(X, y)
    assert len(set(fits_in(log))) == len(fits_in(log))


@pytest.mark.parametrize("change", ["X", "y", "parameter", "scoring", "seed", "version"])
def test_a_change_gets_no_stale_cell(log, monkeypatch, change):
    curve(log, random_state=0).fit(X, y)
    if change == "version":
        monkeypatch.setattr(sklearn, "__version__", "99")
    curve(
        log,
        a=0.2 if change == "parameter" else 0.1,
        scoring="f1" if change == "scoring" else None,
        random_state=int(change == "seed"),
    ).fit(X + (change == "X") * np.eye(6000, 3), y ^ (change == "y"))
    assert len(fits_in(log)) == 12


def test_a_model_with_a_lambda_that_logs_its_fits_is_cached(wrap, fits, tmp_path):
    model = make_pipeline(FunctionTransformer(lambda X: X + 1), Spy())
    estimator = wrap(model, refit=True, memory=tmp_path).fit(X, y)
    n_fits = len(fits)
    assert estimator.fit(X, y).predict(X).shape == y.shape
    assert len(fits) == n_fits


def test_changed_weights_get_no_stale_cell(tmp_path):
    X, y = numbered_rows(300)
    cached = PowerLawLearningCurve(GaussianNB(), memory=tmp_path)
    first, second = (cached.fit(X[:, ::2], y, sample_weight=w).test_scores_ for w in (1 + y, 2 - y))
    assert not np.array_equal(first, second)


@pytest.mark.parametrize(
    "source",
    [
        "def thing(): return {}",
        "thing = lambda: {}",
        "LIMIT = {}\ndef thing(): return LIMIT",
        "COSTS = dict(miss={})\ndef thing(): return COSTS['miss']",
        "def helper(): return {}\ndef thing(): return helper()",
        "thing = (lambda limit: lambda: limit)({})",
        "class Model:\n def fit(self): return super().fit({})\nthing = Model()",
    ],
)
def test_edited_code_changes_the_fingerprint(source):
    def load(value):
        namespace = {"__name__": "script"}
        exec(source.format(value), namespace)
        return fingerprint(namespace["thing"])

    assert load(1) == load(1) != load(2)


@pytest.mark.parametrize(
    "damage", [lambda data: data[:20], lambda data: data.replace(b"G?", b"G@")]
)
def test_a_damaged_entry_is_computed_again(log, damage):
    expected = curve(log).fit(X, y).test_scores_
    entry = next(log.parent.rglob("output.pkl"))
    entry.write_bytes(damage(entry.read_bytes()))
    np.testing.assert_array_equal(curve(log).fit(X, y).test_scores_, expected)
    assert len(fits_in(log)) == 7


SCRIPT = """
import sys
from helpers import LawClassifier, Spy, numbered_rows
from sklearn_lcx import PowerLawLearningCurve

model = LawClassifier(log=sys.argv[1] + "/log", seconds_per_row=1e-3)
options = dict(train_sizes=[98, 99, 100], memory=sys.argv[1], n_jobs=int(sys.argv[2]))
PowerLawLearningCurve(model, **options).fit(*numbered_rows(1000))
"""


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
@pytest.mark.parametrize(("how", "n_jobs"), [("SIGINT", 1), ("SIGKILL", 2)])
def test_an_interrupted_run_resumes(log, how, n_jobs):
    command = [sys.executable, "-c", SCRIPT, str(log.parent), str(n_jobs)]
    options = {"cwd": Path(__file__).parents[1], "stderr": subprocess.DEVNULL}
    # A shell makes background jobs, and so perhaps this test, ignore Ctrl-C.
    command[2] = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + SCRIPT
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        while len(fits_in(log)) < 5 and process.poll() is None:
            time.sleep(0.01)
        os.killpg(process.pid, getattr(signal, how))
    n_saved = len(list(log.parent.rglob("output.pkl")))
    assert 5 - n_jobs <= n_saved < 15
    log.write_text("")
    subprocess.run(command, check=True, **options)
    assert len(fits_in(log)) == 15 - n_saved
