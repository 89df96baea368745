"""One candidate in a race: what was measured, what is believed, and what could come next."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._forecast.fit import observe
from .._forecast.fit_time import FitTime, fit_times_law
from .._forecast.forecaster import fit_training_curve, fit_with_prior
from .._forecast.law import Forecast
from .._forecast.metric import Metric
from .._measure.measurement import Cell, Measurement, tabulate
from .schedule import Schedule

_SCORING_SHARE = 0.3  # of the time of a fit, where time is what counts
_N_OPTIONS = 4  # another repeat, or one, two or three doublings more
_FAILURES_TOLERATED = 3  # where there is no larger size to move on to

# A gain beyond the rows at hand is credited in two legs: up to 16 times the rows, and from there
# on. It earns half its value at this many times its own doubt, so only a nearly exact law earns
# the second leg.
_LEG_ENDS, _EVIDENCE_NEEDED = np.array([16, np.inf]), np.array([1.3, 10])
_CAUTION = 0.25  # share of the doubt, up to the rows at hand, that counts against a candidate


def open_cells(name: str, measurements: Sequence[Measurement], schedule: Schedule) -> list[Cell]:
    """The next cell at each size from the candidate's largest on, leaving failures behind."""
    if any(one.is_fatal for one in measurements):
        return []
    tried = {(one.cell.size, one.cell.repeat) for one in measurements}
    failures = Counter(one.cell.size for one in measurements if one.failure)
    reached = max((one.cell.size for one in measurements if not one.failure), default=0)
    cells = []
    for size in schedule.sizes:
        tolerated = _FAILURES_TOLERATED if size in (reached, schedule.top) else 1
        if size >= reached and failures[size] < tolerated:
            untried = (repeat for repeat in schedule.repeats(size) if (size, repeat) not in tried)
            if (repeat := next(untried, None)) is not None:
                cells.append(schedule.cell(name, size, repeat))
    return cells[:_N_OPTIONS]


def _seconds_per_row(measurement: Measurement) -> float:
    return (measurement.score_time + 1e-9) / measurement.n_test


def _scoring_exponent(succeeded: Sequence[Measurement], latest: Measurement) -> float:
    """How the time to predict a row grows with the training size: 1 for a kernel machine."""
    smaller = [one for one in succeeded if one.cell.size < latest.cell.size]
    if not smaller:
        return 0.5
    before = max(smaller, key=lambda one: one.cell.size)
    growth = np.log(_seconds_per_row(latest) / _seconds_per_row(before))
    return float(np.clip(growth / np.log(latest.cell.size / before.cell.size), 0, 1))


class Outlook(NamedTuple):
    """A candidate's error at the target size.

    ``ranked`` counts what is known today, and ``hoped`` what would count if the forecast were
    borne out on all the rows. ``drift`` is the unit of the doubt that measuring can remove.
    """

    ranked: float
    hoped: float
    drift: float


class Candidate:
    """What a candidate's measurements say. At least one of them must have succeeded."""

    def __init__(
        self, measurements: Sequence[Measurement], schedule: Schedule, metric: Metric, target: float
    ) -> None:
        fields = ("train_score", "test_score", "fit_time", "n_test")
        sizes, train, test, self._fit_times, n_test = tabulate(measurements, fields)
        self._schedule = schedule
        self.size = int(sizes[-1])
        self.n_tested = float(np.nansum(n_test[-1]))
        self.curve = observe(sizes, train, test, min(self.n_tested, schedule.n_rows), metric)
        self._law, self.spread = fit_with_prior(self.curve)
        self.is_early = self.size <= schedule.n_rows / 16
        self.outlook = self.outlook_at(target)
        succeeded = [one for one in measurements if not one.failure]
        self.latest = max(succeeded, key=lambda one: (one.cell.size, -one.cell.repeat))

        self._scoring_exponent = _scoring_exponent(succeeded, self.latest)
        self.options = open_cells(self.latest.cell.name, measurements, schedule)
        if schedule.timed:
            self.options = [*map(self._with_affordable_test_set, self.options)]
        self.option_sizes, self.option_n_test = np.zeros((2, _N_OPTIONS))
        self.option_sizes[: len(self.options)] = [cell.size for cell in self.options]
        self.option_n_test[: len(self.options)] = [cell.n_test for cell in self.options]
        self.option_drift = self._drift(self.option_sizes.clip(self.size))

        losses = self.latest.row_losses
        self.row_losses = None if losses is None else losses.astype(float) * self.curve.test[-1]

    def _error(self, sizes: np.ndarray | float) -> np.ndarray:
        return self._law.at(np.log2(sizes / self.size)).clip(0, self.curve.metric.worst_error)

    def _drift(self, sizes: np.ndarray | float) -> np.ndarray:
        progress = self.spread.progress(np.log2(sizes / self.size))
        return progress * (self._error(sizes) + self.curve.resolution)

    def outlook_at(self, target: float) -> Outlook:
        """Credit the forecast as far as it can be checked, or stands out from its own doubt.

        The lowest raw forecast of far-off errors is usually just the most optimistic mistake.
        """
        n_rows, width = self._schedule.n_rows, self.spread.below + self.spread.above
        sizes = np.minimum(n_rows * np.append(1, _LEG_ENDS), target)
        errors = self._error(sizes)
        gains = -np.diff(errors)
        level = (errors[0] + errors[1:]) / 2 + self.curve.resolution

        def credited(measured_to: float) -> float:
            doubt = width * level * self.spread.progress(np.log2(sizes[1:] / measured_to))
            weakness = _EVIDENCE_NEEDED * doubt / (np.abs(gains) + 1e-9 * level)
            return float(errors[0] - (gains / (1 + weakness**4)).sum())

        checkable, drift = self._drift(np.minimum([n_rows, 2 * n_rows], target))
        ranked = credited(self.size) + _CAUTION * width * checkable
        return Outlook(float(ranked), credited(self._schedule.top), float(drift))

    @cached_property
    def law(self) -> Forecast:
        """The candidate's power law."""
        train = fit_training_curve(self.curve, self._law.asymptote)
        return Forecast("prior", self.curve, self._law, train, self.spread, self.fit_time)

    @cached_property
    def fit_time(self) -> FitTime:
        """How the time of its fits grows."""
        return fit_times_law(self.curve.sizes, self._fit_times)

    def seconds(self, sizes: np.ndarray | float, n_test: np.ndarray | float) -> np.ndarray:
        """Forecast the time to fit and score. Some models predict more slowly as they grow."""
        growth = (sizes / self.size) ** self._scoring_exponent
        return self.fit_time.at(sizes) + _seconds_per_row(self.latest) * n_test * growth

    def _with_affordable_test_set(self, cell: Cell) -> Cell:
        """Test on as many rows as can be scored in a fraction of the fit's time."""
        fit = self.seconds(cell.size, 0)
        n_test = _SCORING_SHARE * fit / max(self.seconds(cell.size, 1) - fit, 1e-12)
        return self._schedule.cell(cell.name, cell.size, cell.repeat, max(n_test, cell.n_test / 4))

    @cached_property
    def option_seconds(self) -> np.ndarray:
        """The time that each option would take."""
        return self.seconds(self.option_sizes.clip(1), self.option_n_test)
