"""Small fake estimators, and data for them."""

import os
import time
import warnings
import weakref
from collections import Counter
from pathlib import Path
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin

SIZES = 2 ** np.arange(6, 12)


def exact_scores(a, b, c, alpha, sizes=SIZES):
    """Training and test accuracy under the paper's law."""
    return 1 - (a - c / sizes**alpha), 1 - (a + b / sizes**alpha)


def noisy_scores(seed=0, n_repeats=5, n_test=2000, a=0.15, b=1.0):
    rng = np.random.default_rng(seed)
    train, test = (np.tile(s, (n_repeats, 1)).T for s in exact_scores(a, b, b, 0.5))
    n_train = SIZES[:, None]
    return rng.binomial(n_train, train) / n_train, rng.binomial(n_test, test) / n_test


def numbered_rows(n_rows, seed=0):
    """Columns: the row's number, its label, and its ease between 0 and 1."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n_rows)
    return np.column_stack([np.arange(n_rows), y, rng.random(n_rows)]), y


def unequal_groups(n_rows):
    """Five groups, the first with most of the rows, so that one split has few to train on."""
    return np.digitize(np.arange(n_rows) / n_rows, [0.7, 0.8, 0.9, 0.99])


class LawClassifier(ClassifierMixin, BaseEstimator):
    """Gets `numbered_rows` wrong at the rates a + b / n**alpha and a - b / n**alpha."""

    def __init__(self, a=0.1, b=1.0, alpha=0.5, *, seconds_per_row=0, log=None, exit_above=None):
        self.a = a
        self.b = b
        self.alpha = alpha
        self.seconds_per_row = seconds_per_row
        self.log = log
        self.exit_above = exit_above

    def fit(self, X, y):
        if self.exit_above is not None and len(X) > self.exit_above:
            os._exit(1)
        time.sleep(self.seconds_per_row * len(X))
        self.rows_, self.classes_ = X[:, 0], np.array([0, 1])
        if self.log:
            with Path(self.log).open("a") as file:
                file.write(f"{self.a} {len(X)} {self.rows_.sum()}\n")
        return self

    def predict(self, X):
        excess = self.b / len(self.rows_) ** self.alpha
        error = self.a + np.where(np.isin(X[:, 0], self.rows_), -excess, excess)
        return X[:, 1].astype(int) ^ (X[:, 2] < error)


class LawRegressor(RegressorMixin, BaseEstimator):
    """Predicts the label of `numbered_rows` with a squared error of a + b / n**0.5."""

    def __init__(self, a=0.05, b=0.5):
        self.a = a
        self.b = b

    def fit(self, X, y):
        self.n_rows_ = len(X)
        return self

    def predict(self, X):
        return X[:, 1] + (X[:, 2] - 0.5) * np.sqrt(12 * (self.a + self.b / self.n_rows_**0.5))


class Spy(ClassifierMixin, BaseEstimator):
    """Keeps, in `Spy.fits`, everything that each clone was given."""

    fits = []  # noqa: RUF012

    def fit(self, X, y, sample_weight=None, note=None):
        self.X_, self.y_, self.weight_, self.note_ = X, np.asarray(y), sample_weight, note
        self.classes_, self.scored_ = np.unique(y), []
        Spy.fits.append(self)
        return self

    def predict(self, X):
        self.scored_.append(X)
        return np.resize(self.classes_, X.shape[0] if hasattr(X, "shape") else len(X))


class Step(TransformerMixin, BaseEstimator):
    """Counts its calls, and keeps a weak reference to each output."""

    calls: ClassVar = Counter()
    outputs: ClassVar = []

    def __init__(self, tag="step", *, seconds=0, trouble=None, log=None):
        self.tag = tag
        self.seconds = seconds
        self.trouble = trouble
        self.log = log

    def fit(self, X, y=None):
        Step.calls[self.tag] += 1
        time.sleep(self.seconds)
        if self.log:
            with self.log.open("a") as file:
                file.write(f"{os.getpid()}\n")
        if self.trouble == "warn":
            warnings.warn("a shared warning", UserWarning, stacklevel=1)
        if self.trouble == "fail":
            raise ValueError("a shared failure")
        self.fitted_ = True
        return self

    def transform(self, X):
        Step.calls[f"{self.tag} transforms"] += 1
        output = np.array(X)
        Step.outputs.append(weakref.ref(output))
        return output


def law_of(fitted):
    """The law of a curve, or of a selector's winner."""
    return fitted.law_ if hasattr(fitted, "law_") else fitted.laws_[fitted.best_name_]


def errors_of(fitted):
    return law_of(fitted).observed.test_errors
