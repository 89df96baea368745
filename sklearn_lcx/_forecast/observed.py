"""A measured learning curve, and its averages over repeats."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .metric import Metric

_STEEPEST = 2.5  # the exponent of a fall that only the end of a blow-up has


def repeat_difficulty(errors: np.ndarray) -> np.ndarray:
    """The factor by which each repeat (column) is harder than the average one.

    Folds differ, so an average over some of them cannot be compared with an average over
    others. The factors come from a two-way fit to the log errors, shrunk towards 1.
    """
    seen = np.isfinite(errors)
    if seen.all() or not (errors > 0).any():
        return np.ones(errors.shape[1])
    logs = np.where(seen, np.log(errors + 0.05 * errors[seen].mean()), 0)
    share = seen / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    residuals = logs - seen * (share * logs).sum(axis=1, keepdims=True)
    information = np.diag(seen.sum(axis=0) + 0.5) - seen.T @ share
    factors = np.exp(np.linalg.solve(information, residuals.sum(axis=0)))
    return factors / factors.mean()


@dataclass(frozen=True, eq=False)
class ObservedCurve:
    """Errors of shape (n_sizes, n_repeats) at increasing sizes, NaN where not measured.

    Every size has a test error. ``n_test`` counts the distinct test rows, and is infinite
    where unknown. ``baseline_error`` is that of a model that ignores the features, if known,
    and ``n_rows`` counts the rows that the subsamples were drawn from.
    """

    sizes: np.ndarray
    train_errors: np.ndarray
    test_errors: np.ndarray
    n_test: float
    metric: Metric
    baseline_error: float | None = None
    n_rows: float | None = None

    @cached_property
    def n_repeats(self) -> np.ndarray:
        """Test errors measured at each size."""
        return np.isfinite(self.test_errors).sum(axis=1)

    @cached_property
    def test(self) -> np.ndarray:
        """Mean test error at each size, as if every repeat had been measured there."""
        weight = np.isfinite(self.test_errors) @ repeat_difficulty(self.test_errors)
        return np.minimum(np.nansum(self.test_errors, axis=1) / weight, self.metric.worst_error)

    @cached_property
    def train(self) -> np.ndarray:
        """Mean training error at each size, with gaps filled in; all NaN if there is none."""
        counts = np.isfinite(self.train_errors).sum(axis=1)
        seen = counts > 0
        if not seen.any():
            return np.full(len(self.sizes), np.nan)
        means = np.nansum(self.train_errors[seen], axis=1) / counts[seen]
        return np.interp(self.octaves, self.octaves[seen], means)

    @property
    def has_train(self) -> bool:
        """Whether any training error was measured."""
        return bool(np.isfinite(self.train[0]))

    @cached_property
    def test_std(self) -> np.ndarray:
        """Standard deviation between repeats at each size; 0 where there is one repeat."""
        squares = np.nansum((self.test_errors - self.test[:, None]) ** 2, axis=1)
        return np.sqrt(squares / np.maximum(self.n_repeats - 1, 1)) * (self.n_repeats > 1)

    @cached_property
    def octaves(self) -> np.ndarray:
        """Doublings from the largest size: 0 there, and negative below it."""
        return np.log2(self.sizes / self.sizes[-1])

    @cached_property
    def resolution(self) -> float:
        """An error too small to tell from zero, which keeps ratios and logarithms finite."""
        if self.metric.is_bounded:
            return 2e-4 + min(1 / self.n_test, 0.1)
        return float(1e-3 * (self.test[-1] or self.test.max()) or 1e-12)

    @cached_property
    def scale(self) -> float:
        """The size of the last test error: the unit in which the forecaster works."""
        return float(self.test[-1] + self.resolution)

    @cached_property
    def test_set_noise(self) -> float:
        """Standard error that comes from the finite test set, which repeats do not show."""
        return float(np.sqrt(self.metric.row_variance(self.scale) / self.n_test))

    @property
    def error_of_guessing(self) -> float:
        """The error of a model that ignores the features; NaN if it is not known."""
        usual = 0.5 if self.metric.kind == "auc" else 1 if self.metric.name == "r2" else np.nan
        return self.baseline_error or usual

    @cached_property
    def noise(self) -> np.ndarray:
        """How far the mean test error at each size may be from a smooth curve by chance."""
        # Repeats that share a test set differ by less than their sampling noise.
        by_repeats = self.test_std / np.sqrt(self.n_repeats)
        by_rows = np.sqrt(self.metric.row_variance(self.test) / self.n_test)
        noise = np.where(self.n_repeats > 2, np.maximum(by_repeats, by_rows / 2), by_rows)
        return noise + (0.002 if (self.n_repeats > 2).all() else 0.01) * self.test

    @cached_property
    def rises(self) -> np.ndarray:
        """The change in test error from each size (row) to each other, in standard errors."""
        noise = np.hypot(self.noise, self.noise[:, None]) + 1e-300
        return (self.test - self.test[:, None]) / noise

    @cached_property
    def settled(self) -> "ObservedCurve":
        """The curve after its last blow-up, or after a peak that it has come down from."""
        highest = int(self.test.argmax())
        has_peak = self.rises[:highest, highest].max(initial=0) > 2 < self.rises[-1, highest]
        start = highest + 1 if has_peak else 0
        if not self.metric.is_bounded:
            falls = -np.diff(np.log2(self.test + self.resolution)) / np.diff(self.octaves)
            start = max(start, np.flatnonzero(falls > _STEEPEST).max(initial=-1) + 1)
        if not start:
            return self
        tables = {name: getattr(self, name)[start:] for name in ("train_errors", "test_errors")}
        return replace(self, sizes=self.sizes[start:], **tables)

    def with_less_luck(self, factor: float) -> "ObservedCurve":
        """The same curve, had the repeats' test sets been so many times more alike.

        The prior would take their scatter for that of an unstable model, which gains from data.
        """
        if factor == 1:
            return self
        mean = self.test[:, None] + self.resolution
        excess = (self.test_errors - self.test[:, None]) / mean
        luck = np.nansum(excess, axis=0) / np.isfinite(excess).sum(axis=0).clip(1)
        errors = self.test_errors - (1 - 1 / factor) * luck * mean
        return replace(self, test_errors=errors.clip(0, self.metric.worst_error))
