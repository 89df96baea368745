"""Run a race on the engine: keep to the time budget, and refit the winner."""

import time
import warnings
import zlib
from collections import deque
from itertools import groupby
from typing import Any

import numpy as np

from .._measure.cell import describe_exception
from .._measure.engine import Engine, describe_failures
from .._measure.measurement import Cell, Measurement, MeasurementError
from .._race.race import Race

_MARGIN = 1.25  # a refit that is forecast to overrun by no more than this gets all the rows
_SHORT = 1 / 8  # a share of its time or its rows that a refit can spare


class Scheduler:
    """Carries out a race's plans until ``deadline``, a time on ``time.perf_counter``."""

    def __init__(self, race: Race, engine: Engine, *, refit: bool, deadline: float) -> None:
        self._race, self._engine, self._refit, self._deadline = race, engine, refit, deadline
        self._budget, self._top = self._seconds_left(), race.history.rungs[-1].size

    def run(self) -> tuple[Any, int]:
        """Race, and refit the winner. Return the model, if any, and the rows that it saw."""
        race, engine = self._race, self._engine
        while True:
            self.race()
            try:
                return self.refit(race.winner) if self._refit else (None, 0)
            except Exception as error:  # the next best is better than nothing
                if engine.keeps_exceptions:
                    raise
                cell = Cell(race.names[race.winner], race.costs.n_rows, 0)
                failure = Measurement(cell, failure=describe_exception(error), is_fatal=True)
                engine.measurements.append(failure)
                race.record([failure])

    def race(self) -> None:
        """Measure until no fit is worth its cost, or the time is up."""
        race = self._race
        while (cells := race.plan()) or self._time_winner():
            (self._measure if np.isinf(self._budget) else self._measure_in_time)(cells)
        self._raise_failures(is_over=True)
        if not race.scored.size:
            failures = describe_failures(self._engine.measurements)
            raise MeasurementError(f"Every candidate failed.\n{failures}")

    def _raise_failures(self, *, is_over: bool = False) -> None:
        """If asked to, raise a failure that no fit on more rows can excuse."""
        if not self._engine.keeps_exceptions:
            return
        for mine in self._race.history.measurements:
            largest = max(one.cell.size for one in mine) if is_over and mine else self._top
            for one in (one for measured in mine for one in measured.by_metric):
                if one.failure and (one.is_fatal or one.cell.size >= largest):
                    error = one.exception or MeasurementError(one.failure)
                    error.add_note(f"It came from {one.cell.name}, on {one.cell.size:,} rows.")
                    raise error

    def _seconds_left(self) -> float:
        return self._deadline - time.perf_counter()

    def _seconds(self, cell: Cell) -> float:
        candidate = self._race.index[cell.name]
        return self._race.costs.seconds(candidate, cell.size, cell.n_test, safe=True)

    def _refit_seconds(self) -> float:
        race = self._race
        if not (self._refit and race.scored.size):
            return 0.0
        return race.costs.seconds(race.winner, race.costs.n_rows, safe=True)

    def _measure(self, cells: list[Cell]) -> None:
        race, engine, early = self._race, self._engine, None
        costs = {cell: self._seconds(cell) or 0.01 for cell in cells}
        # Beside the last challengers, an idle worker refits a leader that will probably stay.
        is_last = self._refit and race.scored.size and cells[0].size == self._top
        if is_last and len(cells) % engine.n_workers and np.isinf(self._budget):
            early = race.names[race.winner] if race.chance_of_winner() > 0.5 else None
        # A race's length is not known: guess at another round like this one, and the refit.
        measured = engine.measure(costs, sum(costs.values()) + self._refit_seconds(), early)
        self._limit_refit()
        race.unsettled[:] = False  # the forecasts of time have changed
        race.record(measured)
        self._raise_failures()

    def _limit_refit(self) -> None:
        if self._refit:
            self._race.costs.refit_limit = max(self._seconds_left(), _SHORT / 2 * self._budget)

    def _spare_seconds(self) -> float:
        kept = min((1 + _SHORT) * self._refit_seconds(), (1 - _SHORT) * self._budget)
        return self._seconds_left() - kept

    def _measure_in_time(self, cells: list[Cell]) -> None:
        """Measure in batches, with a look at the clock before each, and skip what would overrun."""
        race, engine = self._race, self._engine
        if not race.scored.size:  # if time runs out, let it be on a fair sample of a grid
            cells = sorted(cells, key=lambda cell: zlib.crc32(cell.name.encode()))
        waiting = deque(list(mine) for _, mine in groupby(cells, lambda cell: cell.name))
        while waiting:
            spare = self._spare_seconds()
            usual = np.median([one.seconds for one in engine.measurements] or np.inf)
            batch, total = list[Cell](), 0.0
            while waiting and (len(batch) < engine.n_workers or total < spare / 4):
                mine = waiting.popleft()
                seconds = sum(self._seconds(cell) or usual for cell in mine)
                # Until one fit has succeeded there is nothing to return, so the budget must give.
                if total + seconds <= spare or not race.scored.size:
                    batch, total = batch + mine, total + seconds / engine.n_workers
                else:
                    race.unsettled[race.index[mine[0].name]] = True
            if batch:
                self._measure(batch)

    def _time_winner(self) -> bool:
        """If the refit is forecast from far away, make a short fit. Tell if that freed time."""
        race, costs, left = self._race, self._race.costs, self._seconds_left()
        if not (self._refit and race.scored.size and race.unsettled[race.winner]):
            return False
        measured = race.history.measurements[race.winner]
        reached = max(one.cell.size for one in measured)
        wanted = int(_SHORT * costs.affordable_size(race.winner, left))
        limit = min(costs.affordable_size(race.winner, left / 3, safe=True), self._top)
        if reached >= min(wanted, limit / 1.5):
            return False
        size = min(max(wanted, 2 * reached), limit)
        cell = Cell(race.names[race.winner], size, 0, measured[0].cell.n_test)
        measured += self._engine.measure({cell: self._seconds(cell)}, left)
        self._limit_refit()
        if has_time := self._spare_seconds() > _SHORT * self._budget:
            race.unsettled[:] = False
        return has_time

    def refit(self, candidate: int) -> tuple[Any, int]:
        """Train a candidate on all the rows, or on as many as there is time for."""
        costs, name = self._race.costs, self._race.names[candidate]
        is_timed = candidate in self._race.scored
        limit = _MARGIN * costs.refit_limit
        if not is_timed or costs.affordable_size(candidate, limit) == costs.n_rows:
            return self._engine.refit(name), costs.n_rows
        size = costs.affordable_size(candidate, costs.refit_limit)
        warnings.warn(
            f"time_budget left too little time to refit {name} on all {costs.n_rows:,} rows, "
            f"so best_estimator_ was trained on {size:,}.",
            stacklevel=2,
        )
        return self._engine.refit(name, size), size
