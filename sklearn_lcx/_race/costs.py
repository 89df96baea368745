"""What a candidate's next rung and its refit cost, in rows or in seconds."""

import numpy as np

from .._forecast.fit_time import FitTime, fit_times_law
from .._measure.measurement import tabulate
from .history import History

SEARCH_COST = 2.5  # counting rows, a search is taken to cost this many times its leader's fits
TIME_EXPONENT = 1.1, 0.2  # one or two times cannot show it, and most fits are close to linear
_USUAL_EXPONENT = 0.25  # of an error's fall with the rows


class Costs:
    """Forecasts of costs. ``refit_limit`` is the most seconds that the refit may take."""

    def __init__(self, history: History, n_rows: int, *, timed: bool) -> None:
        self._history, self._n_rows, self._timed = history, n_rows, timed
        self._fit_times: dict[tuple[int, int], FitTime] = {}
        self.refit_limit = np.inf

    def fit_time(self, candidate: int) -> FitTime:
        """How the time of a candidate's fits grows. One of them must have succeeded."""
        measured = self._history.measurements[candidate]
        if (key := (candidate, len(measured))) not in self._fit_times:
            self._fit_times[key] = fit_times_law(*tabulate(measured, ["fit_time"]), TIME_EXPONENT)
        return self._fit_times[key]

    def seconds(self, candidate: int, size: float, n_test: float = 0) -> float:
        """The time to fit and score; 0 if no fit has been timed."""
        if self._history.last[candidate] < 0:
            return 0.0
        latest = [one for one in self._history.measurements[candidate] if not one.failure][-1]
        # Kernel machines and neighbours predict more slowly as they grow; linear models do not.
        scoring = latest.score_time * n_test / latest.n_test * (size / latest.cell.size) ** 0.5
        return float(self.fit_time(candidate).at(size) + scoring)

    def affordable_size(self, candidate: int, seconds: float) -> int:
        """The most rows that can be fitted in some time, but no fewer than have been."""
        fit_time = self.fit_time(candidate)
        sizes = np.geomspace(fit_time.size, self._n_rows, 200).round()
        # Where time is nearly all overhead, fewer rows would cost accuracy and save nothing.
        seconds = max(seconds, 1.5 * float(fit_time.at(fit_time.size)))
        return int(sizes[fit_time.at(sizes) <= seconds].max())

    def grid_search_seconds(self) -> float:
        """The time that one worker would take to cross-validate every candidate on five folds."""
        fold = 0.8 * self._n_rows, 0.2 * self._n_rows
        return sum(5 * self.seconds(one, *fold) for one in range(len(self._history.last)))

    def _total_seconds(self, candidates: np.ndarray) -> np.ndarray:
        """What the search takes if it ends now, with each candidate as the winner."""
        spent = sum(one.seconds for mine in self._history.measurements for one in mine)
        return spent + np.array([self.seconds(one, self._n_rows) for one in candidates])

    def relative(self, candidates: np.ndarray, leader: int) -> np.ndarray:
        """The log of the factor by which each one's next rung makes the search costlier."""
        history = self._history
        following = np.minimum(history.n_tried[candidates], len(history.rungs) - 1)
        n_fits = np.array([len(rung.repeats) for rung in history.rungs])
        if self._timed:
            rungs = [history.rungs[k] for k in following]
            each = [
                self.seconds(c, r.size, r.n_test) for c, r in zip(candidates, rungs, strict=True)
            ]
            return np.log1p(n_fits[following] * each / self._total_seconds(candidates[[leader]]))
        # The real total would let a loser change the price for the others.
        rows = n_fits * history.sizes
        total = SEARCH_COST * (rows[: history.n_tried[candidates[leader]]].sum() + self._n_rows)
        return np.log1p(rows[following] / total)

    def penalty(self, candidates: np.ndarray, tol: float) -> np.ndarray:
        """What counts against a slow candidate, as a share of its error.

        A timed race gives a tie to the cheaper, and a refit on fewer rows makes a worse model.
        """
        penalty = np.zeros(len(candidates))
        if self._timed:
            penalty += tol * np.log(self._total_seconds(candidates))
        if np.isfinite(self.refit_limit):
            sizes = [self.affordable_size(one, self.refit_limit) for one in candidates]
            penalty -= _USUAL_EXPONENT * np.log(sizes)
        return penalty
