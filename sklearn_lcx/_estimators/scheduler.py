"""Run a race on the engine: keep the workers busy, and keep to the time budget."""

import time
import warnings
from typing import Any

import numpy as np

from .._measure.cell import describe_exception
from .._measure.engine import Engine, describe_failures
from .._measure.measurement import Cell, Measurement, MeasurementError
from .._race.race import Plan, Race


class Scheduler:
    """Carries out a race's plans until ``deadline``, a time on ``time.perf_counter``."""

    def __init__(self, race: Race, engine: Engine, *, refit: bool, deadline: float) -> None:
        self._race, self._engine, self._refit, self._deadline = race, engine, refit, deadline
        self._budget = deadline - time.perf_counter()
        self._ahead: dict[Cell, Measurement] = {}
        self._kept_for_refit = 0.0
        self._n_recorded = 0

    def run(self) -> tuple[Any, int]:
        """Race, and refit the winner. Return the model, if any, and the rows that it saw."""
        race = self._race
        while True:
            while (plan := race.plan(self._seconds_left())).cells:
                self._measure(plan)
            if not race.candidates:
                failures = describe_failures(self._engine.measurements)
                raise MeasurementError(f"Every candidate failed.\n{failures}")
            if not self._refit:
                return None, 0
            name = race.leader()
            size = self._refit_size(name)
            try:
                return self._engine.refit(name, size), size or race.schedule.n_rows
            except Exception as error:  # the next best is better than nothing
                cell = Cell(name, race.schedule.n_rows, 0)
                failure = Measurement(cell, failure=describe_exception(error), is_fatal=True)
                self._engine.measurements.append(failure)
                race.record([failure])

    def _seconds_left(self) -> float:
        return self._deadline - time.perf_counter() - self._kept_for_refit

    def _may_start(self, cell: Cell) -> bool:
        """Until one fit has succeeded there is nothing to return, so the budget must give."""
        unrecorded = self._engine.measurements[self._n_recorded :]
        has_answer = self._race.candidates or any(one.failure is None for one in unrecorded)
        return not has_answer or self._race.seconds(cell) <= self._seconds_left()

    def _affordable(self, costs: dict[Cell, float]) -> dict[Cell, float]:
        """The first cells, as many as the workers can finish in time: joblib queues ahead."""
        seconds, n_workers = np.array([*costs.values()]), self._engine.n_workers
        longest = np.maximum.accumulate(seconds)
        ends = (seconds.cumsum() - longest) / n_workers + longest
        return dict([*costs.items()][: max((ends <= self._seconds_left()).sum(), 1)])

    def _measure(self, plan: Plan) -> None:
        race, engine = self._race, self._engine
        needed = [cell for cell in plan.cells if cell not in self._ahead]
        costs = {cell: race.seconds(cell) or 0.01 for cell in needed}
        if needed:
            costs = self._affordable(costs)
            costs |= self._fill_idle_workers(costs, plan.likely)
        self._n_recorded = len(engine.measurements)
        has_budget = np.isfinite(self._deadline)
        # A race's length is not known: guess at another round like this one, and the refit.
        later = sum(costs.values()) + sum(map(race.seconds, plan.likely)) + self._kept_for_refit
        measured = engine.measure(costs, later, self._may_start if has_budget else None)

        # Cells measured early stay hidden until asked for, so n_jobs cannot change the result.
        self._ahead |= {one.cell: one for one in measured}
        shown = list(self._ahead) if race.timed else plan.cells
        race.record([self._ahead.pop(cell) for cell in shown if cell in self._ahead])
        if self._refit and race.candidates and (has_budget or engine.progress.enabled):
            refit = race.candidates[race.leader()].fit_time.at(race.schedule.n_rows)
            self._kept_for_refit = min(float(refit), self._budget / 2)

    def _fill_idle_workers(self, costs: dict[Cell, float], likely: list[Cell]) -> dict[Cell, float]:
        """Cells that the race will probably ask for, and that should not delay this round."""
        longest = max(costs.values())
        idle = self._engine.n_workers * longest - sum(costs.values())
        extra = {}
        for cell in likely:
            if idle <= 0:
                break
            if cell not in self._ahead and (cost := self._race.seconds(cell)) <= min(idle, longest):
                extra[cell] = cost
                idle -= cost
        return extra

    def _refit_size(self, name: str) -> int | None:
        """None for all the rows, or else the most that the time left allows."""
        if np.isinf(self._deadline):
            return None
        candidate, schedule = self._race.candidates[name], self._race.schedule
        left = self._deadline - time.perf_counter()
        # Where time is nearly all overhead, fewer rows would cost accuracy and save nothing.
        left = max(left, 1.5 * float(candidate.fit_time.at(candidate.size)), 0.05 * self._budget)
        if candidate.fit_time.at(schedule.n_rows) <= left:
            return None
        sizes = np.geomspace(candidate.size, schedule.capacities[0], 50).round()
        size = int(sizes[candidate.fit_time.at(sizes) <= left].max(initial=candidate.size))
        warnings.warn(
            f"time_budget left too little time to refit {name} on all {schedule.n_rows:,} rows, "
            f"so best_estimator_ was trained on {size:,}.",
            stacklevel=2,
        )
        return size
