"""Several metrics from the same fits."""

import numpy as np
import pytest
from helpers import LawClassifier, Spy, errors_of, numbered_rows
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import get_scorer, make_scorer, zero_one_loss
from sklearn.naive_bayes import GaussianNB

from sklearn_lcx import PowerLawLearningCurve
from sklearn_lcx._measure.measurement import Cell

X, y = make_classification(15_000, 6, weights=[0.97], flip_y=0.01, random_state=0)
MISTAKES = make_scorer(zero_one_loss, normalize=False, greater_is_better=False)
CELLS = [Cell("only", 200, 0), Cell("only", 400, 1, 2000)]


def profit(model, X, y):
    return 3 * np.sum(model.predict(X) == y)


def measure(model, scoring, X=X, y=y, params=(), **options):
    """All that the engine tells of each metric."""
    curve = PowerLawLearningCurve(model, scoring=scoring, random_state=0, **options)
    engine, found = curve._start({"only": model}, X, y, dict(params), scoring), {}
    with engine.running():
        measured = engine.measure(dict.fromkeys(CELLS, 1))
    for label, scorer in engine.scorers.items():
        own = [one.of_metric(label) for one in measured]
        found[label] = (
            [(m.cell, m.train_score, m.test_score, m.n_test, m.influence, m.failure) for m in own],
            scorer.metric_of([one.test_score for one in own]),
            engine.baseline_score(label),
            engine.count_test_rows(own, label),
        )
    return found


@pytest.mark.filterwarnings("ignore:The classes")
@pytest.mark.parametrize("refit", ["accuracy", "mistakes"])
@pytest.mark.parametrize("case", ["rare class", "stray label", "groups"])
def test_each_metric_measures_what_it_would_alone(case, refit):
    scoring = {name: name for name in ("accuracy", "f1_macro", "roc_auc_ovr", "neg_log_loss")}
    scoring |= {"mistakes": MISTAKES, "profit": profit}
    options = {
        "y": np.where(np.arange(len(y)) < 3 * (case == "stray label"), 7, y),
        "params": {"groups": np.arange(len(y)) // 20} if case == "groups" else {},
    }
    together = measure(GaussianNB(), scoring, refit=refit, **options)
    assert next(iter(together)) == refit
    for label, one in scoring.items():
        np.testing.assert_equal(together[label], measure(GaussianNB(), one, **options)[None])


def test_no_row_is_predicted_twice(fits):
    X, y = numbered_rows(30_000)
    measure(Spy(), {"accuracy": "accuracy", "f1": "f1", "mistakes": MISTAKES}, X, y)
    for fit in fits:
        rows = [batch[:, 0] for batch in fit.scored_]
        assert len(np.unique(np.concatenate(rows))) == sum(map(len, rows)) > 6000
        assert all((np.diff(batch) > 0).all() for batch in rows)


@pytest.mark.parametrize("needs_the_model", [False, True])
def test_a_callable_that_returns_a_dict_is_called_once_for_all_its_entries(needs_the_model):
    calls = []

    def both(model, X, y):
        if needs_the_model or isinstance(model, GaussianNB):
            calls.append((model.theta_.sum(), X.sum()))
        return {"profit": profit(model, X, y), "recall": get_scorer("recall")(model, X, y)}

    found = measure(GaussianNB(), both, refit="recall", perfect_score={"profit": 10_000})
    assert list(found) == ["recall", "profit"]
    assert len(set(calls)) == len(calls)
    alone = measure(GaussianNB(), profit, perfect_score=10_000)[None]
    np.testing.assert_equal(found["profit"], alone)


def test_each_metric_gets_the_metadata_that_it_requests():
    weights = 1.0 + 9 * (X[:, 0] > 0)
    with config_context(enable_metadata_routing=True):
        model = LinearDiscriminantAnalysis()
        scoring = {
            label: get_scorer("accuracy").set_score_request(sample_weight=label == "weighted")
            for label in ("plain", "weighted")
        }
        params = {"sample_weight": weights}
        found = measure(model, scoring, params=params)
        alone = measure(model, scoring["weighted"], params=params)[None]
        np.testing.assert_equal(found["weighted"], alone)
        np.testing.assert_equal(found["plain"], measure(model, "accuracy")[None])
        for label, one in scoring.items():
            curve = PowerLawLearningCurve(model, scoring=scoring, refit=True)
            curve.set_params(scoring={label: one} | scoring).fit(X, y)
            expected = one(curve.estimator_, X, y, **(params if label == "weighted" else {}))
            assert curve.score(X, y, **params) == expected


def test_a_metric_that_fails_leaves_the_others(wrap):
    X, y = numbered_rows(1000)
    with pytest.warns(FitFailedWarning, match=r"(?s)no score for 'roc_auc'.*predict_proba"):
        fitted = wrap(LawClassifier(), scoring=["f1", "roc_auc"]).fit(X, y)
    alone = wrap(LawClassifier(), scoring="f1").fit(X, y)
    np.testing.assert_array_equal(errors_of(fitted), errors_of(alone))


def test_memory_tells_the_other_metrics_apart(tmp_path):
    X, y = numbered_rows(1000)
    model, log = LawClassifier(log=tmp_path / "log"), tmp_path / "log"
    for other, n_fits in [("recall", 3), ("precision", 3), ("recall", 1)]:  # one is the probe
        scoring = {"first": "accuracy", "second": other}
        log.write_text("")
        found = measure(model, scoring, X, y, memory=tmp_path / "memory")
        assert len(log.read_text().splitlines()) == n_fits
        np.testing.assert_equal(found, measure(model, scoring, X, y))
