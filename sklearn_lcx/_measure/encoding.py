"""Turn any table into a narrow array of standardised numbers, for the reference models."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

_MAX_FEATURES = 250
_MAX_ENTRIES = 5_000_000  # of a table, that are read to choose its features
_MAX_LEVELS = 20  # of a column of categories: its rarer ones get no feature


def _as_numbers(values: Any) -> np.ndarray | None:
    """Floats with NaN for what is missing, or None if the values are not numbers."""
    try:
        if hasattr(values, "isna"):  # pandas has a missing value of its own
            return values.to_numpy(dtype=float, na_value=np.nan)
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        return None


def _as_text(column: Any) -> np.ndarray:
    return np.asarray(column, dtype=object).astype("U64")  # the start of a long text will do


def _columns(X: Any) -> list[Any]:
    X = X if hasattr(X, "columns") else np.asarray(X, dtype=object)
    return [_safe_indexing(X, k, axis=1) for k in range(X.shape[1])]


def _common_levels(column: Any) -> np.ndarray | None:
    """The categories that get a feature each; None for a column of numbers."""
    if _as_numbers(column) is not None:
        return None
    levels, counts = np.unique(_as_text(column), return_counts=True)
    return levels[np.argsort(-counts, kind="stable")[:_MAX_LEVELS]]


def _relevance(X: Any, targets: np.ndarray) -> np.ndarray:
    """How much of the targets' variance each feature explains alone, up to a factor."""
    targets = targets - targets.mean(axis=0)
    if sparse.issparse(X):
        variance = X.multiply(X).mean(axis=0) - X.mean(axis=0) ** 2
    else:
        X = np.nan_to_num(X - np.nanmean(X, axis=0), posinf=0, neginf=0)
        variance = X.var(axis=0)
    return ((X.T @ targets) ** 2).sum(axis=1) / np.where(variance > 0, variance, np.inf)


class Encoder:
    """One-hot encodes categories, fills gaps, keeps the most relevant features and scales them.

    A ``ColumnTransformer`` would take longer than the models do on a small table.
    """

    def fit_transform(self, X: Any, targets: np.ndarray) -> np.ndarray:
        """Learn the encoding from some rows and their targets, as columns of numbers."""
        is_numeric = sparse.issparse(X) or _as_numbers(X) is not None
        self._levels = None if is_numeric else list(map(_common_levels, _columns(X)))
        table = self._expand(X)
        step = 1 + table.size // _MAX_ENTRIES
        relevance = _relevance(table[::step], targets[::step])
        self._kept = np.argsort(-relevance, kind="stable")[:_MAX_FEATURES]
        table = self._narrow(table)
        self._mean, spread = np.nanmean(table, axis=0), np.nanstd(table, axis=0)
        self._scale = np.where(spread > 1e-12 * abs(self._mean), spread, np.inf)
        return self._standardise(table)

    def transform(self, X: Any) -> np.ndarray:
        """Encode other rows in the same way."""
        return self._standardise(self._narrow(self._expand(X)))

    def _expand(self, X: Any) -> Any:
        if sparse.issparse(X):
            return sparse.csr_array(X, dtype=float)
        if self._levels is None:
            return np.reshape(_as_numbers(X), (len(X), -1))  # type: ignore[arg-type]
        parts: list[Any] = [
            _as_numbers(column) if levels is None else _as_text(column)[:, None] == levels
            for column, levels in zip(_columns(X), self._levels, strict=True)
        ]
        return np.column_stack(parts).astype(float)

    def _narrow(self, table: Any) -> np.ndarray:
        table = table[:, self._kept]
        return table.toarray() if sparse.issparse(table) else table

    def _standardise(self, table: np.ndarray) -> np.ndarray:
        """A gap gets the mean, which is 0."""
        return np.nan_to_num((table - self._mean) / self._scale, posinf=0, neginf=0)
