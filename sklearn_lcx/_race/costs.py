"""What a candidate's next rung and its refit cost, in rows or in seconds."""

from typing import Any

import numpy as np

from .._forecast.fit_time import FitTime, fit_times_law
from .._measure.measurement import tabulate
from .history import History

SEARCH_COST = 2.5  # counting rows, a search is taken to cost this many times its leader's fits
TIME_EXPONENT = 1.1, 0.2  # one or two times cannot show it, and most fits are close to linear
_ERROR_EXPONENT = 0.25  # errors usually fall about so fast with the rows


class Costs:
    """Forecasts of costs. ``refit_limit`` is the most seconds that the refit may take."""

    def __init__(self, history: History, n_rows: int, *, timed: bool) -> None:
        self.history, self.n_rows, self.timed, self.refit_limit = history, n_rows, timed, np.inf
        self._fit_times: dict[tuple[int, int], FitTime] = {}

    def _fit_seconds(self, candidate: int, sizes: Any, safe: bool) -> np.ndarray:
        """``safe`` does not count on any of the time being a fixed overhead."""
        measured = self.history.measurements[candidate]
        if (key := (candidate, len(measured))) not in self._fit_times:
            timed, seconds = tabulate(measured, ["fit_time"])
            self._fit_times[key] = fit_times_law(timed, seconds, TIME_EXPONENT)
        law = self._fit_times[key]
        return np.maximum(law.at(sizes), safe * law.at(law.size) * sizes / law.size)

    def seconds(self, candidate: int, size: float, n_test: float = 0, safe: bool = False) -> float:
        """The time to fit and score; 0 if no fit has been timed."""
        if self.history.last[candidate] < 0:
            return 0.0
        latest = [one for one in self.history.measurements[candidate] if not one.failure][-1]
        # Kernel machines and neighbours predict more slowly as they grow; linear models do not.
        scoring = latest.score_time * n_test / latest.n_test * (size / latest.cell.size) ** 0.5
        return float(self._fit_seconds(candidate, size, safe) + scoring)

    def fold_seconds(self, candidate: int, winner: int) -> float:
        """A low estimate of the time that one of five folds takes.

        A small fit may be mostly overhead, so it is taken to grow no faster than the winner's did.
        """
        fold = 0.8 * self.n_rows, 0.2 * self.n_rows
        small = self.history.sizes[self.history.last[candidate]], fold[1]
        growth = self.seconds(winner, *fold) / self.seconds(winner, *small)
        return min(self.seconds(candidate, *fold), growth * self.seconds(candidate, *small))

    def affordable_size(self, candidate: int, seconds: float, safe: bool = False) -> int:
        """The most rows that can be fitted in some time, or in little more than its last fit."""
        sizes = np.geomspace(self.history.sizes[self.history.last[candidate]], self.n_rows, 200)
        times = self._fit_seconds(candidate, sizes, safe)
        return round(sizes[times <= max(seconds, 1.5 * times[0])].max())

    def _totals(self, candidates: np.ndarray) -> np.ndarray:
        """The seconds that the search takes if it ends now, with each candidate as the winner."""
        spent = sum(one.seconds for mine in self.history.measurements for one in mine)
        return spent + np.array([self.seconds(one, self.n_rows) for one in candidates])

    def relative(self, candidates: np.ndarray, leader: int) -> np.ndarray:
        """The log of the factor by which each one's next rung makes the search costlier."""
        rungs, n_tried = self.history.rungs, self.history.n_tried[candidates]
        following = zip(candidates, (rungs[min(k, len(rungs) - 1)] for k in n_tried), strict=True)
        if self.timed:
            costs = [len(r.repeats) * self.seconds(one, r.size, r.n_test) for one, r in following]
            return np.log1p(costs / self._totals(candidates[[leader]]))
        # The real total would let a loser change the price for the others.
        own = self.n_rows + sum(len(r.repeats) * r.size for r in rungs[: n_tried[leader]])
        return np.log1p([len(r.repeats) * r.size / (SEARCH_COST * own) for _, r in following])

    def penalty(self, candidates: np.ndarray, leader: int, tol: float) -> np.ndarray:
        """The share of its error that being slower than the leader adds to each candidate."""
        penalty = tol * np.log(self._totals(candidates)) if self.timed else 0.0 * candidates
        if np.isfinite(self.refit_limit):  # a refit on fewer rows makes a worse model
            sizes = [self.affordable_size(one, self.refit_limit, safe=True) for one in candidates]
            penalty -= _ERROR_EXPONENT * np.log(sizes)
        return penalty - penalty[leader]
