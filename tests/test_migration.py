"""Files that release 0.1.0 wrote."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from data.write_0_1_0 import FOLDER, X, answers, curve, y
from sklearn.base import clone

import sklearn_lcx

EXPECTED = json.loads((FOLDER / "answers.json").read_text())
LOADERS = {
    "joblib": lambda: joblib.load(FOLDER / "objects.joblib"),
    "pickle": lambda: pickle.loads((FOLDER / "objects.pickle").read_bytes()),
    "saved again": lambda: pickle.loads(pickle.dumps(LOADERS["pickle"]())),
}


@pytest.mark.parametrize("loader", LOADERS)
@pytest.mark.parametrize("name", EXPECTED)
def test_an_old_object_gives_its_old_answers(name, loader):
    loaded = LOADERS[loader]()[name]
    assert type(loaded) is getattr(sklearn_lcx, type(loaded).__name__)
    found = answers(loaded)
    assert all([str(loaded), repr(loaded)])
    for key, expected in EXPECTED[name].items():
        if np.asarray(expected).dtype.kind == "f":
            np.testing.assert_allclose(found[key], expected, rtol=1e-9, err_msg=key)
        else:
            assert json.loads(json.dumps(found[key])) == expected, key


def test_an_old_curve_answers_questions():
    curve = LOADERS["joblib"]()["curve"]
    assert curve.diagnose().test_error == curve.predict_error(len(X))
    assert curve.get_params()["reference"] == "auto"
    assert curve.required_size(curve.predict_error(1000)).size == pytest.approx(1000, abs=1)


def test_old_objects_take_the_new_questions():
    objects = LOADERS["joblib"]()
    curve = objects["curve"]
    assert curve.laws_ == {"score": curve.law_}
    assert curve.predict_gain(1000).error_before == curve.predict_error(len(X))
    assert objects["law"].predict_gain(10_000).start == 2048
    assert objects["required_size"].chances == {}


def test_the_old_selector_had_a_grid_and_a_failure():
    selector = LOADERS["joblib"]()["classifier"]
    assert selector.best_params_ == {"law__a": 0.1}
    assert selector.results_["status"][-1] == "failed"


def test_an_old_selector_has_the_new_parameters():
    old = LOADERS["joblib"]()["regressor"]
    new = sklearn_lcx.RegressorSelector(old.estimators, random_state=0)
    assert repr(old) == repr(clone(old)) == repr(new)
    np.testing.assert_equal(old.get_params(deep=False), new.get_params(deep=False))
    assert old.fit(X, y).best_score_ == new.fit(X, y).best_score_


@pytest.mark.parametrize("name", ["race_display", "classifier"])
def test_an_old_race_can_be_drawn(name):
    display = LOADERS["joblib"]()[name].plot()
    assert display.ax_.get_legend().get_texts()[0].get_text().endswith(" (winner)")
    plt.close(display.figure_)


def test_an_old_curve_can_be_drawn():
    display = LOADERS["joblib"]()["display"].plot(gain_at=10_000)
    assert display.ax_.get_title() == "Learning curve"
    plt.close(display.figure_)


def test_an_old_file_loads_before_the_package_is_imported():
    script = f"import joblib; joblib.load({str(FOLDER / 'objects.joblib')!r})"
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, check=True)


def test_an_old_memory_folder_is_left_intact_and_not_used(tmp_path):
    shutil.unpack_archive(FOLDER / "memory.zip", tmp_path)
    old = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    n_entries = len(list(tmp_path.rglob("output.pkl")))
    fitted = curve(memory=tmp_path, refit=True, reference=None).fit(X, y)
    np.testing.assert_allclose(fitted.test_scores_, EXPECTED["curve"]["test_scores_"])
    assert len(list(tmp_path.rglob("output.pkl"))) == 2 * n_entries + 2 == 16  # with the probe's
    assert {path: path.read_bytes() for path in old} == old
