"""The curves that the prior learns from, and the ways in which a user might have tested them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import record_rare
from recorded import FAMILY, Curve
from recordings import Recording, fold_of

FOLD_ROWS = record_rare.FOLD_ROWS
_MEMBERS = Counter(FAMILY.values())


@dataclass(frozen=True)
class Tested:
    """Errors of shape (size, repeat) on ``n_test`` rows, whose luck moves them by ``luck``.

    That is measured against the rows behind the true errors, and is NaN if those are others.
    """

    train: np.ndarray
    test: np.ndarray
    n_test: int
    luck: float


@dataclass(frozen=True)
class DatabaseCurve(Curve):
    """A curve of the Learning Curve Database, where repeats have test sets of their own."""

    small_error = 0.15  # below this a relative miss counts for less, as misses count in points

    @property
    def weight(self) -> float:
        """Long curves are drawn more often, and the members of large families less."""
        return len(self.sizes) ** 2 / _MEMBERS[FAMILY[self.dataset]] ** 0.5

    @property
    def reliability(self) -> np.ndarray:
        return np.minimum(np.isfinite(self.valid).sum(axis=1) / 10, 1)

    def draw(self, n_repeats: int, top: int, rng: np.random.Generator) -> Tested:
        n_test = self.n_test
        if n_repeats <= 5 and rng.random() < 0.15:  # one shared test set
            repeats, held_out = 5 * rng.integers(5) + rng.permutation(5)[:n_repeats], self.test
        else:
            repeats = (5 * np.arange(n_repeats) + rng.integers(5, size=n_repeats)) % 25
            repeats = np.unique((repeats + 5 * rng.integers(5)) % 25)
            held_out = self.valid if rng.random() < 0.6 else self.test
            n_test *= rng.choice([1, 1, len(repeats)])
        return Tested(self.train[:, repeats], held_out[:, repeats], n_test, np.nan)


@dataclass(frozen=True)
class TableCurve:
    """A model on a table. ``folds`` has each fit's error on each part of one test set."""

    fold: int
    scoring: str
    weight: float
    sizes: np.ndarray
    train: np.ndarray
    folds: np.ndarray

    small_error = 0.02  # below this a relative miss counts for less, as it is mostly noise

    @cached_property
    def mean_error(self) -> np.ndarray:
        return np.nanmean(self.folds.mean(axis=2), axis=1)

    @property
    def reliability(self) -> np.ndarray:
        return np.ones(len(self.sizes))

    def draw(self, n_repeats: int, top: int, rng: np.random.Generator) -> Tested:
        """Test on all the rows, on a part of them, or on another part in each repeat."""
        repeats = np.sort(rng.permutation(max(n_repeats, 2))[:n_repeats]) % self.train.shape[1]
        repeats, parts = np.unique(repeats), rng.permutation(self.folds.shape[2])
        design = rng.choice(["all", "shared", "own"], p=[0.5, 0.1, 0.4])
        if design == "own" and len(parts) >= len(repeats) > 1:
            each = rng.choice([1, len(parts) // len(repeats)])
            parts = parts[: each * len(repeats)].reshape(-1, each)
        else:
            parts = parts[None, : rng.integers(1, len(parts)) if design == "shared" else None]
        test = self.folds[:, repeats[:, None], parts].mean(axis=2)
        by_part = np.nanmean(self.folds[top], axis=0)
        luck = by_part.std(ddof=1) * np.sqrt(1 / parts.size - 1 / len(by_part))
        return Tested(self.train[:, repeats], test, parts.size * FOLD_ROWS, luck)


def _row_losses(recording: Recording, scoring: str) -> np.ndarray:
    """A loss for each fit and test row. Mistakes stand in for probabilities, which are not kept."""
    y, predictions = recording.y, recording.predictions
    if not recording.is_classification:
        return abs(predictions - y) ** (2 if "squared" in scoring else 1)
    by_class = scoring in ("balanced_accuracy", "f1_macro")
    return (predictions != y) / (np.bincount(y)[y] if by_class else 1)


def table_curves(recording: Recording) -> Iterator[TableCurve]:
    """A curve for each model and scorer. A grid of LightGBM settings counts as two models."""
    fits, n_folds = recording.fits, len(recording.y) // FOLD_ROWS
    n_settings = max(sum("lightgbm" in model for model in set(fits.model)), 2)
    scorings = [column[5:] for column in fits if column.startswith("test_")]
    for scoring in scorings:
        losses = _row_losses(recording, scoring)[:, : n_folds * FOLD_ROWS] + 1e-30
        shares = losses.reshape(len(fits), n_folds, -1).mean(axis=2) / losses.mean(axis=1)[:, None]
        if scoring == "neg_log_loss":  # rows that are right have a part of this loss too
            shares = (1 + shares) / 2
        for model, mine in fits.dropna(subset=f"test_{scoring}").groupby("model"):
            sizes, row = np.unique(mine["size"], return_inverse=True)
            train = np.full((len(sizes), mine.repeat.max() + 1), np.nan)
            folds = np.full((*train.shape, n_folds), np.nan)
            train[row, mine.repeat] = mine[f"train_{scoring}"]
            folds[row, mine.repeat] = mine[[f"test_{scoring}"]].to_numpy() * shares[mine.index]
            weight = (
                len(sizes) / len(scorings) ** 0.7 / (n_settings / 2 if "lightgbm" in model else 1)
            )
            curve = TableCurve(recording.fold, scoring, weight, sizes, train, folds)
            if curve.mean_error[-1] > 1e-4 * curve.mean_error.max():  # or it has nothing to learn
                yield curve
                if "squared" in scoring:
                    root = "neg_root_mean_squared_error"
                    yield TableCurve(curve.fold, root, weight / 2, sizes, train**0.5, folds**0.5)


def rare_curves(path: Path) -> Iterator[TableCurve]:
    """A curve for each model and scorer in a file from `record_rare.py`."""
    stored = dict(np.load(path))
    for train, folds in zip(stored["train"], stored["folds"], strict=True):
        for k, scoring in enumerate(record_rare.SCORINGS):
            errors = train[:, :, k], folds[:, :, k]
            yield TableCurve(fold_of(path.stem), scoring, 1, stored["sizes"], *errors)


def exact_law(rng: np.random.Generator) -> TableCurve:
    """A curve that obeys the paper's law, seen through finite test sets."""
    sizes = np.round(2 ** np.arange(5, 18, 0.5)).astype(int)
    asymptote, excess = rng.uniform(0, 0.35), rng.uniform(0.01, 0.3)
    decay = (sizes[:, None] / 2 ** rng.uniform(5, 10)) ** -rng.uniform(0.3, 1.1)
    usable = asymptote + excess * decay[:, 0] < 0.8
    sizes, decay = sizes[usable], decay[usable] * np.ones(10)
    train = np.maximum(asymptote - excess * rng.choice([1, rng.uniform(0.2, 1)]) * decay, 0)
    n_train = np.minimum(sizes, 2000)[:, None]
    test = (asymptote + excess * decay)[..., None] * np.ones(rng.integers(5, 50))
    errors = rng.binomial(n_train, train) / n_train, rng.binomial(FOLD_ROWS, test) / FOLD_ROWS
    scoring = rng.choice(["accuracy", "neg_mean_squared_error"], p=[0.7, 0.3])
    return TableCurve(-1, str(scoring), 1, sizes, *errors)


def least_squares(rng: np.random.Generator) -> TableCurve:
    """Least squares on Gaussian features, past the blow-up where rows equal features."""
    n_features, noise = int(2 ** rng.uniform(3, 11)), rng.uniform(0.02, 0.9)
    sizes = (n_features * 2 ** (rng.uniform(0.1, 0.6) + np.arange(0, 9, 0.5))).astype(int) + 3
    free = (sizes[:, None] - n_features) * np.ones(10)
    train = noise * rng.chisquare(free) / sizes[:, None]
    test = noise * (1 + rng.chisquare(n_features, free.shape) / rng.chisquare(free + 1))
    luck = rng.chisquare(FOLD_ROWS, rng.integers(5, 30)) / FOLD_ROWS
    return TableCurve(-1, "neg_mean_squared_error", 1, sizes, train, test[..., None] * luck)
