"""How many test rows a score needs."""

import numpy as np
from scipy.sparse import issparse

from .dataset import Dataset
from .scoring import Evaluation, Scorer

MAX_TEST_ROWS = 200_000
_MISTAKES_NEEDED = 50  # in each repeat: a relative standard error of 14%, the aim for any loss
_RARE_ROWS_NEEDED = 100


def rows_for_rare_class(scorer: Scorer, counts: np.ndarray) -> float:
    """Enough rows to judge the rarest class, on which all scores but accuracy hinge."""
    if scorer.name == "accuracy":
        return 0
    return min(_RARE_ROWS_NEEDED * counts.sum() / counts.min(), MAX_TEST_ROWS)


def rows_for_tails(scorer: Scorer, data: Dataset) -> float:
    """Enough rows to meet the extreme targets, whose losses a small sample would just miss."""
    if scorer.name == "neg_max_error":
        return np.inf
    if scorer.classifier or data.y is None or issparse(data.y) or "median" in scorer.name:
        return 0
    try:
        y = np.asarray(data.y, dtype=float).reshape(data.n_rows, -1)
    except (TypeError, ValueError):  # labels, for a clustering score
        return 0
    is_linear = any(part in scorer.name for part in ("absolute", "_log_", "deviance"))
    with np.errstate(all="ignore"):
        losses = (np.abs(y - y.mean(axis=0)) ** (1 if is_linear else 2)).mean(axis=1)
        losses *= data.score_params.get("sample_weight", 1)
        return float(np.nan_to_num(_MISTAKES_NEEDED * losses.var() / losses.mean() ** 2))


def is_precise(scorer: Scorer, evaluation: Evaluation, n_rows: int) -> bool:
    """Whether a score on so many rows is precise enough to leave it at that."""
    is_rate = scorer.metric is not None and scorer.metric.is_bounded
    if is_rate and n_rows * (1 - evaluation.score) < _MISTAKES_NEEDED:
        return False
    influence = evaluation.influence
    return influence is None or influence @ influence <= 1 / _MISTAKES_NEEDED
