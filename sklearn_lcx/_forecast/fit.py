"""From scores to a power law."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import linregress

from .cortes import fit_two_lines
from .fit_time import fit_times_law
from .forecaster import fit_training_curve, fit_with_prior, spread_around
from .law import Forecast
from .least_squares import Coefficients
from .metric import Metric, resolve_metric
from .observed import ObservedCurve

MIN_SIZES = 3


def fit_scores(
    train_sizes: ArrayLike,
    train_scores: ArrayLike | None,
    test_scores: ArrayLike | None,
    *,
    scoring: Any,
    n_test: int | None,
    method: str,
    perfect_score: float | None,
    fit_times: ArrayLike | None,
) -> Forecast:
    """Check scores in the forms that ``fit_power_law`` documents, and fit them."""
    check_method(method)
    if test_scores is None:
        raise ValueError("test_scores is missing. If they are all you have, pass them by name.")
    sizes = np.asarray(train_sizes, dtype=float)
    if sizes.ndim != 1 or not (np.isfinite(sizes) & (sizes >= 1)).all():
        raise ValueError(f"train_sizes must be a list of numbers of rows, got {train_sizes!r}.")
    if n_test is not None and not n_test >= 1:
        raise ValueError(f"n_test must be a number of rows, got {n_test!r}.")
    given = {"test_scores": test_scores, "train_scores": train_scores, "fit_times": fit_times}
    test, train, seconds = (_by_size(name, values, sizes) for name, values in given.items())

    metric = resolve_metric(scoring, perfect_score, np.hstack([test, train]))
    metric.check_range(np.hstack([test, train]))
    measured = np.isfinite(test).any(axis=1)
    if measured.sum() < MIN_SIZES:
        raise ValueError(
            f"A power law needs test_scores at {MIN_SIZES} or more distinct train_sizes, "
            f"got {measured.sum()}."
        )
    curve = observe(np.unique(sizes)[measured], train[measured], test[measured], n_test, metric)
    _check_direction(curve)
    return fit_observed(curve, method, seconds[measured])


def check_method(method: str) -> None:
    """Raise unless the method is known."""
    if method not in ("prior", "cortes"):
        raise ValueError(f'method must be "prior" or "cortes", got {method!r}.')


def observe(
    sizes: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
    n_test: float | None,
    metric: Metric,
    baseline_error: float | None = None,
    n_rows: float | None = None,
) -> ObservedCurve:
    """Turn tables of scores into a read-only curve of errors."""
    train, test = (metric.flip(scores).clip(0, metric.worst_error) for scores in (train, test))
    sizes = sizes.astype(float)
    for array in (sizes, train, test):
        array.flags.writeable = False
    return ObservedCurve(sizes, train, test, n_test or np.inf, metric, baseline_error, n_rows)


def fit_observed(
    curve: ObservedCurve, method: str, seconds: np.ndarray, n_effective: float = np.inf
) -> Forecast:
    """Fit a curve that has been checked already.

    With groups or heavy tails, its test rows are worth only ``n_effective`` independent ones.
    That widens the spread, and must not move the law.
    """
    luck = np.sqrt(curve.n_test / n_effective) if n_effective < curve.n_test else 1
    usual = curve.settled.with_less_luck(luck)
    if method == "cortes":
        test, train = fit_two_lines(curve)
        spread = spread_around(test, *fit_with_prior(usual), curve.resolution)
    else:
        test, spread = fit_with_prior(usual)
        train = fit_training_curve(usual, test.asymptote)
    # The further noise is itself measured on few groups or rows, so it keeps its heavy tails.
    further = np.sqrt(luck**2 - 1) * curve.test_set_noise / curve.scale
    spread = spread._replace(test_set=np.hypot(spread.test_set, further))
    timed = np.isfinite(seconds).any(axis=1)
    fit_time = fit_times_law(curve.sizes[timed], seconds[timed]) if timed.any() else None
    return Forecast(method, curve, test, train, spread, fit_time)


def bend_to(law: Forecast, size: float, error: float) -> Forecast:
    """The nearest law that forecasts ``error`` at ``size``.

    A far size moves the asymptote, and a near one moves the level at the last size measured.
    """
    old, curve = law._test, law.observed
    if np.isclose(law.predict_error(size), error, rtol=1e-12, atol=0):
        return law
    octaves = law._octaves(size)
    near = float(2.0 ** (-old.exponent * octaves))
    far = max(1 - near, 0)
    step = (error - old.at(octaves)) / (near**2 + far**2)
    asymptote = float(np.clip(old.asymptote + far * step, 0, curve.metric.worst_error))
    excess = (error - asymptote) / near if near > 1e-9 else old.at(0) - asymptote
    test = Coefficients(asymptote, excess, old.exponent)
    spread = spread_around(test, old, law._spread, curve.resolution)
    train = fit_training_curve(curve.settled, asymptote)
    return replace(law, _test=test, _train=train, _spread=spread)


def _by_size(name: str, values: Any, sizes: np.ndarray) -> np.ndarray:
    """A table with a row for each distinct size, in order, and NaN where it has no value."""
    if values is None:
        return np.full((len(np.unique(sizes)), 1), np.nan)
    values = values if isinstance(values, list | tuple) else np.atleast_1d(values)
    if len(values) != len(sizes):
        raise ValueError(
            f"{name} must have a row for each of the {len(sizes)} train_sizes, got {len(values)}."
        )
    cells: dict[float, list[float]] = {size: [] for size in np.unique(sizes)}
    for size, row in zip(sizes, values, strict=True):
        cells[size].extend(np.asarray(row, dtype=float).ravel())
    table = np.full((len(cells), max(map(len, cells.values()), default=0)), np.nan)
    for target, row in zip(table, cells.values(), strict=True):
        target[: len(row)] = row
    table[np.isinf(table)] = np.nan
    return table


def _check_direction(curve: ObservedCurve) -> None:
    """Raise if the curves are upside down. A rising test error alone is real, if rare."""
    test, gap = curve.test, curve.train - curve.test
    if not (curve.metric.is_bounded and test[-1] > max(test[0], 0.5)):
        return
    trend = linregress(curve.octaves, test, alternative="greater")
    is_upside_down = trend.pvalue < 0.05 and 1 - test[-1] < 0.95 * (1 - test[0])
    if curve.has_train:
        # The training error would start above the test error, and close in on it.
        noise = np.sqrt(curve.metric.row_variance(test[0]) / curve.sizes[0] / curve.n_repeats[0])
        is_wide = gap.min() > 0 and gap[0] > max(0.2 * (1 - test[0]), 2 * noise)
        is_upside_down = gap[0] > gap[-1] and (is_wide or (is_upside_down and gap.mean() > 0))
    if is_upside_down:
        raise ValueError(
            "These scores get worse with more data, as errors passed as scores do. Pass scores "
            "(1 - error), with train_scores before test_scores. If they are scores, pass "
            "perfect_score=1 to say so."
        )
