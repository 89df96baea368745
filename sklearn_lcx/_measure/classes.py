"""The classes of a target: their proportions, and those that are too rare to score."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.multiclass import type_of_target

from .dataset import Dataset

_MOST_LEFT_OUT = 0.05  # of the rows: beyond that, rare classes are the task and not stray labels


class Classes(NamedTuple):
    """The distinct labels, and each row's place among them. Other targets count as one class."""

    labels: np.ndarray
    codes: np.ndarray

    @classmethod
    def of(cls, data: Dataset, *, classifier: bool) -> "Classes":
        """Read the classes from the target."""
        try:
            if not (classifier and _is_one_column_of_classes(data.y)):
                return cls(np.zeros(1), np.zeros(data.n_rows, np.uint8))
            labels, codes = np.unique(np.asarray(data.y).ravel(), return_inverse=True)
        except TypeError as error:
            raise ValueError("y has missing labels, or labels of several types.") from error
        return cls(labels, codes.astype(np.min_scalar_type(codes.max())))  # small types sort faster

    @property
    def counts(self) -> np.ndarray:
        """The rows of each class."""
        return np.bincount(self.codes)

    def too_rare(self, n_folds: int) -> np.ndarray:
        """Whether each class is a stray one, with too few rows to be in every fold."""
        counts = self.counts
        is_rare = counts < max(n_folds, 2)
        are_strays = (~is_rare).sum() > 1 and counts[is_rare].sum() <= _MOST_LEFT_OUT * counts.sum()
        return is_rare & are_strays

    def of_groups(self, groups: np.ndarray) -> np.ndarray:
        """A stratum for each group: the rank, by rarity, of the rarest class that it holds."""
        rarity = np.argsort(np.argsort(-self.counts, kind="stable"))
        strata = np.zeros(groups.max() + 1, int)
        np.maximum.at(strata, groups, rarity[self.codes])
        return strata


def _is_one_column_of_classes(y: Any) -> bool:
    with np.errstate(invalid="ignore"):  # NaN is about to be reported
        return y is not None and type_of_target(y, "y", raise_unknown=True) in (
            "binary",
            "multiclass",
        )


def shuffle_within_strata(
    units: np.ndarray, strata: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Rows or groups, sorted by stratum and otherwise at random."""
    units = rng.permutation(units)
    return units[np.argsort(strata[units], kind="stable")]
