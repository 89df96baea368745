"""Two candidates' measurements, described without units for the model that compares them."""

from typing import Any, NamedTuple

import numpy as np

from .._forecast.metric import Metric
from .history import History


class Pairs(NamedTuple):
    """Each pair at the last rung that both reached, seen from either side.

    ``log_ratio`` is that of the first one's error to the second's, each with ``resolution``
    added, and ``noise`` is its standard error on ``n_test`` rows.
    """

    features: np.ndarray  # (2, n_pairs, n_features)
    rung: np.ndarray
    log_ratio: np.ndarray
    noise: np.ndarray
    n_test: np.ndarray
    resolution: np.ndarray


def _squash(values: np.ndarray, unit: float) -> np.ndarray:
    """Differences of 2% and of 200% both matter, hence a scale that is logarithmic in the tails."""
    return np.arcsinh(values.clip(-5, 5) / unit) / 2


def paired_variance(influence: np.ndarray, errors: np.ndarray, n_test: np.ndarray) -> np.ndarray:
    """The variance of the difference between two errors, and the sum of their own variances."""
    shifts = influence * errors[..., None].astype(np.float32)
    variances = np.array([((shifts[0] - shifts[1]) ** 2).sum(-1), (shifts**2).sum((0, -1))])
    # Where the rows' losses are not known: squared Gaussian misses, half of them shared.
    return np.where(np.isnan(variances), [[1], [2]] * (errors**2).sum(0) / n_test, variances)


def describe(history: History, metric: Metric, candidates: np.ndarray, rival: Any) -> Pairs:
    """Describe each candidate's pair with a rival."""
    pair = np.array(np.broadcast_arrays(candidates, rival))
    last, octaves = history.last[pair], np.log2(history.sizes)
    rung, first = last.min(axis=0), history.first[pair].max(axis=0)
    top = np.minimum(rung, octaves.argmax())
    # That rung, the two sizes before it, and each one's own last rung.
    before = [np.maximum(top - back, np.minimum(first, top)) for back in (1, 2)]
    rungs = np.array(np.broadcast_arrays(rung, *before, last))
    at = pair, history.column[pair, rungs]

    n_test = history.n_test[at].min(axis=1)
    test, train = (metric.flip(scores[at]).clip(0) for scores in (history.test, history.train))
    unit = test[0].mean(axis=0) + 1e-300
    resolution = 1 / n_test[0] if metric.is_bounded else 1e-3 * unit
    unit += resolution
    test, train = (
        ((test + resolution) / unit).clip(0, 1e9),
        np.where(np.isnan(train), test, train) / unit,
    )
    now, earlier = (
        paired_variance(history.influence[pair, at[1][k]], test[k], n_test[k])
        + (resolution / unit) ** 2  # a few shared mistakes do not show that two models agree
        for k in (0, 1)
    )
    noise, total_noise = np.sqrt(now)
    disagreement = [paired / total for paired, total in (now, earlier)]

    level, fit = np.log(test), np.minimum(train / test, 1.5)
    step = octaves[rungs[:2]] - octaves[rungs[1:3]]
    slope = (level[:2] - level[1:3]) / step.clip(0.5)
    own = np.array([
        *_squash(slope, 0.03),
        *(2 * fit[:2] - 1),
        _squash(1 - fit[0], 0.05),
        np.log(fit[0] + 0.01) / 2,
        _squash((train[0] - train[1]) / step[0].clip(0.5), 0.03),
        *history.is_constant[at][:2],
        (octaves[last] - octaves[rung]) / 3,
        _squash(level[3] - level[0], 0.05),
        2 * (fit[3] - fit[0]),
    ])  # fmt: skip
    log_ratio = level[0, 0] - level[0, 1]
    leads = np.array([
        log_ratio.clip(-3, 3),
        np.arcsinh(log_ratio / noise) / 2,
        *_squash(level[:, 0] - level[:, 1], 0.02),
        _squash(slope[0, 0] - slope[0, 1], 0.01),
        _squash(fit[0, 0] - fit[0, 1], 0.05),
        _squash(train[0, 0] - train[0, 1], 0.05),
    ])  # fmt: skip
    common = np.array([
        *(np.log([noise, total_noise]) / 2 + 2),
        *(2 * np.sqrt(disagreement)),
        np.log(disagreement[0] + 0.003) / 2,
        *(step[:, 0] > 0),
        step[0, 0] / 2,
        np.log(history.n_fits[at][0].min(axis=0)),
        np.log(n_test[0] / 2000).clip(-3, 3),
    ])  # fmt: skip
    sides = [
        np.vstack([own[:, side], own[:, 1 - side], (1 - 2 * side) * leads, common]).T
        for side in (0, 1)
    ]
    return Pairs(np.array(sides), rung, log_ratio, noise, n_test[0], resolution)
