"""The race: given measurements, it says what to measure next. It knows no estimators."""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from .._forecast.metric import Metric
from .._forecast.spread import expected_excess
from .._measure.measurement import Cell, Measurement
from .costs import Costs
from .features import Pairs, describe
from .history import History
from .posterior import Posterior
from .schedule import Rung

# By default a tie is a tenth of a point on a scale from 0 to 1, but no more than a share of the
# error, which tells near zero. On any other scale it is a smaller share of the error.
TOL_IN_POINTS, TOL_NEAR_ZERO, TOL_WITHOUT_UNITS = 0.001, 0.03, 0.005
PRICE = 6  # a rung that makes the search e times as costly must promise this many times tol
LARGEST_PROMISE = 0.1  # of the error: far surprises are real, but one rung seldom shows them
CROWDING = 0.5  # the k-th best promise counts k ** -CROWDING, since only one challenger can win
AHEAD = 0.1  # of a place, for each candidate that has gone further


class Comparison(NamedTuple):
    """The ``candidates`` that have a score, each beside ``candidates[leader]``.

    ``tol``, and the ``penalty`` of a slow candidate, are shares of the leader's error.
    """

    candidates: np.ndarray
    leader: int
    pairs: Pairs
    posterior: Posterior
    tol: float
    penalty: np.ndarray


