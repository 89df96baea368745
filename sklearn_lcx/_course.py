"""The cells that a race may ask for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ._measurement import Cell

_SMALL_DATA = 4000
_MAX_REPEATS = 15
_MIN_TEST_ROWS = 2000
_TEST_ROWS_PER_TRAINING_ROW = 4
_OVERHEAD_IN_ROWS, _WORK_EXPONENT = 500, 1.2


@dataclass(frozen=True)
class Course:
    """Doubling sizes from about ``smallest`` to ``top``, on splits of the given capacities."""

    n_rows: int
    top: int
    smallest: int
    capacities: Sequence[int]

    @property
    def is_small(self) -> bool:
        """Whether there are so few rows that racing on them saves little."""
        return self.n_rows <= _SMALL_DATA

    @cached_property
    def sizes(self) -> list[int]:
        """The ladder that candidates climb: from about 50 rows of 10,000, or 150 of a million."""
        start = max(4.6 * self.n_rows**0.25, 2 * self.smallest)
        n_doublings = 3 if self.is_small else max(round(np.log2(self.top / start)), 2)
        bottom = max(self.top / 2**n_doublings, min(self.smallest, self.top / 2), 1)
        sizes = np.geomspace(bottom, self.top, n_doublings + 1)
        return np.unique(sizes.round()).astype(int).tolist()

    @cached_property
    def opening_sizes(self) -> list[int]:
        """Three sizes, up to about 1/64 of the rows, that every candidate is measured at."""
        if self.is_small:
            return self.sizes[:1]
        last = np.abs(np.log(np.divide(self.sizes, min(self.n_rows / 64, 4000)))).argmin()
        last = min(max(last, 2), len(self.sizes) - 1)
        return [self.sizes[step] for step in sorted({0, round(last / 2), last})]

    def cell(self, name: str, size: int, repeat: int) -> Cell:
        """Larger sizes and later repeats are tested on more rows, the same for every candidate."""
        n_test = max(_TEST_ROWS_PER_TRAINING_ROW * size, _MIN_TEST_ROWS) * 2 ** min(repeat, 4)
        return Cell(name, size, repeat, min(n_test, self.n_rows - size))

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
