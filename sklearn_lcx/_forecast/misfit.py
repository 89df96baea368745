"""Check that a measured curve looks like a power law."""

import numpy as np

from .least_squares import fit_least_squares
from .observed import ObservedCurve


def find_misfit(curve: ObservedCurve) -> str | None:
    """Why a power law describes this curve badly, or None if it describes it well."""
    test = curve.test
    if len(test) < 3:
        return "fewer than three sizes were measured"
    if not test[-2:].any():
        return "the test error is already zero"

    # Repeats that share a test set differ by less than their sampling noise.
    by_repeats = curve.test_std / np.sqrt(curve.n_repeats)
    by_rows = np.sqrt(curve.metric.row_variance(test) / curve.n_test)
    noise = np.where(curve.n_repeats > 2, np.maximum(by_repeats, by_rows / 2), by_rows)
    noise = noise + (0.002 if (curve.n_repeats > 2).all() else 0.01) * test
    rise = (test - test[:, None]) / (np.hypot(noise, noise[:, None]) + 1e-300)
    climbs = np.triu(rise > 3)
    if climbs[:, -1].any() and test[-1] >= test[-2]:
        return "the test error rises with more data"
    if climbs.any():
        return "the test error has a peak"
    if rise[:, -1].min() > -2:
        return "the test error is flat, within its noise"
    law = fit_least_squares(curve, with_train=False).law
    miss = np.abs(law.at(curve.octaves) - test)
    if (miss > 3 * noise + 0.1 * np.ptp(test))[curve.octaves >= -3].any():
        return "the test error falls in a way that no power law does"
    return None
