"""Searches that can be run again without training: candidates whose every loss is known.

Rows are drawn at random, so each candidate's true error at each size is known too.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from zlib import crc32

import numpy as np
from recorded import Curve, load_curves
from recordings import Recording, load_recording
from scipy.special import ndtri

MIN_ROWS_FOR_A_16TH = 8000
REGRET_CAP = 5  # points: the truth is one fit, and an erratic model's can be far out


class Rows:
    """The random numbers behind a data set's rows."""

    def __init__(self, n_rows: int, rng: np.random.Generator, shared: float = 0.7) -> None:
        self.place, self.mix, self.recall = rng.random((3, n_rows))
        # Where rows were not recorded: the share of their difficulty that all models meet.
        self.difficulty = shared**0.5 * ndtri(self.place)
        self.luck = (1 - shared) ** 0.5 * ndtri(self.mix)


@dataclass
class Problem:
    """Candidates' mean curves, as tables of shape (candidate, size)."""

    name: str
    scoring: str
    fold: int
    candidates: list[str]
    sizes: np.ndarray
    error: np.ndarray
    train_error: np.ndarray
    fit_seconds: np.ndarray
    call_seconds: np.ndarray
    row_seconds: np.ndarray
    fits: np.ndarray  # (candidate, size, repeat): how far a single fit is from the mean

    @property
    def searches(self) -> dict[str, np.ndarray]:
        is_grid = np.array([name.startswith("lightgbm") for name in self.candidates])
        members = {"portfolio": ~is_grid, "grid": is_grid}
        return {name: np.flatnonzero(one) for name, one in members.items() if one.sum() > 1}

    @property
    def counts_mistakes(self) -> bool:
        return not self.scoring.startswith("neg_") and self.scoring != "r2"

    def scaled(self, factor: float) -> "Problem":
        tables = {name: factor * getattr(self, name) for name in ("error", "train_error", "fits")}
        return replace(self, **tables)

    def generator(self, seed: int) -> np.random.Generator:
        return np.random.default_rng([seed, crc32(self.name.encode())])

    def place(self, size: float) -> tuple[int, int, float]:
        """The recorded sizes on either side, and the weight of the larger."""
        place = np.interp(np.log(size), np.log(self.sizes), np.arange(len(self.sizes)))
        return int(place), int(np.ceil(place)), place % 1

    def at(self, table: np.ndarray, size: float) -> np.ndarray:
        low, high, weight = self.place(size)
        return (table[..., low] + 1e-9) ** (1 - weight) * (table[..., high] + 1e-9) ** weight

    def seconds(self, candidate: int, size: int, n_predicted: int) -> float:
        call, row = self.call_seconds[candidate], self.row_seconds[candidate]
        return float(self.at(call, size) + self.at(row, size) * n_predicted)

    def losses(
        self, candidate: int, size: int, seed: int, rows: Rows, at: np.ndarray
    ) -> np.ndarray:
        """One fit's loss on each of some new rows."""
        repeats = self.fits[candidate, round(sum(self.place(size)[::2]))]
        error = max(self.at(self.error[candidate], size) + repeats[seed % len(repeats)], 1e-9)
        return self._mistakes(error, seed, rows, at)

    def _mistakes(self, error: float, seed: int, rows: Rows, at: np.ndarray) -> np.ndarray:
        rate = min(error, 1) if self.counts_mistakes else np.clip(error / 2, 1e-4, 0.5)
        ease = rows.difficulty[at] + rows.luck[(at + seed) % len(rows.luck)]
        return (ease < ndtri(rate)) * (error / rate)

    def train_losses(
        self, candidate: int, size: int, seed: int, rows: Rows, at: np.ndarray
    ) -> np.ndarray:
        """Its loss on rows that it was trained on."""
        return self._mistakes(float(self.at(self.train_error[candidate], size)), seed, rows, at)

    def is_constant(self, candidate: int, size: int, seed: int) -> bool:
        return False


@dataclass
class RecordedProblem(Problem):
    """One whose fits were recorded row by row. ``fits`` indexes the rows of ``row_losses``."""

    y: np.ndarray
    row_losses: np.ndarray
    constant: np.ndarray

    def source(self, rows: Rows, at: np.ndarray | slice) -> np.ndarray:
        return (rows.place[at] * len(self.y)).astype(int)

    def losses(
        self, candidate: int, size: int, seed: int, rows: Rows, at: np.ndarray
    ) -> np.ndarray:
        # Between two recorded sizes, a share of the rows gets the larger one's losses.
        low, high, weight = self.place(size)
        fits = self.fits[candidate, :, seed % self.fits.shape[2]]
        fit = np.where(rows.mix[at] < weight, fits[high], fits[low])
        return self.row_losses[fit, self.source(rows, at)].astype(float)

    def train_losses(
        self, candidate: int, size: int, seed: int, rows: Rows, at: np.ndarray
    ) -> np.ndarray:
        train, test = (self.at(table[candidate], size) for table in (self.train_error, self.error))
        if self.counts_mistakes:
            return 1.0 * (rows.recall[at] < train)
        return self.losses(candidate, size, seed, rows, at) * train / test

    def is_constant(self, candidate: int, size: int, seed: int) -> bool:
        nearest = round(sum(self.place(size)[::2]))
        return self.constant[self.fits[candidate, nearest, seed % self.fits.shape[2]]]


