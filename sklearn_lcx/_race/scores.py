"""Each candidate's scores by one metric: what was measured, and what to expect at one size."""

from collections.abc import Sequence

import numpy as np

from .._forecast.metric import Metric
from .._measure.measurement import Measurement
from .._measure.pooling import pool
from .features import describe
from .history import History
from .posterior import Posterior
from .standings import errors_beside, fit_law

_ENOUGH_SPLITS = 3


def forecast_scores(
    history: History, metric: Metric, winner: int, n_rows: int, size: float
) -> np.ndarray:
    """Scores at ``size`` by a metric that did not steer the race; NaN where there is none.

    The winner was measured best, so its law sets the level, as it does in the standings.
    """
    scores, scored = np.full(len(history.last), np.nan), np.flatnonzero(history.last >= 0)
    if scored.size:
        anchor = winner if winner in scored else int(history.last.argmax())
        pairs = describe(history, metric, scored, anchor)
        posterior = Posterior.infer(pairs, history.sizes, n_rows, scored.tolist().index(anchor))
        law = fit_law(history.measurements[anchor], metric, n_rows)
        scores[scored] = metric.flip(errors_beside(law, size, posterior.at(size)[0]))
    return scores


def std_between_splits(fits: Sequence[Measurement], metric: Metric, n_test: float) -> float:
    """How much the test score varies between splits of ``n_test`` rows.

    Where too few splits were tried to show it, the scatter of the rows' losses does, if known.
    """
    scores, influence = np.array([one.test_score for one in fits]), pool(fits)[1]
    if len(fits) >= _ENOUGH_SPLITS or np.isnan(influence).any():
        return float(scores.std())
    noise = metric.flip(scores.mean()).clip(0) * np.linalg.norm(influence)
    return float(noise * np.sqrt(sum(one.n_test for one in fits) / n_test))
