"""Check that a measured curve follows its power law."""

import numpy as np

from .observed import ObservedCurve
from .text import rows


def find_misfit(curve: ObservedCurve, fitted: np.ndarray) -> str | None:
    """Why the ``fitted`` errors describe this curve badly, or None if they describe it well."""
    test = curve.test
    if len(test) < 3:
        return "fewer than three sizes were measured"
    if not test[-2:].any():
        return "the test error is already zero"
    climbs = np.triu(curve.rises > 3)
    if curve.settled is not curve:
        cause = "has a peak" if test.argmax() else "blows up"
        return (
            f"the test error {cause} below {rows(curve.settled.sizes[0])}, so the law starts there"
        )
    if climbs[:, -1].any() and test[-1] >= test[-2]:
        return "the test error rises with more data"
    if climbs.any():
        return "the test error has a peak"
    if curve.rises[:, -1].min() > -2:
        return "the test error is flat, within its noise"
    # A law is fitted for what lies ahead, so the smallest sizes get the most slack.
    slack = 3 * curve.noise + (0.1 - 0.05 * curve.octaves) * np.ptp(test)
    if (is_missed := abs(fitted - test) > slack).any():
        return f"the test error at {rows(curve.sizes[is_missed][-1])} is far from the law"
    return None
