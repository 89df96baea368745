"""Long runs survive, and the cache is never stale."""

import importlib
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from helpers import LawClassifier, Spy, numbered_rows
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import FitFailedWarning
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from sklearn_lcx import ClassifierSelector, PowerLawLearningCurve
from sklearn_lcx._measure.cell import Job
from sklearn_lcx._measure.fingerprint import fingerprint
from sklearn_lcx._measure.probe import Outcome
from sklearn_lcx._measure.sources import Sources

X, y = numbered_rows(6000)


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log").touch()
    return tmp_path / "log"


def new_fits(log):
    """The sizes of the fits since the last call."""
    sizes = sorted(int(line.split()[1]) for line in log.read_text().splitlines())
    log.write_text("")
    return sizes


def curve(log, a=0.1, kind=LawClassifier, **options):
    options = {"train_sizes": [50, 100, 200], "n_repeats": 2, "memory": log.parent} | options
    return PowerLawLearningCurve(kind(a, log=log), **options)


def test_a_second_run_and_a_new_size_repeat_only_the_smallest_fit(log):
    first = curve(log, refit=True).fit(X, y)
    assert new_fits(log) == [50, 50, 50, 100, 100, 200, 200, 6000]
    second = curve(log, refit=True, n_jobs=2).fit(X, y)
    assert new_fits(log) == [50]
    np.testing.assert_array_equal(first.test_scores_, second.test_scores_)
    memory = joblib.Memory(str(log.parent), verbose=0)
    curve(log, train_sizes=[25, 50, 100, 200, 400], memory=memory).fit(X, y)
    assert new_fits(log) == [25, 25, 50, 400, 400]


def test_a_second_folder_is_ready_for_a_new_process(tmp_path):
    for folder in ("first", "second"):
        curve(tmp_path / "log", memory=tmp_path / folder).fit(X, y)
        assert len(list((tmp_path / folder).rglob("func_code.py"))) == 1


def test_a_new_candidate_repeats_only_the_smallest_fits(log):
    candidates = [(str(a), LawClassifier(a, log=log)) for a in (0.1, 0.11, 0.105)]
    ClassifierSelector(candidates[:2], memory=log.parent).fit(X, y)
    before = set(log.read_text().splitlines())
    smallest = new_fits(log)[0]
    ClassifierSelector(candidates, memory=log.parent).fit(X, y)
    repeated = [line.split()[:2] for line in log.read_text().splitlines() if line in before]
    assert sorted(repeated) == [["0.1", str(smallest)], ["0.11", str(smallest)]]


@pytest.mark.parametrize("change", ["X", "y", "parameter", "scoring", "seed", "version", "config"])
def test_a_change_gets_no_stale_cell(log, monkeypatch, change):
    curve(log, random_state=0).fit(X, y)
    everything = new_fits(log)
    if change == "version":
        monkeypatch.setattr(sklearn, "__version__", "99")
    with sklearn.config_context(transform_output="pandas" if change == "config" else "default"):
        curve(
            log,
            a=0.2 if change == "parameter" else 0.1,
            scoring="f1" if change == "scoring" else None,
            random_state=int(change == "seed"),
        ).fit(X + (change == "X") * np.eye(6000, 3), y ^ (change == "y"))
    assert new_fits(log) == everything


def test_changed_weights_get_no_stale_cell(tmp_path):
    X, y = numbered_rows(300)
    cached = PowerLawLearningCurve(GaussianNB(), memory=tmp_path)
    first, second = (cached.fit(X[:, ::2], y, sample_weight=w).test_scores_ for w in (1 + y, 2 - y))
    assert not np.array_equal(first, second)


