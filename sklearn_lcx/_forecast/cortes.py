"""The procedure of Cortes, Jackel, Solla, Vapnik and Denker (1993)."""

import numpy as np

from .least_squares import Coefficients
from .observed import ObservedCurve


def sizes_in_use(curve: ObservedCurve) -> np.ndarray:
    """The law holds only for large sizes: the last two doublings, or the last three sizes."""
    return (curve.octaves >= -2.01) | (np.arange(len(curve.sizes))[::-1] < 3)


def fit_two_lines(curve: ObservedCurve) -> tuple[Coefficients, Coefficients]:
    """The test and training laws, from the curves' difference and their weighted sum."""
    if not curve.has_train:
        raise ValueError('method="cortes" needs train_scores.')
    used = sizes_in_use(curve)
    octaves, train, test = curve.octaves[used], curve.train[used], curve.test[used]
    gap = test - train
    has_gap = gap > 0
    slope, level = (
        np.polyfit(octaves[has_gap], np.log2(gap[has_gap]), 1) if has_gap.sum() > 1 else (0, 0)
    )
    if slope > -1e-6:  # no closing gap to extrapolate
        return Coefficients(test.mean(), 0.0, 0.0), Coefficients(
            test.mean(), train.mean() - test.mean(), 0.0
        )

    # c * test + b * train is constant for one split of s = b + c: the one with no trend.
    total, decay = 2**level, 2 ** (slope * octaves)
    trend = decay - decay.mean()
    train_share = np.clip(-(trend @ train) / (trend @ gap), 0, 1) if trend @ gap > 0 else 0.5
    asymptote = np.mean(train_share * test + (1 - train_share) * train)
    return (
        Coefficients(asymptote, total * (1 - train_share), -slope),
        Coefficients(asymptote, -total * train_share, -slope),
    )
