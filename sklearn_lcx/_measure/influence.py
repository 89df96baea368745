"""How much each test row moves a score, so that two models can be compared on the same rows."""

from typing import Any

import numpy as np
from scipy.stats import rankdata

from .measurement import N_BLOCKS


def _mistakes(y: np.ndarray, predicted: np.ndarray, name: str) -> np.ndarray:
    wrong = (y != predicted).reshape(len(y), -1).mean(axis=1)
    if y.ndim == 1 and ("balanced" in name or "macro" in name):
        _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        return wrong / counts[codes]
    return wrong


def _residuals(y: np.ndarray, predicted: np.ndarray, name: str) -> np.ndarray:
    misses = np.abs(y.astype(float) - predicted).reshape(len(y), -1)
    losses = (misses if "absolute" in name or "median" in name else misses**2).mean(axis=1)
    return losses + losses.mean() * ("root" in name)  # a square root halves relative changes


def _misplacements(is_positive: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """Each row's share of the pairs that are ranked wrongly (DeLong et al., 1988)."""
    ranks, shares = rankdata(confidence), np.empty(len(confidence))
    for side in (is_positive, ~is_positive):
        passed = (ranks[side] - rankdata(confidence[side])) / (~side).sum()
        wrong = 1 - passed if side is is_positive else passed
        # Test rows are stratified, so only the differences within a class are noise.
        shares[side] = (wrong - wrong.mean()) / side.sum() + wrong.mean() / len(side)
    return shares


def _imprecisions(is_positive: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """Each row's share of what the average precision lacks."""
    level = rankdata(-confidence, "dense") - 1  # rows that tie pass a threshold together
    found = np.bincount(level, is_positive)
    passed = np.bincount(level).cumsum()
    precision = found.cumsum() / passed
    # A row moves the precision at every positive from its own level down.
    lowers, raises = (
        (found * part / passed)[::-1].cumsum()[::-1] for part in (precision, 1 - precision)
    )
    shares = np.where(is_positive, (1 - precision - raises)[level], lowers[level])
    for side in (is_positive, ~is_positive):
        shares[side] -= shares[side].mean()
    return shares + found @ (1 - precision) / len(shares)


def row_losses(model: Any, method: str, y: Any, response: Any, name: str) -> np.ndarray | None:
    """A loss for each row that rises and falls with the error; None if there is no such thing.

    ``response`` came from the model's ``method``, and ``name`` is the scorer's, if it has one.
    The loss is exact for the usual metrics, and close enough for the others to size the noise.
    """
    y, classes = np.asarray(y), getattr(model, "classes_", None)
    if not isinstance(response, np.ndarray) or not y.ndim or len(y) != len(response):
        return None
    y = y.ravel() if y.size == len(y) else y
    if method == "predict":
        if response.size != y.size or (classes is None and y.dtype.kind not in "biuf"):
            return None
        return (_residuals if classes is None else _mistakes)(y, response.reshape(y.shape), name)
    if classes is None or y.ndim > 1:
        return None
    is_true = y[:, None] == np.asarray(classes)
    ranks = method == "decision_function" or name.startswith(("roc_auc", "average_precision"))
    if ranks and len(classes) == 2 and is_true.any(axis=0).all():
        losses = _imprecisions if name == "average_precision" else _misplacements
        return losses(is_true[:, 1], response.reshape(len(y), -1)[:, -1])
    if response.shape != is_true.shape:
        return None
    if method == "decision_function":
        return 1.0 - is_true[np.arange(len(y)), response.argmax(axis=1)]
    probability = (response * is_true).sum(axis=1)
    return -np.log(probability.clip(1e-15)) if "log_loss" in name else (1 - probability) ** 2


def influence(
    losses: np.ndarray, weights: Any = 1, blocks: np.ndarray | None = None
) -> np.ndarray | None:
    """The relative change in the error that each block of rows brings.

    Its squares add up to the error's squared relative standard error. Models that were tested
    on the same rows have the same blocks, so their noise can be subtracted. Blocks keep the
    size fixed, however many rows there are. By default, rows are dealt to the blocks in turn.
    """
    losses = losses * weights
    if not np.isfinite(total := losses.sum()):
        return None
    weights = np.broadcast_to(weights, len(losses))
    shifts = (losses / total - weights / weights.sum()) if total > 0 else 0 * losses
    blocks = np.arange(len(losses)) % N_BLOCKS if blocks is None else blocks
    return np.bincount(blocks, shifts, N_BLOCKS).astype(np.float32)


def block_shares(blocks: np.ndarray, weights: Any = 1) -> np.ndarray:
    """Each block's share of the rows' weight."""
    totals = np.bincount(blocks, np.broadcast_to(weights, len(blocks)), N_BLOCKS)
    return (totals / totals.sum()).astype(np.float32)
