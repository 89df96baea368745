"""A fitted power law, and the questions that it answers."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._state import stored
from .fit_time import FitTime
from .gain import Gain
from .least_squares import Coefficients
from .misfit import find_misfit
from .observed import ObservedCurve
from .required_size import SIZES, RequiredSize, first_size, sizes_to_consider
from .spread import Spread, deviate, probability_of, ratio_at
from .target import resolve_target
from .text import PrintsSummary, number, rows


@stored
class Interval(NamedTuple):
    """The two ends of an interval, as a named tuple.

    Attributes
    ----------
    low, high : float or ndarray
        The ends, at each size asked for.
    """

    low: Any
    high: Any


def _tails(confidence_level: float) -> tuple[float, float]:
    if not 0 < confidence_level < 1:
        raise ValueError(f"confidence_level must lie between 0 and 1, got {confidence_level!r}.")
    return (1 - confidence_level) / 2, (1 + confidence_level) / 2


def _checked_sizes(sizes: ArrayLike) -> np.ndarray:
    sizes = np.asarray(sizes, dtype=float)
    if not (sizes >= 1).all():
        raise ValueError(f"sizes must be numbers of rows, 1 or more, got {sizes}.")
    return sizes


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(PrintsSummary):
    """A fitted law with its uncertainty: all of the public ``PowerLaw`` that is arithmetic."""

    method: str
    observed: ObservedCurve
    _test: Coefficients
    _train: Coefficients
    _spread: Spread
    _fit_time: FitTime | None = None

    @property
    def asymptote(self) -> float:
        """The error with unlimited data, ``a``."""
        return float(self._test.asymptote)

    @property
    def amplitude(self) -> float:
        """The test curve's ``b``; negative if the error is expected to rise."""
        return float(self._test.excess * self._largest_size**self.exponent)

    @property
    def exponent(self) -> float:
        """The test curve's rate of convergence, ``alpha``."""
        return float(self._test.exponent)

    @property
    def train_amplitude(self) -> float:
        """``c`` in ``training error = a - c / n**beta``."""
        return float(-self._train.excess * self._largest_size**self.train_exponent)

    @property
    def train_exponent(self) -> float:
        """``beta`` in ``training error = a - c / n**beta``."""
        return float(self._train.exponent)

    @cached_property
    def misfit(self) -> str | None:
        """Why the power law fits badly, or None if it fits well."""
        if self.method == "cortes" and not self.observed.train[-3:].any():
            return "the training error is zero, and the paper's method rests on its rise"
        return find_misfit(self.observed, self.predict_error(self.observed.sizes))

    @property
    def fits_well(self) -> bool:
        """Whether the measurements look like a power law."""
        return self.misfit is None

    @property
    def _largest_size(self) -> float:
        return float(self.observed.sizes[-1])

    @property
    def _rows_at_hand(self) -> float:
        return self.observed.n_rows or self._largest_size

    def _octaves(self, sizes: ArrayLike) -> np.ndarray:
        # A finite stand-in for infinity keeps an exponent of 0 from giving NaN.
        return np.minimum(np.log2(_checked_sizes(sizes) / self._largest_size), 1e12)

    def _in_range(self, errors: np.ndarray) -> np.ndarray:
        return np.clip(errors, 0, self.observed.metric.worst_error)

    def predict_error(self, sizes: ArrayLike) -> np.ndarray:
        """Forecast the test error.

        Parameters
        ----------
        sizes : float or array-like
            Training sizes; ``numpy.inf`` gives the asymptote.

        Returns
        -------
        ndarray
            The median forecast at each size.
        """
        return self._in_range(self._test.at(self._octaves(sizes)))

    def predict_train_error(self, sizes: ArrayLike) -> np.ndarray:
        """Forecast the training error.

        Parameters
        ----------
        sizes : float or array-like
            Training sizes.

        Returns
        -------
        ndarray
            The forecast at each size; NaN if no training scores were given.
        """
        return self._in_range(self._train.at(self._octaves(sizes)))

    def _quantile(self, sizes: ArrayLike, probability: float) -> np.ndarray:
        resolution = self.observed.resolution
        ratio = self._spread.ratio(self._octaves(sizes), deviate(probability))
        return self._in_range((self.predict_error(sizes) + resolution) * ratio - resolution)

    @property
    def _vagueness(self) -> float:
        """The part of the 90% interval at the rows at hand that more fits could narrow.

        It is a share of the squared error, so that RMSE and MSE agree.
        """
        scales = self._spread._replace(test_set=0.0).scales(self._octaves(self._rows_at_hand))
        return float(deviate(0.95) * sum(scales) * (2 if self.observed.metric.is_linear else 1))

    def predict_interval(self, sizes: ArrayLike, confidence_level: float = 0.9) -> Interval:
        """Bound the expected test error.

        Parameters
        ----------
        sizes : float or array-like
            Training sizes; ``numpy.inf`` bounds the asymptote.
        confidence_level : float, default=0.9
            The probability that the interval holds the true error.

        Returns
        -------
        low, high : ndarray
            The ends of the interval at each size.
        """
        return Interval(*(self._quantile(sizes, tail) for tail in _tails(confidence_level)))

    def predict_score(self, sizes: ArrayLike) -> np.ndarray:
        """Forecast the test score: :meth:`predict_error` in the scorer's own units.

        Parameters
        ----------
        sizes : float or array-like
            Training sizes.

        Returns
        -------
        ndarray
            The median forecast at each size.
        """
        return self.observed.metric.flip(self.predict_error(sizes))

    def predict_score_interval(self, sizes: ArrayLike, confidence_level: float = 0.9) -> Interval:
        """Bound the test score: :meth:`predict_interval` in the scorer's own units.

        Parameters
        ----------
        sizes : float or array-like
            Training sizes.
        confidence_level : float, default=0.9
            The probability that the interval holds the true score.

        Returns
        -------
        low, high : ndarray
            The ends of the interval at each size.
        """
        low, high = self.predict_interval(sizes, confidence_level)
        return Interval(self.observed.metric.flip(high), self.observed.metric.flip(low))

    def predict_gain(
        self, size: float, confidence_level: float = 0.9, *, start: float | None = None
    ) -> Gain:
        """Forecast how much the test error falls with more rows.

        The luck of the test set moves the error at both sizes alike, so the gain is known better
        than the two errors are.

        Parameters
        ----------
        size : float
            The training size to go to, with the rows at hand counted in.
        confidence_level : float, default=0.9
            The probability that the interval holds the true gain.
        start : float, default=None
            The training size to come from. By default the rows at hand: those that were passed
            to ``fit``, or the largest size given to :func:`fit_power_law`.

        Returns
        -------
        Gain
            The gain, its interval, and the probability that it is positive. It prints as a
            paragraph.
        """
        start = self._rows_at_hand if start is None else start
        if np.ndim(size) or np.ndim(start):
            raise ValueError(f"size and start must each be one number, got {size!r}, {start!r}.")
        if size < start:
            raise ValueError(
                f"size counts all the rows, so it must be at least the {start:,.0f} to start from; "
                f"got {size!r}. For that many more, pass {start + size:,.0f}."
            )
        before, after = self.predict_error([start, size]).tolist()
        resolution = self.observed.resolution
        ratio = (before + resolution) / (after + resolution)
        scales = self._spread.scales_of_step(self._octaves([start, size]), ratio - 1)
        ends = (after + resolution) * ratio_at(scales, deviate(_tails(confidence_level)))
        high, low = (before - self._in_range(ends - resolution)).tolist()
        probability = float(probability_of(scales, ratio)) if size > start and before else 0.0
        numbers = before - after, low, high, probability, start, size, before, after
        return Gain(*numbers, confidence_level, self.observed.metric)

    def predict_fit_time(self, sizes: ArrayLike) -> np.ndarray:
        """Forecast the time that one fit takes.

        Parameters
        ----------
        sizes : float or array-like
            Training sizes.

        Returns
        -------
        ndarray
            Seconds at each size, on the machine and the threads that measured the curve.
        """
        if self._fit_time is None:
            raise ValueError("No times were measured: pass fit_times to fit_power_law.")
        return self._fit_time.at(_checked_sizes(sizes))

    def _chance_of(self, target_error: float, sizes: np.ndarray) -> np.ndarray:
        """The probability that the error is at most the target, at each size."""
        resolution = self.observed.resolution
        ratio = (target_error + resolution) / (self.predict_error(sizes) + resolution)
        return probability_of(self._spread.scales(self._octaves(sizes)), ratio)

    def required_size(
        self,
        target_error: float | None = None,
        confidence_level: float = 0.9,
        *,
        target_score: float | None = None,
    ) -> RequiredSize:
        """Find how many training rows it takes to reach an error or a score.

        Parameters
        ----------
        target_error : float, default=None
            The test error to reach.
        confidence_level : float, default=0.9
            The probability that the interval holds the true size.
        target_score : float, default=None
            The test score to reach, in place of ``target_error``.

        Returns
        -------
        RequiredSize
            The size, its interval, and the probability that the target can be reached.
            No size is below the smallest one measured.
        """
        target_error = resolve_target(self.observed, target_error, target_score)

        def is_met(probability: float, sizes: np.ndarray) -> np.ndarray:
            # The bounds fan out backwards as well, which is no evidence of an early success.
            was_missed = (sizes < self._largest_size) & (sizes <= last_miss)
            return (self._quantile(sizes, probability) <= target_error) & ~was_missed

        observed = self.observed
        noise = 2 * np.hypot(observed.test_std, observed.test_set_noise)
        last_miss = observed.sizes[observed.test - noise > target_error].max(initial=0)
        lower, upper = _tails(confidence_level)
        low, size, high = (
            first_size(partial(is_met, probability), observed.settled.sizes[0])
            for probability in (lower, 0.5, upper)
        )
        ahead = np.append(SIZES[self._largest_size < SIZES], min(size, self._largest_size))
        reachable = float(self._chance_of(target_error, ahead).max())
        steps = sizes_to_consider(self._rows_at_hand)
        chances = self._chance_of(target_error, steps).clip(0, reachable)
        by_size = dict(zip(steps.tolist(), chances.tolist(), strict=True))
        return RequiredSize(
            target_error, size, low, high, reachable, confidence_level, by_size, observed.metric
        )

    def crossing_size(self, other: "Forecast") -> float:
        """Find the size at which this law and another change places for the last time.

        Parameters
        ----------
        other : PowerLaw
            A law for the same metric.

        Returns
        -------
        float
            The number of rows; NaN if they do not cross above the smallest sizes measured.
        """

        def lead(sizes: np.ndarray) -> np.ndarray:
            return np.sign(self.predict_error(sizes) - other.predict_error(sizes))

        sizes = SIZES[max(self.observed.sizes[0], other.observed.sizes[0]) <= SIZES]
        leads = lead(sizes)
        sizes, leads = sizes[leads != 0], leads[leads != 0]
        changes = np.flatnonzero(np.diff(leads))
        if not changes.size:
            return np.nan
        return first_size(lambda sizes: lead(sizes) == leads[-1], sizes[changes[-1]])

    def _write_forecast(self, size: float) -> str:
        """The error at a size, with its interval."""
        numbers = np.array([self.predict_error(size), *self.predict_interval(size)])
        error, low, high = (number(one, self.observed.test[-1]) for one in numbers)
        return f"{error} (90% interval: {low} to {high})"

    def __str__(self) -> str:
        last = self.observed.test[-1]

        def equation(amplitude: float, exponent: float) -> str:
            if not exponent:
                return number(self.asymptote + amplitude, last)
            sign = "-" if amplitude < 0 else "+"
            a, b = (number(one, last, 4) for one in (self.asymptote, abs(amplitude)))
            return f"{a} {sign} {b} / n^{exponent:.4g}"

        lines = [
            f"metric      : {self.observed.metric.error_name}",
            f"test error  = {equation(self.amplitude, self.exponent)}",
        ]
        if self.observed.has_train:
            lines.append(f"train error = {equation(-self.train_amplitude, self.train_exponent)}")
        lines.append(f"measured    : {number(last)} at {rows(self._largest_size)}")
        if self._rows_at_hand > self._largest_size:
            forecast = self._write_forecast(self._rows_at_hand)
            lines.append(f"forecast    : {forecast} at {rows(self._rows_at_hand)}")
        lines.append(f"asymptote   : {self._write_forecast(np.inf)}")
        if self.misfit:
            lines.append(f"The power law fits badly: {self.misfit}.")
        return "\n".join(lines)
