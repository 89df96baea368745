"""Which rows each fit trains on and is tested on."""

from copy import copy
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import GroupKFold, check_cv
from sklearn.utils.multiclass import type_of_target

from .dataset import Dataset
from .sizes import doubling_sizes, sizes_in_rows

_MIN_ROWS = 10
_DEFAULT_FOLDS = 5
_SMALL_DATA = 2000


def class_codes(y: Any) -> np.ndarray | None:
    """Each row's class as an integer, or None if the target has no single column of classes."""
    try:
        with np.errstate(invalid="ignore"):  # NaN is about to be reported
            if y is None or type_of_target(y, "y", raise_unknown=True) not in (
                "binary",
                "multiclass",
            ):
                return None
        return np.unique(np.asarray(y).ravel(), return_inverse=True)[1]
    except TypeError as error:
        raise ValueError("y has missing labels, or labels of several types.") from error


def stratified_order(
    rows: np.ndarray, strata: np.ndarray, rng: np.random.Generator, *, every_class_first: bool
) -> np.ndarray:
    """Shuffle rows so that every prefix has the class proportions of the whole."""
    rows = _shuffle_within_classes(rows, strata, rng)
    counts = np.bincount(strata[rows])
    rank = np.arange(len(rows)) - np.repeat(counts.cumsum() - counts, counts)
    position = (rank + rng.random(len(rows))) / np.repeat(counts, counts)
    if every_class_first:
        position[rank == 0] -= 1
    return rows[np.argsort(position, kind="stable")]


