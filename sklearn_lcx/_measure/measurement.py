"""What the engine is asked for, and what it answers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from .warning_log import Caught

MIN_TEST_ROWS = 2000
N_BLOCKS = 512
MAX_SPLITS = 20  # that a race fits at once


class Cell(NamedTuple):
    """A candidate, a training size and a repeat.

    A cell with ``n_test`` is one of several to be compared. They are all tested on the same
    rows, that many if there are enough. Any other cell gets the rows that its own error needs.
    """

    name: str
    size: int
    repeat: int
    n_test: int = 0


@dataclass(frozen=True, eq=False)
class Measurement:
    """A cell's scores and times or, if it failed, the cause and whether any size would.

    ``fit_time`` and ``score_time`` are what the candidate would take alone. ``shared_time`` is
    the part of their sum that was not spent, because another cell had done the work.
    ``influence`` is the relative change in the error that each of ``N_BLOCKS`` blocks of test
    rows brings, and ``is_constant`` tells that the model gave one answer for all of them.
    Where a block is a group or a stretch of time, ``block_shares`` has each one's share of the
    test rows and ``error`` the test score's shortfall, so that splits can be pooled.
    Only a refit keeps its ``model``. The scores are those of the primary metric, and ``others``
    has a measurement of the same fit for each further one. A fit's failure has its
    ``exception`` only if that was asked for, and can be pickled.
    """

    cell: Cell
    train_score: float = np.nan
    test_score: float = np.nan
    fit_time: float = 0.0
    score_time: float = 0.0
    n_test: int = 0
    influence: np.ndarray | None = None
    is_constant: bool = False
    warnings: tuple[Caught, ...] = ()
    failure: str | None = None
    is_fatal: bool = False
    shared_time: float = 0.0
    model: Any = None
    block_shares: np.ndarray | None = None
    error: float = np.nan
    exception: Exception | None = None
    others: Mapping[Any, "Measurement"] = field(default_factory=dict)

    @property
    def by_metric(self) -> list["Measurement"]:
        """Itself, and the ``others``."""
        return [self, *self.others.values()]

    def of_metric(self, label: str | None) -> "Measurement":
        """What one metric would have measured alone. A fit that failed, failed for all."""
        return self.others[label] if label in self.others else replace(self, others={})

    @property
    def seconds(self) -> float:
        """Time really spent on fitting and scoring."""
        return self.fit_time + self.score_time - self.shared_time


class MeasurementError(ValueError, TypeError):
    """Too few fits succeeded. It is both of the types that estimators raise on bad input."""


def tabulate(
    measurements: Iterable[Measurement], fields: Sequence[str], n_repeats: int = 1
) -> tuple[np.ndarray, ...]:
    """The sizes at which a fit succeeded, then an (n_sizes, n_repeats) table for each field."""
    succeeded = [one for one in measurements if one.failure is None]
    sizes, rows = np.unique([one.cell.size for one in succeeded], return_inverse=True)
    repeats = [one.cell.repeat for one in succeeded]
    tables = np.full((len(fields), len(sizes), max([n_repeats - 1, *repeats]) + 1), np.nan)
    for row, repeat, one in zip(rows, repeats, succeeded, strict=True):
        tables[:, row, repeat] = [getattr(one, name) for name in fields]
    return sizes, *tables
