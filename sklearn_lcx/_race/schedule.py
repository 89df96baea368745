"""The rungs that candidates climb."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .._measure.measurement import MAX_SPLITS, MIN_TEST_ROWS, Cell

FIRST_SIZE = 300
GROWTH = 8  # from one size to the next, roughly
TEST_SHARE = 0.2  # of a large training size: its fit is worth a more precise score


class Rung(NamedTuple):
    """A training size, the repeats to add there, and the test rows of each.

    The winner must get as far as a rung that ``is_required``. A repeat whose split has fewer
    training rows than ``size`` is among the ``shorter``, with their number, and gets them all.
    """

    size: int
    repeats: Sequence[int]
    n_test: int
    is_required: bool = False
    shorter: Mapping[int, int] = {}

    def cells(self, name: str) -> list[Cell]:
        """A candidate's fits."""
        return [Cell(name, self.shorter.get(k, self.size), k, self.n_test) for k in self.repeats]


def _splits_for(size: int, capacities: Sequence[int], n_splits: int) -> list[int]:
    """Up to so many of the splits that can train on a size, evenly spread from the first on."""
    able = [split for split, capacity in enumerate(capacities) if capacity >= size]
    return able[:: -(-len(able) // n_splits)]


def make_schedule(
    n_rows: int,
    top: int,
    smallest: int,
    capacities: Sequence[int],
    *,
    min_test_rows: int = MIN_TEST_ROWS,
    all_splits: bool = False,
    reach_top: bool = False,
) -> list[Rung]:
    """One fit at each size up to ``top``, and then ever more of the splits.

    With ``all_splits``, each size gets a fit on every split, or on ``MAX_SPLITS`` of them.
    ``reach_top`` is for data on which smaller sizes cannot vouch for the largest.
    """
    first = max(min(max(FIRST_SIZE, smallest), top / GROWTH**0.5), min(smallest, top / 2), 1)
    n_steps = max(round(np.log(top / first) / np.log(GROWTH)), 1)
    sizes = np.unique(np.geomspace(first, top, n_steps + 1).round().astype(int)).tolist()
    rungs = [
        Rung(
            size,
            _splits_for(size, capacities, MAX_SPLITS if all_splits else 1),
            min(max(min_test_rows, int(TEST_SHARE * size)), n_rows - size),
            reach_top and size == top,
        )
        for size in sizes
    ]
    splits = [*dict.fromkeys([*rungs[-1].repeats, *range(len(capacities))])]
    done = len(rungs[-1].repeats)
    while more := splits[done : done + (done + 1) // 2]:
        n_test = min(2 * rungs[-1].n_test, n_rows - capacities[0])
        shorter = {split: capacities[split] for split in more if capacities[split] < top}
        rungs.append(Rung(top, more, n_test, shorter=shorter))
        done += len(more)
    return rungs
