"""Measure a problem's candidates as the engine would, without estimators in between."""

from functools import cache

import numpy as np
from problems import Problem, Rows

from sklearn_lcx._forecast.metric import resolve_metric
from sklearn_lcx._measure.influence import influence
from sklearn_lcx._measure.measurement import MIN_TEST_ROWS, Cell, Measurement
from sklearn_lcx._race.schedule import Rung, make_schedule

N_SPLITS = 5
_MOST_ROWS_DRAWN = 100_000
_SECONDS_A_CELL = 1e-3  # that the engine adds


class Simulation:
    """One draw of a problem's rows. A cell's name is its candidate's number."""

    def __init__(
        self, problem: Problem, n_rows: int, rng: np.random.Generator, shared: float = 0.7
    ) -> None:
        self.problem, self.n_rows = problem, n_rows
        self.metric = resolve_metric(problem.scoring, None)
        self.rows = Rows(min(n_rows, _MOST_ROWS_DRAWN), rng, shared)
        self.top = n_rows * (N_SPLITS - 1) // N_SPLITS
        self._seed = rng.integers(2**31)
        self.measure = cache(self._measure)

    def schedule(self) -> list[Rung]:
        return make_schedule(self.n_rows, self.top, 8, [self.top] * N_SPLITS)

    def _measure(self, cell: Cell) -> Measurement:
        problem, candidate, n_drawn = self.problem, int(cell.name), len(self.rows.place)
        seed = hash((self._seed, candidate, cell.size, cell.repeat)) % 2**31
        start = cell.repeat * n_drawn // N_SPLITS
        tested = (start + np.arange(min(cell.n_test, n_drawn))) % n_drawn
        trained = (start - 1 - np.arange(min(cell.size, MIN_TEST_ROWS // 4))) % n_drawn
        losses = problem.losses(candidate, cell.size, seed, self.rows, tested)
        train = problem.train_losses(candidate, cell.size, seed, self.rows, trained)
        seconds = sum(problem.seconds(candidate, cell.size, len(at)) for at in (tested, trained))
        return Measurement(
            cell,
            *self.metric.flip([train.mean(), losses.mean()]),
            float(problem.at(problem.fit_seconds[candidate], cell.size)),
            seconds + _SECONDS_A_CELL * problem.call_seconds.any(),
            len(tested),
            influence(losses),
            problem.is_constant(candidate, cell.size, seed),
        )
