"""Notice folds that differ by more than chance, as unshuffled folds of ordered rows do."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.sparse import issparse
from scipy.stats import norm
from sklearn.utils import _safe_indexing

from .dataset import Dataset
from .measurement import MAX_SPLITS, MIN_TEST_ROWS

_MAX_COLUMNS = 100
_FALSE_ALARMS = 0.001


def _spread(n_items: int, most: int) -> np.ndarray:
    return np.linspace(0, n_items - 1, min(n_items, most)).astype(int)


def _numeric_columns(table: Any) -> Iterator[np.ndarray]:
    shape: Any = getattr(table, "shape", ())
    for k in _spread(shape[1], _MAX_COLUMNS).tolist() if len(shape) == 2 else [None]:
        with suppress(Exception):  # text, no target, or a container that only the estimator knows
            column = table if k is None else _safe_indexing(table, [k], axis=1)
            values = np.asarray(column.toarray() if issparse(column) else column, dtype=float)
            yield values.reshape(len(values), -1).mean(axis=1)


def folds_differ(data: Dataset, tests: Sequence[np.ndarray]) -> bool:
    """Whether a numeric feature or the target has another mean in some test set."""
    samples = [tests[k] for k in _spread(len(tests), MAX_SPLITS)]
    samples = [test[_spread(len(test), MIN_TEST_ROWS)] for test in samples]
    rows, counts = np.concatenate(samples), np.array([len(one) for one in samples])
    tables = _safe_indexing(data.X, rows), data.take_targets(rows)
    deviations = []
    with np.errstate(all="ignore"):
        for column in (column for table in tables for column in _numeric_columns(table)):
            column = np.nan_to_num(column, posinf=0, neginf=0)
            standard = (column - column.mean()) / (column.std() + 1e-9 * abs(column.mean()))
            deviations += [*np.add.reduceat(standard, counts.cumsum() - counts) / counts**0.5]
    return bool((np.abs(deviations) > norm.isf(_FALSE_ALARMS / (2 * len(deviations) + 1))).any())
