"""How the time of a fit grows with its size."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

_EXPONENTS = np.linspace(0.8, 2.4, 17)[:, None, None]
_WORK_SHARES = 1 / (1 + np.geomspace(50, 1e-3, 40))[:, None]
_TIMING_NOISE = 0.04  # relative, at the largest size, unless the times show less


class FitTime(NamedTuple):
    """``overhead + work * (size / largest size measured) ** exponent`` seconds."""

    size: float
    overhead: float
    work: float
    exponent: float

    def at(self, sizes: ArrayLike) -> np.ndarray:
        """Seconds for a fit on so many rows."""
        return self.overhead + self.work * (np.asarray(sizes) / self.size) ** self.exponent


def fit_times_law(
    sizes: np.ndarray, seconds: np.ndarray, exponent_prior: tuple[float, float] = (1.25, 0.4)
) -> FitTime:
    """Average over exponents and overheads, weighted by fit and by closeness to linear.

    ``seconds`` has a row for each size. Its median ignores a worker's slow first fit.
    ``exponent_prior`` is a mean and a standard deviation.
    """
    seconds = np.array([np.median(row[np.isfinite(row)]) for row in seconds]) + 1e-6
    ratio = sizes / sizes[-1]
    miss = np.log(seconds) - np.log(1 - _WORK_SHARES + _WORK_SHARES * ratio**_EXPONENTS)
    level = miss @ ratio / ratio.sum()
    loss = (miss - level[..., None]) ** 2 @ ratio
    shown = 4 * np.sqrt(loss.min()) + 1e-3 if len(sizes) >= 5 else np.inf
    loss /= min(shown, _TIMING_NOISE) ** 2
    loss += ((_EXPONENTS[..., 0] - exponent_prior[0]) / exponent_prior[1]) ** 2
    posterior = np.exp((loss.min() - loss) / 2)
    posterior /= posterior.sum()
    share = np.exp((posterior * np.log(_WORK_SHARES.T)).sum())
    total = np.exp((posterior * level).sum())
    exponent = (posterior * _EXPONENTS[..., 0]).sum()
    return FitTime(sizes[-1], total * (1 - share), total * share, exponent)
