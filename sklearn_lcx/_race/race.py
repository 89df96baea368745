"""The race: given measurements, it says what to measure next. It knows no estimators."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from .._forecast.metric import Metric
from .._forecast.spread import expected_excess
from .._measure.measurement import Cell, Measurement
from .costs import Costs
from .features import describe
from .history import History
from .posterior import Posterior

# The default tol: in points, at most a share of the error, and a share for any other units.
TOL_IN_POINTS, TOL_NEAR_ZERO, TOL_WITHOUT_UNITS = 0.001, 0.03, 0.005
MANY_ROWS = 30_000  # beyond these, finer differences can be told, and the default tol shrinks
PRICE = 6  # a rung that makes the search e times as costly must promise this many times tol
LARGEST_PROMISE = 0.1  # of the error, or the noise if larger: a rung seldom shows far surprises
CROWDING = 0.5  # the k-th best promise counts k ** -CROWDING, since only one challenger can win
MISTAKES = 100  # that a rung's test rows should hold, at the leader's error so far
AHEAD = 0.1  # added to k for each that has gone further, or the rest would follow one by one


@dataclass
class Race:
    """Moves a candidate to its next rung while the expected improvement is worth the cost.

    Candidates are numbers, in the order of ``names``. Those that have a score are ``scored``,
    and ``posterior`` and ``penalty`` put each of them beside the leader.
    """

    names: list[str]
    history: History
    costs: Costs
    metric_of: Callable[[Any], Metric]
    target: float
    tol: float | None

    def __post_init__(self) -> None:
        self.index = {name: k for k, name in enumerate(self.names)}
        self.unsettled = np.zeros(len(self.names), bool)  # stopped by the clock, not by choice
        self.scored, self.winner = np.zeros(0, int), -1
        self._score_range, self._usable_splits = np.zeros(0), set[int]()

    def _judge_failure(self, one: Measurement) -> Measurement:
        """At the top size a failure is the candidate's own, unless every fit on its split fails."""
        _, size, split, *_ = one.cell
        is_final = size >= self.history.sizes[-1] and split in self._usable_splits
        return replace(one, is_fatal=True) if one.failure and is_final else one

    def record(self, measurements: Iterable[Measurement]) -> None:
        """Take in the next rung of some candidates, in any order."""
        ordered = sorted(measurements, key=lambda one: one.cell)
        self._usable_splits |= {one.cell.repeat for one in ordered if not one.failure}
        for name, mine in groupby(map(self._judge_failure, ordered), lambda one: one.cell.name):
            self.history.add(self.index[name], list(mine))
        self.scored = np.flatnonzero(self.history.last >= 0)
        if self.scored.size:
            scores = np.append(self._score_range, [(m.train_score, m.test_score) for m in ordered])
            self._score_range = np.array([np.nanmin(scores), np.nanmax(scores)])
            self.metric = self.metric_of(self._score_range)
            self._compare()

    def _relative_tol(self, error: float) -> float:
        if self.tol is not None:
            return self.tol / error
        has_points = self.metric.is_bounded or self.metric.name == "r2"
        tol = min(TOL_IN_POINTS / error, TOL_NEAR_ZERO) if has_points else TOL_WITHOUT_UNITS
        return tol * min(MANY_ROWS / self.costs.n_rows, 1) ** (1 / 3)

    def _compare(self) -> None:
        """Hand the lead to whoever is expected to beat the leader by most, until nobody is."""
        history, scored, tried = self.history, self.scored, set()
        errors = self.metric.flip(history.test[scored, history.last[scored]]).clip(0)
        best = np.lexsort([errors, scored != self.winner])[0]
        while best not in tried:
            tried.add(leader := best)
            self._pairs = pairs = describe(history, self.metric, scored, scored[leader])
            self.posterior = Posterior.infer(pairs, history.sizes, self.costs.n_rows, leader)
            error = errors[leader] + pairs.resolution[leader]
            self.relative_tol = self._relative_tol(error)
            self.penalty = self.costs.penalty(scored, leader, self.relative_tol)
            best = self.posterior.best(self.target, self.penalty)
        self._leader, self.winner = leader, int(scored[best])
        if self.metric.is_bounded:
            history.test_later_rungs_on(MISTAKES / error, self.costs.n_rows)

    def chance_of_winner(self) -> float:
        """The probability that the winner so far is the best."""
        return np.mean(self.scored[self.posterior.sample(self.target).argmin(0)] == self.winner)

    def _expected_improvement(self) -> np.ndarray:
        """How much of the error each one's next rung should remove, by changing the lead."""
        pairs, rungs = self._pairs, self.history.rungs
        following = np.minimum(pairs.rung + 1, len(rungs) - 1)
        n_test = np.array([len(rung.repeats) * rung.n_test for rung in rungs])[following]
        centre, scale, _ = self.posterior.at(self.target)
        signal = np.minimum(self.posterior.at(self.history.sizes[following])[1], scale)
        shift = signal**2 / np.sqrt(signal**2 + pairs.noise**2 * pairs.n_test / n_test) + 1e-300
        gap, largest = np.abs(centre + self.penalty), np.maximum(LARGEST_PROMISE, pairs.noise)
        whole, beyond = expected_excess(np.array([gap, gap + largest]) / shift)
        return shift * (whole - beyond)

    def _worth(self) -> np.ndarray:
        """What each scored candidate's next rung promises, over its price."""
        leader, n_tried = self._leader, self.history.n_tried[self.scored]
        price = PRICE * self.relative_tol * self.costs.relative(self.scored, leader) + 1e-200
        improvement = self._expected_improvement()
        n_ahead = len(n_tried) - np.searchsorted(np.sort(n_tried), n_tried, "right")
        place = 1 + np.argsort(np.argsort(-improvement, kind="stable")) + AHEAD * n_ahead
        worth = improvement * place**-CROWDING / price
        # The leader's rung serves every challenger that is, or is about to be, past it.
        worth[leader] = improvement[n_tried + (worth > 1) > n_tried[leader]].sum() / price[leader]
        if n_tried[leader] <= self.history.first[self.scored].max():  # a late entry has no pair
            worth[leader] = np.inf
        return worth

    def plan(self) -> list[Cell]:
        """The cells to measure next, the most promising first. If none, the race is over."""
        history = self.history
        is_open = (history.n_tried < len(history.rungs)) & ~self.unsettled
        worth = np.where(history.last < 0, np.inf, 0)  # without a score, it climbs until it has one
        if self.scored.size and not worth[is_open].any():
            worth[self.scored] = self._worth()
            if not (worth[is_open] > 1).any() and not history.is_enough_to_win(self.winner):
                worth[self.winner] = np.inf
        if not (wanted := np.flatnonzero(is_open & (worth > 1))).size:
            return []
        lowest = history.n_tried[wanted].min()
        wanted, rung = wanted[history.n_tried[wanted] == lowest], history.rungs[lowest]
        wanted = wanted[np.argsort(-worth[wanted], kind="stable")]
        return [cell for candidate in wanted for cell in rung.cells(self.names[candidate])]
