"""Pickles that moving code cannot break."""

import copy
import pickle
import pickletools

import matplotlib.pyplot as plt
import numpy as np
import pytest
from data.write_0_1_0 import X, answers, curve, make_objects, y
from helpers import LawClassifier
from sklearn.exceptions import FitFailedWarning

import sklearn_lcx
from sklearn_lcx import PowerLawLearningCurve

NAMES = [
    "curve",
    "cortes_curve",
    "unfitted_curve",
    "law",
    "diagnosis",
    "required_size",
    "interval",
    "display",
    "race_display",
    "diagnosis_display",
    "gain",
]
SELECTORS = ["classifier", "regressor", "search"]


@pytest.fixture(scope="module")
def objects():
    with pytest.warns(FitFailedWarning):
        objects = make_objects()
    options = {"scoring": ["accuracy", "f1"], "refit": "f1"}
    search = sklearn_lcx.PowerLawSearchCV(LawClassifier(), {"a": [0.1, 0.3]}, **options)
    display = sklearn_lcx.DiagnosisDisplay(objects["curve"].diagnose())
    gain = objects["curve"].predict_gain(1000)
    return objects | {"search": search.fit(X, y), "diagnosis_display": display, "gain": gain}


def modules_named(one):
    # Protocol 2 spells out each class in one instruction.
    instructions = pickletools.genops(pickle.dumps(one, protocol=2))
    return {text.split()[0] for code, text, _ in instructions if code.name == "GLOBAL"}


def test_every_public_class_pickles_under_its_public_name(objects):
    exported = (getattr(sklearn_lcx, name) for name in sklearn_lcx.__all__)
    classes = {one for one in exported if isinstance(one, type)}
    assert classes == set(map(type, objects.values()))
    assert {cls.__module__ for cls in classes} == {"sklearn_lcx"}


@pytest.mark.parametrize("name", NAMES + SELECTORS)
def test_a_pickle_names_no_private_module(objects, name):
    ours = {module for module in modules_named(objects[name]) if "sklearn" in module}
    scorers = {module for module in ours if module.startswith("sklearn.metrics")}  # in scorer_
    assert ours - scorers == {"sklearn_lcx"}


@pytest.mark.parametrize("name", NAMES + SELECTORS)
def test_a_copy_gives_the_same_answers(objects, name):
    expected = answers(objects[name]) | {"scorer_": None}  # scorers cannot be compared
    for twin in (pickle.loads(pickle.dumps(objects[name])), copy.copy(objects[name])):
        assert type(twin) is type(objects[name])
        np.testing.assert_equal(answers(twin) | {"scorer_": None}, expected)


@pytest.mark.parametrize("name", NAMES + SELECTORS)
def test_a_newer_format_asks_for_an_upgrade(objects, name):
    saved = pickle.dumps(objects[name], protocol=0)
    newer = saved.replace(b"\nI2\n", b"\nI3\n", 1)
    assert objects[name].__getstate__()["_format"] == 2
    with pytest.raises(pickle.UnpicklingError, match=r"format 3.*Upgrade sklearn-lcx"):
        pickle.loads(newer)


def test_the_names_in_format_2(objects):
    """If this fails, stored files break: raise the format's number, and convert the old one."""

    def names(state):
        return " ".join(f"{k}({names(v)})" if isinstance(v, dict) else k for k, v in state.items())

    metric, coefficients = "metric(name perfect_score kind)", "(asymptote excess exponent)"
    assert (
        names(objects["curve"].__getstate__()["_scorer"])
        == f"scoring {metric} classifier ideal_score label is_entry is_open_ended"
    )
    assert names(objects["curve"].law_.__getstate__()) == (
        f"_format method observed(sizes train_errors test_errors n_test {metric} "
        "baseline_error n_rows) "
        f"_test{coefficients} _train{coefficients} _spread(near below above rate behind test_set) "
        "_fit_time(size overhead work exponent) _evidence"
    )
    comparison = objects["curve"].law_.__getstate__()["_evidence"][0]
    assert names(comparison) == "name kind size error own_error lead noise"


@pytest.mark.parametrize("name", ["curve", "classifier"])
def test_a_display_is_stored_without_its_figure_and_draws_again(objects, name):
    display = objects[name].plot()
    assert not any("matplotlib" in one or "lcx._" in one for one in modules_named(display))
    assert len(pickle.loads(pickle.dumps(display)).plot().ax_.lines) == len(display.ax_.lines)
    plt.close("all")


class Subclass(PowerLawLearningCurve):
    pass


def test_a_subclass_keeps_its_class_and_its_attributes():
    fitted = Subclass(**curve(refit=True).get_params(deep=False)).fit(X, y)
    fitted.note = {"kept": True}
    loaded = pickle.loads(pickle.dumps(fitted))
    assert (type(loaded), loaded.note) == (Subclass, {"kept": True})
    assert loaded.score(X, y) == fitted.score(X, y)
