"""The cells that a race may ask for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._measure.measurement import MIN_TEST_ROWS, Cell
from .._measure.sizes import doubling_sizes

_SMALL_DATA = 4000
_MAX_REPEATS = 15
_TEST_ROWS_PER_TRAINING_ROW = 2
_OVERHEAD_IN_ROWS, _WORK_EXPONENT = 500, 1.2


@dataclass(frozen=True)
class Schedule:
    """Doubling sizes from about ``smallest`` to ``top``, on splits of the given capacities.

    A race on a ``timed`` schedule counts its costs in seconds, and otherwise in rows.
    """

    n_rows: int
    top: int
    smallest: int
    capacities: Sequence[int]
    timed: bool = False

    @property
    def is_small(self) -> bool:
        """Whether there are so few rows that racing on them saves little."""
        return self.n_rows <= _SMALL_DATA

    @cached_property
    def sizes(self) -> list[int]:
        """The ladder that candidates climb: from about 100 rows of 10,000, or 300 of a million."""
        start = max(10 * self.n_rows**0.25, 2 * self.smallest)
        n_doublings = 3 if self.is_small else max(round(np.log2(self.top / start)), 2)
        return doubling_sizes(self.top, self.smallest, n_doublings).tolist()

    def cell(self, name: str, size: int, repeat: int, n_test: float | None = None) -> Cell:
        """By default larger sizes and later repeats are tested on more rows, alike for all."""
        if n_test is None:
            n_test = max(_TEST_ROWS_PER_TRAINING_ROW * size, MIN_TEST_ROWS) * 2 ** min(repeat, 4)
        return Cell(name, size, repeat, int(min(max(n_test, MIN_TEST_ROWS), self.n_rows - size)))

    def repeats(self, size: int) -> list[int]:
        """The repeats whose split is long enough for a size."""
        n_splits = len(self.capacities)
        repeats = range(max(_MAX_REPEATS, n_splits))
        return [repeat for repeat in repeats if size <= self.capacities[repeat % n_splits]]

    def cross_validation(self, name: str) -> list[Cell]:
        """Every split at the largest size, and two repeats at each size below it."""
        counts = dict.fromkeys(self.sizes, 2) | {self.top: max(len(self.capacities), 3)}
        return [
            self.cell(name, size, repeat)
            for size, count in counts.items()
            for repeat in self.repeats(size)[:count]
        ]

    def work(self, sizes: np.ndarray | float) -> np.ndarray:
        """The cost of fits, judged from their sizes alone."""
        return _OVERHEAD_IN_ROWS**_WORK_EXPONENT + np.asarray(sizes) ** _WORK_EXPONENT