# Each defines read(), which gives the number that stands in place of @.
EDITS = {
    "code": "def read(): return @",
    "lambda": "read = lambda: @",
    "default": "def read(v=@): return v",
    "closure": "read = (lambda v: lambda: v)(@)",
    "number": "V = @\ndef read(): return [V for _ in 'a'][0]",
    "frame": "import pandas\nV = pandas.DataFrame({'a': [@]})\ndef read(): return V.a[0]",
    "set": "V = {'a', 'b', 'c', @}\ndef read(): return (V - set('abc')).pop()",
    "range": "V = range(@)\ndef read(): return len(V)",
    "int64": "V = np.int64(@)\ndef read(): return V",
    "dataclass": "@dataclass\nclass C: v: int\nV = C(@)\ndef read(): return V.v",
    "partial": "V = partial(max, @)\ndef read(): return V(0)",
    "estimator": "V = LawClassifier(@)\ndef read(): return V.a",
    "list": "V = [0]\nV.append(@)\ndef read(): return V[-1]",
    "wraps": "@wraps(np.mean)\ndef read(): return @",
    "beside a counter": "V = dict(n=0, v=@)\ndef read(): V['n'] += 1; return V['v']",
    "beside a lock": "V = (Lock(), @)\ndef read():\n with V[0]: return V[1]",
    "lru_cache": "@lru_cache\ndef f(): return @\ndef read(): return f()",
    "cached_property": "class C:\n @cached_property\n def v(s): return @\nread = lambda: C().v",
    "submodule": "import own.sub\ndef read(): return own.sub.f()",
    "attribute": "import own.fixed\nown.fixed.V = @\ndef read(): return own.fixed.V",
    "inner import": "def read():\n from inner import f\n return f()",
    "import of an import": "def read():\n import outer\n return outer.f()",
    "file": "def read(): return int(Path('value').read_text())",
    "environment": "os.environ['LCX_V'] = '@'\ndef read(): return int(os.environ['LCX_V'])",
}
PROBED = {"file", "environment"}
UNPICKLABLE = {"beside a lock", "lru_cache", "cached_property"}

# A digest must catch an edit that the smallest fit cannot show, so most matter only on more rows.
NOTEBOOK = """
import os
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial, wraps
from pathlib import Path
from threading import Lock
import numpy as np
from helpers import LawClassifier, numbered_rows
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn_lcx import ClassifierSelector, PowerLawLearningCurve

class Late(LawClassifier):
    def fit(self, X, y):
        super().fit(X, y)
        self.shift_ = read() / 20 * (len(X) > FROM_SIZE)
        return self

    def predict(self, X):
        return super().predict(X - [0, 0, self.shift_])

def scorer(model, X, y):
    return model.score(X, y) - read() / 20 * (len(model.rows_) > FROM_SIZE)

def run(kind, where, memory, n_jobs=1):
    model = (Late if where == "model" else LawClassifier)(log="log")
    if where == "step":
        shift = FunctionTransformer(lambda X: X - [0, 0, read() / 20])
        model = make_pipeline(shift, model)
    options = dict(scoring=scorer if where == "scorer" else None, perfect_score=1, refit=True)
    options |= dict(memory=memory, random_state=0, n_jobs=n_jobs)
    X, y = numbered_rows(400)
    Path("log").write_text("")
    if kind == "curve":
        options |= dict(train_sizes=[50, 200, 300], n_repeats=1, reference=None)
        fitted = PowerLawLearningCurve(model, **options)
        score = fitted.fit(X, y).test_scores_.sum()
    else:
        fitted = ClassifierSelector([("only", model)], **options)
        score = fitted.fit(X, y).best_score_
    return [score, float(fitted.predict(X).sum())], len(Path("log").read_text().splitlines())
"""


def write_files(folder, value):
    files = {
        "own/__init__.py": "",
        "own/sub.py": f"def f(): return {value}",
        "own/fixed.py": "V = 0",
        "inner.py": f"def f(): return {value}",
        "outer.py": "def f():\n import inner\n return inner.f()",
        "value": str(value),
    }
    (folder / "own").mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)


