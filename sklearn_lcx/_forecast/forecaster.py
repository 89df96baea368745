"""The default method: what recorded curves did next, unless the measurements are nearly exact."""

import numpy as np

from .least_squares import Coefficients, fit_both_ways
from .observed import ObservedCurve
from .prior import predict_law
from .spread import Spread

# Least squares assumes that the law is exact, which real curves are not. Its standard error
# is inflated so that it wins only on curves far cleaner than any that was recorded.
_DISTRUST = 3


def fit_with_prior(curve: ObservedCurve) -> tuple[Coefficients, Spread]:
    """Weigh the prior's law against least squares, by how well each knows the asymptote."""
    fits = fit_both_ways(curve)
    law, spread = predict_law(curve, fits)
    exact = min(fits, key=lambda fit: fit.asymptote_noise)
    prior_std = curve.scale * min(spread.near + spread.below, 0.15)
    exact_std = _DISTRUST * exact.asymptote_noise
    trust = 1 / (1 + min(exact_std / prior_std, 1e9) ** 4)
    blend = Coefficients(*((1 - trust) * np.array(law) + trust * np.array(exact.law)))
    narrowing = max(1 - trust, min(exact_std / prior_std, 1), 1e-6)
    return blend, spread._replace(
        near=spread.near * narrowing,
        below=spread.below * narrowing,
        above=spread.above * narrowing,
        behind=spread.behind * narrowing,
    )


def fit_training_curve(curve: ObservedCurve, asymptote: float) -> Coefficients:
    """The training curve's law. Its exponent is 0 if it stands still, as a forest's does."""
    if not curve.has_train:
        return Coefficients(asymptote, np.nan, np.nan)
    # minimize_scalar never returns a bound such as 0, and takes 0.09 ms where this takes 0.03.
    exponents = np.linspace(0, 3, 601)
    decay = 2.0 ** (-exponents[:, None] * curve.octaves)
    # It goes through the last error, since a training curve may fall before it rises.
    excess = curve.train[-1] - asymptote
    loss = (asymptote + excess * decay - curve.train) ** 2 @ curve.sizes
    return Coefficients(asymptote, excess, exponents[loss.argmin()])


def spread_around(
    law: Coefficients, default: Coefficients, spread: Spread, resolution: float
) -> Spread:
    """The default law's spread for another law: wider on the side where the default lies."""
    octaves = np.array([0, 5])
    near, far = (default.at(octaves) + resolution) / (law.at(octaves) + resolution)
    return spread._replace(
        near=np.hypot(spread.near, near - 1),
        below=np.hypot(spread.below, min(np.log(far), 0)),
        above=np.hypot(spread.above * max(far, 1), max(far - 1, 0)),
    )
