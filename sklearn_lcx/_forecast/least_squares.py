"""Power laws fitted to the measurements alone, with no prior."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import chdtri

from .observed import ObservedCurve

_LOG_EXPONENTS = np.log([0.05, 3.2])  # the range searched
_TIE_BREAK = 1e-9  # or else rounding would choose among the laws through one or two points


class Coefficients(NamedTuple):
    """``asymptote + excess * (size / largest size measured) ** -exponent``."""

    asymptote: float
    excess: float
    exponent: float

    def at(self, octaves: Any) -> Any:
        """The error at a number of doublings beyond the largest size measured."""
        return self.asymptote + self.excess * 2.0 ** (-self.exponent * octaves)


class LeastSquaresFit(NamedTuple):
    """A law, its typical residual, and a pessimistic standard error of its asymptote."""

    law: Coefficients
    residual: float
    asymptote_noise: float


def fit_least_squares(curve: ObservedCurve, *, with_train: bool) -> LeastSquaresFit:
    """Fit the test curve, weighted by size, alone or together with the training curve.

    Together, the two share the asymptote and the exponent, as in Cortes et al. (1993).
    """
    errors = np.array([curve.test, curve.train] if with_train else [curve.test])
    weight = curve.sizes / curve.sizes.sum()

    mean_errors, highest = errors @ weight, min(curve.metric.worst_error, 4 * curve.scale)

    def solve(log_exponent: float) -> tuple[float, float, np.ndarray, np.ndarray]:
        """For a given exponent the problem is linear, so only the exponent is searched."""
        decay = 2.0 ** (-np.exp(log_exponent) * curve.octaves)
        mean_decay, mean_square = decay @ weight, decay**2 @ weight
        projection = errors @ (decay * weight) / mean_square
        unexplained = (mean_errors - projection * mean_decay).sum() / len(errors)
        leverage = 1 - mean_decay**2 / mean_square
        asymptote = (unexplained + _TIE_BREAK * curve.scale) / (leverage + _TIE_BREAK)
        asymptote = min(max(asymptote, 0), highest)
        excess = projection - asymptote * mean_decay / mean_square
        loss = ((asymptote + excess[:, None] * decay - errors) ** 2 @ weight).sum()
        loss += (100 * _TIE_BREAK * curve.scale * (log_exponent + np.log(2))) ** 2
        return loss, asymptote, excess, decay

    best = minimize_scalar(lambda x: solve(x)[0], bounds=_LOG_EXPONENTS, method="bounded").x
    loss, asymptote, excess, decay = solve(best)
    law = Coefficients(float(asymptote), float(excess[0]), float(np.exp(best)))
    noise = _asymptote_noise(curve, errors, weight, decay, excess, loss)
    return LeastSquaresFit(law, float(np.sqrt(loss)), noise)


def _asymptote_noise(
    curve: ObservedCurve,
    errors: np.ndarray,
    weight: np.ndarray,
    decay: np.ndarray,
    excess: np.ndarray,
    loss: float,
) -> float:
    """Standard error of the asymptote, at the largest noise that the residuals allow."""
    # A curve that does not move, such as a forest's training error, tests nothing.
    moving = np.ptp(errors, axis=1) > 0
    degrees_of_freedom = moving.sum() * (len(decay) - 1) - 2
    if degrees_of_freedom < 1 or excess[0] <= 0 or not moving[0]:
        return np.inf
    variance = loss / chdtri(degrees_of_freedom, 0.99)
    variance += weight**2 @ (curve.test_std**2 / curve.n_repeats)
    if curve.metric.is_bounded:  # counts of mistakes are whole numbers
        variance += weight @ weight / (12 * curve.n_test**2)

    # Information on (asymptote, exponent), once each curve's amplitude is projected out.
    columns = np.array([np.ones_like(decay), decay * curve.octaves])
    columns -= np.outer(columns @ (weight * decay) / (decay**2 @ weight), decay)
    (level, cross), (_, bend) = (columns * weight) @ columns.T
    information = len(excess) * level - (excess.sum() * cross) ** 2 / (excess @ excess * bend)
    return float(np.sqrt(variance / max(information, 1e-300)))


def fit_both_ways(curve: ObservedCurve) -> tuple[LeastSquaresFit, LeastSquaresFit]:
    """The fit to the test curve alone, and the joint fit if there is a training curve."""
    alone = fit_least_squares(curve, with_train=False)
    return alone, fit_least_squares(curve, with_train=True) if curve.has_train else alone