def _shuffle_within_classes(
    rows: np.ndarray, strata: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    rows = rng.permutation(rows)
    return rows[np.argsort(strata[rows], kind="stable")]


class Subsampler:
    """Nested subsamples of cross-validation splits. Repeats take the splits in turn."""

    def __init__(self, data: Dataset, cv: Any, *, classifier: bool, seed: int) -> None:
        if data.n_rows < _MIN_ROWS:
            raise ValueError(
                f"A learning curve needs at least {_MIN_ROWS} rows, got n_samples={data.n_rows}."
            )
        codes = class_codes(data.y) if classifier else None
        strata = np.zeros(data.n_rows, np.uint8) if codes is None else codes
        self._strata = strata.astype(np.min_scalar_type(strata.max()))  # small types sort faster
        self._seed = seed
        self._orders: dict[int, tuple[np.ndarray, np.ndarray]] = {}

        own_folds = cv is None or isinstance(cv, Integral)
        self._rows_are_exchangeable = own_folds and data.groups is None
        if own_folds:
            splits = self._shuffled_folds(data, cv)
        else:
            splits = _user_splits(data, cv, classifier, seed)
        index_type = np.min_scalar_type(-data.n_rows)
        self._splits = [(a.astype(index_type), b.astype(index_type)) for a, b in splits]
        if not self._splits or not all(len(a) and len(b) for a, b in self._splits):
            raise ValueError("cv must give at least one split, with rows on both sides of each.")
        self._in_time_order = not own_folds and all(a.max() < b.min() for a, b in self._splits)
        self._splits.sort(key=lambda split: -len(split[0]))

    def _shuffled_folds(self, data: Dataset, cv: int | None) -> Any:
        n_units = data.n_rows if data.groups is None else len(np.unique(data.groups))
        n_folds = min(_DEFAULT_FOLDS, n_units) if cv is None else cv
        if not 2 <= n_folds <= n_units:
            units = "rows" if data.groups is None else "groups"
            raise ValueError(f"cv needs 2 or more folds, got {n_folds} for {n_units} {units}.")
        if data.groups is not None:
            folds = GroupKFold(n_folds, shuffle=True, random_state=self._seed)
            return folds.split(data.groups, groups=data.groups)
        # StratifiedKFold would test on a class of one row, which no fit could have learnt.
        rows = np.flatnonzero(np.bincount(self._strata)[self._strata] > 1)
        rows = _shuffle_within_classes(rows, self._strata, np.random.default_rng(self._seed))
        fold = np.full(data.n_rows, -1)
        fold[rows] = np.arange(len(rows)) % n_folds
        return ((np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(n_folds))

    @property
    def n_splits(self) -> int:
        """The number of cross-validation splits."""
        return len(self._splits)

    def capacity(self, repeat: int = 0) -> int:
        """The most rows that a repeat can train on. The first repeat has the most."""
        return len(self._splits[repeat % self.n_splits][0])

    def common_capacity(self) -> int:
        """The largest size to measure: one that all splits reach, if that costs little."""
        shortest = self.capacity(-1)
        return shortest if shortest >= 0.9 * self.capacity() else self.capacity()

    @property
    def smallest_size(self) -> int:
        """The smallest size that is worth a fit."""
        return min(max(8, 2 * (int(self._strata.max()) + 1)), self.common_capacity() // 2)

    @property
    def rarest_share(self) -> float:
        """The share of the rows that the rarest class has."""
        return float(np.bincount(self._strata).min() / len(self._strata))

    def _ordered(self, repeat: int) -> tuple[np.ndarray, np.ndarray]:
        if repeat not in self._orders:
            rng = np.random.default_rng([self._seed, repeat, 1])
            train, test = self._splits[repeat % self.n_splits]
            self._orders[repeat] = (
                stratified_order(train, self._strata, rng, every_class_first=True),
                stratified_order(test, self._strata, rng, every_class_first=False),
            )
        return self._orders[repeat]

    def train_rows(self, size: int, repeat: int) -> np.ndarray:
        """A subsample, in an order of which every prefix is a stratified sample too."""
        return self._ordered(repeat)[0][:size]

    def refit_rows(self, size: int) -> np.ndarray:
        """A subsample for a model that will not be tested, so it may use the test rows too."""
        return self.in_fit_order(np.concatenate(self._ordered(0))[:size])

    def in_fit_order(self, rows: np.ndarray) -> np.ndarray:
        """The rows as the estimator sees them: in their own order, if that order is time."""
        return np.sort(rows) if self._in_time_order else rows

    def test_rows(self, repeat: int, limit: int, *, spare_after: int | None = None) -> np.ndarray:
        """Up to ``limit`` test rows, stratified in every prefix.

        With ``spare_after``, training rows beyond that size follow the split's test rows,
        unless groups or the user's splits keep them apart.
        """
        train, test = self._ordered(repeat)
        if spare_after is None or not self._rows_are_exchangeable:
            return test[:limit]
        spare = train[max(spare_after, self.smallest_size) :][::-1]
        return np.concatenate([test[:limit], spare[: max(limit - len(test), 0)]])

    def default_sizes(self) -> np.ndarray:
        """Doubling sizes, up to all of a small data set and an eighth of a large one."""
        top = min(self.common_capacity(), max(_SMALL_DATA, len(self._strata) // 8))
        return doubling_sizes(top, self.smallest_size, 4 if top >= 16 * self.smallest_size else 3)

    def resolve_sizes(self, train_sizes: ArrayLike | None) -> np.ndarray:
        """The user's sizes in rows, or else the default ones."""
        if train_sizes is None:
            return self.default_sizes()
        return sizes_in_rows(train_sizes, self.common_capacity(), self.capacity())


def _user_splits(data: Dataset, cv: Any, classifier: bool, seed: int) -> Any:
    splitter = check_cv(cv, data.y, classifier=classifier)
    if getattr(splitter, "random_state", seed) is None:
        splitter = copy(splitter)
        splitter.random_state = seed
    rows = np.arange(data.n_rows)
    groups = None if data.groups is None else np.unique(data.groups, return_inverse=True)[1]
    for train, test in splitter.split(data.X, data.y, **data.split_params):
        train, test = rows[train], rows[test]
        if np.isin(test, train).any():
            raise ValueError("cv puts the same row on both sides of a split.")
        if groups is not None and np.isin(groups[test], groups[train]).any():
            raise ValueError(
                "cv puts the same group on both sides of a split. Use a splitter that takes "
                "groups, such as GroupKFold, or leave cv at its default."
            )
        yield train, test
