"""The distribution of the true error around a forecast.

``xp`` is NumPy, except while the prior is trained, when it is PyTorch.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

DEGREES_OF_FREEDOM = 3  # real curves spring surprises far more often than a Gaussian


def deviate(probability: Any) -> np.ndarray:
    """The quantile of the standardised distribution."""
    return stdtrit(DEGREES_OF_FREEDOM, probability)


def as_scale(std: Any) -> Any:
    """The scale that has the 90% interval of a Gaussian with this standard deviation."""
    return std * float(ndtri(0.95) / deviate(0.95))


def expected_excess(t: np.ndarray) -> np.ndarray:
    """``E[max(T - t, 0)]`` under the standardised distribution, for ``t >= 0``."""
    root = np.sqrt(DEGREES_OF_FREEDOM)  # the closed form holds for 3 degrees of freedom
    return np.maximum(root - t * np.arctan2(root, t), 0) / np.pi


class Spread(NamedTuple):
    """Scales of a two-piece Student's t, relative to the forecast.

    They start at ``near`` at the largest size measured. Beyond it they approach
    ``near + below`` and ``near + above`` at ``rate`` per doubling; before it they grow by
    ``behind`` per doubling. ``test_set`` is the finite test set's noise, at every size.
    """

    near: Any
    below: Any
    above: Any
    rate: Any
    behind: Any
    test_set: Any

    def progress(self, octaves: Any, xp: Any = np) -> Any:
        """The share of the uncertainty about the asymptote that has built up by a size."""
        return 1 - xp.exp(-self.rate * octaves.clip(0, None))

    def scales(self, octaves: Any, xp: Any = np) -> tuple[Any, Any]:
        """The scales below and above the forecast."""
        progress = self.progress(octaves, xp)
        base = self.near - self.behind * octaves.clip(None, 0)
        return (
            xp.hypot(base + self.below * progress, self.test_set),
            xp.hypot(base + self.above * progress, self.test_set),
        )

    def ratio(self, octaves: Any, t: Any, xp: Any = np) -> Any:
        """True error over forecast at deviate ``t``."""
        return ratio_at(self.scales(octaves, xp), t, xp)

    def scales_of_step(self, octaves: np.ndarray, gain: float) -> tuple[Any, Any]:
        """The scales at the second of two sizes, were the error at the first known.

        What the two share, the test set's luck above all, cancels. It is left only as a share of
        the ``gain``, which is relative to the second error.
        """
        below, above = (
            np.sqrt(abs(second**2 - first**2) + (gain * first) ** 2).clip(1e-12)
            for first, second in self.scales(octaves)
        )
        return below, above


def ratio_at(scales: tuple[Any, Any], t: Any, xp: Any = np) -> Any:
    """True error over forecast at deviate ``t``; exponential below, so never negative."""
    below, above = scales
    return xp.exp(below * t.clip(None, 0)) + above * t.clip(0, None)


def probability_of(scales: tuple[Any, Any], ratio: Any) -> np.ndarray:
    """The probability that the true error is at most ``ratio`` times the forecast."""
    below, above = scales
    t = np.where(ratio < 1, np.log(ratio) / below, (ratio - 1) / above)
    return stdtr(DEGREES_OF_FREEDOM, t)
