"""The candidates side by side: who leads, how surely, and what a measurement would be worth.

The constants were chosen by replaying races on recorded curves (``benchmarks/replay.py``).
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._forecast.observed import repeat_difficulty
from .._forecast.spread import DEGREES_OF_FREEDOM, expected_excess
from .candidate import Candidate

_LEADER_DOUBT, _DOUBT_DECAY = 2.0, 0.55  # on the forecaster's spread, by place in the race
_SHARE_OF_GAP = 0.4  # that a model which overfits early on may close, whatever its curve says
_FIT_NOISE = 0.5  # of the forecaster's spread at the size measured
_LATE_SURPRISE = 0.6  # 0 if all drift were a wrong slope, which shows early; 1 for a random walk


def column(candidates: Sequence[Candidate], read: Callable[[Candidate], Any]) -> np.ndarray:
    """One value, or one row, for each candidate."""
    return np.array([read(candidate) for candidate in candidates])


def fold_difficulty(candidates: Sequence[Candidate]) -> np.ndarray:
    """How hard each candidate's folds were, beside those of the one that was tested on the most."""
    tables = [candidate.curve.test_errors for candidate in candidates]
    starts = np.cumsum([0, *map(len, tables)])
    errors = np.full((starts[-1], max(table.shape[1] for table in tables)), np.nan)
    for start, table in zip(starts, tables, strict=False):
        errors[start : start + len(table), : table.shape[1]] = table
    tested = np.logical_or.reduceat(np.isfinite(errors), starts[:-1])
    difficulty = tested @ repeat_difficulty(errors) / tested.sum(axis=1)
    return difficulty / difficulty[tested.sum(axis=1).argmax()]


def _paired_variance(candidate: Candidate, rival: Candidate) -> float:
    """A candidate's half of the variance, on one test row, of its difference from a rival."""
    alone = float(candidate.curve.metric.row_variance(candidate.curve.scale))
    mine, theirs = candidate.row_losses, rival.row_losses
    if mine is None or theirs is None or candidate.latest.cell.repeat != rival.latest.cell.repeat:
        return alone / 2
    n_rows = min(len(mine), len(theirs))
    return max(float(np.var(mine[:n_rows] - theirs[:n_rows])) / 2, alone / 20)


def paired_noise(candidate: Candidate, rival: Candidate) -> float:
    """The standard error of the difference between two candidates' measured errors."""
    return (
        _paired_variance(candidate, rival) * (1 / candidate.n_tested + 1 / rival.n_tested)
    ) ** 0.5


def _draws(n_candidates: int, n_draws: int) -> np.ndarray:
    """Fixed draws, whose tails are a little lighter so that their means settle."""
    return np.random.default_rng(0).standard_t(DEGREES_OF_FREEDOM + 1, (n_candidates, n_draws))


def _rival_of(candidates: Sequence[Candidate], order: np.ndarray) -> list[Candidate]:
    rivals = [candidates[order[0]]] * len(candidates)
    rivals[order[0]] = candidates[order[min(1, len(order) - 1)]]
    return rivals


def probability_best(
    candidates: Sequence[Candidate], errors: np.ndarray, target: float
) -> np.ndarray:
    """Each candidate's chance of having the lowest error at a size, given its error there."""
    draws = _draws(len(candidates), 4000)
    rivals = _rival_of(candidates, np.argsort(errors, kind="stable"))
    for row, candidate, rival, error in zip(draws, candidates, rivals, errors, strict=True):
        noise = paired_noise(candidate, rival) / 2**0.5 / candidate.curve.scale
        ratio = candidate.spread._replace(test_set=noise).ratio(
            np.log2(target / candidate.size), row
        )
        row[:] = (error + candidate.curve.resolution) * ratio - candidate.curve.resolution
    return np.bincount(draws.argmin(axis=0), minlength=len(candidates)) / draws.shape[1]


class Posterior:
    """The candidates' errors at the target, as independent heavy-tailed distributions.

    The test set's luck is common to all, so only the noise of paired differences counts.
    """

    def __init__(self, candidates: Sequence[Candidate], errors: np.ndarray) -> None:
        self._candidates, self._errors = candidates, errors
        order = np.argsort(errors, kind="stable")
        self.leader = order[0]
        self._gap = errors - errors[self.leader]
        self._gap[self.leader] = self._gap[order[1]]
        self._row_variance = np.array(
            [*map(_paired_variance, candidates, _rival_of(candidates, order))]
        )

        # A challenger matters if it beats its forecast, and the leader if it falls short.
        overfit = column(candidates, lambda c: c.is_early * (1 - c.curve.train[-1] / c.curve.scale))
        side = np.fmax(column(candidates, lambda c: c.spread.below), _SHARE_OF_GAP * overfit)
        side[self.leader] = candidates[self.leader].spread.above
        # Curves on one data set stray together, and an outsider must pass all who are ahead.
        self._side = side * _LEADER_DOUBT * (1 + np.argsort(order)) ** -_DOUBT_DECAY
        self._drift = self._side * column(candidates, lambda c: c.outlook.drift)
        self._fit_variance = (
            column(candidates, lambda c: _FIT_NOISE * c.spread.near * c.curve.scale) ** 2
        )
        n_tested = column(candidates, lambda c: c.n_tested)
        self._level_variance = self._fit_variance + self._row_variance / n_tested

    def expected_regret(self) -> float:
        """How much worse than the best the leader is expected to be."""
        scale = np.sqrt(self._level_variance + self._drift**2)
        sample = self._errors[:, None] + scale[:, None] * _draws(len(scale), 500)
        return float((sample[self.leader] - sample.min(axis=0)).mean())

    def option_values(self) -> np.ndarray:
        """The regret that each candidate's options are expected to remove.

        A measurement shifts the forecast, and helps if the shift changes the lead.
        """
        candidates, level = self._candidates, self._level_variance[:, None]
        n_test = column(candidates, lambda c: c.option_n_test)
        n_repeats = column(candidates, lambda c: c.curve.n_repeats[-1])
        noise = self._row_variance[:, None] / n_test.clip(1)
        noise += (self._fit_variance * n_repeats)[:, None]
        drift = self._side[:, None] * column(candidates, lambda c: c.option_drift)
        final_drift = self._drift[:, None] + 1e-300
        correlation = (np.minimum(drift, final_drift) / final_drift) ** _LATE_SURPRISE
        shift = (level + drift * final_drift * correlation) / np.sqrt(level + drift**2 + noise)
        return np.where(n_test > 0, shift * expected_excess(self._gap[:, None] / shift), 0)
