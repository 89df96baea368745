"""Run a race on the engine: keep to the time budget, and refit the winner."""

import heapq
import time
import warnings
import zlib
from collections import deque
from collections.abc import Iterable
from itertools import groupby
from typing import Any

import numpy as np

from .._measure.cell import describe_exception
from .._measure.engine import Engine, describe_failures
from .._measure.measurement import Cell, Measurement, MeasurementError
from .._race.race import Race

_MOST_FOR_REFIT = 0.9  # of the budget: the rest is for making a choice at all
_MARGIN = 1.25  # a forecast of time may be this far out, either way
_SHORT = 0.1  # of the time left, and of the rows that it allows
_OVERRUN = 0.05  # of the budget: a refit that takes no longer gets all the rows in any case


def _makespan(seconds: Iterable[float], n_workers: int) -> float:
    """The time that the workers take over some jobs, the longest first."""
    loads = [0.0] * n_workers
    for job in sorted(seconds, reverse=True):
        heapq.heapreplace(loads, loads[0] + job)
    return max(loads)


class Scheduler:
    """Carries out a race's plans until ``deadline``, a time on ``time.perf_counter``."""

    def __init__(self, race: Race, engine: Engine, *, refit: bool, deadline: float) -> None:
        self._race, self._engine, self._refit, self._deadline = race, engine, refit, deadline
        self._budget = deadline - time.perf_counter()
        self._refitted_early: str | None = None

    def run(self) -> tuple[Any, int]:
        """Race, and refit the winner. Return the model, if any, and the rows that it saw."""
        race = self._race
        while True:
            while cells := self._plan():
                (self._measure if np.isinf(self._budget) else self._measure_in_time)(cells)
            if self._time_winner():
                continue
            if not race.has_score:
                failures = describe_failures(self._engine.measurements)
                raise MeasurementError(f"Every candidate failed.\n{failures}")
            if not self._refit:
                return None, 0
            name = race.names[race.winner]
            try:
                return self._refit_winner(name)
            except Exception as error:  # the next best is better than nothing
                cell = Cell(name, race.n_rows, 0)
                failure = Measurement(cell, failure=describe_exception(error), is_fatal=True)
                self._engine.measurements.append(failure)
                race.record([failure])

    def _plan(self) -> list[Cell]:
        if self._refit and np.isfinite(self._budget):
            left = self._deadline - time.perf_counter()
            self._race.limit_refit(max(left, _OVERRUN * self._budget))
        return self._race.plan()

    def _seconds(self, cell: Cell) -> float:
        return self._race.costs.seconds(self._race.index[cell.name], cell.size, cell.n_test)

    def _refit_seconds(self) -> float:
        race = self._race
        return race.costs.seconds(race.winner, race.n_rows) if self._refit and race.has_score else 0

    def _measure(self, cells: list[Cell]) -> None:
        engine = self._engine
        if engine.n_workers == 1 and not engine.progress.enabled:  # nothing needs the times
            self._race.record(engine.measure(dict.fromkeys(cells, 1.0)))
            return
        costs = {cell: self._seconds(cell) or 0.01 for cell in cells}
        # A race's length is not known: guess at another round like this one, and the refit.
        later = sum(costs.values()) + self._refit_seconds()
        self._race.record(engine.measure(costs, later, refit=self._early_refit(costs)))

    def _early_refit(self, costs: dict[Cell, float]) -> str | None:
        """The leader, if refitting it beside the last challengers is expected to save time."""
        race, n_workers, refit = self._race, self._engine.n_workers, self._refit_seconds()
        is_last = next(iter(costs)).size == race.history.sizes[-1]
        if not (refit and is_last and n_workers > 1 and refit <= race.costs.refit_limit):
            return None
        if (name := race.names[race.winner]) == self._refitted_early:
            return None
        delay = _makespan([refit, *costs.values()], n_workers) - _makespan(
            costs.values(), n_workers
        )
        if delay >= race.chance_of_winner() * refit:
            return None
        self._refitted_early = name
        return name

    def _measure_in_time(self, cells: list[Cell]) -> None:
        """Measure in batches, with a look at the clock before each, and skip what would overrun."""
        race, engine = self._race, self._engine
        if not race.has_score:  # if time runs out, let it be on a fair sample of a grid
            cells = sorted(cells, key=lambda cell: zlib.crc32(cell.name.encode()))
        waiting = deque(list(mine) for _, mine in groupby(cells, lambda cell: cell.name))
        while waiting:
            spare = self._deadline - time.perf_counter()
            spare -= min(self._refit_seconds(), _MOST_FOR_REFIT * self._budget)
            usual = np.median([one.seconds for one in engine.measurements] or np.inf)
            batch: list[Cell] = []
            total = 0.0
            while waiting and (len(batch) < engine.n_workers or total < spare / 4):
                mine = waiting.popleft()
                candidate = race.index[mine[0].name]
                seconds = _MARGIN * sum(self._seconds(cell) or usual for cell in mine)
                # Until one fit has succeeded there is nothing to return, so the budget must give.
                if not race.has_score or total + seconds <= spare:
                    batch += mine
                    total += seconds / engine.n_workers
                else:
                    race.unsettled[candidate] = True
            if batch:
                self._measure(batch)
                race.unsettled[:] = False  # the forecasts of time have changed

    def _time_winner(self) -> bool:
        """Make a short fit, if time ran out so early that the refit is forecast from far away."""
        race, left = self._race, self._deadline - time.perf_counter()
        if not (self._refit and race.has_score and race.unsettled[race.winner]):
            return False
        winner = race.winner
        measured = race.history.measurements[winner]
        reached = max(one.cell.size for one in measured)
        size = min(race.costs.affordable_size(winner, left * _SHORT), race.history.sizes[-1])
        if not reached < min(size, _SHORT * race.costs.affordable_size(winner, left)):
            return False
        cell = Cell(race.names[winner], int(size), 0, measured[0].cell.n_test)
        measured += self._engine.measure({cell: self._seconds(cell)}, left)
        race.unsettled[:] = False
        return True

    def _refit_winner(self, name: str) -> tuple[Any, int]:
        race, size = self._race, self._race.n_rows
        if self._refit_seconds() > _MARGIN * race.costs.refit_limit:
            size = race.costs.affordable_size(race.winner, race.costs.refit_limit)
        if size == race.n_rows:
            return self._engine.refit(name), size
        warnings.warn(
            f"time_budget left too little time to refit {name} on all {race.n_rows:,} rows, "
            f"so best_estimator_ was trained on {size:,}.",
            stacklevel=2,
        )
        return self._engine.refit(name, size), size