def _recorded_problem(recording: Recording, scoring: str) -> RecordedProblem:
    fits, y, predictions = recording.fits, recording.y, recording.predictions
    train = fits[f"train_{scoring}"]
    if recording.is_classification:
        # Probabilities were not kept, so for them the mistakes stand in, scaled to the error.
        losses = (predictions != y) + 1e-12
        if scoring in ("balanced_accuracy", "f1_macro"):
            losses /= np.bincount(y).clip(5)[y]
        losses *= (fits[f"test_{scoring}"].to_numpy() / losses.mean(axis=1))[:, None]
    elif scoring == "neg_mean_absolute_error":
        losses = abs(predictions - y)
    else:
        losses, train, scoring = (predictions - y) ** 2 / y.var(), train / y.var(), "r2"
    fits = fits.assign(error=losses.mean(axis=1), train=train, fit=range(len(fits)))
    fits = fits.dropna(subset="error")
    fits = fits[fits.groupby("model")["size"].transform("nunique") == fits["size"].nunique()]
    cells = fits.groupby(["model", "size"])
    columns = ("error", "train", "fit_seconds", "call_seconds", "row_seconds")
    tables = [cells[column].mean().unstack().fillna(0).to_numpy() for column in columns]
    repeats = np.array([np.resize(one.to_numpy(), 30) for _, one in cells.fit])
    return RecordedProblem(
        recording.name,
        scoring,
        recording.fold,
        sorted(fits.model.unique()),
        np.unique(fits["size"]),
        *tables,
        repeats.reshape(*tables[0].shape, -1),
        y,
        losses.astype(np.float32),
        (predictions == predictions[:, :1]).all(axis=1),
    )


def table_problems(path: Path) -> Iterator[RecordedProblem]:
    """A table's problem under each recorded scorer; accuracy or R² comes first."""
    recording = load_recording(path)
    scorings = [name.removeprefix("test_") for name in recording.fits if name.startswith("test_")]
    return (_recorded_problem(recording, scoring) for scoring in scorings)


def _deviations(curve: Curve, size: int) -> np.ndarray:
    """Recorded fits' deviations from their mean, less the held-out sets' sampling noise.

    Two held-out sets covary only through the model, so their covariance is its variance.
    """
    nearest = abs(np.log(curve.sizes / size)).argmin()
    valid, test = (
        a[np.isfinite(a)] - np.nanmean(a) for a in (curve.valid[nearest], curve.test[nearest])
    )
    both = (valid + test) / 2
    return np.resize(both * np.sqrt(max(np.mean(valid * test), 0) / (np.mean(both**2) + 1e-12)), 25)


def _lcdb_problem(curves: list[Curve]) -> Problem:
    sizes = np.unique(np.concatenate([curve.sizes for curve in curves]))

    def by_size(curve: Curve) -> list[np.ndarray]:
        seconds = np.log(np.nanmean(curve.seconds, axis=1) + 1e-4)
        means = curve.mean_error, np.nanmean(curve.train, axis=1), seconds
        return [np.interp(np.log(sizes), np.log(curve.sizes), mean) for mean in means]

    error, train, log_seconds = np.stack([*map(by_size, curves)], axis=1)
    free = np.zeros_like(error)  # the time to predict was not recorded
    return Problem(
        str(curves[0].dataset),
        curves[0].scoring,
        curves[0].fold,
        [curve.learner for curve in curves],
        sizes,
        *(error, train, np.exp(log_seconds), free, free),
        np.array([[_deviations(curve, size) for size in sizes] for curve in curves]),
    )


def lcdb_problems(folder: Path | None, metric: str, min_rows: int) -> Iterator[Problem]:
    """For each large enough data set, the learners that were recorded up to its full size."""
    for _, group in groupby(load_curves(folder, metric), lambda curve: curve.dataset):
        curves = list(group)
        full = max(curve.sizes[-1] for curve in curves)
        curves = [c for c in curves if c.sizes[-1] == full and c.sizes[0] <= 128]
        curves = [c for c in curves if np.isfinite(c.valid[-1]).sum() >= 5]
        if full >= min_rows and len(curves) >= 8:
            yield _lcdb_problem(curves)


def exact_problem(rng: np.random.Generator) -> Problem:
    """Candidates that obey the law of Cortes et al. exactly."""
    sizes, shape = 2 ** np.arange(5, 26), (6, 1)
    asymptote = rng.uniform(0.01, 0.3) * rng.lognormal(0, rng.uniform(0.05, 0.5), shape)
    exponent = rng.uniform(0.3, 0.9) + rng.normal(0, rng.uniform(0, 0.1), shape)
    excess = np.exp(rng.uniform(np.log(0.005), np.log(0.4), shape)) * (sizes / 1000) ** -exponent
    test, train = asymptote + excess, asymptote - excess * rng.choice([1, rng.uniform(0.3, 1)])
    free = np.zeros_like(test)
    curves = test.clip(0, 0.9), train.clip(0, 0.9), free, free, free, free[..., None]
    return Problem("exact", "accuracy", -1, list("abcdef"), sizes, *curves)
