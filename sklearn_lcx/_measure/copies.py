"""Notice test rows that are copies of training rows."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import _safe_indexing

from .dataset import Dataset

_NOTABLE_SHARE = 0.2
_CHANCE_MULTIPLE = 20  # rows that repeat this often on average are just few, and not copied
_VALUES_AT_ONCE = 2**18


def _hash_rows(X: Any, rng: np.random.Generator) -> np.ndarray:
    """A number for each row, the same for equal rows. It takes little memory."""
    if issparse(X):
        return X @ rng.random(X.shape[1])
    if hasattr(X, "columns"):
        return reduce(np.add, (_hash_rows(column, rng) for column in _columns(X)))
    if not (isinstance(X, np.ndarray) and X.dtype.kind in "biuf"):
        rows = map(tuple, X) if np.ndim(next(iter(X))) else X
        return np.fromiter(map(hash, rows), float, len(X)) * 2.0**-63 * rng.random()
    weights, step = rng.random(X[0].size), max(_VALUES_AT_ONCE // X[0].size, 1)
    parts = (X[start : start + step].reshape(-1, len(weights)) for start in range(0, len(X), step))
    return np.concatenate([(np.where(p == p, p, np.pi) * weights).sum(axis=1) for p in parts])


def _columns(X: Any) -> Iterator[np.ndarray]:
    return (np.asarray(_safe_indexing(X, k, axis=1)) for k in range(X.shape[1]))


def _has_few_combinations(X: Any, n_rows: int) -> bool:
    """Whether the columns take so few values that rows are bound to repeat."""
    if issparse(X) or len(getattr(X, "shape", ())) != 2 or X.shape[1] < 2:
        return False
    rng = np.random.default_rng(0)
    counts = [len(np.unique(_hash_rows(column, rng))) for column in _columns(X)]
    return bool(np.log(counts).sum() < np.log(_CHANCE_MULTIPLE * n_rows))


def share_of_copies(data: Dataset, train: np.ndarray, test: np.ndarray) -> float:
    """The share of the test rows that are in training too; 0 if it is small, or natural."""
    rng = np.random.default_rng(0)
    try:
        features = _hash_rows(data.X, rng)
        distinct = len(np.unique(features))
        if not data.n_rows / _CHANCE_MULTIPLE < distinct < data.n_rows:
            return 0.0
        rows = features if data.y is None else features + _hash_rows(_as_array(data.y), rng)
    except (ArithmeticError, TypeError, ValueError):  # rows of a kind that cannot be compared
        return 0.0
    share = np.isin(rows[test], rows[train]).mean()
    # Rows that merely look alike often differ in their targets; copies never do.
    if share < _NOTABLE_SHARE or len(np.unique(rows)) - distinct > 0.05 * (data.n_rows - distinct):
        return 0.0
    return 0.0 if _has_few_combinations(data.X, data.n_rows) else float(share)


def _as_array(y: Any) -> Any:
    return y if issparse(y) else np.asarray(y)
