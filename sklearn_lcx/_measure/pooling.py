"""The noise of a score that is averaged over splits."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from .._forecast.metric import Metric
from .measurement import N_BLOCKS, Measurement


def pool(fits: Sequence[Measurement]) -> tuple[np.ndarray, np.ndarray]:
    """Each fit's share in their mean score, and each block's influence on that mean.

    The influence is NaN if it is not known.
    """
    if fits[0].block_shares is None:
        shares = np.array([one.n_test for one in fits]) / sum(one.n_test for one in fits)
        return shares, shares @ [_influence(one, np.nan) for one in fits]

    # Splits that differ count equally, as in cross_val_score. A fit's influence is relative to
    # its own error, so each block also gets its part of that error's distance from the mean.
    shares = np.full(len(fits), 1 / len(fits))
    errors = np.array([one.error for one in fits]).clip(0)
    errors = errors / errors.mean() if errors.any() else errors + 1
    blocks = np.array([one.block_shares for one in fits])
    within = errors @ [_influence(one, 0 if len(fits) > 1 else np.nan) for one in fits]
    n_blocks = np.count_nonzero(blocks.any(axis=0))
    correction = np.sqrt(n_blocks / (n_blocks - 1)) if n_blocks > 1 else np.nan
    return shares, (within + (errors - 1) @ blocks) / len(fits) * correction


def _influence(one: Measurement, default: float) -> np.ndarray:
    return np.full(N_BLOCKS, default) if one.influence is None else one.influence


def effective_test_rows(
    measurements: Sequence[Measurement], metric: Metric, n_rows: float
) -> float:
    """How many independent, well-behaved rows would give scores as noisy as these.

    It is at most ``n_rows``, the rows that were really tested on.
    """
    fits = sorted((one for one in measurements if not one.failure), key=lambda one: -one.cell.size)
    by_size = [list(same) for _, same in groupby(fits, lambda one: one.cell.size)]
    # In time order, only the smaller sizes show how much the splits differ.
    fits = by_size[0] if fits[0].block_shares is None else max(by_size, key=len)
    shares, influence = pool(fits)
    errors = metric.flip([one.test_score for one in fits]).clip(0, metric.worst_error)
    error = shares @ errors
    # The rows' losses only stand in for some scores, so the splits' own scatter is a floor.
    by_splits = errors.var(ddof=1) / len(errors) if len(errors) > 2 else 0
    variance = np.fmax(influence @ influence * error**2, by_splits)
    if not (variance > 0 and metric.row_variance(error) > 0):
        return n_rows
    return float(np.clip(metric.row_variance(error) / variance, 1, n_rows))
