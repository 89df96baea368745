"""Which rows each fit trains on and is tested on."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .classes import Classes, shuffle_within_strata
from .dataset import Dataset
from .fold_bias import folds_differ
from .measurement import MIN_TEST_ROWS, N_BLOCKS
from .precision import MAX_TEST_ROWS, rows_for_rare_class, rows_for_tails
from .scoring import Scorer
from .sizes import doubling_sizes, sizes_in_rows
from .splits import (
    DEFAULT_FOLDS,
    Split,
    is_number_of_folds,
    make_splits,
    merge_tiny_folds,
    unshuffled_folds,
)

_MIN_ROWS = 10
_SMALL_DATA, _FEW_GROUPS = 2000, 200  # by default a curve goes up to so many rows and groups
_MEDIUM_DATA = 20_000  # and it may go on to so many rows
_SHORT_STEP = 2**0.5  # a size this close to the whole split might as well be all of it
_MIN_GROUPS = 16  # in a training split: fewer make no curve, so rows are drawn from all of them
_MIN_TEST_GROUPS = 100
_WINDOWS_A_SPLIT = 4  # in time order, such a part of a test set passes for independent


class Sample(NamedTuple):
    """The rows of one cell.

    The model is fitted on ``fit``, which is sorted. ``train`` and ``test`` are the rows that may
    be scored, in an order of which every prefix is a fair sample. ``blocks`` has the block of
    each test row, and ``is_clustered`` tells that the rows of a block belong together.
    ``unscored`` has the labels of the classes that count in no score.
    """

    fit: np.ndarray
    train: np.ndarray
    test: np.ndarray
    blocks: np.ndarray
    is_clustered: bool
    unscored: tuple


class Assessment(NamedTuple):
    """One metric of a cell. ``min_test_rows`` are scored, and more while the score is rough."""

    scorer: Scorer
    rows: Sample
    min_test_rows: int


def stratified_order(
    units: np.ndarray, strata: np.ndarray, rng: np.random.Generator, *, every_class_first: bool
) -> np.ndarray:
    """Shuffle rows or groups so that every prefix has the class proportions of the whole."""
    units = shuffle_within_strata(units, strata, rng)
    counts = np.bincount(strata[units])
    rank = np.arange(len(units)) - np.repeat(counts.cumsum() - counts, counts)
    position = (rank + rng.random(len(units))) / np.repeat(counts, counts)
    if every_class_first:
        position[rank == 0] -= 1
    return units[np.argsort(position, kind="stable")]


def _is_in_time_order(train: np.ndarray, test: np.ndarray) -> bool:
    return bool(train.max() < test.min() and (train[1:] > train[:-1]).all())


class Subsampler:
    """Nested subsamples of cross-validation splits. Repeats take the splits in turn.

    A cell is tested on ``min_test_rows`` or more, if its split has them. ``needs_all_splits``
    tells that one split alone would mislead. The test rows are for the first of the ``scorers``.

    The longest training split comes first, and ``split_numbers`` has each one's place in ``cv``.
    With ``exact_folds``, a number of folds means scikit-learn's, which are not shuffled.
    """

    def __init__(
        self,
        data: Dataset,
        cv: Any,
        scorers: Sequence[Scorer],
        seed: int,
        *,
        exact_folds: bool = False,
    ) -> None:
        if data.n_rows < _MIN_ROWS:
            raise ValueError(
                f"A learning curve needs at least {_MIN_ROWS} rows, got n_samples={data.n_rows}."
            )
        self._seed, self._classes = seed, Classes.of(data, classifier=scorers[0].classifier)
        cv = merge_tiny_folds(cv, data, scorers)
        self._is_k_fold = is_number_of_folds(cv)
        if exact_folds:
            cv = unshuffled_folds(cv, data, classifier=scorers[0].classifier)
        splits = make_splits(data, cv, self._classes, seed)
        self.split_numbers = sorted(range(len(splits)), key=lambda k: -len(splits[k][0]))
        self.splits = [splits[k] for k in self.split_numbers]
        self._reshuffles, self._rounds = is_number_of_folds(cv), {0: self.splits}
        self._folds_differ = exact_folds and folds_differ(data, [test for _, test in splits])
        self._orders: dict[int, tuple[np.ndarray, np.ndarray]] = {}

        self.in_time_order = not self._is_k_fold and all(starmap(_is_in_time_order, self.splits))
        self._groups = None if self.in_time_order else data.groups
        self._is_clustered = self.in_time_order or self._groups is not None
        self._serve(scorers[0], data)

    def for_scorer(self, scorer: Scorer) -> "Subsampler":
        """The same training rows, with the test rows that another scorer needs."""
        twin = copy(self)
        twin._serve(scorer, self._data)
        return twin

    def _serve(self, scorer: Scorer, data: Dataset) -> None:
        self._scorer, self._data = scorer, data.for_metric(scorer.label)
        # In a mean over rows a stray label is just one row. Other scores give it a class's weight.
        is_rare = self._classes.too_rare(min(self.n_splits, DEFAULT_FOLDS))
        self._is_scored = ~is_rare | scorer.is_mean
        self.unscored_classes = tuple(self._classes.labels[~self._is_scored].tolist())

        self.min_test_rows, self.needs_all_splits = self._plan_tests()
        self._lends_rows = self._is_k_fold and scorer.allows_sampling and not self.needs_all_splits

    def _plan_tests(self) -> tuple[int, bool]:
        """The fewest test rows of a cell, and whether it takes all the splits to judge a size."""
        data, scorer = self._data, self._scorer
        whole = max(len(test) for _, test in self.splits)
        for_classes = rows_for_rare_class(scorer, self._classes.counts[self._is_scored])
        for_tails = rows_for_tails(scorer, data)
        # A sample that is short of a rare class can borrow training rows; a whole fold cannot.
        needed = for_tails if scorer.allows_sampling else max(for_tails, for_classes)
        needs_all_splits = (
            self._is_clustered or self._folds_differ or needed > max(MIN_TEST_ROWS, whole)
        )
        if self.in_time_order or not scorer.allows_sampling:
            return whole, needs_all_splits
        for_groups = _MIN_TEST_GROUPS * data.n_rows / data.n_units
        n_rows = max(MIN_TEST_ROWS, for_classes, for_tails, for_groups)
        return int(min(n_rows, whole) if needs_all_splits else n_rows), needs_all_splits

    @property
    def n_splits(self) -> int:
        """The number of cross-validation splits."""
        return len(self.splits)

    def _split(self, repeat: int) -> Split:
        """Once they have all been used, folds that are left to us are dealt anew."""
        turn, place = divmod(repeat, self.n_splits)
        turn *= self._reshuffles
        if turn not in self._rounds:
            splits = make_splits(self._data, self.n_splits, self._classes, self._seed + turn)
            self._rounds[turn] = sorted(splits, key=lambda split: -len(split[0]))
        return self._rounds[turn][place]

    def has_more_subsamples(self, size: int) -> bool:
        """Whether repeats beyond the splits would train on other rows at this size."""
        return self._reshuffles or (size < self.common_capacity() and not self.in_time_order)

    def capacity(self, repeat: int = 0) -> int:
        """The most rows that a repeat can train on. The first repeat has the most."""
        return len(self._split(repeat)[0])

    def common_capacity(self) -> int:
        """The largest size to measure: one that most splits reach, if that costs little."""
        least = 0.9 if self._groups is None else 0.5  # with groups, each split is worth more
        near = [len(train) for train, _ in self.splits if len(train) >= least * self.capacity()]
        return min(near) if 2 * len(near) > self.n_splits else self.capacity()

    @cached_property
    def _draws_groups(self) -> bool:
        """Whether training subsamples are made of whole groups."""
        groups = self._groups
        return groups is not None and len(np.unique(groups[self.splits[0][0]])) >= _MIN_GROUPS

    @property
    def _unit_size(self) -> float:
        """The rows that subsamples gain at a time."""
        return self._data.n_rows / self._data.n_units if self._draws_groups else 1

    @cached_property
    def smallest_size(self) -> int:
        """The smallest size that is worth a fit."""
        size = max(8, 2 * len(self._classes.labels), 4 * self._unit_size)
        return min(int(size), self.common_capacity() // 2)

    def describe_growth(self) -> str:
        """What a larger size stands for, if not simply for more rows like these."""
        n_groups = self._data.n_units
        if self.in_time_order:
            return "More rows means a longer history before the test rows."
        if self._draws_groups:
            return (
                f"More rows means more groups like these {n_groups:,}, "
                f"at about {self._unit_size:,.0f} rows a group."
            )
        if self._groups is not None:
            return (
                f"Scores are for new groups, but {n_groups} are too few to forecast for more "
                "groups:\nmore rows means more from the same ones."
            )
        return ""

    def _by_group(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The rows, one whole group after another, except that every class comes early."""
        groups = np.asarray(self._groups)
        strata = self._classes.of_groups(groups)
        order = stratified_order(np.unique(groups[rows]), strata, rng, every_class_first=True)
        place = np.empty(len(strata), int)
        place[order] = np.arange(len(order))
        rows = rng.permutation(rows)
        rows = rows[np.argsort(place[groups[rows]], kind="stable")]
        firsts = np.sort(np.unique(self._classes.codes[rows], return_index=True)[1])
        return np.concatenate([rows[firsts], np.delete(rows, firsts)])

    def _order(self, train: np.ndarray, test: np.ndarray, repeat: int) -> tuple[Any, Any]:
        if self.in_time_order:
            return -np.sort(-train), np.sort(test)
        rng, codes = np.random.default_rng([self._seed, repeat, 1]), self._classes.codes
        if self._draws_groups:
            return self._by_group(train, rng), self._by_group(test, rng)
        return (
            stratified_order(train, codes, rng, every_class_first=True),
            stratified_order(test, codes, rng, every_class_first=False),
        )

    def _ordered(self, repeat: int) -> tuple[np.ndarray, np.ndarray]:
        """A repeat's training and test rows, in the order in which they are drawn."""
        if repeat not in self._orders:
            self._orders[repeat] = self._order(*self._split(repeat), repeat)
        return self._orders[repeat]

    @cached_property
    def _blocks(self) -> np.ndarray:
        """The block of each row: see ``Measurement.influence``."""
        data = self._data
        if self.in_time_order:
            window = max(self.min_test_rows // _WINDOWS_A_SPLIT, 1)
            units = np.arange(data.n_rows)[::-1] // window
        else:
            units = np.random.default_rng([self._seed, 2]).permutation(data.n_units)
            units = units if self._groups is None else units[self._groups]
        return (units % N_BLOCKS).astype(np.int16)

    def _of_classes(self, rows: np.ndarray, is_wanted: np.ndarray) -> np.ndarray:
        return rows if is_wanted.all() else rows[is_wanted[self._classes.codes[rows]]]

    def test_rows(self, repeat: int, size: int, n_test: int = 0) -> np.ndarray:
        """The rows on which a cell may be scored, in order.

        A cell that asks for ``n_test`` gets just those, or ``min_test_rows``. If the split is
        short of them, training rows beyond ``size`` make them up where that changes nothing.
        """
        train, test = self._ordered(repeat)
        limit = max(n_test or MAX_TEST_ROWS, self.min_test_rows)
        if n_test and self._lends_rows and len(test) < limit:
            spare = train[max(size, self.smallest_size) :][::-1]
            test = np.concatenate([test, spare[: limit - len(test)]])
        return self._of_classes(test[:limit], self._is_scored)

    def _train_rows(self, repeat: int, size: int) -> np.ndarray:
        order, start = self._ordered(repeat)[0], 0
        if self.in_time_order and self.n_splits == 1 and repeat:
            # A lone hold-out split has one latest window, so its repeats take earlier ones.
            start = int(np.random.default_rng([self._seed, repeat]).random() * (len(order) - size))
        return order[start : start + size]

    def sample(self, repeat: int, size: int, n_test: int = 0) -> Sample:
        """The rows of a cell."""
        train, test = self._train_rows(repeat, size), self.test_rows(repeat, size, n_test)
        scored = train
        if not self._scorer.is_mean:  # both scores must be over the same classes
            is_tested = np.bincount(self._classes.codes[test], minlength=len(self._is_scored)) > 0
            scored = self._of_classes(train, is_tested)
        blocks = self._blocks[test]
        return Sample(
            np.sort(train), scored, test, blocks, self._is_clustered, self.unscored_classes
        )

    def assessment(self, repeat: int, size: int, n_test: int = 0) -> Assessment:
        """How to score a cell."""
        rows = self.sample(repeat, size, n_test)
        return Assessment(self._scorer, rows, max(n_test, self.min_test_rows))

    def refit_rows(self, size: int) -> np.ndarray:
        """A subsample for a model that will not be tested, so it may use the test rows too."""
        if self.in_time_order:
            return np.arange(self._data.n_rows)[-size:]
        return np.sort(np.concatenate(self._ordered(0))[:size])

    def default_sizes(self) -> np.ndarray:
        """Doubling sizes, up to all of a small data set and an eighth of a large one.

        In time order they go up to all of it: recent rows cannot tell what older ones will do.
        """
        n_rows, whole = self._data.n_rows, self.common_capacity()
        between = (_SMALL_DATA * whole) ** 0.5  # so that more rows always give a larger size
        wanted = int(max(between, _FEW_GROUPS * self._unit_size, n_rows / 8))
        top = whole if self.in_time_order or wanted * _SHORT_STEP > whole else wanted
        return doubling_sizes(top, self.smallest_size, 4 if top >= 16 * self.smallest_size else 3)

    def larger_size(self, top: int) -> int | None:
        """The size with which a curve that ends at ``top`` may go on, if it is a real step."""
        limit = min(self.common_capacity(), max(_MEDIUM_DATA, self._data.n_rows // 4))
        return limit if limit > _SHORT_STEP * top else None

    def resolve_sizes(self, train_sizes: ArrayLike | None) -> np.ndarray:
        """The user's sizes in rows, or else the default ones."""
        if train_sizes is None:
            return self.default_sizes()
        return sizes_in_rows(train_sizes, self.common_capacity(), self.capacity())