def source_of(edit, value):
    code = re.sub(r"@(?![a-z])", str(value), EDITS[edit])
    return f"{NOTEBOOK}\nFROM_SIZE = {0 if edit in PROBED else 150}\n{code}"


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """Make an edit, and run the cells that define `run`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("LCX_V", "")

    def forget_modules():
        for name in ("own", "own.sub", "own.fixed", "inner", "outer"):
            sys.modules.pop(name, None)

    def define(edit, value, *, files=None):
        write_files(tmp_path, files or value)
        forget_modules()
        importlib.invalidate_caches()
        namespace = {"__name__": "__main__"}
        exec(source_of(edit, value), namespace)
        return namespace["run"]

    yield define
    forget_modules()


def cases_of(edit):
    """The curve and the selector take turns at the places that can read the number."""
    places = ["model", "scorer", "step"]
    turn = list(EDITS).index(edit)
    return [("curve", places[turn % 2]), ("selector", places[turn % 3])]


FIRST_RUN = """
import json, sys
results = {}
for edit, (source, cases, n_jobs) in json.load(sys.stdin).items():
    cells = {"__name__": "__main__"}
    exec(source, cells)
    results[edit] = [cells["run"](*case, "cache", n_jobs)[0] for case in cases]
print(json.dumps(results))
"""


@pytest.fixture(scope="module")
def other_process(tmp_path_factory):
    """The cache and the scores of a process with its own hash seed and, if it can, two workers."""
    folder = tmp_path_factory.mktemp("first")
    write_files(folder, 1)
    here = {*UNPICKLABLE, "attribute", "environment"}
    tasks = {edit: (source_of(edit, 1), cases_of(edit), 2 - (edit in here)) for edit in EDITS}
    paths = os.pathsep.join([str(folder), *map(os.path.abspath, sys.path)])
    output = subprocess.check_output(
        [sys.executable, "-B", "-c", FIRST_RUN],
        input=json.dumps(tasks).encode(),
        cwd=folder,
        env=os.environ | {"PYTHONHASHSEED": "4321", "PYTHONPATH": paths},
    )
    return folder / "cache", json.loads(output)


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_gives_the_new_scores_and_no_edit_hits(notebook, other_process, edit):
    memory, scores = other_process
    for case, old in zip(cases_of(edit), scores[edit], strict=True):
        most_fits = 1 + (edit in UNPICKLABLE)  # the refit, if it holds the code
        found, n_fits = notebook(edit, 1)(*case, memory)
        assert found == old
        assert n_fits <= most_fits
        run = notebook(edit, 2, files=1 if edit == "attribute" else 2)
        new, _ = run(*case, memory)
        assert old != new == run(*case, None)[0]
        assert run(*case, memory)[1] <= most_fits


@pytest.mark.parametrize("reader", ["step", "parameter", "scorer"])
def test_a_file_is_seen_though_the_smallest_fit_predicts_one_class(tmp_path, reader):
    file = tmp_path / "value"

    def read(who):
        return int(file.read_text()) if who == reader else 1

    class Tree(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            tree = DecisionTreeClassifier(max_depth=read("parameter"), min_samples_split=100)
            self.tree_, self.classes_ = tree.set_params(random_state=0).fit(X, y), np.unique(y)
            return self

        def predict(self, X):
            return self.tree_.predict(X)

    def scorer(model, X, y):
        predicted = model.predict(X)
        return 1 - np.mean(predicted < y) - read("scorer") * np.mean(predicted > y)

    def scores(value, memory):
        file.write_text(str(value))
        model = make_pipeline(FunctionTransformer(lambda X: X[:, : read("step")]), Tree())
        options = {"train_sizes": [50, 200, 400], "n_repeats": 1, "random_state": 0}
        fitted = PowerLawLearningCurve(model, scoring=scorer, perfect_score=1, **options)
        return fitted.set_params(memory=memory).fit(points, labels).test_scores_.ravel().tolist()

    points = np.random.default_rng(0).normal(size=(1000, 3))
    labels = (np.sin(2 * points[:, 0]) + points[:, 1] > 0.3).astype(int)
    old, new = scores(1, tmp_path), scores(2, tmp_path)
    assert old[0] == new[0]
    assert old != new == scores(2, None)


def test_an_interrupted_run_leaves_no_old_entry_in_reach(notebook, monkeypatch):
    old, _ = notebook("file", 1)("curve", "step", "cache")
    run = notebook("file", 2)
    with monkeypatch.context() as patch:
        patch.setattr(Job, "run", lambda *_: signal.default_int_handler(signal.SIGINT, None))
        with pytest.raises(KeyboardInterrupt):
            run("curve", "step", "cache")
    assert old != run("curve", "step", "cache")[0] == run("curve", "step", None)[0]
    assert notebook("file", 1)("curve", "step", "cache") == (old, 1)


def test_a_module_that_was_edited_but_not_reloaded_spoils_no_entry(notebook, tmp_path):
    run = notebook("inner import", 1)
    run("curve", "model", None)
    write_files(tmp_path, 2)
    old, _ = run("curve", "model", "cache")
    assert notebook("inner import", 2)("curve", "model", "cache")[0] != old


def test_a_model_with_a_lambda_that_logs_its_fits_is_cached(wrap, fits, tmp_path):
    n_calls = 0

    def scorer(model, X, y):
        nonlocal n_calls
        n_calls += 1
        return model.score(X, y)

    model = make_pipeline(FunctionTransformer(lambda X: X + 1), Spy())
    estimator = wrap(model, scoring=scorer, refit=True, memory=tmp_path).fit(X, y)
    for _ in range(2):
        n_fits = len(fits)
        assert estimator.fit(X, y).predict(X).shape == y.shape
        assert len(fits) == n_fits + 1
        fits.clear()


def test_a_list_that_fits_alter_but_do_not_add_to_is_no_log(notebook, monkeypatch):
    monkeypatch.setitem(EDITS, "in place", "V = [0, @]\ndef read(): V[0] += 1; return V[1]")
    old, new = (notebook("in place", value)("curve", "model", "cache")[0] for value in (1, 2))
    assert old != new


def test_a_global_counts_only_if_cloudpickle_would_send_it():
    def outline(used, unused):
        namespace = {"__name__": "__main__", "used": used, "shape": unused}
        exec("def f(X): return [used for _ in X.shape]", namespace)
        return fingerprint(namespace["f"], Sources()).outline

    assert outline("a", "a") == outline("a", "b") != outline("b", "a")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_a_probe_allows_for_last_digits_and_no_more(dtype, kind):
    values = np.random.default_rng(0).random((2000, 3), dtype)
    values[0, 0] = np.nan
    edited = values.copy()
    edited[7, 1] += 0.01
    outcome, rounded, *others = (
        Outcome.of([kind(one)]) for one in (values, np.nextafter(values, 2), edited, values[::-1])
    )
    assert outcome.matches(rounded)
    assert not any(map(outcome.matches, others))


def test_other_last_digits_still_hit(log, monkeypatch):
    def scorer(model, X, y):
        return model.score(X, y) + float(os.environ["LCX_V"])

    for noise in ("0", "1e-14"):
        monkeypatch.setenv("LCX_V", noise)
        new_fits(log)
        curve(log, scoring=scorer).fit(X, y)
    assert new_fits(log) == [50]


class Picky(LawClassifier):
    def fit(self, X, y):
        super().fit(X, y)
        if len(X) < 50:
            raise ValueError("too few rows")
        return self


def test_a_failed_fit_is_not_kept_and_the_next_size_is_the_probe(log):
    for _ in range(2):
        new_fits(log)
        with pytest.warns(FitFailedWarning, match="2 of 8"):
            curve(log, kind=Picky, train_sizes=[25, 50, 100, 200]).fit(X, y)
    assert new_fits(log) == [25, 25, 50]


class Locked(LawClassifier):
    def fit(self, X, y):
        self.lock_ = threading.Lock()
        return super().fit(X, y)


class Unloadable(LawClassifier):
    def __setstate__(self, state):
        raise pickle.UnpicklingError


class Connection(os.PathLike):
    """A parameter that survives `clone`, but not pickling."""

    def __init__(self, path):
        self.path, self.lock = path, threading.Lock()

    def __fspath__(self):
        return str(self.path)

    def __deepcopy__(self, memo):
        return self


@pytest.mark.parametrize("trouble", ["dump", "load", "parameter"])
def test_a_winner_that_cannot_be_pickled_wins_and_is_not_cached(log, trouble):
    kind = {"dump": Locked, "load": Unloadable}.get(trouble, LawClassifier)
    best = kind(0.1, log=Connection(log) if trouble == "parameter" else log)
    candidates = [("best", best), ("worse", LawClassifier(0.3))]
    selector = ClassifierSelector(candidates, memory=log.parent)
    alone = PowerLawLearningCurve(best, train_sizes=[400, 500, 600], refit=True, memory=log.parent)
    for estimator, attribute in [(selector, "best_estimator_"), (alone, "estimator_")]:
        new_fits(log)
        estimator.fit(X, y)
        everything = new_fits(log)
        assert getattr(estimator.fit(X, y), attribute).a == 0.1
        assert new_fits(log) == (everything if trouble == "parameter" else [300, 6000])


LIBRARY = """
from scipy.linalg.blas import ddot
def step(X): return X + ddot([0.0], [0.0])
"""


@pytest.mark.parametrize("has_record", [True, False])
def test_a_library_outside_site_packages(wrap, log, monkeypatch, has_record):
    folder = log.parent / "elsewhere"
    (folder / "library-1.dist-info").mkdir(parents=True)
    (folder / "library.py").write_text(LIBRARY)
    changed = folder / ("library-1.dist-info/RECORD" if has_record else "library.py")
    if has_record:
        changed.write_text("library.py,sha256=first,1\n")
    monkeypatch.syspath_prepend(folder)
    library = importlib.import_module("library")
    monkeypatch.setitem(sys.modules, "library", sys.modules.pop("library"))
    assert Sources().is_library("library") == has_record

    model = make_pipeline(FunctionTransformer(library.step), LawClassifier(log=log))
    estimator = wrap(model, memory=log.parent).fit(X[:600], y[:600])
    everything = new_fits(log)
    estimator.fit(X[:600], y[:600])
    assert new_fits(log) == everything[:1]
    changed.write_text(changed.read_text().replace("first", "second") + "\n")
    (folder / "library-1.dist-info").rename(folder / "library-2.dist-info")
    estimator.fit(X[:600], y[:600])
    assert new_fits(log) == everything


@pytest.mark.parametrize(
    "damage", [lambda data: data[:20], lambda data: data.replace(b"G?", b"G@")]
)
def test_a_damaged_entry_is_computed_again(log, damage):
    expected = curve(log).fit(X, y).test_scores_
    everything = new_fits(log)
    for entry in log.parent.rglob("output.pkl"):
        entry.write_bytes(damage(entry.read_bytes()))
    for repeated in (everything, [50]):
        np.testing.assert_array_equal(curve(log).fit(X, y).test_scores_, expected)
        assert new_fits(log) == repeated


SCRIPT = """
import sys
from helpers import LawClassifier, Spy, numbered_rows
from sklearn_lcx import PowerLawLearningCurve

model = LawClassifier(log=sys.argv[1] + "/log", seconds_per_row=5e-4)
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
        while log.read_text().count("\n") < 6 and process.poll() is None:
            time.sleep(0.01)
        while process.poll() is None:  # joblib swallows a Ctrl-C that comes as it writes a file
            os.killpg(process.pid, getattr(signal, how))
            time.sleep(0.1)
    n_saved = len(list(log.parent.rglob("output.pkl"))) - 2  # the probe's size and outcome
    assert 5 - n_jobs <= n_saved < 15
    log.write_text("")
    subprocess.run(command, check=True, **options)
    assert len(new_fits(log)) == 1 + 15 - n_saved
