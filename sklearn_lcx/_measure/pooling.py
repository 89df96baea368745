"""The noise of a score that is averaged over splits."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from scipy.special import ndtri, stdtrit

from .._forecast.metric import Metric
from .measurement import N_BLOCKS, Measurement

_ENOUGH_SPLITS = 3  # for their scatter to say something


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


def _errors(fits: Sequence[Measurement], metric: Metric) -> np.ndarray:
    return metric.flip([one.test_score for one in fits]).clip(0, metric.worst_error)


def _variance(fits: Sequence[Measurement], metric: Metric, n_splits: float) -> float:
    """The variance of the mean error of some fits of one size."""
    (shares, influence), errors = pool(fits), _errors(fits, metric)
    # The rows' losses only stand in for some scores, so the splits' own scatter is a floor.
    by_splits = errors.var(ddof=1) / min(len(fits), n_splits) if len(fits) >= _ENOUGH_SPLITS else 0
    return np.fmax(influence @ influence * (shares @ errors) ** 2, by_splits)


def _drift(by_size: Sequence[Sequence[Measurement]], metric: Metric) -> float:
    """How much worse the largest size does than the best one, on the same splits."""
    splits = {one.cell.repeat for one in by_size[0]}
    alike = ([one for one in fits if one.cell.repeat in splits] for fits in by_size)
    errors = [_errors(fits, metric).mean() for fits in alike if len(fits) == len(splits)]
    return errors[0] - min(errors)


def effective_test_rows(
    measurements: Sequence[Measurement], metric: Metric, n_splits: float = np.inf
) -> float:
    """How many independent, well-behaved rows would give scores as noisy as these.

    It is infinite if the measurements do not tell. Repeats beyond ``n_splits`` bring no new rows.
    """
    fits = sorted((one for one in measurements if not one.failure), key=lambda one: -one.cell.size)
    by_size = [list(same) for _, same in groupby(fits, lambda one: one.cell.size)]
    largest = by_size[0]
    variance = _variance(largest, metric, n_splits)
    if largest[0].block_shares is not None:
        # In time order few splits reach the largest size, so a smaller one shows how they differ.
        fits = max(by_size, key=len)
        if len(fits) > len(largest):
            student = stdtrit(len(fits) - 1, 0.95) / ndtri(0.95)  # few splits show it only roughly
            of_one_split = student**2 * _variance(fits, metric, n_splits) * len(fits)
            variance = np.fmax(variance, of_one_split / len(largest))
        # The harm that older rows do is one draw of the drift, as uncertain as it is large.
        variance += _drift(by_size, metric) ** 2
    of_one_row = metric.row_variance(_errors(largest, metric).mean())
    return float(max(of_one_row / variance, 1)) if variance > 0 and of_one_row > 0 else np.inf
