import os
import time

import matplotlib
import numpy as np
import pytest
from helpers import Spy
from hypothesis import settings

from sklearn_lcx import ClassifierSelector, PowerLawLearningCurve

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_configure():
    """The test processes fill the cores, so threads within them would only get in the way."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")


@pytest.fixture(autouse=True)
def _seed():
    """Make every run alike, even where a test leaves `random_state` unset."""
    np.random.seed(0)  # noqa: NPY002


@pytest.fixture
def fits():
    """The `Spy` models that are fitted during a test."""
    Spy.fits.clear()
    return Spy.fits


@pytest.fixture(params=["curve", "selector"])
def wrap(request):
    """Put one classifier in each of the two estimators."""

    def wrapped(estimator, **options):
        options = {"random_state": 0, "refit": False} | options
        if request.param == "curve":
            return PowerLawLearningCurve(estimator, **options)
        return ClassifierSelector([("only", estimator)], **options)

    return wrapped


@pytest.fixture
def clock(monkeypatch):
    """Make sleeping the only thing that takes time, so that tests of time are exact."""
    now = [0.0]
    monkeypatch.setattr(time, "sleep", lambda seconds: now.append(now.pop() + seconds))
    for name in ("time", "perf_counter"):
        monkeypatch.setattr(time, name, lambda: now[0])
    return now
