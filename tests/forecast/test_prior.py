"""The shipped prior, on a random sample of the real curves that it was learnt from.

`benchmarks/forecast_tables.py --sample` writes them; `benchmarks/tables.csv` credits their tables.
These tests catch a damaged prior or changed features. They say nothing of new data.
"""

import json
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest

from sklearn_lcx import fit_power_law


@pytest.fixture(scope="module")
def relative():
    """For each curve: the last error, the forecast, and its interval, over the true error."""
    lines = (Path(__file__).parents[1] / "data" / "recorded_curves.jsonl").read_text().splitlines()
    rows = []
    for task in map(json.loads, lines):
        law, size = fit_power_law(**task["curve"]), task["size"]
        found = law.observed.test[-1], law.predict_error(size), *law.predict_interval(size)
        rows.append(np.divide(found, task["error"]))
    return dict(zip(["last", "forecast", "low", "high"], np.transpose(rows), strict=True))


def test_forecasts_are_near_the_truth(relative):
    last, forecast = (abs(np.log(relative[name])).mean() for name in ("last", "forecast"))
    assert forecast < 0.45 * last


def test_intervals_cover_and_are_narrow(relative):
    assert np.mean((relative["low"] <= 1) & (relative["high"] >= 1)) >= 0.85
    assert np.median(relative["high"] - relative["low"]) < 0.35


def test_the_prior_is_small_credited_and_free_of_pickles():
    path = files("sklearn_lcx._forecast") / "prior.npz"
    assert len(path.read_bytes()) < 200_000
    with path.open("rb") as file:
        assert "Learning Curve Database" in str(dict(np.load(file, allow_pickle=False))["credit"])
