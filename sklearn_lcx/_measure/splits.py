"""The cross-validation splits from which subsamples are drawn."""

from collections.abc import Iterator, Sequence
from copy import copy
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, check_cv

from .classes import Classes, shuffle_within_strata
from .dataset import Dataset
from .measurement import MAX_SPLITS
from .scoring import Scorer

DEFAULT_FOLDS = 5
_MERGED_FOLDS = 10
_MIN_FOLD_ROWS = 30  # for a score that is not a mean over rows, such as R2, to say anything

Split = tuple[np.ndarray, np.ndarray]


def merge_tiny_folds(cv: Any, data: Dataset, scorers: Sequence[Scorer]) -> Any:
    """``cv``, or a number of folds in place of many leave-one-out splits, if that is the same."""
    if type(cv) not in (LeaveOneOut, LeaveOneGroupOut):
        return cv
    if isinstance(cv, LeaveOneOut) != (data.groups is None):
        return cv  # the mismatch is about to be reported
    is_tiny = data.n_rows < _MIN_FOLD_ROWS * data.n_units
    is_same = all(one.allows_sampling and (one.is_mean or is_tiny) for one in scorers)
    return _MERGED_FOLDS if data.n_units > MAX_SPLITS and is_same else cv


def is_number_of_folds(cv: Any) -> bool:
    """Whether the folds are left to us."""
    return cv is None or isinstance(cv, Integral)


def unshuffled_folds(cv: Any, data: Dataset, *, classifier: bool) -> Any:
    """The splitter that scikit-learn makes of a number of folds. Groups still stay together."""
    if not is_number_of_folds(cv) or data.groups is not None:
        return cv
    if cv is not None and cv < 2:
        raise ValueError(f"cv needs 2 or more folds, got {cv}.")
    return check_cv(cv, data.y, classifier=classifier)


def make_splits(data: Dataset, cv: Any, classes: Classes, seed: int) -> list[Split]:
    """The splits, checked."""
    if is_number_of_folds(cv):
        splits = _shuffled_folds(data, cv, classes, seed)
    else:
        splits = _user_splits(data, cv, seed)
    index_type = np.min_scalar_type(-data.n_rows)
    found = [(train.astype(index_type), test.astype(index_type)) for train, test in splits]
    if not found or not all(len(train) and len(test) for train, test in found):
        raise ValueError("cv must give at least one split, with rows on both sides of each.")
    return found


def _default_n_folds(data: Dataset, classes: Classes) -> int:
    """Five, or as many as can each be given groups with two classes."""
    if data.groups is None or len(classes.labels) < 2:
        return min(DEFAULT_FOLDS, data.n_units)
    held = np.unique(classes.codes.astype(int) * data.n_units + data.groups) // data.n_units
    return min(DEFAULT_FOLDS, data.n_units, max(np.sort(np.bincount(held))[-2], 2))


def _shuffled_folds(data: Dataset, cv: int | None, classes: Classes, seed: int) -> Iterator[Split]:
    """Deal out the groups, or else the rows, one stratum after another."""
    n_folds = _default_n_folds(data, classes) if cv is None else cv
    if not 2 <= n_folds <= data.n_units:
        kind = "rows" if data.groups is None else "groups"
        raise ValueError(f"cv needs 2 or more folds, got {n_folds} for {data.n_units} {kind}.")
    if data.groups is None:
        # StratifiedKFold would test on a class of one row, which no fit could have learnt.
        strata, units = classes.codes, np.flatnonzero(classes.counts[classes.codes] > 1)
    else:
        strata, units = classes.of_groups(data.groups), np.arange(data.n_units)
    units = shuffle_within_strata(units, strata, np.random.default_rng(seed))
    fold = np.full(data.n_units, -1)
    fold[units] = np.arange(len(units)) % n_folds
    fold = fold if data.groups is None else fold[data.groups]
    return ((np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(n_folds))


def _user_splits(data: Dataset, cv: Any, seed: int) -> Iterator[Split]:
    splitter = check_cv(cv)
    if getattr(splitter, "random_state", seed) is None:
        splitter = copy(splitter)
        splitter.random_state = seed
    rows, groups = np.arange(data.n_rows), data.groups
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
