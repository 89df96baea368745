"""The race: given measurements, it says what to measure next. It knows no estimators."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from .._forecast.fit import MIN_SIZES
from .._forecast.metric import Metric
from .._measure.measurement import Cell, Measurement
from .candidate import Candidate, open_cells
from .posterior import Posterior, column, fold_difficulty
from .schedule import Schedule

_TOL_IN_POINTS, _RELATIVE_TOL = 0.001, 0.005
_LATEST_START = 8  # a constant model is given up at about 1/8 of the rows
_BATCH_SHARE = 0.3  # of the best option's value for cost
_CHEAP_SECONDS = 2.0  # to cross-validate one candidate
# The going rate: spending as much again as the search has cost must remove this many times tol.
_PRICE_OF_ROWS, _PRICE_OF_TIME, _DISCOUNT_ON_SMALL_DATA = 4.5, 3.0, 0.1


class Plan(NamedTuple):
    """Cells to measure now, and cells that are likely to follow."""

    cells: list[Cell]
    likely: list[Cell]


class Race:
    """Measures whatever removes the most expected regret for its cost.

    Nothing depends on the order of the names or of the measurements and, unless ``timed`` or
    given a limit in seconds, nothing depends on the clock.
    """

    def __init__(
        self,
        names: Iterable[str],
        schedule: Schedule,
        metric_of: Callable[[Any], Metric],
        *,
        target: float,
        tol: float | None,
    ) -> None:
        self.schedule, self.target, self._tol, self.timed = schedule, target, tol, schedule.timed
        self._metric_of = metric_of
        self._score_range: list[float] = []
        self.metric: Metric = metric_of([])
        self.measurements: dict[str, list[Measurement]] = {name: [] for name in sorted(names)}
        self.candidates: dict[str, Candidate] = {}
        self.unsettled: set[str] = set()
        self._spent = 0.0
        self._has_cross_validated = False

    def record(self, measurements: Iterable[Measurement]) -> None:
        """Take in new measurements."""
        changed, scores = set(), self._score_range
        for one in sorted(measurements, key=lambda one: one.cell):
            self.measurements[one.cell.name].append(one)
            self._spent += one.seconds if self.timed else float(self.schedule.work(one.cell.size))
            scores += [score for score in (one.train_score, one.test_score) if np.isfinite(score)]
            changed.add(one.cell.name)
        self._score_range = [min(scores), max(scores)] if scores else []
        if (metric := self._metric_of(self._score_range)) != self.metric:
            self.metric, changed = metric, changed | set(self.candidates)
        for name in changed:
            mine = self.measurements[name]
            if any(one.is_fatal for one in mine) or all(one.failure for one in mine):
                self.candidates.pop(name, None)
            else:
                self.candidates[name] = Candidate(mine, self.schedule, self.metric, self.target)
        self.candidates = dict(sorted(self.candidates.items()))

    def seconds(self, cell: Cell) -> float:
        """Forecast the time that a cell takes; 0 if its candidate was never timed."""
        candidate = self.candidates.get(cell.name)
        return float(candidate.seconds(cell.size, cell.n_test)) if candidate else 0.0

    def tol(self) -> float:
        """The difference in error that counts as a tie."""
        if self._tol is not None:
            return self._tol
        if self.metric.is_bounded:
            return _TOL_IN_POINTS
        return _RELATIVE_TOL * min(candidate.curve.scale for candidate in self.candidates.values())

    def _total_costs(self) -> np.ndarray:
        """What the whole search costs if it ends now, with each candidate's refit."""
        candidates, n_rows = list(self.candidates.values()), self.schedule.n_rows
        if self.timed:
            return self._spent + column(candidates, lambda c: c.fit_time.at(n_rows))
        return self._spent + np.full(len(candidates), self.schedule.work(n_rows))

    def _on_equal_terms(self, read: Callable[[Candidate], float]) -> np.ndarray:
        """Errors freed of their folds' luck, plus a handicap that gives a tie to the cheaper."""
        candidates, costs = list(self.candidates.values()), self._total_costs()
        handicap = self.tol() * np.log(costs / costs.min())
        return column(candidates, read) / fold_difficulty(candidates) + handicap

    def ranking_errors(self, target: float) -> np.ndarray:
        """The number that ranks each candidate at a size."""
        return self._on_equal_terms(lambda candidate: candidate.outlook_at(target).ranked)

    def leader(self) -> str:
        """The candidate that wins if the race ends now."""
        return list(self.candidates)[self._on_equal_terms(lambda c: c.outlook.ranked).argmin()]

    def grid_search_seconds(self, n_workers: int, *, refit: bool) -> float:
        """Forecast the time of a 5-fold search over the same candidates."""
        n_rows = self.schedule.n_rows
        folds = sum(5 * c.seconds(0.8 * n_rows, 0.2 * n_rows) for c in self.candidates.values())
        return float(folds / n_workers + refit * self.candidates[self.leader()].fit_time.at(n_rows))

    def plan(self, seconds_left: float = np.inf) -> Plan:
        """What to measure next. The race is over when the plan has no cells."""
        for stage in (self._opening, self._cross_validation):
            if cells := stage(seconds_left):
                return Plan(cells, [])
        self.unsettled = set()
        plan = self._best_buys(seconds_left) if len(self.candidates) > 1 else Plan([], [])
        return plan if plan.cells else Plan(self._confirmation(seconds_left), [])

    def _confirmation(self, seconds_left: float) -> list[Cell]:
        """Nobody wins on one lucky fit: the winner has a curve."""
        candidate = self.candidates[self.leader()] if self.candidates else None
        if candidate is None or len(candidate.curve.sizes) >= MIN_SIZES:
            return []
        larger = [cell for cell in candidate.options if cell.size > candidate.size]
        return [cell for cell in larger[:1] if self.seconds(cell) <= seconds_left]

    def _opening(self, seconds_left: float) -> list[Cell]:
        """A first cell for each candidate. One that fails, or has not begun to learn, climbs."""
        cells = []
        for name, mine in self.measurements.items():
            last = max((one.cell.size for one in mine), default=0)
            if (candidate := self.candidates.get(name)) is None:
                options = open_cells(name, mine, self.schedule)
                cells += [cell for cell in options if cell.size >= last][:1]
            elif candidate.latest.is_constant:
                limit = self.schedule.n_rows / _LATEST_START
                cells += [cell for cell in candidate.options if 3 * last < cell.size <= limit][:1]
        if np.isinf(seconds_left) or not self.candidates:
            return cells
        return [cell for cell in cells if self.seconds(cell) <= seconds_left]

    def _cross_validation(self, seconds_left: float) -> list[Cell]:
        """On small data, measure everything that the clock, if it counts, finds cheap."""
        if self._has_cross_validated or not self.schedule.is_small:
            return []
        self._has_cross_validated = True
        limit = seconds_left / (2 * max(len(self.candidates), 1))
        limit = min(limit, _CHEAP_SECONDS) if self.timed else limit
        cells = []
        for name in self.candidates:
            tried = {one.cell for one in self.measurements[name]}
            mine = [cell for cell in self.schedule.cross_validation(name) if cell not in tried]
            if np.isinf(limit) or sum(map(self.seconds, mine)) <= limit:
                cells += mine
        return cells

    def _best_buys(self, seconds_left: float) -> Plan:
        candidates = list(self.candidates.values())
        posterior = Posterior(
            candidates, self._on_equal_terms(lambda candidate: candidate.outlook.hoped)
        )
        if posterior.expected_regret() < self.tol():
            return Plan([], [])

        price = _PRICE_OF_TIME if self.timed else _PRICE_OF_ROWS
        price *= _DISCOUNT_ON_SMALL_DATA if self.schedule.is_small else 1
        price *= self.tol() / self._total_costs()[posterior.leader]
        needs_clock = self.timed or np.isfinite(seconds_left)
        seconds = column(candidates, lambda c: c.option_seconds) if needs_clock else np.zeros(1)
        work = self.schedule.work(column(candidates, lambda c: c.option_sizes))
        worth = posterior.option_values() / (seconds if self.timed else work)
        wanted = worth.max(axis=1) > price
        self.unsettled = {name for name, yes in zip(self.candidates, wanted, strict=True) if yes}

        worth = np.where(seconds <= seconds_left, worth, 0)
        best, choice = worth.max(axis=1), worth.argmax(axis=1)
        order = [k for k in np.argsort(-best, kind="stable") if best[k] > price]
        cells = [candidates[k].options[choice[k]] for k in order]
        n_now = int((best[order] >= _BATCH_SHARE * best.max()).sum())
        return Plan(cells[:n_now], cells[n_now:])