class Race:
    """Moves a candidate to its next rung while the expected improvement is worth the cost.

    Nothing depends on the order of the names or of the measurements. Nothing depends on the
    clock either, unless the race is ``timed`` or the refit has a limit.
    """

    def __init__(
        self,
        names: Iterable[str],
        rungs: list[Rung],
        metric_of: Callable[[Any], Metric],
        *,
        n_rows: int,
        target: float,
        tol: float | None,
        timed: bool,
    ) -> None:
        self.names, self.n_rows, self.target, self._tol = sorted(names), n_rows, target, tol
        self.index = {name: k for k, name in enumerate(self.names)}
        self.history = History(len(self.names), rungs)
        self.costs = Costs(self.history, n_rows, timed=timed)
        self.unsettled = np.zeros(len(self.names), bool)  # stopped by the clock, not by choice
        self._metric_of, self._score_range = metric_of, np.zeros(0)
        self.metric: Metric = metric_of([])
        self._leader = -1
        self._comparison: Comparison | None = None

    def record(self, measurements: Iterable[Measurement]) -> None:
        """Take in the next rung of some candidates."""
        ordered = sorted(measurements, key=lambda one: one.cell)
        for name, mine in groupby(ordered, lambda one: one.cell.name):
            self.history.add(self.index[name], list(mine))
        scores = np.append(self._score_range, [(m.train_score, m.test_score) for m in ordered])
        if (scores := scores[np.isfinite(scores)]).size:
            self._score_range = np.array([scores.min(), scores.max()])
        self.metric, self._comparison = self._metric_of(self._score_range), None

    def limit_refit(self, seconds: float) -> None:
        """Judge each candidate by the rows that it could be trained on in this time."""
        self.costs.refit_limit, self._comparison = seconds, None

    @property
    def has_score(self) -> bool:
        """Whether any candidate could win."""
        return bool((self.history.last >= 0).any())

    def _error(self, candidates: Any) -> np.ndarray:
        return self.metric.flip(self.history.test[candidates, self.history.last[candidates]])

    def _relative_tol(self, error: float) -> float:
        if self._tol is not None:
            return self._tol / error
        if self.metric.is_bounded or self.metric.name == "r2":
            return min(TOL_IN_POINTS / error, TOL_NEAR_ZERO)
        return TOL_WITHOUT_UNITS

    def _compare_with(self, candidates: np.ndarray, leader: int) -> Comparison:
        pair = np.array(np.broadcast_arrays(candidates, candidates[leader]))
        pairs = describe(self.history, self.metric, pair)
        posterior = Posterior.infer(pairs, self.history.sizes, self.n_rows, leader)
        tol = self._relative_tol(self._error(candidates[leader]).clip(0) + pairs.resolution[leader])
        penalty = self.costs.penalty(candidates, tol)
        return Comparison(candidates, leader, pairs, posterior, tol, penalty - penalty[leader])

    @property
    def comparison(self) -> Comparison:
        """Hand the lead to whoever is expected to beat the leader by most, until nobody is."""
        if self._comparison is None:
            candidates = np.flatnonzero(self.history.last >= 0)
            leader = np.lexsort([self._error(candidates), candidates != self._leader])[0]
            tried: dict[int, Comparison] = {}
            while leader not in tried:
                tried[leader] = found = self._compare_with(candidates, leader)
                leader = found.posterior.best(self.target, found.penalty)
            self._comparison, self._leader = found, candidates[leader]
        return self._comparison

    @property
    def winner(self) -> int:
        """The candidate that wins if the race ends now."""
        found = self.comparison
        return int(found.candidates[found.posterior.best(self.target, found.penalty)])

    def chance_of_winner(self) -> float:
        """The probability that the winner so far is the best."""
        found = self.comparison
        best = found.candidates[found.posterior.sample(self.target).argmin(axis=0)]
        return float(np.mean(best == self.winner))

    def _expected_improvement(self) -> np.ndarray:
        """The share of the error that each challenger's next rung is expected to remove.

        The rung shifts the forecast, and helps if the shift changes the lead.
        """
        _, _, pairs, posterior, _, penalty = self.comparison
        rungs = self.history.rungs
        following = np.minimum(pairs.rung + 1, len(rungs) - 1)
        n_test = np.array([len(rung.repeats) * rung.n_test for rung in rungs])[following]
        centre, scale, _ = posterior.at(self.target)
        signal = np.minimum(posterior.at(self.history.sizes[following])[1], scale)
        shift = signal**2 / np.sqrt(signal**2 + pairs.noise**2 * pairs.n_test / n_test) + 1e-300
        gap = np.abs(centre + penalty)
        whole, beyond = expected_excess(np.array([gap, gap + LARGEST_PROMISE]) / shift)
        return shift * (whole - beyond)

    def _priorities(self) -> np.ndarray:
        """What each candidate's next rung promises, over its price."""
        history, (candidates, leader, *_, tol, _) = self.history, self.comparison
        n_tried = history.n_tried[candidates]
        price = PRICE * tol * self.costs.relative(candidates, leader) + 1e-200
        improvement = self._expected_improvement()
        # Those that have gone further count too, or the rest would follow them one by one.
        n_ahead = len(candidates) - np.searchsorted(np.sort(n_tried), n_tried, "right")
        place = 1 + np.argsort(np.argsort(-improvement, kind="stable")) + AHEAD * n_ahead
        worth = improvement * place**-CROWDING / price
        # The leader's rung serves every challenger that is, or is about to be, past it.
        is_past = n_tried + (worth > 1) > n_tried[leader]
        worth[leader] = improvement[is_past].sum() / price[leader]
        if n_tried[leader] <= history.first[candidates].max():  # a late entry has no pair yet
            worth[leader] = np.inf
        priorities = np.zeros(len(self.names))
        priorities[candidates] = worth
        return priorities

    def _is_confirmed(self, candidate: int) -> bool:
        """Nobody wins on one lucky fit, or with a score that is forecast from far away."""
        history = self.history
        required = (k for k, rung in enumerate(history.rungs) if rung.is_required)
        needed = max(history.first[candidate] + 1, history.sizes.argmax() - 1, *required)
        return bool(history.last[candidate] >= needed)

    def plan(self) -> list[Cell]:
        """The cells to measure next, the most promising first. If none, the race is over."""
        history = self.history
        is_open = (history.n_tried < len(history.rungs)) & ~self.unsettled
        # A candidate without a score climbs until it has one.
        priorities = np.where(is_open & (history.last < 0), np.inf, 0)
        if self.has_score and not priorities.any():
            priorities = self._priorities()
            if not (priorities[is_open] > 1).any() and not self._is_confirmed(self.winner):
                priorities[self.winner] = np.inf
        if not (wanted := np.flatnonzero(is_open & (priorities > 1))).size:
            return []
        lowest = history.n_tried[wanted].min()
        wanted, rung = wanted[history.n_tried[wanted] == lowest], history.rungs[lowest]
        return [
            Cell(self.names[candidate], rung.size, repeat, rung.n_test)
            for candidate in wanted[np.argsort(-priorities[wanted], kind="stable")]
            for repeat in rung.repeats
        ]
