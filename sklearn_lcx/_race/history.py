"""What has been measured of each candidate, rung by rung."""

from collections.abc import Sequence

import numpy as np

from .._measure.measurement import N_BLOCKS, Measurement
from .._measure.pooling import pool
from .schedule import Rung


class History:
    """Tables with a row for each candidate and a column for each rung.

    A rung pools its fits with those of earlier rungs of its size. ``n_tried`` counts a candidate's
    rungs, and ``first`` and ``last`` are those at which a fit succeeded; ``last`` is -1 if none
    did. ``last_fits`` are those that its last rung pools.
    """

    def __init__(self, n_candidates: int, rungs: Sequence[Rung]) -> None:
        shape = n_candidates, len(rungs)
        self.rungs, self.sizes = list(rungs), np.array([rung.size for rung in rungs])
        self.measurements: list[list[Measurement]] = [[] for _ in range(n_candidates)]
        self.last_fits: list[list[Measurement]] = [[] for _ in range(n_candidates)]
        self.test, self.train, self.n_test, self.n_fits, self.is_constant = np.zeros((5, *shape))
        self.influence = np.zeros((*shape, N_BLOCKS), np.float32)
        self.n_tried, self.first = np.zeros((2, n_candidates), int)
        self.last = np.full(n_candidates, -1)
        # The column to read for each rung: in place of one that failed, the one before it.
        self.column = np.zeros(shape, int)
        self._added: list[tuple[int, Sequence[Measurement]]] = []

    def add(self, candidate: int, measurements: Sequence[Measurement]) -> None:
        """Take in a candidate's next rung."""
        rung, mine = self.n_tried[candidate], self.measurements[candidate]
        mine += measurements
        self._added.append((candidate, measurements))
        self.n_tried[candidate] += 1
        if any(one.is_fatal for one in mine):
            self.n_tried[candidate], self.last[candidate] = len(self.rungs), -1
            self.last_fits[candidate] = []
            return
        if not (fits := [one for one in measurements if not one.failure]):
            return
        if self.last[candidate] < 0:
            self.first[candidate] = self.column[candidate] = rung
        elif self.sizes[self.last[candidate]] == self.sizes[rung]:
            fits = self.last_fits[candidate] + fits
        self.last_fits[candidate] = fits
        self.last[candidate] = self.column[candidate, rung:] = rung

        at = candidate, rung
        self.n_test[at], self.n_fits[at] = sum(one.n_test for one in fits), len(fits)
        shares, self.influence[at] = pool(fits)
        values = [(one.test_score, one.train_score, one.is_constant) for one in fits]
        self.test[at], self.train[at], self.is_constant[at] = shares @ values

    def of_metric(self, label: str | None) -> "History":
        """The same fits, as one of several metrics scored them."""
        history = History(len(self.measurements), self.rungs)
        for candidate, measurements in self._added:
            history.add(candidate, [one.of_metric(label) for one in measurements])
        return history

    def test_later_rungs_on(self, n_test: float, n_rows: int) -> None:
        """Ask for so many test rows at the rungs that nobody has tried, as far as rows are left."""
        for k in range(self.n_tried.max(), len(self.rungs)):
            rung = self.rungs[k]
            wanted = min(n_test, n_rows - rung.size)
            self.rungs[k] = rung._replace(n_test=int(max(rung.n_test, wanted)))

    def is_enough_to_win(self, candidate: int) -> bool:
        """Nobody wins on one lucky fit, or with a score that is forecast from far away."""
        required = (k for k, rung in enumerate(self.rungs) if rung.is_required)
        needed = max(self.first[candidate] + 1, self.sizes.argmax() - 1, *required)
        return bool(self.last[candidate] >= needed)
